package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

// sumsOnARM returns each place and instruction with which the packages that make a model's state add floats on arm64.
func sumsOnARM(t *testing.T, profile string) map[string]bool {
	t.Helper()
	build := exec.CommandContext(t.Context(), "go", "build", "-pgo="+profile, "-gcflags=-S", "./online/...", "./point", "./internal/features", "./internal/model")
	build.Dir, build.Env = testenv.Root(), append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	got := testenv.Run(t, build)
	if got.Status != 0 {
		t.Fatalf("%.1000s", got.Stderr)
	}
	sums := map[string]bool{}
	for _, sum := range regexp.MustCompile(`[^(\n]+\.go:\d+\)\tFN?M?(ADD|SUB)[DS]\b`).FindAllString(got.Stderr, -1) {
		sums[sum] = true
	}
	return sums
}

// On arm64 the compiler fuses a product with the sum that takes it, even across a call that
// it has inlined. The profile inlines a call in some places only, and so could give one function two results.
func TestTheProfileChangesNoRounding(t *testing.T) {
	plain := sumsOnARM(t, "off")
	if len(plain) == 0 {
		t.Fatal("the compiler's listing shows no sum")
	}
	for sum := range sumsOnARM(t, "cmd/margin/default.pgo") {
		if !plain[sum] {
			t.Errorf("only the profile brings %s; round what goes in or out of the call, with float64()", sum)
		}
	}
}
