package online

import "math"

// An input is a point as a hyperplane takes it: with every column, with known
// slots only, and with finite values.
type input struct {
	dense []float64
	index []int32
	value []float64
	rows  [][]float64 // of the slots, in the slotTable; stale once that grows
}

// A view is one point in the forms that the learners take. It is scratch
// space, and belongs to one reader or to the writer.
type view struct {
	raw      input // in the user's units
	scaled   input // in standard units
	expanded input // the kernel learner's features

	wild      bool      // a column is far from its centre
	unusual   bool      // the point needs a closer look before it may be learned
	stopped   []float64 // the columns, with clocks at their ceilings
	filled    []float64 // backs raw.dense where the point's own slice will not do
	kept      input     // likewise for the slots
	distances []float64 // squared, to each of the kernel learner's centres
}

// read takes in p. It standardises the columns only if asked to.
func (v *view) read(s *scaler, p *Point, standardise bool) {
	dense := p.Dense
	if len(s.clocks) > 0 && standardise {
		dense = v.stopClocks(s, dense)
	}
	v.wild = false
	switch {
	case len(dense) != len(s.centre):
		v.unusual = true
	case standardise:
		v.unusual = !v.standardise(s, dense) || len(s.clocks) > 0 && !isModest(p.Dense)
	default:
		v.unusual = !isModest(dense)
	}
	v.raw.dense = p.Dense
	if v.unusual {
		v.mend(s, p.Dense, dense)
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
func (v *view) mend(s *scaler, dense, stopped []float64) {
	v.filled = resize(v.filled, len(s.centre))
	v.raw.dense, v.scaled.dense = v.filled, resize(v.scaled.dense, len(s.centre))
	for j, centre := range s.centre {
		x, z := centre, 0.0
		if j < len(dense) && !math.IsNaN(dense[j]) {
			x = clamp(dense[j], -maxValue, maxValue)
			z = (clamp(stopped[j], -maxValue, maxValue) - centre) * s.inverse[j]
		}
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
	v.raw.index, v.raw.value = p.Index, p.Value
	if !v.findRows(s) {
		v.unusual = true
		v.mendSlots(s, p)
		v.findRows(s)
	}
	// The rows are first read here, in a loop short enough for all their cache misses to overlap.
	rows, lane := v.raw.rows, s.slotInverse.lane(0)
	scaled, raw := resize(v.scaled.value, len(rows)), v.raw.value[:len(rows)]
	for i, row := range rows {
		if scaled[i] = raw[i] * row[lane]; abs(scaled[i]) > wildBeyond {
			scaled[i], v.wild = clamp(scaled[i], -maxWeight, maxWeight), true
		}
	}
	v.scaled.index, v.scaled.value, v.scaled.rows = v.raw.index, scaled, rows
}

// findRows gives up, and returns false, at a slot that is unknown or whose value is zero, missing or huge.
func (v *view) findRows(s *scaler) bool {
	index, values, table := v.raw.index, v.raw.value, s.slotInverse.table
	if len(index) != len(values) {
		return false
	}
	rows := resize(v.raw.rows, len(index))
	v.raw.rows = rows
	for i, slot := range index {
		if size := abs(values[i]); uint(slot) >= uint(s.slots) || !(size <= maxValue && size > 0) {
			return false
		}
		rows[i] = table.row(int(slot))
	}
	return true
}

// mendSlots is the slow way through the slots: it bounds what is huge, and leaves
// out those that are unknown, zero or missing.
func (v *view) mendSlots(s *scaler, p *Point) {
	index, values := v.kept.index[:0], v.kept.value[:0]
	for i, slot := range p.Index[:min(len(p.Index), len(p.Value))] {
		if x := p.Value[i]; uint(slot) < uint(s.slots) && abs(x) > 0 {
			index, values = append(index, slot), append(values, clamp(x, -maxValue, maxValue))
		}
	}
	v.kept.index, v.kept.value, v.raw.index, v.raw.value = index, values, index, values
}

// tame gives every wild value this size in standard units.
func (v *view) tame(to float64) {
	for _, values := range [2][]float64{v.scaled.dense, v.scaled.value} {
		for j, z := range values {
			if abs(z) > wildBeyond {
				values[j] = math.Copysign(to, z)
			}
		}
	}
}
