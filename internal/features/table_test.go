package features

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/margin/margin/internal/avx2"
)

// eitherWay runs a test with the portable loops, and with the kernels where the processor has them.
func eitherWay(test func()) {
	has := avx2.Present
	defer func() { avx2.Present = has }()
	for _, avx2.Present = range slices.Compact([]bool{false, has}) {
		test()
	}
}

// Codes share their low parts, and one is all zero, as an empty place is.
func TestATableAgreesWithAMap(t *testing.T) {
	eitherWay(func() {
		random := rand.New(rand.NewPCG(1, 2))
		var table codeTable
		var s search
		numbers := map[code]int32{}
		for step := range int32(4000) {
			s.codes = s.codes[:0]
			for range random.IntN(30) {
				s.codes = append(s.codes, code{random.Uint64N(2 + uint64(step)/8), random.Uint32N(4)})
			}
			table.locate(&s)
			// The table may grow between the two halves of a search.
			for _, c := range s.codes[:min(1, len(s.codes))] {
				if number, ok := numbers[c]; ok {
					table.remove(c.hash(), number)
					delete(numbers, c)
				} else {
					table.add(c, step)
					numbers[c] = step
				}
			}
			table.findLocated(&s)
			var absent []int32
			for i, c := range s.codes {
				want, ok := numbers[c]
				if !ok {
					want, absent = none, append(absent, int32(i))
				}
				if s.numbers[i] != want || table.find(c) != want {
					t.Fatalf("%v has the number %d, or alone %d; want %d", c, s.numbers[i], table.find(c), want)
				}
			}
			if !slices.Equal(s.absent, absent) {
				t.Fatalf("%v are listed as absent, want %v", s.absent, absent)
			}
		}
	})
}
