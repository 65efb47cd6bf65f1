package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
)

const (
	// changedShare is the share of wrong answers that is looked for on top of the usual ones.
	changedShare = 1.0 / 3
	// Points are in doubt while the odds of a change exceed doubtOdds, and alarmOdds
	// starts the hold. A steady stream reaches either less than once in so many points.
	doubtOdds, alarmOdds = 100, 2e5
	// The hold is how long a change must outlast its alarm: one point for each
	// holdShare so far, and at most maxHold.
	holdShare, maxHold = 8, 350
	// An alarm lapses after maxTrail points. The trail lasts trailFor points past the latest doubt.
	maxTrail, trailFor = 2048, 256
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
	// typical is the median lead of an answer, and peak the highest that it has been.
	typical, peak float64
	all           gauge
	classes       []classWatch

	trailUntil int64
	trail      page.Queue[result] // of every point since doubt began
}

// A gauge holds the odds of a change.
type gauge struct {
	odds  float64
	until int64 // the last step of its doubt, or 0
	alarm int64 // the step of the alarm, or 0
	held  bool  // the hold is over, and the odds are being gathered afresh
}

type classWatch struct {
	gauge
	points float64
	misses [2]float64 // by whether the answer was sure
}

// A result is how one point was answered.
type result struct {
	class, answer int
	sure          bool
}

func (c *classWatch) note(r result) {
	c.misses[count(r.sure)] += float64(count(r.answer != r.class))
	if c.points++; c.points >= rateMemory {
		c.scale(0.5)
	}
}

func (c *classWatch) scale(by float64) {
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	c.points, c.misses[0], c.misses[1] = c.points*by, c.misses[0]*by+minResidual, c.misses[1]*by+minResidual
}

// evidence returns how much likelier a miss is after a change than usually.
func (c *classWatch) evidence(sure bool) float64 {
	// The rate is taken on the high side, since it is only an estimate.
	n, usual := c.misses[count(sure)], [2]float64{1.0 / 4, 1.0 / 16}[count(sure)]
	if c.points >= knownAfter {
		usual = (n + math.Sqrt(n) + 4*usual) / (c.points + 4)
	}
	return 1 - changedShare + changedShare/2/usual
}

// hold returns how many points in a row a steady model of this age must withstand.
func hold(age int64) int64 { return min(age/holdShare, maxHold) }

// add takes an answer and its lead. It reports whether the point is in doubt,
// or else returns the gauge whose change has lasted. A steady model waits out
// the hold, and its leads are in units of the margin.
func (w *watch) add(class, answer int, lead float64, wild, steady bool) (doubted bool, lasting *gauge) {
	w.step++
	c, r, wait := &w.classes[class], result{class, answer, lead > w.typical}, int64(0)
	if steady {
		r.sure, wait = lead > clamp(w.typical, leastSure, alwaysSure), hold(w.step)
	}
	r.sure = r.sure && !wild // a faulty column says nothing of the classes
	factor := 1 - changedShare
	if answer != class && w.step > watchFrom {
		if factor = 1; !steady || lead >= tossUp {
			factor = c.evidence(r.sure)
		}
	}
	// While only its class is in doubt, a point that was answered rightly is
	// still learned, or the class would lose ground for want of points.
	doubted = w.all.add(factor, w.step, wait)
	classDoubted := c.gauge.add(factor, w.step, wait)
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
	if max(w.all.odds, c.odds) > doubtOdds {
		w.trailUntil = w.step + trailFor
	}
	if w.step < w.trailUntil || len(w.trail.Items()) > 0 {
		w.extendTrail(r)
	}
	return lasting == nil && (doubted || classDoubted && answer != class), lasting
}

// add multiplies the odds, and reports whether they call for doubt. Doubt that
// leads to no alarm ends with the hold, so that it cannot starve a model.
func (g *gauge) add(factor float64, step, hold int64) (doubt bool) {
	if g.alarm != 0 && !g.held && step >= g.alarm+hold {
		g.odds, g.held = min(g.odds, doubtOdds), true
	}
	g.odds = min(max(g.odds, 1)*factor, alarmOdds)
	switch {
	case g.odds <= 1 || g.alarm != 0 && step > g.alarm+maxTrail-trailFor:
		*g = gauge{}
	case g.odds == alarmOdds && g.alarm == 0:
		g.alarm, g.until = step, step+2*hold
	case g.odds > doubtOdds && g.until == 0:
		g.until = step + hold
	}
	return g.odds > doubtOdds && step <= g.until
}

func (g *gauge) confirmed() bool { return g.held && g.odds == alarmOdds }

func (w *watch) noteUsual(r result, lead float64) {
	if w.step > watchFrom/2 {
		w.classes[r.class].note(r)
	}
	if age := w.step - w.born; age < watchFrom {
		w.typical, w.peak = towardMedian(w.typical, lead, 2/float64(age)), 0
	} else if age%4 == 0 {
		w.typical = towardMedian(w.typical, lead, 0.01)
		w.peak = max(w.peak, w.typical)
	}
}

