// Package linear holds the hyperplanes that the linear learners are built on.
package linear

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A Plane is a hyperplane's bias and column weights; those of its slots lie in a
// [learner.Band]. The weights are yet to be multiplied by the factor of its [Hyperplanes].
type Plane struct {
	Bias    float64
	Columns []float64
	Dirty   bool
}

// Hyperplanes holds the hyperplanes of a learner: one for up to two classes, and
// one for each class beyond that.
type Hyperplanes struct {
	Planes []Plane
	Slots  learner.Band // the planes' weights for the slots
	// matrix holds the planes' columns, a row every stride values, so that one
	// call scores them all. The first packed planes lie in it.
	matrix         []float64
	stride, packed int
	// Factor multiplies every weight, so that shrinking them all is one product.
	Factor, shrink float64
}

// New returns a lone plane, whose weights each Decay multiplies by shrink.
func New(shrink float64, slots *learner.SlotTable) Hyperplanes {
	return Hyperplanes{Planes: []Plane{{Dirty: true}}, Slots: slots.AddBand(), Factor: 1, shrink: shrink}
}

// minFactor is the factor at which it is multiplied into the weights.
const minFactor = 1e-9

// CodeCounts codes the factor.
func (l *Hyperplanes) CodeCounts(p *page.Coder) { learner.CodeFloats(p, minFactor, 1, &l.Factor) }

// Apply writes each plane's score.
func (l *Hyperplanes) Apply(in *learner.Input, scores []float64) {
	planes, dense := l.Planes[:len(scores)], in.Dense
	// A loop for each case, since with many classes a test or a call for each
	// plane costs as much as the products.
	switch {
	case len(dense) < vec.ShortVector:
		for k := range planes {
			scores[k] = vec.ShortDot(dense, planes[k].Columns)*l.Factor + planes[k].Bias
		}
	case len(planes) == 1:
		scores[0] = vec.Dot(dense, planes[0].Columns)*l.Factor + planes[0].Bias
	default:
		vec.Multiply(scores, l.matrix, l.stride, dense)
		for k := range planes {
			scores[k] = scores[k]*l.Factor + planes[k].Bias
		}
	}
	if len(in.Index) > 0 {
		vec.SumRows(scores, l.Factor, &in.Rows, l.Slots.Lane(0), in.Value)
	}
}

// Decay shrinks the weights, but not the biases.
func (l *Hyperplanes) Decay() {
	if l.Factor *= l.shrink; l.Factor < minFactor {
		l.absorbFactor()
	}
}

// absorbFactor multiplies the factor into the weights. It is rare, and is kept out of
// line so that decay is small enough to be inlined.
//
//go:noinline
func (l *Hyperplanes) absorbFactor() {
	l.scaleWeights(0, len(l.Planes), l.Factor)
	l.Factor = 1
}

// scaleWeights multiplies the weights of the planes from first up to end.
func (l *Hyperplanes) scaleWeights(first, end int, by float64) {
	for k := first; k < end; k++ {
		p := &l.Planes[k]
		floats.Scale(by, p.Columns)
		floats.AddConst(0, p.Columns) // turns −0 into 0
		p.Dirty = true
	}
	l.Slots.Scale(first, end, by)
}

// Scale is scaleWeights for their biases too.
func (l *Hyperplanes) Scale(first, end int, by float64) {
	l.scaleWeights(first, end, by)
	for k := first; k < end; k++ {
		l.Planes[k].Bias = l.Planes[k].Bias*by + 0
	}
}

func (l *Hyperplanes) grow(columns, slots int) {
	for k := range l.Planes {
		p := &l.Planes[k]
		p.Dirty = p.Dirty || columns > len(p.Columns)
	}
	l.Slots.Grow(len(l.Planes), slots)
	l.pack(columns)
}

