// Package testenv gives tests real parts: the built binary, daemons and NATS
// servers as processes, and what they need from outside the repository. Where
// something is absent the test skips, or fails if CI=true.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Data returns the path of a public data set in ../shared/data.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		Absent(tb, "the public data set ../shared/data/"+name)
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Absent(tb, name+" on PATH")
	}
	return path
}

// Absent ends a test that cannot run without what.
func Absent(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("this test needs %s", what)
	}
	tb.Skipf("needs %s", what)
}
