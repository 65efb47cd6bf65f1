package online

import "math"

// An input is a point as a hyperplane takes it: with every column, with known
// slots only, and with finite values.
type input struct {
	dense []float64
	index []int32
	value []float64
}

// A view is one point in the forms that the learners take. It is scratch
// space, and belongs to one reader or to the writer.
type view struct {
	raw      input // in the user's units
	scaled   input // in standard units
	expanded input // the kernel learner's features

	wild      bool      // a column is far from its centre
	unusual   bool      // the point needs a closer look before it may be learned
	filled    []float64 // backs raw.dense where the point's own slice will not do
	distances []float64 // squared, to each of the kernel learner's centres
}

// read takes in p. It standardises the columns only if asked to.
func (v *view) read(s *scaler, p *Point, standardise bool) {
	v.wild = false
	switch {
	case len(p.Dense) != len(s.centre):
		v.unusual = true
	case standardise:
		v.unusual = !v.standardise(s, p.Dense)
	default:
		v.unusual = !isModest(p.Dense)
	}
	v.raw.dense = p.Dense
	if v.unusual {
		v.mend(s, p.Dense)
	}
	if len(p.Index)+len(p.Value)+len(v.raw.index) > 0 {
		v.readSlots(s, p)
	}
}

// isModest reports whether no value is missing or huge.
func isModest(dense []float64) bool { return dot(dense, dense) <= maxValue*maxValue }

// standardise gives up, and returns false, at a missing or wild value.
func (v *view) standardise(s *scaler, dense []float64) bool {
	if len(v.scaled.dense) != len(dense) {
		v.scaled.dense = resize(v.scaled.dense, len(dense))
	}
	scaled, centre, inverse := v.scaled.dense[:len(dense)], s.centre[:len(dense)], s.inverse[:len(dense)]
	const limit = wildBeyond * wildBeyond
	// One test clears four columns, which makes a wide point much quicker.
	j := 0
	for ; j+4 <= len(dense); j += 4 {
		x, c, by, z := dense[j:j+4:j+4], centre[j:j+4:j+4], inverse[j:j+4:j+4], scaled[j:j+4:j+4]
		z0, z1, z2, z3 := (x[0]-c[0])*by[0], (x[1]-c[1])*by[1], (x[2]-c[2])*by[2], (x[3]-c[3])*by[3]
		z[0], z[1], z[2], z[3] = z0, z1, z2, z3
		if !(z0*z0+z1*z1+(z2*z2+z3*z3) <= limit) {
			break
		}
	}
	for ; j < len(dense); j++ {
		z := (dense[j] - centre[j]) * inverse[j]
		if !(z*z <= limit) {
			return false
		}
		scaled[j] = z
	}
	return true
}

// mend is the slow way through the columns: it fills in what is missing, and
// bounds what is huge.
func (v *view) mend(s *scaler, dense []float64) {
	v.filled = resize(v.filled, len(s.centre))
	v.raw.dense, v.scaled.dense = v.filled, resize(v.scaled.dense, len(s.centre))
	for j, centre := range s.centre {
		x := centre
		if j < len(dense) && !math.IsNaN(dense[j]) {
			x = clamp(dense[j], -maxValue, maxValue)
		}
		z := (x - centre) * s.inverse[j]
		if abs(z) > wildBeyond {
			v.wild = true
			z = clamp(z, -maxWeight, maxWeight)
			if s.inverse[j] == constant {
				z = 0
			}
		}
		v.filled[j], v.scaled.dense[j] = x, z
	}
}

func (v *view) readSlots(s *scaler, p *Point) {
	n := min(len(p.Index), len(p.Value))
	v.unusual = v.unusual || len(p.Index) != len(p.Value)
	index, raw, scaled := resize(v.raw.index, n), resize(v.raw.value, n), resize(v.scaled.value, n)
	inverse := s.slotInverse.values[:s.slots]
	kept := 0
	for i, slot := range p.Index[:n] {
		x := p.Value[i]
		if known := uint(slot) < uint(len(inverse)); !known || !(abs(x) <= maxValue) || x == 0 {
			v.unusual = true
			if !known || x == 0 || math.IsNaN(x) {
				continue
			}
			x = clamp(x, -maxValue, maxValue)
		}
		index[kept], raw[kept], scaled[kept] = slot, x, clamp(x*inverse[slot], -maxWeight, maxWeight)
		kept++
	}
	v.raw.index, v.raw.value = index[:kept], raw[:kept]
	v.scaled.index, v.scaled.value = index[:kept], scaled[:kept]
}

// tame brings the wild columns in, once the point is scored. So they bend no
// update out of shape, while the score stays w·x + b.
func (v *view) tame() {
	for j, z := range v.scaled.dense {
		v.scaled.dense[j] = discount(z, wildBeyond)
	}
}
