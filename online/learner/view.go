package learner

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// WildBeyond is how many spreads from its centre a value must be to be wild.
	WildBeyond = 10.0
)

// An Input is a point as a hyperplane takes it: with every column, with known
// slots only, and with finite values.
type Input struct {
	Dense []float64
	Index []int32
	Value []float64
	Rows  vec.Rows // of the slots, in the [SlotTable]; stale once that grows
}

// A View is one point in the forms that the learners take. It is scratch
// space, and belongs to one reader or to the writer.
type View struct {
	Raw    Input // in the user's units
	Scaled Input // in standard units
	// Given holds the point's own columns, with NaN for a missing value. There may be
	// fewer than the model has and, in a point to classify, more, or infinite ones.
	Given []float64
	// Clocks lists the columns that only count up.
	Clocks []plain.Clock
	// Base holds the scores that the learner's [Traits.Base] gave this point, or nil if the model lacks it.
	Base []float64

	Wild    bool // a column is far from its centre
	Unusual bool // the point needs a closer look before it may be learned
	// firstOdd is the place of the first slot whose value is far from its scale, or else their number.
	firstOdd int
	stopped  []float64 // the columns, with clocks at their ceilings
	filled   []float64 // backs raw.dense where the point's own slice will not do
	kept     Input     // likewise for the slots
	scratch  []Scratch
}

// Scratch is one learner's own space in a view. It lasts from Score to Learn,
// and may hold anything before Score.
type Scratch struct {
	Input  Input
	Floats []float64
	Ints   []int32
}

// Scratch returns the space of the learner with that [Setup.Number].
func (v *View) Scratch(number int) *Scratch {
	v.scratch = vec.Extend(v.scratch, number+1, Scratch{})
	return &v.scratch[number]
}

// Read takes in p. It standardises the columns only if asked to.
func (v *View) Read(s *Scaler, p *plain.Point, standardise bool) {
	dense := p.Dense
	if len(s.Clocks)+len(v.Clocks) > 0 && standardise {
		v.Clocks, dense = s.Clocks, v.StopClocks(s, dense)
	}
	v.Wild, v.Unusual, v.Given, v.Raw.Dense = false, len(dense) > len(s.Centre), p.Dense, p.Dense
	if len(v.Scaled.Dense) != len(s.Centre) {
		v.Scaled.Dense = vec.Resize(v.Scaled.Dense, len(s.Centre))
	}
	switch {
	case len(dense) != len(s.Centre) || (!standardise || len(s.Clocks) > 0) && !IsBounded(p.Dense):
		v.repairColumns(s, p.Dense, dense, 0)
	case standardise && len(dense) > 0:
		if done := vec.Standardise(v.Scaled.Dense, dense, s.Centre, s.Inverse, WildBeyond*WildBeyond); done < len(dense) {
			v.repairColumns(s, p.Dense, dense, done)
		}
	}
	if len(p.Index)+len(p.Value)+len(v.Raw.Index) > 0 {
		v.readSlots(s, p)
	}
}

// IsBounded reports whether no value is missing or huge.
func IsBounded(dense []float64) bool { return vec.Dot(dense, dense) <= MaxValue*MaxValue }

// repairColumns is the slow way through the columns from j on: it fills in what is missing, and bounds what is huge.
func (v *View) repairColumns(s *Scaler, dense, stopped []float64, j int) {
	v.filled = vec.Resize(v.filled, len(s.Centre))
	v.Raw.Dense = v.filled
	given := copy(v.filled, dense)
	for ; j < len(s.Centre); j++ {
		x, z := s.Centre[j], 0.0
		if j < given && !math.IsNaN(dense[j]) {
			x, v.Unusual = vec.Clamp(dense[j], -MaxValue, MaxValue), v.Unusual || math.IsInf(dense[j], 0)
			z = (vec.Clamp(stopped[j], -MaxValue, MaxValue) - s.Centre[j]) * s.Inverse[j]
		}
		if vec.Abs(z) > WildBeyond {
			v.Wild = true
			z = vec.Clamp(z, -MaxWeight, MaxWeight)
			if s.Inverse[j] == Constant {
				z = 0
			}
		}
		if v.filled[j], v.Scaled.Dense[j] = x, z; j+1 < given && len(s.Clocks) == 0 {
			j += vec.Standardise(v.Scaled.Dense[j+1:], dense[j+1:given], s.Centre[j+1:], s.Inverse[j+1:], WildBeyond*WildBeyond)
		}
	}
}

