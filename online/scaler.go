package online

import (
	"math"

	"github.com/margin/margin/internal/page"
)

// constant is the inverse spread of a column that has had one value so far.
// Any other value then comes out wild, and so is noticed at no extra cost.
const constant = 2 * maxValue

// A scaler brings features to a common scale: z = (x − centre) × inverse for a
// column, and z = x × inverse for a slot, which stays sparse.
type scaler struct {
	centre, inverse []float64
	columns         []column
	clocks          []Clock // these follow from the columns
	dirty           bool

	// The columns are estimated from a sample of the points, which thins out
	// as the estimates settle.
	steps, samples int64
	next           int64 // the step of the next sample
	attended       int64 // every point is sampled for a while after this step

	slots       int
	slotInverse band
	slotUnit    float64 // near the top of the values that new slots come with
}

// A rescaling says how a column's scale changed: the old z is the new one
// times ratio, plus shift.
type rescaling struct {
	column       int
	ratio, shift float64
	moved        bool // the column starts afresh, and its weight may no longer fit
}

// addColumns adds columns that start out as c, until there are n.
func (s *scaler) addColumns(n int, c column) {
	s.columns = extend(s.columns, n, c)
	s.centre = extend(s.centre, n, 0)
	s.inverse = extend(s.inverse, n, constant)
	s.dirty = true
}

// attend samples every point for a while, for a column that starts afresh.
func (s *scaler) attend() { s.next, s.attended = 0, s.steps }

// spread returns the size of an ordinary deviation of column j.
func (s *scaler) spread(j int) float64 {
	if s.inverse[j] == constant {
		return 0
	}
	return 1 / s.inverse[j]
}

// step counts a point, and reports whether it is one of the sample. Where no
// learner scales, the centres only fill in missing values, and far fewer will do.
func (s *scaler) step(scales bool) bool {
	s.steps++
	if s.steps < s.next {
		return false
	}
	s.samples++
	eager := int64(eagerSteps)
	if !scales {
		eager = eagerToFill
	}
	if s.steps > s.attended+eager {
		// The gaps vary, or the sample could fall in step with a cycle in the data.
		mean := uint64(min(s.steps/eager, maxSampleGap*eagerSteps/eager))
		s.next = s.steps + 1 + int64(scramble(uint64(s.steps))%(2*mean+1))
	}
	return true
}

// observe learns from the columns of a point: from all if it is sampled, else
// only from the wild ones. It reports whether any column's scale changed, and
// passes to keep those changes that should leave the learners' answers alone.
func (s *scaler) observe(dense []float64, sampled, labelChanged bool, keep func(rescaling)) (changed bool) {
	for j, x := range dense {
		x = clamp(x, -maxValue, maxValue)
		wild := abs(x-s.centre[j])*s.inverse[j] > wildBeyond
		if math.IsNaN(x) || !wild && !sampled {
			continue
		}
		s.dirty = true
		c := &s.columns[j]
		wasConstant := s.inverse[j] == constant
		switch {
		case wild && !wasConstant && c.moved(s.steps, labelChanged, x):
			*c = column{}
			s.attend()
			keep(rescaling{column: j, ratio: 1, moved: true})
		case !wasConstant && (!sampled || wild && c.wildRun < strayRun && !c.isClock(s.centre[j])):
			continue
		}
		reach := math.Inf(1)
		if !wasConstant {
			reach = wildBeyond / s.inverse[j]
		}
		c.add(x, s.centre[j], reach)
		if c.due() || wasConstant && wild {
			s.refresh(j, keep)
			changed = true
		}
	}
	clocks := len(s.clocks)
	s.findClocks()
	changed = changed || clocks+len(s.clocks) > 0
	return changed
}

// refresh adopts column j's latest estimate. While estimates are rough, the
// weights keep their size in standard units. Later ones must not change an answer.
func (s *scaler) refresh(j int, keep func(rescaling)) {
	c := &s.columns[j]
	centre, spread := c.estimate()
	change := rescaling{j, spread * s.inverse[j], (centre - s.centre[j]) * s.inverse[j], false}
	if c.n > settledAfter && s.inverse[j] != constant && (c.n > eagerSteps || change.ratio > 1/maxRescale && change.ratio < maxRescale) {
		keep(change)
	}
	s.centre[j] = clamp(centre, -maxValue, maxValue)
	if spread > 0 {
		s.inverse[j] = 1 / spread
	}
}

func (s *scaler) codeCounts(p *page.Coder) {
	codeCounts(p, &s.steps, &s.samples, &s.next, &s.attended)
	p.Count(&s.slots, MaxSlots)
	codeFloats(p, 0, maxValue, &s.slotUnit)
}

func (s *scaler) walk(w *walker) {
	w.visitIf(&s.dirty, "columns", func(p *page.Coder) {
		page.List(p, &s.columns, func(p *page.Coder, c *column) { c.code(p, w.format) })
		p.Check(len(s.columns) <= MaxColumns, "too many columns")
		codeVector(p, &s.centre, len(s.columns), -maxValue, maxValue)
		codeVector(p, &s.inverse, len(s.columns), 1/maxWeight, constant)
	})
	if w.loading() && w.err == nil {
		s.findClocks()
	}
}
