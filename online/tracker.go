package online

import "github.com/margin/margin/internal/page"

// A tracker moves a plane's bias at once when residuals come in runs of one
// sign, as they do in a time series whose level wanders. Its rate is learned,
// and is zero on a stream whose order tells nothing.
type tracker struct {
	recent float64 // a short average of residuals
	power  float64 // a longer one of their squares
	rate   float64 // before trackFloor is taken off
	usual  float64 // weight of a point
	offset float64 // its own part of the bias, which fades
}

func newTracker() tracker { return tracker{power: 1, usual: 1} }

func (t *tracker) active() bool { return t.rate > trackFloor }

// follow returns the step for the bias. A point whose order is not to be
// followed only lets the offset fade.
func (t *tracker) follow(residual float64, l *lesson) float64 {
	step := -trackFade * t.offset
	if l.tracks {
		// Only weighted residuals average to zero.
		t.usual += (l.importance - t.usual) / 32
		residual *= l.importance / t.usual
		t.power += (residual*residual - t.power) / 32
		correlation := residual * t.recent / (t.power + 0.1)
		t.rate = clamp(t.rate+trackRate*(correlation-trackChance), 0, trackFloor+1)
		t.recent += (residual - t.recent) / 2
		if t.active() {
			step += (t.rate - trackFloor) * clamp(residual, -maxResidual, maxResidual)
		}
	}
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	if t.offset += step; abs(t.offset) < minResidual {
		t.offset = 0
	}
	return step
}

func (t *tracker) code(p *page.Coder) {
	codeFloats(p, -1000, 1000, &t.recent, &t.offset)
	codeFloats(p, 0, 1e6, &t.power, &t.rate)
	codeFloats(p, 0.5/maxImportance, 5*maxImportance, &t.usual)
}
