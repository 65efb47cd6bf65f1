package learner

import (
	"math"

	"github.com/margin/margin/online/vec"
)

const (
	// absurdRatio is the ratio between a slot's value and its scale at which one must be at fault.
	absurdRatio = 1e6
	// sharedUnit is how many times smaller than the other slots' unit a new slot may be and share it.
	sharedUnit = 32.0
	// slotLeeway is how many times its scale a slot's value may be.
	slotLeeway = 2.0
)

// isUsual reports whether a slot's value in standard units is from 1/absurdRatio to slotLeeway in size. It takes no branch.
func isUsual(z float64) bool {
	low, high := math.Float64bits(1/absurdRatio)<<1, math.Float64bits(slotLeeway)<<1
	return math.Float64bits(z)<<1-low <= high-low
}

// ObserveSlots keeps each slot's scale near its largest value, and rescales the
// point to match.
func (s *Scaler) ObserveSlots(v *View, relies func(row []float64) bool) {
	rows := &v.Raw.Rows
	for i := v.firstOdd; i < len(rows.Starts); i++ {
		x, inverse := v.Raw.Value[i], rows.Lane(s.SlotInverse.Lane(0)).In(rows.Starts[i])
		z := vec.Abs(v.Scaled.Value[i])
		if v.Wild {
			z = vec.Abs(x * *inverse)
		}
		if isUsual(z) || relies(rows.Row(i)) {
			continue
		}
		// Of a scale and a value that are absurdly far apart either may be at
		// fault. The value replaces the scale, and the next one can put it right.
		scale := max(vec.Abs(x), 1/MaxValue)
		if old := *inverse; old == 0 {
			scale = s.firstScale(scale)
		} else if z > slotLeeway && z < absurdRatio {
			scale = min(scale, WildBeyond/old)
		} else if apart(scale, s.slotUnit) > apart(1/old, s.slotUnit) {
			continue
		}
		*inverse = 1 / scale
		s.SlotInverse.Changed(0, v.Raw.Index[i])
		v.Scaled.Value[i] = vec.Clamp(x/scale, -slotLeeway, slotLeeway)
	}
}

// firstScale returns the scale of a slot whose first value has this size. One
// value says little, and slots often share a unit, as tf-idf weights do.
func (s *Scaler) firstScale(size float64) float64 {
	if size > s.slotUnit*absurdRatio || size < s.slotUnit/absurdRatio {
		s.slotUnit = size
	}
	// Quick to rise and slow to fall, it ends up where a tenth of the sizes are larger.
	s.slotUnit = vec.Clamp(size, s.slotUnit/1.02, s.slotUnit*1.2)
	if size < s.slotUnit/sharedUnit {
		return size
	}
	return max(size, s.slotUnit)
}

// apart returns how many times the greater of two sizes holds the lesser.
func apart(a, b float64) float64 { return max(a/b, b/a) }
