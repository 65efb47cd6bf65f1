package svm

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/linear"
	"github.com/margin/margin/online/vec"
)

const (
	// batchLeverage is the leverage before which a batch ends.
	batchLeverage = 0.05
	// maxBatch is the most points in a batch.
	maxBatch = 128
	// surprise is how many times its reach a batch's leverage may come to by chance.
	surprise = 6.0
	// wideColumns is how many columns a plane may use before its batches get more reach.
	wideColumns = 256.0
	// wideLeverage is the reach that a batch gains for each column past wideColumns.
	wideLeverage = 0.004
	// evidenceScale discounts the evidence, which overfitted weights overstate.
	evidenceScale = 0.7
	// hyperPrior is where the prior ends up without evidence, relative to the first.
	hyperPrior = 1.9
	// minPrior is the least prior.
	minPrior = 0.004
	// maxPrior is the greatest prior.
	maxPrior = 1000.0
	// firstReview is the fewest batches between reviews of the prior.
	firstReview = 8
	// noiseMemory is how many batches the mean of the noise remembers.
	noiseMemory = 100
	// reviewFade is the most share by which a review of the prior widens Σ.
	reviewFade = 0.3
	// gainRate is how far a batch's agreement moves the gain.
	gainRate = 0.2
	// gainStep is the most that one batch moves the gain.
	gainStep = 0.08
	// maxGain is the gain at which it goes into Σ.
	maxGain = 2.0
	// traceRate is how fast the trace fades, relative to leverage.
	traceRate = 0.25
)

// A filter turns one plane's gradients into steps, as AROW does (Crammer,
// Kulesza and Dredze, 2009). It keeps the covariance Σ of the weights, and for
// a point z with residual r and weight ω it takes
//
//	step = ωr Σz / (1 + ω z·Σz)        Σ −= ω Σz (Σz)ᵀ / (1 + ω z·Σz)
//
// So steps are long in directions that few points have shown, and short in the
// rest. Its vectors have the bias first, and then the columns.
//
// That costs the square of the width. So Σ is full for a leading block only;
// and once single points move the plane little, their gradients are summed and
// the sum takes one step, as in the online Newton step (Hazan and others, 2007).
type filter struct {
	covariance

	// The batch in hand: the sum of ωrz, the sum of ωr², and its size.
	gradient []float64
	energy   float64
	pending  int
	// leverage is the recent mean of ω z·Σz, which is about the share of a
	// point's residual that its own step removes.
	leverage float64
	// reach is the leverage at which a batch ends.
	reach float64

	// gain multiplies ω. It rises while gradients agree with the trace of recent
	// steps, which means that the plane lags a target that moves.
	gain  float64
	trace []float64

	trust          float64 // in the evidence, from 0 to 1
	noise          float64 // the recent mean of ωr²
	solved, review int64   // batches so far, and when the prior is next reviewed

	tracker tracker
}

func newFilter(prior float64) filter {
	f := filter{covariance: covariance{prior: prior}, gain: 1, leverage: 1, reach: batchLeverage, review: firstReview, tracker: newTracker()}
	f.grow(0, 0)
	return f
}

// add takes a point into the batch, and reports whether the batch is full.
func (f *filter) add(dense []float64, residual, weight float64) bool {
	pull := weight * residual
	f.gradient[0] += pull
	vec.AddScaled(f.gradient[1:], pull, dense)
	f.energy += pull * residual
	f.pending++
	return f.pending >= maxBatch || float64(f.pending+1)*f.leverage > f.reach
}

// solve writes the batch's step, and starts the next batch. If rounding has
// spoilt Σ it says so, and the filter must be restarted. Agreement up to chance
// does not raise the gain.
func (f *filter) solve(step []float64, chance float64) (spoilt bool) {
	g, points := f.gradient, float64(f.pending)
	f.times(step, g)
	// The batch adds curvature × g gᵀ to 1/Σ. For one point that is ω z zᵀ.
	precision := points / f.energy
	curvature := f.gain * precision
	leverage := curvature * vec.Dot(g, step)
	if !(leverage >= 0 && leverage < learner.MaxValue) {
		clear(step)
		return true
	}
	damping := 1 / (1 + leverage)
	f.narrowBlock(step, curvature*damping)
	// Points in different directions do not damp each other's steps. Leverage far
	// past the batch's reach means that they share one, as when a column wakes up.
	shared := 1 + max(leverage/points, leverage-surprise*f.reach)
	f.narrowDiagonal(g, step, curvature/shared)
	floats.Scale(f.gain/shared, step)

	f.solved++
	f.leverage += (leverage/points - f.leverage) / 4
	f.noise += (f.energy/(points+leverage) - f.noise) / float64(min(f.solved, noiseMemory))
	// Long steps overshoot by chance, so their agreement counts for little.
	agreement := vec.Dot(g, f.trace) * precision * damping * damping
	floats.AddScaledTo(f.trace, step, 1-traceRate*(1-damping), f.trace)
	f.adaptGain(agreement - float64(chance)) // rounded, so that inlining cannot fuse the product that made it
	clear(g)
	f.energy, f.pending = 0, 0
	return false
}

