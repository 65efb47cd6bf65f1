package online

import (
	"strconv"

	"github.com/margin/margin/internal/page"
)

// adaptive is the default SVM: stochastic descent on a smoothed hinge loss, in
// standard units, with steps that a [filter] for each plane works out.
//
// For two classes the loss is the modified Huber loss (Zhang, 2004): zero beyond
// the margin, squared within it, and linear on the wrong side. For more it is
// the sparsemax loss (Martins and Astudillo, 2016), which is the same for two,
// and moves only the classes that come within the margin of the best.
type adaptive struct {
	linear
	filters     []filter
	information band // what each slot's 1/Σ has gained
	rate        float64
	block       int // the most columns whose correlations a filter follows
	// The tempers of a lone plane, and of each of many.
	lone, many temper

	// Scratch for training.
	step   []float64
	rivals []int
}

// A temper says how readily a filter lets its weights grow.
type temper struct {
	prior    float64 // to start with
	doubt    float64 // batches for each column until the evidence is half believed,
	patience float64 // and the most in all
}

func newAdaptive(c SVMConfig, slots *slotTable) *adaptive {
	return &adaptive{
		linear: newLinear(c.shrink(), slots), information: slots.addBand(), filters: []filter{newFilter(lonePrior)},
		rate: c.Rate, block: blockColumns,
		lone: temper{lonePrior, loneDoubt, lonePatience}, many: temper{classPrior, classDoubt, MaxColumns},
	}
}

func (a *adaptive) temper() temper {
	if len(a.planes) == 1 {
		return a.lone
	}
	return a.many
}

func (a *adaptive) score(v *view, scores []float64) { a.apply(&v.scaled, scores) }

func (a *adaptive) train(v *view, scores []float64, l *lesson) bool {
	return a.descend(&v.scaled, scores, l)
}

func (a *adaptive) descend(in *input, scores []float64, l *lesson) bool {
	a.decay()
	if len(scores) == 1 {
		shortfall := 1 - l.side*scores[0]
		if shortfall <= minResidual {
			return false
		}
		a.pull(0, l.side*min(shortfall, maxResidual), in, l)
		return true
	}
	best := scores[l.answer]
	threshold := a.findRivals(scores, best)
	own := 1 - max(0, scores[l.class]-best-threshold)
	if own <= minResidual {
		return false
	}
	a.pull(l.class, own, in, l)
	for _, k := range a.rivals {
		if share := scores[k] - best - threshold; k != l.class && share > minResidual {
			a.pull(k, -share, in, l)
		}
	}
	return true
}

// minResidual is a shortfall that is no more than rounding.
const minResidual = 1e-9

// findRivals finds the threshold such that the scores above best + threshold
// exceed it by 1 in all, and leaves their classes in a.rivals (Michelot, 1986).
func (a *adaptive) findRivals(scores []float64, best float64) (threshold float64) {
	rivals := resize(a.rivals, len(scores))
	n := 0
	for k, s := range scores {
		rivals[n] = k
		n += count(s-best > -1)
	}
	for before := 0; n != before; {
		sum := -1.0
		for _, k := range rivals[:n] {
			sum += scores[k] - best
		}
		threshold = sum / float64(n)
		before, n = n, 0
		for _, k := range rivals[:before] {
			rivals[n] = k
			n += count(scores[k]-best > threshold)
		}
	}
	a.rivals = rivals[:n]
	return threshold
}

// pull moves plane k so that its score for the point gains part of residual.
func (a *adaptive) pull(k int, residual float64, in *input, l *lesson) {
	p, f := &a.planes[k], &a.filters[k]
	p.dirty = true
	weight := a.rate * l.importance
	if len(in.index) > 0 {
		// The slots will explain part of the residual, so the columns learn less.
		weight /= 1 + weight*a.slotLeverage(k, in)
	}
	if f.add(in.dense, residual, weight) {
		a.step = resize(a.step, len(f.gradient))
		if spoilt := f.solve(a.step, chanceAgreement*float64(1-2*count(l.tracks))); spoilt {
			a.restart(k, k+1)
		}
		p.bias += a.step[0]
		addScaled(p.columns, 1/a.factor, a.step[1:])
		if f.solved >= f.review {
			f.reviewPrior(p, a.factor, a.temper())
		}
	}
	if len(in.index) > 0 {
		a.moveSlots(k, in, residual/a.factor, weight/(1+f.leverage))
	}
	p.bias += f.tracker.follow(residual, l)
}

