package online

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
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
	side     int       // of the block
	block    []float64 // Σ for the bias and the leading columns, by rows
	diagonal []float64 // Σ for the other columns

	// The batch in hand: the sum of ωrz, the sum of ωr², and its size.
	gradient []float64
	energy   float64
	pending  int
	// leverage is the recent mean of ω z·Σz: the share of a point's residual
	// that its own step removes.
	leverage float64

	// gain multiplies ω. It rises while gradients agree with the trace of recent
	// steps, which means that the plane lags its target, and falls while they
	// oppose it. A rising gain is how old points are forgotten.
	gain  float64
	trace []float64

	information perSlot // what each slot's 1/Σ has gained
	tracker     tracker
}

func newFilter() filter {
	return filter{side: 1, block: []float64{biasPrior}, gradient: []float64{0}, trace: []float64{0}, gain: 1, leverage: 1}
}

func prior(i int) float64 {
	if i == 0 {
		return biasPrior
	}
	return 1
}

func (f *filter) row(i int) []float64 { return f.block[i*f.side : (i+1)*f.side] }

// add takes a point into the batch, and reports whether the batch is full.
func (f *filter) add(dense []float64, residual, weight float64) bool {
	pull := weight * residual
	f.gradient[0] += pull
	addScaled(f.gradient[1:], pull, dense)
	f.energy += pull * residual
	f.pending++
	return f.pending >= maxBatch || float64(f.pending+1)*f.leverage > batchLeverage
}

// solve writes the batch's step, and starts the next batch.
func (f *filter) solve(step []float64) {
	g, points := f.gradient, float64(f.pending)
	for i := range f.side {
		step[i] = dot(f.row(i), g[:f.side])
	}
	floats.MulTo(step[f.side:], f.diagonal, g[f.side:])

	// The batch adds curvature × g gᵀ to 1/Σ. For one point that is ω z zᵀ.
	curvature := f.gain * points / f.energy
	leverage := curvature * dot(g, step)
	if !(leverage >= 0 && leverage < maxValue) {
		// Rounding has spoilt Σ, or the weight was too small to square.
		clear(step)
		f.restart()
		return
	}
	f.narrow(step, curvature/(1+leverage))
	for i, s := range step[f.side:] {
		v := f.diagonal[i]
		f.diagonal[i] = v / (1 + curvature*s*g[f.side+i]*math.Pow(1+leverage, -diagPower))
	}
	floats.Scale(f.gain/(1+leverage), step)

	agreement := dot(g, f.trace) * points / f.energy
	f.leverage += (leverage/points - f.leverage) / 4
	fade := clamp(traceRate*leverage/(1+leverage), 0, 1)
	floats.AddScaledTo(f.trace, step, 1-fade, f.trace)
	f.adaptGain(agreement / (1 + leverage))
	clear(g)
	f.energy, f.pending = 0, 0
}

// narrow subtracts by × u uᵀ from the block.
func (f *filter) narrow(u []float64, by float64) {
	u = u[:f.side]
	for i, x := range u {
		if x != 0 {
			addScaled(f.row(i), -by*x, u)
		}
	}
}

func (f *filter) adaptGain(agreement float64) {
	f.gain = max(minGain, f.gain*math.Exp(clamp(gainRate*agreement, -0.5, 0.5)))
	if f.gain > maxGain {
		f.widen(f.gain)
		f.gain = 1
	}
}

// widen divides by factor what the points have added to 1/Σ. The prior keeps
// its strength, or Σ would grow without end where no point ever goes.
func (f *filter) widen(factor float64) {
	floats.Scale(factor, f.block)
	var scratch [1 + kernelBlock]float64
	for i := range f.side {
		u := scratch[:copy(scratch[:], f.row(i))]
		if u[i] == factor*prior(i) {
			f.row(i)[i] = prior(i)
			continue
		}
		restored := (1 - 1/factor) / prior(i)
		f.narrow(u, restored/(1+restored*abs(u[i])))
	}
	for i, v := range f.diagonal {
		f.diagonal[i] = factor * v / (1 + (factor-1)*v)
	}
}

func (f *filter) slotVariance(in *input) (sum float64) {
	for i, slot := range in.index {
		sum += in.value[i] * in.value[i] / (1/slotPrior + f.information.values[slot])
	}
	return sum
}

// moveSlots takes the step for a point's slots, which waits for no batch.
func (f *filter) moveSlots(weights *perSlot, in *input, residual, weight, full float64) {
	for i, slot := range in.index {
		z, known := in.value[i], f.information.values[slot]
		weights.set(slot, weights.values[slot]+weight*residual*z/(1/slotPrior+known))
		f.information.set(slot, min(maxInformation, known+weight*z*z))
	}
}

func (f *filter) grow(columns, limit, slots int) {
	f.information.grow(slots)
	if side := 1 + min(columns, limit); side > f.side {
		block := make([]float64, side*side)
		for i := range side {
			if block[i*side+i] = 1; i < f.side {
				copy(block[i*side:], f.row(i))
			}
		}
		f.side, f.block = side, block
	}
	f.diagonal = extend(f.diagonal, 1+columns-f.side, 1)
	f.gradient = extend(f.gradient, 1+columns, 0)
	f.trace = extend(f.trace, 1+columns, 0)
}

// dropPending forgets the gradients, which a change of the plane has outdated.
func (f *filter) dropPending() {
	clear(f.gradient)
	clear(f.trace)
	f.energy, f.pending, f.tracker.recent = 0, 0, 0
}

// reopen makes the weight of a column as uncertain as a new one.
func (f *filter) reopen(column int) {
	at := 1 + column
	f.gradient[at], f.trace[at] = 0, 0
	if at >= f.side {
		f.diagonal[at-f.side] = 1
		return
	}
	for i := range f.side {
		f.row(i)[at], f.row(at)[i] = 0, 0
	}
	f.row(at)[at] = 1
}

// restart makes every weight as uncertain as a new one.
func (f *filter) restart() {
	f.dropPending()
	clear(f.block)
	f.block[0] = biasPrior
	for column := range len(f.gradient) - 1 {
		f.reopen(column)
	}
	f.information.scale(0)
	f.gain, f.leverage = 1, 1
}

func (f *filter) clone() filter {
	c := *f
	c.block, c.diagonal = slices.Clone(f.block), slices.Clone(f.diagonal)
	c.gradient, c.trace = slices.Clone(f.gradient), slices.Clone(f.trace)
	c.information = f.information.clone()
	return c
}

func (f *filter) code(p *page.Coder, columns, limit int) {
	if p.Reading() {
		f.side = 1 + min(columns, limit)
	}
	codeVector(p, &f.block, f.side*f.side, -1e6, 1e6)
	codeVector(p, &f.diagonal, 1+columns-f.side, 0, 2)
	codeVector(p, &f.gradient, 1+columns, -1e30, 1e30)
	codeVector(p, &f.trace, 1+columns, -maxValue, maxValue)
	codeFloats(p, 0, maxValue, &f.energy, &f.leverage)
	codeFloats(p, minGain, maxGain, &f.gain)
	p.Count(&f.pending, maxBatch)
	f.tracker.code(p)
}
