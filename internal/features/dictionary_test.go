package features

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// Indices move from the table to the low array as it grows, and words never do.
func TestDictionaryAgreesWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d dictionary
	var keys []string
	for range 20_000 {
		key := []string{"x", "w"}[random.IntN(2)] + strconv.Itoa(random.IntN(1<<random.IntN(20)))
		want := slices.Index(keys, key)
		if got := d.find(codeOf(key)); int(got) != want {
			t.Fatalf("%s is in slot %d, want %d", key, got, want)
		}
		if index := indexOf(key); index != none && int(d.find(indexCode(int32(index)))) != want {
			t.Fatalf("index %d is not in slot %d", index, want)
		}
		switch {
		case want != none:
		case len(keys) > 0 && random.IntN(2) == 0:
			slot := random.IntN(len(keys))
			d.replace(slot, key, codeOf(key))
			keys[slot] = key
		default:
			d.push(key, codeOf(key))
			keys = append(keys, key)
		}
	}
}

func TestSortHits(t *testing.T) {
	for n := range 300 {
		random, hits := rand.New(rand.NewPCG(3, uint64(n))), make([]hit, n)
		for i := range hits {
			hits[i] = hit(random.IntN(50))<<32 | hit(i)
		}
		want := slices.Sorted(slices.Values(hits))
		if sortHits(hits); !slices.Equal(hits, want) {
			t.Fatalf("got %v, want %v", hits, want)
		}
	}
}
