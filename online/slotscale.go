package online

// observeSlots keeps each slot's scale near its largest value, and rescales the
// point to match.
func (s *scaler) observeSlots(v *view, l learner) {
	for i, z := range v.scaled.value {
		z = abs(z)
		if v.wild {
			z = abs(v.raw.value[i] * v.raw.rows[i][s.slotInverse.lane(0)])
		}
		if z <= slotLeeway && z >= 1/absurdRatio || l.relies(v.raw.rows[i]) {
			continue
		}
		x, inverse := v.raw.value[i], &v.raw.rows[i][s.slotInverse.lane(0)]
		// Of a scale and a value that are absurdly far apart either may be at
		// fault. The value replaces the scale, and the next one can put it right.
		scale := max(abs(x), 1/maxValue)
		if old := *inverse; old == 0 {
			scale = s.firstScale(scale)
		} else if z > slotLeeway && z < absurdRatio {
			scale = min(scale, wildBeyond/old)
		} else if apart(scale, s.slotUnit) > apart(1/old, s.slotUnit) {
			continue
		}
		*inverse = 1 / scale
		s.slotInverse.changed(0, v.raw.index[i])
		v.scaled.value[i] = clamp(x/scale, -slotLeeway, slotLeeway)
	}
}

// firstScale returns the scale of a slot whose first value has this size. One
// value says little, and slots often share a unit, as tf-idf weights do.
func (s *scaler) firstScale(size float64) float64 {
	if size > s.slotUnit*absurdRatio || size < s.slotUnit/absurdRatio {
		s.slotUnit = size
	}
	// Quick to rise and slow to fall, it settles where a tenth of the sizes are larger.
	s.slotUnit = clamp(size, s.slotUnit/1.02, s.slotUnit*1.2)
	if size < s.slotUnit/sharedUnit {
		return size
	}
	return max(size, s.slotUnit)
}

// apart returns how many times the greater of two sizes holds the lesser.
func apart(a, b float64) float64 { return max(a/b, b/a) }
