package online

import (
	"math"

	"github.com/margin/margin/internal/page"
)

// A pace says how fast a filter forgets. Gradients that agree with the recent
// steps mean that the plane lags its target, and those that oppose them mean
// that it overshoots.
type pace struct {
	// gain multiplies ω, and follows the agreement. A rising gain is how old
	// points are forgotten.
	gain float64
	// lag sums up agreement that lasts, and keeps the gain rising by itself. So
	// a target that never stops turning need not be far ahead to be followed.
	lag float64
	// mistakes is the recent share of wrong answers among the points that taught.
	mistakes float64
}

// note counts a point that taught.
func (f *filter) note(mistake, repeat bool) {
	// Repeats, and residuals that come in runs, agree whether or not the plane
	// lags. A plane with only a bias here has nothing to turn.
	if repeat || f.tracker.active() || len(f.gradient) == 1 {
		f.lag = 0
	}
	f.mistakes += (float64(count(mistake)) - f.mistakes) / float64(min(f.solved+4, noiseMemory))
	if f.mistakes < minResidual {
		f.mistakes = 0 // or it would become subnormal, which is slow to compute with
	}
}

// adaptGain follows a batch's agreement. Its own step removed share of its residual.
func (f *filter) adaptGain(agreement, share float64) {
	// Where many points are wrong, chance agreement is costly to act on.
	agreement -= noiseToll * f.mistakes * math.Sqrt(share)
	push := f.trust * clamp(gainRate*agreement, -gainStep, gainStep)
	// A plane that truly lags makes mistakes. Beside a rare class, the common one's
	// gradients agree without any.
	chance := lagChance + lagDoubt*max(0, lagMistakes-f.mistakes)
	f.lag = clamp(f.lag+lagRate*(push-chance), 0, maxLag)
	// Without room below 1, chance alone would lift the gain time and again. A
	// young plane has none, since there a lower gain only holds it back.
	floor := minGain
	if f.solved < youngBatches {
		floor = 1
	}
	f.gain = max(floor, f.gain*math.Exp(push+max(0, f.lag-lagFloor)))
	if f.gain > maxGain {
		f.widen(f.gain)
		f.gain = 1
	}
}

func (p *pace) code(c *page.Coder) {
	codeFloats(c, minGain, maxGain, &p.gain)
	codeFloats(c, 0, 1, &p.lag, &p.mistakes)
}
