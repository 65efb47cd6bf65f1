// Package kernel is the learner of curved boundaries.
//
// It runs the default SVM on a point's RBF likeness to each centre, beside the point's
// own features. A point within the margin becomes a centre unless one is near it. Once
// the budget is spent, a misclassified point far from every centre may replace the one
// with the least weight. A centre's width is about half the distance to its fourth
// nearest when it is placed, so early centres are broad and later ones add detail. A
// centre keeps at most 32 slots.
package kernel

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/svm"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// prior is the variance of a weight to start with.
	prior = 0.1
	// firstCentreAfter is how many points pass before the first centre.
	firstCentreAfter = 8
	// centreMargin is the margin within which a point may become a centre.
	centreMargin = 0.9
	// neighbour is how many nearer centres are passed over for the one that sets a new centre's width.
	neighbour = 3
	// widthFactor is a new centre's width, relative to its distance from that neighbour.
	widthFactor = 0.56
	// minSpacing is the least distance between centres, in widths.
	minSpacing = 0.16
	// farAway is the likeness to every centre below which a point may replace one.
	farAway = 0.4
	// replaceEvery is the fewest points between replacements of a centre.
	replaceEvery = 64
)

// kernel is an RBF machine of bounded size. It keeps some of the points that
// fell within its margin as centres, and runs the default SVM on a point's
// likeness to each, exp(−distance²/2width²), followed by the point's own
// features. With those it is still a linear learner far from every centre.
type kernel struct {
	*svm.SVM
	centres centres
	budget  int
	width   float64 // 0 lets each centre's neighbours choose
	number  int     // in the model
	waited  int64   // points since the latest centre was placed

	nearest []float64 // scratch for training
}

// New makes the kernel learner.
func New(s learner.Setup) (learner.Learner, learner.Traits) {
	k := &kernel{SVM: svm.NewInner(s.Table, prior), budget: s.Config.Kernel.Budget, width: s.Config.Kernel.Width, number: s.Number}
	k.centres.dirty = true
	k.Reshape(learner.Change{Kind: learner.Grown})
	return k, learner.Traits{Scales: true, Counts: k.codeCounts, Weights: k.weights, Slopes: k.slopes, RBF: k.describe, Relies: k.Relies}
}

// Score leaves in its scratch the point's features, as Input, and its squared distance to each centre, as Floats.
func (k *kernel) Score(v *learner.View, scores []float64) {
	own := v.Scratch(k.number)
	own.Floats = vec.Resize(own.Floats, len(k.centres.all))
	k.centres.measure(&v.Scaled, own.Floats)
	features := vec.Resize(own.Input.Dense, k.budget+len(v.Scaled.Dense))
	clear(features[len(own.Floats):k.budget])
	for i, d := range own.Floats {
		features[i] = k.centres.all[i].likeness(d)
	}
	copy(features[k.budget:], v.Scaled.Dense)
	own.Input = learner.Input{Dense: features, Index: v.Scaled.Index, Value: v.Scaled.Value, Rows: v.Scaled.Rows}
	k.Apply(&own.Input, scores)
}

func (k *kernel) Learn(v *learner.View, scores []float64, l *learner.Lesson) bool {
	k.waited++
	if v.Wild {
		return false // it has no place among the centres
	}
	if k.needsCentre(scores, l) {
		k.place(v)
	}
	return k.Descend(&v.Scratch(k.number).Input, scores, l)
}

// needsCentre reports whether the point is one to build on: within the margin
// while there is room, and later only now and then, on the wrong side.
func (k *kernel) needsCentre(scores []float64, l *learner.Lesson) bool {
	margin := l.Side * scores[0]
	if len(scores) > 1 {
		margin = scores[l.Class] - scores[l.Rival(scores)]
	}
	switch len(k.centres.all) {
	case 0:
		return k.waited > firstCentreAfter // distances mean little before the scales do
	case k.budget:
		return margin < 0 && k.waited >= replaceEvery
	}
	return margin < centreMargin
}

// place makes the point a centre, unless one is near it already. With no room
// left, the point must be far from them all, and takes the weakest one's place.
func (k *kernel) place(v *learner.View) {
	own := v.Scratch(k.number)
	width, nearest := k.neighbourhood(v)
	at := len(k.centres.all)
	if nearest < minSpacing*width {
		return
	}
	if at == k.budget {
		if slices.Max(own.Input.Dense[:k.budget]) > height*farAway {
			return
		}
		at = k.weakest()
		k.ResetColumn(at)
	}
	k.centres.put(at, &v.Scaled, width)
	own.Input.Dense[at] = height
	k.waited = 0
}

// neighbourhood returns the width for a centre at the point, and the distance
// to the nearest centre. The width follows the distance to a near neighbour, so
// early centres are broad, and later ones add detail where points are dense.
func (k *kernel) neighbourhood(v *learner.View) (width, nearest float64) {
	own := v.Scratch(k.number)
	width, nearest = math.Sqrt(vec.Dot(v.Scaled.Dense, v.Scaled.Dense)+float64(len(v.Scaled.Index))+1), math.Inf(1)
	if len(own.Floats) > 0 {
		k.nearest = append(k.nearest[:0], own.Floats...)
		slices.Sort(k.nearest)
		nearest = math.Sqrt(k.nearest[0])
		width = math.Sqrt(k.nearest[min(neighbour, len(k.nearest)-1)])
	}
	if k.width > 0 {
		width = k.width / widthFactor
	}
	return vec.Clamp(widthFactor*width, 1/plain.MaxWidth, plain.MaxWidth), nearest
}

// weakest returns the centre with the least weight.
func (k *kernel) weakest() int {
	at, least := 0, math.Inf(1)
	for i := range k.centres.all {
		var sum float64
		for p := range k.Planes {
			sum += vec.Abs(k.Planes[p].Columns[i])
		}
		if sum < least {
			at, least = i, sum
		}
	}
	return at
}

func (k *kernel) Reshape(c learner.Change) {
	switch c.Kind {
	case learner.Grown:
		k.centres.grow(c.Columns)
	case learner.SlotForgotten:
		k.centres.forget(c.Slot)
	case learner.ColumnRescaled:
		k.centres.rescale(c.Rescaling)
	case learner.Afresh:
		k.centres, k.waited = centres{dirty: true}, 0
	}
	// The SVM has a column for each centre, ahead of the point's own.
	c.Columns += k.budget
	c.Rescaling.Column += k.budget
	k.SVM.Reshape(c)
}

func (k *kernel) codeCounts(p *page.Coder) { learner.CodeCounts(p, &k.waited) }

func (k *kernel) Walk(w *learner.Walker, name string, size learner.Shape) {
	w.VisitIf(&k.centres.dirty, name+"/centres", func(p *page.Coder) { k.centres.code(p, k.budget, size) })
	size.Columns += k.budget
	k.SVM.Walk(w, name, size)
}

func (k *kernel) Size(s learner.Shape) int64 {
	centres := 8 * int64(k.budget) * int64(2+s.Columns+4*min(s.Slots, centreSlots))
	s.Columns += k.budget
	return centres + k.SVM.Size(s)
}