func (v *View) readSlots(s *Scaler, p *plain.Point) {
	v.Raw.Index, v.Raw.Value = p.Index, p.Value
	sound := len(p.Index) == len(p.Value) && (vec.IsShared(p.Value) || IsBounded(p.Value))
	if !sound || !v.scaleSlots(s) || slices.Contains(p.Value[v.firstOdd:], 0) {
		v.Unusual = true
		v.repairSlots(s, p)
		v.scaleSlots(s)
	}
	for i, z := range v.Scaled.Value[v.firstOdd:] {
		if vec.Abs(z) > WildBeyond {
			v.Scaled.Value[v.firstOdd+i], v.Wild = vec.Clamp(z, -MaxWeight, MaxWeight), true
		}
	}
}

// scaleSlots finds the slots' rows and their values in standard units. It gives up, and returns false, at an unknown slot.
func (v *View) scaleSlots(s *Scaler) bool {
	index, table := v.Raw.Index, s.SlotInverse.Table
	rows := vec.Rows{Starts: vec.Resize(v.Raw.Rows.Starts, len(index)), Width: table.width}
	v.Raw.Rows, v.Scaled.Rows, v.Scaled.Index, v.Scaled.Value, v.firstOdd = rows, rows, index, vec.Resize(v.Scaled.Value, len(index)), 0
	if len(index) == 0 {
		return true
	}
	if !table.find(rows.Starts, index, s.Slots) {
		return false
	}
	v.firstOdd = scaleRows(v.Scaled.Value, v.Raw.Value, rows.Starts, rows.Lane(s.SlotInverse.Lane(0)))
	return true
}

// scaleRows multiplies values by a lane of their rows, and returns the place of the first result that is not usual, or
// else their number. The rows are first read here, in a loop short enough for their cache misses to overlap.
func scaleRows(scaled, raw []float64, rows []*float64, inverse vec.Lane) (firstOdd int) {
	scaled, raw, firstOdd = scaled[:len(rows)], raw[:len(rows)], len(rows)
	for i := len(rows) - 1; i >= 0; i-- {
		z := raw[i] * *inverse.In(rows[i])
		if scaled[i] = z; !isUsual(z) {
			firstOdd = i
		}
	}
	return firstOdd
}

// repairSlots is the slow way through the slots: it bounds what is huge, and leaves
// out those that are unknown, zero or missing.
func (v *View) repairSlots(s *Scaler, p *plain.Point) {
	index, values := v.kept.Index[:0], v.kept.Value[:0]
	for i, slot := range p.Index[:min(len(p.Index), len(p.Value))] {
		if x := p.Value[i]; uint(slot) < uint(s.Slots) && vec.Abs(x) > 0 {
			index, values = append(index, slot), append(values, vec.Clamp(x, -MaxValue, MaxValue))
		}
	}
	v.kept.Index, v.kept.Value, v.Raw.Index, v.Raw.Value = index, values, index, values
}

// ClipWild gives every wild value this size in standard units.
func (v *View) ClipWild(to float64) {
	for _, values := range [2][]float64{v.Scaled.Dense, v.Scaled.Value} {
		for j, z := range values {
			if vec.Abs(z) > WildBeyond {
				values[j] = math.Copysign(to, z)
			}
		}
	}
}
