package learner

import (
	"math"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// stableAfter is how many values a column needs for a new scale to leave answers alone.
	stableAfter = 32
	// maxRescale is the change of a young column's spread from which answers may change with it.
	maxRescale = 2.0
	// strayRun is how many wild values must come in a row to count toward a spread.
	strayRun = 3
	// eagerSteps is how many points are all sampled, for a new column.
	eagerSteps = 256
	// eagerToFill replaces eagerSteps where no learner scales. The gaps are longer in proportion.
	eagerToFill = 32
	// maxSampleGap is the mean gap between samples in the long run.
	maxSampleGap = 128
)

// Constant is the inverse spread of a column that has had one value so far.
// Any other value then comes out wild, and so is noticed at no extra cost.
const Constant = 2 * MaxValue

// A Scaler brings features to a common scale: z = (x − centre) × inverse for a
// column, and z = x × inverse for a slot, which stays sparse.
type Scaler struct {
	Centre, Inverse []float64
	columns         []column
	Clocks          []plain.Clock // these follow from the columns
	Dirty           bool

	// The columns are estimated from a sample of the points, which thins out
	// as the estimates grow stable.
	Steps, samples int64
	next           int64 // the step of the next sample
	attended       int64 // every point is sampled for a while after this step

	Slots       int
	SlotInverse Band
	slotUnit    float64 // near the top of the values that new slots come with
}

// A Rescaling says how a column's scale changed: the old z is the new one
// times ratio, plus shift.
type Rescaling struct {
	Column       int
	Ratio, Shift float64
	Moved        bool // the column starts afresh, and its weight may no longer fit
}

// addColumns adds columns that start out as c, until there are n.
func (s *Scaler) addColumns(n int, c column) {
	s.columns = vec.Extend(s.columns, n, c)
	s.Centre = vec.Extend(s.Centre, n, 0)
	s.Inverse = vec.Extend(s.Inverse, n, Constant)
	s.Dirty = true
}

// AddMissingColumns adds columns that were missing in every earlier point, until there are n.
func (s *Scaler) AddMissingColumns(n int) {
	s.addColumns(n, column{})
	s.sampleAll()
}

// AddZeroColumns adds columns that were zero in every earlier point, until there are n.
func (s *Scaler) AddZeroColumns(n int) { s.addColumns(n, zeroColumn(s.samples)) }

// sampleAll samples every point for a while, for a column that starts afresh.
func (s *Scaler) sampleAll() { s.next, s.attended = 0, s.Steps }

// Spread returns the size of an ordinary deviation of column j.
func (s *Scaler) Spread(j int) float64 {
	if s.Inverse[j] == Constant {
		return 0
	}
	return 1 / s.Inverse[j]
}

// Step counts a point, and reports whether it is one of the sample. Where no
// learner scales, the centres only fill in missing values, and far fewer will do.
func (s *Scaler) Step(scales bool) bool {
	s.Steps++
	if s.Steps < s.next {
		return false
	}
	s.samples++
	eager := int64(eagerSteps)
	if !scales {
		eager = eagerToFill
	}
	if s.Steps > s.attended+eager {
		// The gaps vary, or the sample could fall in step with a cycle in the data.
		mean := uint64(min(s.Steps/eager, maxSampleGap*eagerSteps/eager))
		s.next = s.Steps + 1 + int64(vec.Scramble(uint64(s.Steps))%(2*mean+1))
	}
	return true
}

// Unsampled returns how many points may pass before the next sample.
func (s *Scaler) Unsampled() int64 { return s.next - s.Steps - 1 }

// Observe learns from the columns of a point: from all if it is sampled, else
// only from the wild ones. It reports whether any column's scale changed, and
// passes to keep those changes that should leave the learners' answers alone.
func (s *Scaler) Observe(dense []float64, sampled, labelChanged bool, keep func(Rescaling)) (changed bool) {
	for j, x := range dense {
		x = vec.Clamp(x, -MaxValue, MaxValue)
		wild := vec.Abs(x-s.Centre[j])*s.Inverse[j] > WildBeyond
		if math.IsNaN(x) || !wild && !sampled {
			continue
		}
		s.Dirty = true
		c := &s.columns[j]
		wasConstant := s.Inverse[j] == Constant
		switch {
		case wild && !wasConstant && c.moved(s.Steps, labelChanged, x):
			*c = column{}
			s.sampleAll()
			keep(Rescaling{Column: j, Ratio: 1, Moved: true})
		case !wasConstant && (!sampled || wild && c.wildRun < strayRun && !c.isClock(s.Centre[j])):
			continue
		}
		reach := math.Inf(1)
		if !wasConstant {
			reach = WildBeyond / s.Inverse[j]
		}
		c.add(x, s.Centre[j], reach)
		if c.due() || wasConstant && wild {
			s.refresh(j, keep)
			changed = true
		}
	}
	clocks := len(s.Clocks)
	s.findClocks()
	changed = changed || clocks+len(s.Clocks) > 0
	return changed
}

// refresh adopts column j's latest estimate. While estimates are rough, the
// weights keep their size in standard units. Later ones must not change an answer.
func (s *Scaler) refresh(j int, keep func(Rescaling)) {
	c := &s.columns[j]
	centre, spread := c.estimate()
	ratio := spread * s.Inverse[j]
	slight := ratio > 1/maxRescale && ratio < maxRescale
	// A learner that measures distances cannot make up for a new spread, so a grown column keeps one that will do.
	if c.n > eagerSteps && slight {
		spread, ratio = 0, 1
	}
	change := Rescaling{j, ratio, (centre - s.Centre[j]) * s.Inverse[j], false}
	if c.n > stableAfter && s.Inverse[j] != Constant && (c.n > eagerSteps || slight) {
		keep(change)
	}
	s.Centre[j] = vec.Clamp(centre, -MaxValue, MaxValue)
	if spread > 0 {
		s.Inverse[j] = 1 / spread
	}
}

// CodeCounts codes the little that any point may change.
func (s *Scaler) CodeCounts(p *page.Coder) {
	CodeCounts(p, &s.Steps, &s.samples, &s.next, &s.attended)
	p.Count(&s.Slots, plain.MaxSlots)
	CodeFloats(p, 0, MaxValue, &s.slotUnit)
}

// Walk visits the columns' page.
func (s *Scaler) Walk(w *Walker) {
	w.VisitIf(&s.Dirty, "columns", func(p *page.Coder) {
		page.List(p, &s.columns, func(p *page.Coder, c *column) { c.code(p, w.Format) })
		p.Check(len(s.columns) <= plain.MaxColumns, "too many columns")
		CodeVector(p, &s.Centre, len(s.columns), -MaxValue, MaxValue)
		CodeVector(p, &s.Inverse, len(s.columns), 1/MaxWeight, Constant)
	})
	if w.Loading() && w.Err == nil {
		s.findClocks()
	}
}
