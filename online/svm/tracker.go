package svm

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// trackRate is how far a correlation moves a tracker's rate.
	trackRate = 0.01
	// trackChance is the correlation that is put down to chance.
	trackChance = 0.04
	// trackFloor is the greatest rate that is put down to chance.
	trackFloor = 0.2
	// trackFade is how fast a tracker's offset fades.
	trackFade = 0.02
)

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
func (t *tracker) follow(residual float64, l *learner.Lesson) float64 {
	step := -trackFade * t.offset
	if l.Tracks {
		// Only weighted residuals average to zero.
		t.usual += (l.Importance - t.usual) / 32
		residual *= l.Importance / t.usual
		t.power += (residual*residual - t.power) / 32
		correlation := residual * t.recent / (t.power + 0.1)
		t.rate = vec.Clamp(t.rate+trackRate*(correlation-trackChance), 0, trackFloor+1)
		t.recent += (residual - t.recent) / 2
		if t.active() {
			step += (t.rate - trackFloor) * vec.Clamp(residual, -maxResidual, maxResidual)
		}
	}
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	if t.offset += step; vec.Abs(t.offset) < learner.MinResidual {
		t.offset = 0
	}
	return step
}

func (t *tracker) code(p *page.Coder) {
	learner.CodeFloats(p, -1000, 1000, &t.recent, &t.offset)
	learner.CodeFloats(p, 0, 1e6, &t.power, &t.rate)
	learner.CodeFloats(p, 0.5/learner.MaxImportance, 5*learner.MaxImportance, &t.usual)
}
