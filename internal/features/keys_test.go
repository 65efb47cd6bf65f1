package features

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/point"
)

func TestKeysFoldAsNamesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ a-cA-C\tİÉ]*`)).Draw(t, "name")
		if got := string(fold.AppendLower(nil, name)); got != point.Fold(name) {
			t.Fatalf("got %q, want %q", got, point.Fold(name))
		}
		if key := keyOf(name); len(key) > maxName || keyOf(key) != key || len(name) < maxName/2 && keyOf(lowerKeyOf(name)) != key {
			t.Fatalf("%q is not a key", key)
		}
	})
}

func TestKeysHaveOneOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := slices.Collect(maps.Keys(rapid.MapOf(rapid.StringMatching(`[a.019]{0,4}`), rapid.Just(true)).Draw(t, "keys")))
		slices.SortFunc(keys, compareKeys)
		for i, a := range keys {
			for _, b := range keys[i+1:] {
				if compareKeys(a, b) >= 0 || compareKeys(b, a) <= 0 {
					t.Fatalf("%q and %q are out of order", a, b)
				}
			}
		}
	})
}
