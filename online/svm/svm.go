// Package svm is the default SVM, which needs no tuning.
//
// It is stochastic descent on a smoothed hinge loss: zero beyond the margin, squared
// within it, and linear on the wrong side. With more than two classes it is the
// sparsemax loss, which moves only the classes within the margin of the best.
//
//   - Columns are centred and divided by their spread, from a sample that thins out as
//     the estimates settle. Slots are divided by about their largest early value.
//   - Each hyperplane keeps the covariance of its weights, as AROW does, and takes long
//     steps where few points have been. It is full for the first 128 columns, and
//     diagonal for the rest and for slots.
//   - Once single points move the columns' weights little, up to 128 gradients share one
//     step, which keeps the cost of a point linear in its width.
//   - The column weights start out held to small values, and are let go as far as the
//     points give evidence. Early points count ever less.
//   - While successive gradients agree, the hyperplane lags its target, and old points
//     are forgotten faster. Slots do not take part.
package svm

import (
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/linear"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// maxResidual is where the loss turns from squared to linear.
	maxResidual = 1.75
	// blockColumns is how many columns have their correlations followed.
	blockColumns = 128
	// MaxBlock is the most columns whose correlations any filter follows.
	MaxBlock = 160
	// chanceAgreement is the agreement of a batch with recent steps that is put down to chance.
	chanceAgreement = 0.02
)

// SVM is the default SVM: stochastic descent on a smoothed hinge loss, in
// standard units, with steps that a [filter] for each plane works out.
//
// For two classes the loss is the modified Huber loss (Zhang, 2004): zero beyond
// the margin, squared within it, and linear on the wrong side. For more it is
// the sparsemax loss (Martins and Astudillo, 2016), which is the same for two,
// and moves only the classes that come within the margin of the best.
type SVM struct {
	linear.Hyperplanes
	filters     []filter
	information learner.Band // what each slot's 1/Σ has gained
	rate        float64
	block       int // the most columns whose correlations a filter follows
	// The policies of a lone plane, and of each of many.
	lone, many priorPolicy

	// Scratch for training.
	step   []float64
	rivals []int
}

// A priorPolicy says how readily a filter lets its weights grow.
type priorPolicy struct {
	// prior is the variance of a weight to start with.
	prior float64
	// trustPerColumn is how many batches for each column pass until the evidence is half believed.
	trustPerColumn float64
	// trustLimit is the most batches that pass until the evidence is half believed.
	trustLimit float64
}

// New makes the default SVM.
func New(s learner.Setup) (learner.Learner, learner.Traits) {
	// Many planes' answers depend on the weights' size as well as their direction, so they are held less.
	lone, many := priorPolicy{prior: 0.07, trustPerColumn: 16, trustLimit: 256}, priorPolicy{prior: 2, trustPerColumn: 1, trustLimit: plain.MaxColumns}
	a := newAdaptive(s.Table, s.Config.SVM.Rate, s.Config.SVM.Shrink(), blockColumns, lone, many)
	return a, learner.Traits{Scales: true, Counts: a.CodeCounts, Weights: a.weights, Relies: a.Relies}
}

// NewInner returns an SVM for another learner to run on features of its own making.
// It follows the correlations of [MaxBlock] columns, and does not shrink.
func NewInner(slots *learner.SlotTable, prior float64) *SVM {
	return newAdaptive(slots, plain.SVMRate, 1, MaxBlock, priorPolicy{prior: prior}, priorPolicy{prior: prior})
}

func newAdaptive(slots *learner.SlotTable, rate, shrink float64, block int, lone, many priorPolicy) *SVM {
	return &SVM{
		Hyperplanes: linear.New(shrink, slots), information: slots.AddBand(), filters: []filter{newFilter(lone.prior)},
		rate: rate, block: block, lone: lone, many: many,
	}
}

func (a *SVM) policy() priorPolicy {
	if len(a.Planes) == 1 {
		return a.lone
	}
	return a.many
}

// Score implements [learner.Learner].
func (a *SVM) Score(v *learner.View, scores []float64) { a.Apply(&v.Scaled, scores) }

// Learn implements [learner.Learner].
func (a *SVM) Learn(v *learner.View, scores []float64, l *learner.Lesson) bool {
	return a.Descend(&v.Scaled, scores, l)
}