// adaptGain follows a batch's agreement. A gain that has doubled goes into Σ,
// which is how old points are forgotten.
func (f *filter) adaptGain(agreement float64) {
	f.gain = max(1, f.gain*(1+f.trust*vec.Clamp(gainRate*agreement, -gainStep, gainStep)))
	if f.gain > maxGain {
		f.widen(f.gain)
		f.gain = 1
	}
}

// reviewPrior sets the prior by the evidence (MacKay, 1992): the weights' sum
// of squares, in units of the noise, over how many of them the points have
// determined. So a noisy stream is held to small weights, and a clean one is not.
func (f *filter) reviewPrior(p *linear.Plane, factor float64, t priorPolicy) {
	f.review = f.solved + max(f.solved/4, firstReview)
	// Early points were weighed against a poor plane, so they count ever less,
	// as far as there are enough to spare.
	determined, used := f.determined()
	f.widen(1 + reviewFade*min(1, 2*determined/max(used, 1)))
	f.reach = batchLeverage + wideLeverage*max(0, used-wideColumns)
	f.trust = float64(f.solved) / (float64(f.solved) + min(t.trustPerColumn*used, t.trustLimit))
	evidence := evidenceScale * f.trust * factor * factor * vec.Dot(p.Columns, p.Columns) / max(f.noise, 1/learner.MaxValue)
	prior := vec.Clamp((evidence+hyperPrior*t.prior)/(determined+1), f.prior/2, f.prior*2)
	f.setPrior(vec.Clamp(prior, minPrior, maxPrior), p, factor)
}

func (f *filter) grow(columns, block int) {
	f.covariance.grow(1+columns, 1+block)
	f.gradient = vec.Extend(f.gradient, 1+columns, 0)
	f.trace = vec.Extend(f.trace, 1+columns, 0)
}

// dropPending forgets the gradients, which a change of the plane has outdated.
func (f *filter) dropPending() {
	clear(f.gradient)
	clear(f.trace)
	f.energy, f.pending = 0, 0
	f.tracker.recent, f.tracker.offset = 0, 0
}

// reopen makes the weight of a column as uncertain as a new one.
func (f *filter) reopen(column int) {
	f.gradient[1+column], f.trace[1+column] = 0, 0
	f.reset(1 + column)
}

// restart makes every weight as uncertain as a new one.
func (f *filter) restart() {
	f.dropPending()
	for i := range f.gradient {
		f.reset(i)
	}
	f.gain, f.leverage = 1, 1
}

func (f *filter) clone() filter {
	c := *f
	c.block, c.diagonal = slices.Clone(f.block), slices.Clone(f.diagonal)
	c.gradient, c.trace = slices.Clone(f.gradient), slices.Clone(f.trace)
	return c
}

func (f *filter) code(p *page.Coder, columns, block, format int) {
	f.covariance.code(p, 1+columns, 1+block)
	learner.CodeVector(p, &f.gradient, 1+columns, -learner.MaxValue, learner.MaxValue)
	learner.CodeVector(p, &f.trace, 1+columns, -learner.MaxValue, learner.MaxValue)
	learner.CodeFloats(p, 0, learner.MaxValue, &f.energy, &f.leverage, &f.reach, &f.noise)
	learner.CodeFloats(p, 0, 1, &f.trust)
	if learner.CodeFloats(p, 0, maxGain, &f.gain); format == 1 {
		learner.SkipFloats(p, 2)
	}
	learner.CodeCounts(p, &f.solved, &f.review)
	p.Count(&f.pending, maxBatch)
	f.tracker.code(p)
}
