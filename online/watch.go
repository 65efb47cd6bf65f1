package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// The change that is looked for makes these shares of all points near and sure misses.
	changedNear, changedSure = 1.0 / 6, 1.0 / 3
	unchanged                = 1 - changedNear - changedSure
	// Points are in doubt while the odds of a change exceed doubtOdds, and alarmOdds
	// starts the hold. A steady stream reaches either less than once in so many points.
	doubtOdds, alarmOdds = 100, 2e5
	// An alarm lapses after maxTrail points. The trail lasts trailFor points past the latest doubt.
	maxTrail, trailFor = 2048, 256
	// A class is insisted on once it has raised so many alarms, each within burstGap points of the last.
	insistAfter, burstGap = 3, 2000
	// watchFrom is the first point that may raise doubt. A first batch that is
	// sorted by class says nothing of how often a class is usually missed.
	watchFrom = 1000
	// rateMemory is the count of a class's points at which its rates are halved,
	// and knownAfter the count at which the class is no longer new.
	rateMemory, knownAfter = 1024, 16
	// In units of the margin: a miss by under tossUp is no evidence. An answer is sure
	// if it leads by more than is typical, which is taken to be from leastSure to alwaysSure.
	tossUp, leastSure, alwaysSure = 0.05, 0.15, 0.75
	// A model whose typical lead is under littleKnown has no knowledge that could go out of date.
	littleKnown = 0.25
)

// A watch notices when a model misses more often than usual, and tells a
// passing run of odd labels from a lasting change.
//
// It weighs each answer against the rates of its own class, so the order of the
// classes is no evidence. The odds of a change are cumulative sums (Page, 1954):
// one over all points, and one for each class, since a small class may change alone.
type watch struct {
	step    int64
	born    int64 // the step of the latest drift
	doubtAt int64 // the step of the latest doubt
	// typical is the median lead of an answer, and peak the highest that it has stayed at under this champion.
	typical, peak float64
	all           gauge
	classes       []classWatch

	trailUntil int64
	trail      page.Queue[result] // of every point since doubt began
}

type classWatch struct {
	gauge
	// bursts counts its latest alarms that each came soon after the one before, and burstAt is the step of the last.
	bursts, burstAt int64
	points          float64
	misses          [2]float64 // by whether the answer was sure
}

// A result is how one point was answered.
type result struct {
	class, answer int
	sure          bool
}

func (c *classWatch) note(r result) {
	c.misses[vec.Count(r.sure)] += float64(vec.Count(r.answer != r.class))
	if c.points++; c.points >= rateMemory {
		c.scale(0.5)
	}
}

func (c *classWatch) scale(by float64) {
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	c.points, c.misses[0], c.misses[1] = c.points*by, c.misses[0]*by+learner.MinResidual, c.misses[1]*by+learner.MinResidual
}

// evidence returns how much likelier a miss is after a change than usually.
func (c *classWatch) evidence(sure bool) float64 {
	// The rate is taken on the high side, since it is only an estimate.
	n, usual := c.misses[vec.Count(sure)], [2]float64{1.0 / 8, 1.0 / 16}[vec.Count(sure)]
	if c.points >= knownAfter {
		usual = (n + math.Sqrt(n) + 4*usual) / (c.points + 4)
	}
	return unchanged + [2]float64{changedNear, changedSure}[vec.Count(sure)]/usual
}

