package online

import "github.com/margin/margin/internal/page"

// A tracker moves a plane's bias at once when residuals come in runs of one
// sign, as they do in a time series whose level wanders. Its rate is learned,
// and is zero on a stream whose order tells nothing.
type tracker struct {
	recent float64 // a short average of residuals
	rate   float64 // before trackFloor is taken off
}

// follow returns the step for the bias.
func (t *tracker) follow(residual float64) float64 {
	t.rate = clamp(t.rate+trackRate*(residual*t.recent-trackLeak), 0, trackFloor+maxTrack)
	t.recent += trackMemory * (residual - t.recent)
	if t.rate <= trackFloor {
		return 0
	}
	return (t.rate - trackFloor) * residual
}

func (t *tracker) code(p *page.Coder) { codeFloats(p, -10, 10, &t.recent, &t.rate) }