func (a *adaptive) weights(s *scaler, k int) units {
	return a.unscale(s, k, a.planes[k].columns)
}

// unscale returns plane k in the user's units, given its weights for the columns.
func (a *adaptive) unscale(s *scaler, k int, columns []float64) units {
	u := units{bias: a.planes[k].bias, columns: make([]float64, len(columns))}
	for j, w := range columns {
		if s.inverse[j] != constant {
			u.columns[j] = w * a.factor * s.inverse[j]
			u.bias -= clamp(u.columns[j]*s.centre[j], -maxWeight, maxWeight)
		}
	}
	u.slot = func(slot int) float64 { return a.slots.at(k, slot) * a.factor * s.slotInverse.at(0, slot) }
	return u
}

func (a *adaptive) grow(columns, slots int) {
	a.linear.grow(columns, slots)
	for k := range a.filters {
		a.filters[k].grow(columns, a.block)
	}
	a.information.grow(len(a.planes), slots)
}

func (a *adaptive) reverse() {
	a.linear.reverse()
	a.filters[0].dropPending()
}

func (a *adaptive) split(positive int) {
	a.linear.split(positive)
	a.filters[0].dropPending()
	a.filters[0].setPrior(max(a.filters[0].prior, a.many.prior), nil, 1)
	a.filters = append(a.filters, a.filters[0].clone())
	a.information.split()
}

func (a *adaptive) addPlane(taught int64) {
	a.linear.addPlane(taught)
	// A grown model's planes have no room between them for one that knows nothing.
	a.planes[len(a.planes)-1].bias = -min(1, float64(taught)/grownAfter)
	a.filters = append(a.filters, newFilter(a.many.prior))
}

func (a *adaptive) forget(slot int32) {
	a.linear.forget(slot)
	a.information.forget(slot)
}

func (a *adaptive) rescale(r rescaling) {
	for k := range a.planes {
		p := &a.planes[k]
		p.bias += p.columns[r.column] * a.factor * r.shift
		p.columns[r.column] *= r.ratio
		if r.moved {
			a.filters[k].reopen(r.column)
		}
		p.dirty = true
	}
}

func (a *adaptive) swap(j, k int) {
	if len(a.planes) == 1 {
		a.reverse()
		return
	}
	p, q := &a.planes[j], &a.planes[k]
	p.bias, q.bias, p.dirty, q.dirty = q.bias, p.bias, true, true
	for i := range p.columns {
		p.columns[i], q.columns[i] = q.columns[i], p.columns[i]
	}
	a.filters[j], a.filters[k] = a.filters[k], a.filters[j]
	a.slots.swap(j, k)
	a.information.swap(j, k)
}

func (a *adaptive) loosen(classes []bool, afresh bool) {
	if afresh {
		a.scale(0, len(a.planes), 0)
		a.information.scale(0, len(a.planes), 0)
		for k := range a.filters {
			a.filters[k] = newFilter(a.temper().prior)
			a.filters[k].grow(len(a.planes[k].columns), a.block)
		}
		return
	}
	for k := range a.planes {
		if classes[k] || len(a.planes) == 1 {
			a.scale(k, k+1, driftKeep)
			a.restart(k, k+1)
		}
	}
}

func (a *adaptive) relies(row []float64) bool {
	var sum float64
	for _, information := range row[a.information.lane(0):][:len(a.planes)] {
		sum += information
	}
	return sum > slotReliance
}

// restart makes every weight of the planes from first up to end as uncertain as a new one.
func (a *adaptive) restart(first, end int) {
	for k := first; k < end; k++ {
		a.filters[k].restart()
	}
	a.information.scale(first, end, 0)
}

func (a *adaptive) walk(w *walker, name string, size shape) {
	a.walkPlanes(w, name, size, func(p *page.Coder, k int) {
		if p.Reading() {
			a.filters = append(a.filters[:k], filter{})
		}
		a.filters[k].code(p, size.columns, a.block, w.format)
	})
	for k := range a.filters {
		a.information.walk(w, name+"/"+strconv.Itoa(k)+"/i", k, size, 0, maxWeight)
	}
}

func (a *adaptive) size(s shape) int64 {
	side := 1 + min(s.columns, a.block)
	return 8 * int64(s.planes) * int64(16+side*side+4*s.columns+2*s.slots)
}
