package features

import (
	"slices"
	"sync"
)

// A hit is a slot that a point has. The slot is in the high 32 bits, so that hits
// sort as plain integers, and the place of its feature in scratch.sought in the low.
type hit uint64

func hitOf(slot int32, sought int) hit { return hit(slot)<<32 | hit(sought) }

func (h hit) slot() int32 { return int32(h >> 32) }

// sortHits sorts the hits of an ordinary point without a branch on their order,
// which the processor could not predict.
func sortHits(hits []hit) {
	if len(hits) >= len(networks) {
		slices.Sort(hits)
		return
	}
	for _, pair := range networks[len(hits)]() {
		a, b := &hits[pair[0]], &hits[pair[1]]
		*a, *b = min(*a, *b), max(*a, *b)
	}
}

// networks holds, for each length, the pairs of places to put in order, one after another.
var networks = func() (all [256]func() [][2]uint8) {
	for n := range all {
		all[n] = sync.OnceValue(func() [][2]uint8 { return network(n) })
	}
	return all
}()

// network returns the pairs of the odd-even merge sort (Batcher, 1968).
func network(n int) (pairs [][2]uint8) {
	for run := 1; run < n; run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			for i := range n - gap {
				if j := i + gap; (i&gap == 0) == (gap == run) && i/(2*run) == j/(2*run) {
					pairs = append(pairs, [2]uint8{uint8(i), uint8(j)})
				}
			}
		}
	}
	return pairs
}
