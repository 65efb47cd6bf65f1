package forest

import (
	"math"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// mostColumns is how many of a point's columns the trees see.
	mostColumns = 1024
	// knownSlots is how many slots they see. The first that a model meets are its
	// categories and common words, and the others are left to the SVM.
	knownSlots = 4096
	// mostSlots is how many of those they see in one point, the lowest first.
	mostSlots = 32
)

// missing stands for a missing value. It is less than any other, so one split can set it apart.
const missing = -learner.MaxWeight

// above returns 1 if x is above a threshold, and otherwise 0. The compiler would
// make a branch of a comparison, and half of those are mispredicted.
func above(x, threshold float64) int { return int(math.Float64bits(threshold-x) >> 63) }

// A feature is a column from 0 up, or the complement of a slot.
type feature int32

// A row is a point as the trees see it, in the user's units.
type row struct {
	columns []float64
	slots
}

// slots are the slots of a point, in order.
type slots struct {
	index []int32
	value []float64
}

// at searches with no branch on what it reads, so that the cache misses of many rows overlap.
func (s *slots) at(f feature) float64 {
	slot, i := int32(^f), 0
	if len(s.index) == 0 {
		return 0
	}
	for n := len(s.index); n > 1; n -= n / 2 {
		i += n / 2 & -vec.Count(s.index[i+n/2] <= slot)
	}
	if s.index[i] != slot {
		return 0
	}
	return s.value[i]
}

func rowOf(s *learner.Scratch) row { return row{s.Input.Dense, slots{s.Input.Index, s.Input.Value}} }

// read puts the view's point in the scratch, as a row.
func (f *forest) read(v *learner.View, s *learner.Scratch) {
	in := &s.Input
	in.Dense = vec.Resize(in.Dense, min(f.shape.Columns, mostColumns))
	for j := range in.Dense {
		if in.Dense[j] = missing; j < len(v.Given) && !math.IsNaN(v.Given[j]) {
			in.Dense[j] = v.Raw.Dense[j]
		}
	}
	// A split on a clock would set the latest points apart, whatever they look like.
	for _, c := range v.Clocks {
		if c.Column < len(in.Dense) {
			in.Dense[c.Column] = missing
		}
	}
	in.Index, in.Value = in.Index[:0], in.Value[:0]
	for i, slot := range v.Raw.Index {
		if slot >= knownSlots {
			continue
		}
		at := len(in.Index)
		for at > 0 && in.Index[at-1] > slot {
			at--
		}
		if at < mostSlots {
			n := min(len(in.Index), mostSlots-1)
			in.Index, in.Value = slices.Insert(in.Index[:n], at, slot), slices.Insert(in.Value[:n], at, v.Raw.Value[i])
		}
	}
}
