package decide

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

const (
	// A review ends once it has so many points, and so many that did or should have passed the threshold.
	reviewPoints, reviewAlerts = 2000, 50
	// surprise is how many standard errors from the tally make a change.
	surprise = 3.5
	// After a change the tally keeps this share of the review's number of points.
	keptShare = 1.0 / 8
	// recentLabels is the memory of the share of labelled points that pass the threshold.
	recentLabels = 500
)

// A review compares the latest points with what the watched class's tally foretold.
// The stream may have drifted or the model changed: either outdates the tally.
type review struct {
	rate, precision trial
	// recent is a fading count of the labelled points, and passed of those above the threshold.
	recent, passed float64

	ended float64 // the points of the review that has just ended
}

// A trial counts successes, beside those that were expected.
type trial struct{ tries, got, expected, variance float64 }

func (t *trial) add(tries, got, chance float64) {
	t.tries, t.got, t.expected = t.tries+tries, t.got+got, t.expected+float64(tries*chance)
	t.variance += float64(tries * chance * (1 - chance))
}

// surprises allows for a few chance successes where none was expected.
func (t *trial) surprises() bool {
	return (t.got-t.expected)*(t.got-t.expected) > surprise*surprise*(t.variance+2)
}

// add takes the marks of a class, before its tally does, and reports whether a change has shown.
func (r *review) add(marks []mark, class int, t *tally, cut Place) (changed bool) {
	precision, _, rate := t.scores(cut)
	for _, m := range marks {
		if m.class() != class {
			continue
		}
		passes := cut.above(m.bin())
		if m.is(Labelled) {
			const keep = 1 - 1.0/recentLabels
			r.recent, r.passed = float64(r.recent*keep)+1, float64(r.passed*keep)+passes+1e-9
		}
		if m.is(First) && !m.is(InRun) {
			r.rate.add(1, passes, rate)
		}
		if m.is(Labelled) && !m.is(InRun) {
			r.precision.add(passes, passes*float64(vec.Count(m.is(positive))), precision)
		}
	}
	if r.rate.tries < reviewPoints || max(r.rate.got, r.rate.expected) < reviewAlerts {
		return false
	}
	changed, r.ended = r.rate.surprises() || r.precision.surprises(), r.rate.tries
	r.rate, r.precision = trial{}, trial{}
	return changed
}

// forget has a tally make way for what comes after a change.
func (r *review) forget(t *tally) {
	by := keptShare * r.ended / (t.ofPoints.held + 1)
	t.scale(by, by)
}

// selected reports whether far more of the latest labelled points pass the threshold than of all points.
func (r *review) selected(rate float64) bool {
	const enough, odds, nearlyAll = 50, 4, 0.9
	passed := share(r.passed, r.recent)
	return r.passed > enough && (passed > nearlyAll || passed*(1-rate) > odds*rate*(1-passed))
}

func (r *review) code(p *page.Coder) {
	begun := r.recent+r.rate.tries > 0
	if p.Bool(&begun); begun {
		codeSums(p, &r.recent, &r.passed)
		for _, t := range []*trial{&r.rate, &r.precision} {
			codeSums(p, &t.tries, &t.got, &t.expected, &t.variance)
		}
	}
}