// Descend is Learn for a point with these features.
func (a *SVM) Descend(in *learner.Input, scores []float64, l *learner.Lesson) bool {
	a.Decay()
	if len(scores) == 1 {
		shortfall := 1 - l.Side*scores[0]
		if shortfall <= learner.MinResidual {
			return false
		}
		a.pull(0, l.Side*min(shortfall, maxResidual), in, l)
		return true
	}
	best := scores[l.Answer]
	threshold := a.findRivals(scores, best)
	own := 1 - max(0, scores[l.Class]-best-threshold)
	if own <= learner.MinResidual {
		return false
	}
	a.pull(l.Class, own, in, l)
	for _, k := range a.rivals {
		if share := scores[k] - best - threshold; k != l.Class && share > learner.MinResidual {
			a.pull(k, -share, in, l)
		}
	}
	return true
}

// findRivals finds the threshold such that the scores above best + threshold
// exceed it by 1 in all, and leaves their classes in a.rivals (Michelot, 1986).
func (a *SVM) findRivals(scores []float64, best float64) (threshold float64) {
	rivals := vec.AppendAbove(a.rivals[:0], scores, best-max(1, vec.Abs(best)*0x1p-52)) // the best is among them, however large
	n := len(rivals)
	for before := 0; n != before; {
		sum := -1.0
		for _, k := range rivals[:n] {
			sum += scores[k] - best
		}
		threshold = sum / float64(n)
		before, n = n, 0
		for _, k := range rivals[:before] {
			rivals[n] = k
			n += vec.Count(scores[k]-best > threshold)
		}
	}
	a.rivals = rivals[:n]
	return threshold
}

// pull moves plane k so that its score for the point gains part of residual.
func (a *SVM) pull(k int, residual float64, in *learner.Input, l *learner.Lesson) {
	p, f := &a.Planes[k], &a.filters[k]
	p.Dirty = true
	weight := a.rate * l.Importance
	if len(in.Index) > 0 {
		// The slots will explain part of the residual, so the columns learn less.
		weight /= 1 + weight*slotOverlap*a.slotLeverage(k, in)
	}
	if f.add(in.Dense, residual, weight) {
		a.step = vec.Resize(a.step, len(f.gradient))
		if spoilt := f.solve(a.step, chanceAgreement*float64(1-2*vec.Count(l.Tracks))); spoilt {
			a.restart(k, k+1)
		}
		p.Bias += a.step[0]
		vec.AddScaled(p.Columns, 1/a.Factor, a.step[1:])
		if f.solved >= f.review {
			f.reviewPrior(p, a.Factor, a.policy())
		}
	}
	if len(in.Index) > 0 {
		a.moveSlots(k, in, residual/a.Factor, weight/(1+f.leverage))
	}
	p.Bias += f.tracker.follow(residual, l)
}

func (a *SVM) weights(s *learner.Scaler, k int) learner.Weights {
	return a.Unscale(s, k, a.Planes[k].Columns)
}

// Unscale returns plane k in the user's units, given its weights for the columns.
func (a *SVM) Unscale(s *learner.Scaler, k int, columns []float64) learner.Weights {
	u := learner.Weights{Bias: a.Planes[k].Bias, Columns: make([]float64, len(columns))}
	for j, w := range columns {
		if s.Inverse[j] != learner.Constant {
			u.Columns[j] = w * a.Factor * s.Inverse[j]
			u.Bias -= vec.Clamp(u.Columns[j]*s.Centre[j], -learner.MaxWeight, learner.MaxWeight)
		}
	}
	u.Slot = func(slot int) float64 { return a.Slots.At(k, slot) * a.Factor * s.SlotInverse.At(0, slot) }
	return u
}

// Relies is [learner.Traits.Relies].
func (a *SVM) Relies(row []float64) bool {
	var sum float64
	for _, information := range row[a.information.Lane(0):][:len(a.Planes)] {
		sum += information
	}
	return sum > slotReliance
}

// Walk implements [learner.Learner].
func (a *SVM) Walk(w *learner.Walker, name string, size learner.Shape) {
	a.WalkPlanes(w, name, size, func(p *page.Coder, k int) {
		if p.Reading() {
			a.filters = append(a.filters[:k], filter{})
		}
		a.filters[k].code(p, size.Columns, a.block, w.Format)
	})
	for k := range a.filters {
		a.information.Walk(w, name+"/"+strconv.Itoa(k)+"/i", k, size, 0, learner.MaxWeight)
	}
}

// Size implements [learner.Learner].
func (a *SVM) Size(s learner.Shape) int64 {
	side := 1 + min(s.Columns, a.block)
	return 8 * int64(s.Scores()) * int64(16+side*side+4*s.Columns+2*s.Slots)
}