// pack gives every plane its row of the matrix, of so many columns. The matrix
// grows in leaps, since columns and classes may come one at a time.
func (l *Hyperplanes) pack(columns int) {
	if rows := len(l.Planes); columns > l.stride || rows*l.stride > len(l.matrix) {
		if columns > l.stride {
			l.stride = max(columns, l.stride+l.stride/8)
		}
		l.matrix, l.packed = make([]float64, (rows+rows/8)*l.stride), 0
	}
	for k := range l.Planes {
		p, row := &l.Planes[k], l.matrix[k*l.stride:][:columns]
		if k >= l.packed {
			copy(row, p.Columns)
		}
		p.Columns = row
	}
	l.packed = len(l.Planes)
}

// Reshape follows growth, a change of classes and a forgotten slot.
func (l *Hyperplanes) Reshape(c learner.Change) {
	switch {
	case c.Kind == learner.Grown:
		l.grow(c.Columns, c.Slots)
	case c.Kind == learner.SlotForgotten:
		l.Slots.Forget(c.Slot)
	case c.Reverses():
		l.Scale(0, 1, -1)
	case c.Kind == learner.ClassRemoved:
		l.removeClass(&c)
	case c.Kind == learner.ClassAdded && c.Classes > 2:
		if len(l.Planes) == 1 {
			l.split(c.WasPositive)
		}
		l.Planes = append(l.Planes, Plane{Dirty: true}) // the growth that follows gives it its size
	}
}

// removeClass drops a class's plane, or averages it into another's. Two that are left become a lone plane again.
func (l *Hyperplanes) removeClass(c *learner.Change) {
	if len(l.Planes) == 1 {
		l.Scale(0, 1, 0)
		return
	}
	r := c.Removal
	if l.join(r.Into, r.Class, 1-r.Share, r.Share); c.Classes == 2 {
		side := float64(1 - 2*c.Positive)
		l.join(0, 1, side, -side)
	}
}

// join is [learner.Band.Join] for whole planes.
func (l *Hyperplanes) join(into, gone int, own, other float64) {
	if into != learner.NoClass {
		p, q := &l.Planes[into], &l.Planes[gone]
		p.Bias = float64(own*p.Bias) + float64(other*q.Bias) + 0
		floats.Scale(own, p.Columns)
		vec.AddScaled(p.Columns, other, q.Columns)
	}
	l.Slots.Join(into, gone, own, other)
	l.Planes, l.matrix, l.stride = slices.Delete(l.Planes, gone, gone+1), nil, 0
	l.pack(len(l.Planes[0].Columns))
}

// split turns the lone plane into one for each of the first two classes. The
// difference of their scores is the old score.
func (l *Hyperplanes) split(positive int) {
	first := &l.Planes[0]
	l.Planes = append(l.Planes, Plane{Bias: first.Bias, Columns: slices.Clone(first.Columns)})
	l.Slots.Split()
	l.Scale(positive, positive+1, 0.5)
	l.Scale(1-positive, 2-positive, -0.5)
}

// WalkPlanes visits the pages of each plane. Its learner's own state for plane
// k, which more codes, shares the page of the columns.
func (l *Hyperplanes) WalkPlanes(w *learner.Walker, name string, size learner.Shape, more func(p *page.Coder, k int)) {
	for k := 0; k < size.Scores() && w.Err == nil; k++ {
		if w.Loading() {
			l.Planes = append(l.Planes[:k], Plane{})
		}
		pl, key := &l.Planes[k], name+"/"+strconv.Itoa(k)
		w.VisitIf(&pl.Dirty, key, func(p *page.Coder) {
			learner.CodeFloats(p, -learner.MaxWeight, learner.MaxWeight, &pl.Bias)
			learner.CodeVector(p, &pl.Columns, size.Columns, -learner.MaxWeight, learner.MaxWeight)
			more(p, k)
		})
		l.Slots.Walk(w, key+"/w", k, size, -learner.MaxWeight, learner.MaxWeight)
	}
	if w.Loading() && w.Err == nil {
		l.matrix, l.stride = nil, 0
		l.pack(size.Columns)
	}
}