// add takes an answer and its lead. It reports whether the point is in doubt,
// or else returns the gauge whose change has lasted. A steady model waits out
// the hold, and its leads are in units of the margin.
func (w *watch) add(class, answer int, lead float64, wild, steady bool) (doubted bool, lasting *gauge) {
	w.step++
	c, r, wait := &w.classes[class], result{class, answer, lead > w.typical}, int64(0)
	if steady {
		r.sure, wait = lead > vec.Clamp(w.typical, leastSure, alwaysSure), learner.HoldFor(w.step)
	}
	if wild { // a faulty column says nothing of the classes
		r.sure = false
	}
	factor := unchanged
	if answer != class && w.step > watchFrom {
		if factor = 1; !steady || lead >= tossUp {
			factor = c.evidence(r.sure)
		}
	}
	// While only its class is in doubt, a point that was answered rightly is
	// still learned, or the class would lose ground for want of points.
	doubted = w.all.add(factor, w.step, wait)
	classDoubted := c.add(factor, w.step, wait)
	if since := w.step - c.burstAt; c.alarm == w.step && since > wait {
		c.bursts, c.burstAt = 1+c.bursts*int64(vec.Count(since < burstGap)), w.step
	}
	switch {
	case w.all.confirmed():
		lasting = &w.all
	case c.confirmed() && (!doubted || w.all.held): // a passing run must not complete a class's evidence
		lasting = &c.gauge
	}
	if doubted || classDoubted {
		w.doubtAt = w.step
	} else {
		w.noteUsual(r, lead)
	}
	if w.all.odds > doubtOdds || c.odds > doubtOdds {
		w.trailUntil = w.step + trailFor
	}
	if w.step < w.trailUntil || len(w.trail.Items()) > 0 {
		w.extendTrail(r)
	}
	return lasting == nil && (doubted || classDoubted && answer != class), lasting
}

// calm returns how many more points a steady model's watch can take without confirming a change: that needs an alarm, and then the hold.
func (w *watch) calm() int64 {
	first := w.all.alarmOr(w.step)
	for k := range w.classes {
		first = min(first, w.classes[k].alarmOr(w.step))
	}
	return max(0, first+learner.HoldFor(w.step)-w.step-1)
}

// insists reports whether a class's misses keep coming in bursts, none of which lasts by itself.
func (w *watch) insists(class int) bool {
	c := &w.classes[class]
	return c.bursts >= insistAfter && w.step-c.burstAt < burstGap
}

func (w *watch) noteUsual(r result, lead float64) {
	const peakStep = 0.002 // so slow that typical settles first, after a change of champion
	if w.step > watchFrom/2 {
		w.classes[r.class].note(r)
	}
	if age := w.step - w.born; age < watchFrom {
		w.typical = vec.TowardMedian(w.typical, lead, 2/float64(age))
		w.peak = w.typical
	} else if age%4 == 0 {
		w.typical = vec.TowardMedian(w.typical, lead, 0.01)
		w.peak += float64(max(0, w.typical-w.peak) * peakStep)
	}
}

func (w *watch) extendTrail(r result) {
	most := 0
	if w.step < w.trailUntil {
		w.trail.Push(r)
		most = maxTrail
	}
	for len(w.trail.Items()) > most {
		w.trail.Pop()
	}
}

// removeClass follows a removal, which ends all doubt.
func (w *watch) removeClass(r learner.Removal) {
	if r.Large() {
		w.classes[r.Into] = classWatch{}
	}
	w.classes, w.all, w.trailUntil = slices.Delete(w.classes, r.Class, r.Class+1), gauge{}, 0
	for k := range w.classes {
		w.classes[k].gauge = gauge{}
	}
	w.extendTrail(result{})
}

// selected reports whether the latest points lie far nearer the boundary than points used to.
func (w *watch) selected() bool { return w.typical < min(w.peak, alwaysSure)/2 }

func (w *watch) code(p *page.Coder, classes int) {
	if p.Reading() {
		w.classes = vec.Extend(w.classes, classes, classWatch{})
	}
	learner.CodeCounts(p, &w.step, &w.born, &w.doubtAt, &w.trailUntil)
	p.Check(w.born <= w.step, "a drift in the future")
	learner.CodeFloats(p, 0, 1e300, &w.typical, &w.peak)
	w.all.code(p)
	for k := range w.classes {
		c := &w.classes[k]
		c.code(p)
		learner.CodeCounts(p, &c.bursts, &c.burstAt)
		learner.CodeFloats(p, 0, 2*rateMemory, &c.points, &c.misses[0], &c.misses[1])
	}
}

func (w *watch) walk(wk *learner.Walker) {
	learner.WalkQueue(wk, "trail/", &w.trail, page.Layout[result]{PerPage: 256, Code: func(p *page.Coder, r *result) {
		p.Count(&r.class, len(w.classes)-1)
		p.Count(&r.answer, len(w.classes)-1)
		p.Bool(&r.sure)
	}})
}