// towardMedian moves an estimate of the median of positive numbers. Steps in
// proportion find it whatever its size and the outliers'.
func towardMedian(median, x, step float64) float64 {
	switch {
	case x == 0:
		return median
	case median == 0:
		return x
	case x > median:
		return median * (1 + step)
	}
	return median / (1 + step)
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

// selected reports whether the latest points lie far nearer the boundary than points used to.
func (w *watch) selected() bool { return w.typical < min(w.peak, alwaysSure)/2 }

// A change is what a lasting rise in misses amounts to.
type change struct {
	since int64 // the step at which it began
	// swaps lists the classes that have changed places.
	swaps [][2]int
	// outdated marks the classes that are no longer as they were learned. With
	// none of these and no swap, the points are new or hard, and not at odds with the old.
	outdated []bool
}

func (c *change) drift() bool { return len(c.swaps)+len(c.outdated) > 0 }

// conclude reads the trail of a change that has lasted, and starts watching afresh.
func (w *watch) conclude(g *gauge, shares *mix, steady bool) change {
	const leadIn = 16 // points before the alarm that raised it
	whole := w.trail.Items()
	trail := whole[max(0, len(whole)-int(w.step-g.alarm)-leadIn):]
	c := change{since: w.step - int64(len(trail)), swaps: findSwaps(trail)}
	switch {
	case len(c.swaps) > 0:
	case steady && isRun(trail, shares):
		// One class alone cannot show where the others are now.
		c.swaps = findSwaps(whole)
	case w.typical >= littleKnown || !steady:
		class := noClass
		if g != &w.all {
			class = trail[len(trail)-1].class
		}
		if w.findOutdated(trail[:len(trail)/2], class) != nil {
			c.outdated = w.findOutdated(trail, class)
		}
	}
	w.all = gauge{}
	for k := range w.classes {
		w.classes[k].gauge = gauge{}
	}
	return c
}

// adopt makes what is usual after a change the usual.
func (w *watch) adopt(c *change) {
	for _, s := range c.swaps {
		w.classes[s[0]], w.classes[s[1]] = w.classes[s[1]], w.classes[s[0]]
	}
	if trail := w.trail.Items(); len(c.swaps) == 0 {
		w.adoptRates(trail[len(trail)-int(w.step-c.since):], c.drift())
	}
	for c.drift() && len(w.trail.Items()) > 0 {
		w.trail.Pop()
	}
}

// adoptRates makes the trail's rates the usual ones. After a drift they soon fall again.
func (w *watch) adoptRates(trail []result, drift bool) {
	for _, r := range trail {
		w.classes[r.class] = classWatch{}
	}
	for _, r := range trail {
		w.classes[r.class].note(r)
	}
	if drift {
		w.born = w.step
		for k := range w.classes {
			w.classes[k].scale(min(1, 2*knownAfter/w.classes[k].points))
		}
	}
}

// isRun reports whether a trail is nearly all of one class, which the stream used not to be.
func isRun(trail []result, shares *mix) bool {
	const nearlyAll = 0.9
	points := make([]float64, len(shares.classes))
	for _, r := range trail {
		points[r.class]++
	}
	most := slices.Max(points)
	return most > nearlyAll*float64(len(trail)) && shares.classes[slices.Index(points, most)].count < nearlyAll*shares.total
}

// findSwaps returns the pairs of classes that are clearly answered with each
// other. Corrections are too, but unlike a swap they spare the sure answers.
func findSwaps(trail []result) (swaps [][2]int) {
	answers, sure := map[[2]int]float64{}, 0
	for _, r := range trail {
		answers[[2]int{r.class, r.answer}]++
		sure += count(r.sure)
	}
	taken := map[int]bool{}
	for _, r := range trail {
		a, b := r.class, r.answer
		if a == b || taken[a] || taken[b] || 3*sure < len(trail) || answers[[2]int{b, a}] == 0 {
			continue
		}
		crossed, straight := answers[[2]int{a, b}]+answers[[2]int{b, a}], answers[[2]int{a, a}]+answers[[2]int{b, b}]
		if crossed > 2*straight && crossed-straight > 2.5*math.Sqrt(crossed+straight) {
			swaps, taken[a], taken[b] = append(swaps, [2]int{a, b}), true, true
		}
	}
	return swaps
}

// findOutdated returns the classes that have a part in the sure misses of one
// class, or of all for noClass. It returns nil if most misses lie near the
// boundary, as corrections do, or are of a class that is new.
func (w *watch) findOutdated(trail []result, class int) []bool {
	parts, misses, sure := make([]int, len(w.classes)), 0, 0
	for _, r := range trail {
		if r.answer == r.class || class != noClass && r.class != class {
			continue
		}
		if misses++; r.sure && w.classes[r.class].points >= knownAfter {
			sure++
			parts[r.class]++
			parts[r.answer]++
		}
	}
	if sure == 0 || 3*sure < misses {
		return nil
	}
	outdated, most := make([]bool, len(parts)), slices.Max(parts)
	for k, n := range parts {
		outdated[k] = 8*n >= most
	}
	return outdated
}

func (g *gauge) code(p *page.Coder) {
	codeFloats(p, 0, alarmOdds, &g.odds)
	codeCounts(p, &g.until, &g.alarm)
	p.Bool(&g.held)
}

func (w *watch) code(p *page.Coder, classes int) {
	w.classes = extend(w.classes, classes, classWatch{})
	codeCounts(p, &w.step, &w.born, &w.doubtAt, &w.trailUntil)
	p.Check(w.born <= w.step, "a drift in the future")
	codeFloats(p, 0, 1e300, &w.typical, &w.peak)
	w.all.code(p)
	for k := range w.classes {
		c := &w.classes[k]
		c.code(p)
		codeFloats(p, 0, 2*rateMemory, &c.points, &c.misses[0], &c.misses[1])
	}
}

func (w *watch) walk(wk *walker) {
	walkQueue(wk, "trail/", &w.trail, page.Layout[result]{PerPage: 256, Code: func(p *page.Coder, r *result) {
		p.Count(&r.class, len(w.classes)-1)
		p.Count(&r.answer, len(w.classes)-1)
		p.Bool(&r.sure)
	}})
}
