package online

import (
	"math"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A diagnosis is what a lasting rise in misses amounts to.
type diagnosis struct {
	since int64 // the step at which it began
	// swaps lists the classes that have changed places.
	swaps [][2]int
	// outdated marks the classes that are no longer as they were learned. With
	// none of these and no swap, the points are new or hard, and not at odds with the old.
	outdated []bool
}

func (c *diagnosis) drift() bool { return len(c.swaps)+len(c.outdated) > 0 }

// diagnose reads the trail of a change that has lasted, and starts watching afresh.
func (w *watch) diagnose(g *gauge, shares *mix, steady bool) diagnosis {
	const leadIn = 16 // points before the alarm that raised it
	whole := w.trail.Items()
	trail := whole[max(0, len(whole)-int(w.step-g.alarm)-leadIn):]
	c := diagnosis{since: w.step - int64(len(trail)), swaps: findSwaps(trail[max(0, len(trail)-int(w.step-g.alarm)):], 1)}
	switch {
	case len(c.swaps) > 0:
	case steady && isRun(trail[len(trail)/2:], shares):
		// One class alone cannot show where the others are now.
		c.swaps = findSwaps(whole, leadIn/2)
	case w.typical >= littleKnown || !steady:
		class := learner.NoClass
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
func (w *watch) adopt(c *diagnosis) {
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
// other, at least so many times each way. Corrections are too, but unlike a swap
// they spare the sure answers.
func findSwaps(trail []result, least float64) (swaps [][2]int) {
	answers, sure := map[[2]int]float64{}, 0
	for _, r := range trail {
		answers[[2]int{r.class, r.answer}]++
		sure += vec.Count(r.sure)
	}
	// A rare class is often missed, and so may be answered with the other only now and then.
	moved := func(from, to int) bool { return answers[[2]int{from, to}] >= max(least, answers[[2]int{from, from}]/8) }
	taken := map[int]bool{}
	for _, r := range trail {
		a, b := r.class, r.answer
		if a == b || taken[a] || taken[b] || 3*sure < len(trail) || !moved(a, b) || !moved(b, a) {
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
		if r.answer == r.class || class != learner.NoClass && r.class != class {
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
