package plot_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/margin/margin/internal/plot"
)

func TestLongNamesKeepWhatTellsThemApart(t *testing.T) {
	got := plot.Abbreviate([]string{"short", "fraud-detection-eu-10", "fraud-detection-eu-11", "a name that has no look-alike"}, 14)
	if want := []string{"short", "frau…10", "frau…11", "a name that has…"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		filler := func() string { return strings.Repeat([]string{"x", "W", "ab-", "界", "é "}[r.IntN(5)], r.IntN(40)) }
		start, middle, end := filler(), filler(), filler()
		var names []string
		for i := range 30 {
			names = append(names, fmt.Sprint(start, i/6, middle, "/", i%6, end))
		}
		short := plot.Abbreviate(names, 22)
		if len(slices.Compact(slices.Sorted(slices.Values(short)))) != len(names) ||
			slices.ContainsFunc(short, func(s string) bool { return utf8.RuneCountInString(s) > 2*22 }) {
			t.Fatalf("seed %d: %q", seed, short)
		}
	}
}
