package decide

import (
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// mostPending is how many marks gather before they are tallied, so that a commit
	// of a few points rewrites no tally.
	mostPending = 256
	// Among more than fewClasses, an unwatched class whose margin is below farBehind
	// typical ones gets no mark, and the point is counted in farBin.
	fewClasses, farBehind, farBin = 4, -4.0 / 3, bins * 3 / 14
	// A tally holds at most mostHeld points. That of the watched class holds only as many
	// as have enoughAlerts above the threshold, but leastHeld, which no sorted batch can tip.
	mostHeld, leastHeld, enoughAlerts = 1 << 18, 20_000, 400
	// It holds these shares of the points so far. A precision needs more than a rate, since it rests on the rare ones.
	labelledShare, pointsShare = 1.0 / 4, 1.0 / 9
)

// A Sighting says what a point is to a history.
type Sighting uint8

// The flags of a sighting.
const (
	Labelled Sighting = 1 << iota // its class is known
	First                         // it has not been counted before
	InRun                         // it came in a run of one class, and so tells nothing of the stream's mix
	positive                      // it is of the marked class
)

// A mark is a point's place for one class: the class, the bin and the sighting, from the high bits down.
type mark uint32

func markOf(class, bin int, s Sighting) mark { return mark(class)<<16 | mark(bin)<<8 | mark(s) }

func (m mark) class() int         { return int(m >> 16) }
func (m mark) bin() int           { return int(m >> 8 & (bins - 1)) }
func (m mark) is(s Sighting) bool { return Sighting(m)&s != 0 }

// A History holds a tally for each class, and the rule for the watched one. Its zero value watches none.
type History struct {
	classes  []class
	pending  []mark
	labelled int64 // points so far
	near     []int // scratch for a point

	spec    plain.Decide
	watched int
	rule    *Rule // nil unless a class that the model has is watched
	review  review
}

type class struct {
	tally *tally // nil until it has a mark
	// marked counts the labelled points that the tally accounts for, or that came before the class.
	marked int64
	dirty  bool
	// unsettled is set only during a fold.
	unsettled bool
}

// Rule returns the watched class and its rule, which is nil if there is no such class.
func (h *History) Rule() (class int, r *Rule) { return h.watched, h.rule }

// Watch takes up a spec, whose class has that number or is [learner.NoClass].
func (h *History) Watch(spec plain.Decide, class int) {
	if class != learner.NoClass || h.rule != nil {
		h.fold()
		h.review = review{}
	}
	if class != learner.NoClass {
		h.settle(class)
	}
	h.Resume(spec, class)
}

// Resume is Watch for a history that was loaded, and had that spec when it was saved.
func (h *History) Resume(spec plain.Decide, class int) {
	if h.spec, h.watched, h.rule = spec, class, nil; class != learner.NoClass {
		h.rule = new(Rule)
		h.rule.fit(h.tally(class), &spec)
	}
}

// Counted returns how many labelled points the watched class's tally has been given. There must be a rule.
func (h *History) Counted() int { return int(min(h.tally(h.watched).ofLabelled.given, math.MaxInt32)) }

// Seed replaces the watched class's tally with the places of some points: those of other classes, and its own.
func (h *History) Seed(places [2][]Place) {
	h.fold()
	t := new(tally)
	for positive, places := range places {
		for _, at := range places {
			t.addLabelled(at.bin(), positive, 1)
			t.addPoints(at.bin(), 1)
		}
	}
	t.seeded = t.ofLabelled.held
	// One model scored them all, so none is outdated, as a stream's first points are.
	t.ofLabelled.given *= youngShare
	t.ofPoints.given *= youngShare
	h.classes[h.watched], h.review = class{tally: t, marked: h.labelled, dirty: true}, review{}
	h.rule.fit(t, &h.spec)
}

// Grow makes room for so many classes.
func (h *History) Grow(classes int) {
	h.classes = vec.Extend(h.classes, classes, class{marked: h.labelled, dirty: true})
}

// RemoveClass drops a class's tally, and that of a class that it changes much. [History.Watch] must follow.
func (h *History) RemoveClass(r learner.Removal) {
	if h.fold(); r.Large() {
		h.classes[r.Into] = class{marked: h.labelled}
	}
	h.classes, h.rule = slices.Delete(h.classes, r.Class, r.Class+1), nil
}

// Add counts a point of a class, or of [learner.NoClass], by its scores. A lone score
// speaks for the class above, and typical is the size of a typical margin.
func (h *History) Add(scores []float64, above, class int, typical float64, s Sighting) {
	h.labelled += int64(vec.Count(s&Labelled != 0))
	if len(scores) == 1 {
		bin := PlaceOf(scores[0], typical).bin()
		h.mark(above, bin, class, s)
		h.mark(1-above, bins-1-bin, class, s)
	} else {
		h.markEach(scores, class, typical, s)
	}
	// A young rule is fitted more often.
	if n := len(h.pending); n >= mostPending || h.rule != nil && float64(8*n) > h.tally(h.watched).ofLabelled.given {
		h.fold()
	}
}

func (h *History) markEach(scores []float64, class int, typical float64, s Sighting) {
	answer, next := vec.TopTwo(scores)
	best, floor := scores[answer], scores[answer]+farBehind*typical
	if len(scores) <= fewClasses {
		floor = math.Inf(-1)
	}
	h.near = vec.AppendAbove(h.near[:0], scores, floor)
	if class != learner.NoClass && !(scores[class] > floor) {
		h.near = append(h.near, class)
	}
	if h.rule != nil && h.watched != class && !(scores[h.watched] > floor) {
		h.near = append(h.near, h.watched)
	}
	for _, k := range h.near {
		if k != answer {
			h.mark(k, PlaceOf(scores[k]-best, typical).bin(), class, s)
		}
	}
	h.mark(answer, PlaceOf(best-next, typical).bin(), class, s)
}

func (h *History) watches(class int) bool { return h.rule != nil && class == h.watched }

// mark notes a point for class k. Only a watched class is told of points before their labels come.
func (h *History) mark(k, bin, class int, s Sighting) {
	if !h.watches(k) {
		if s&Labelled == 0 {
			return
		}
		s |= First
	}
	h.pending = append(h.pending, markOf(k, bin, s|positive*Sighting(vec.Count(k == class))))
}

func (h *History) tally(class int) *tally {
	c := &h.classes[class]
	if c.tally == nil {
		c.tally = new(tally)
	}
	return c.tally
}

// fold adds the pending marks to the tallies, and fits the rule again.
func (h *History) fold() {
	var changed bool
	if h.rule != nil {
		changed = h.review.add(h.pending, h.watched, h.tally(h.watched), h.rule.cut)
	}
	for _, m := range h.pending {
		t, c := h.tally(m.class()), &h.classes[m.class()]
		c.unsettled = true
		if m.is(Labelled) {
			t.addLabelled(m.bin(), vec.Count(m.is(positive)), 1)
			c.marked++
		}
		if m.is(First) {
			t.addPoints(m.bin(), 1)
		}
	}
	for _, m := range h.pending {
		if h.classes[m.class()].unsettled {
			h.settle(m.class())
		}
	}
	if h.pending = h.pending[:0]; h.rule != nil {
		if changed {
			h.review.forget(h.tally(h.watched))
		}
		h.rule.fit(h.tally(h.watched), &h.spec)
	}
}

// settle counts the points that left a class no mark, and lets its old ones fade.
func (h *History) settle(class int) {
	c, t := &h.classes[class], h.tally(class)
	if far := float32(h.labelled - c.marked); far > 0 {
		t.addLabelled(farBin, 0, far)
		t.addPoints(farBin, far)
	}
	c.marked, c.dirty, c.unsettled = h.labelled, true, false
	labelled, points := t.ofLabelled.excess(mostHeld, labelledShare), t.ofPoints.excess(mostHeld, pointsShare)
	if h.watches(class) {
		cut := h.rule.cut
		points = t.ofPoints.excess(vec.Clamp(t.ofPoints.held*enoughAlerts/(t.points.above(cut)+1), leastHeld, mostHeld), pointsShare)
		// Labels may be few, and then must last longer.
		if t.labelled[0].above(cut)+t.labelled[1].above(cut) > enoughAlerts/2 {
			labelled = min(labelled, points)
		}
	}
	t.scale(labelled, points)
}

// Size returns about how many bytes the history takes.
func (h *History) Size() int64 {
	return int64(len(h.classes)) * 3 * 4 * bins * int64(vec.Count(h.labelled >= mostPending))
}

// CodeCounts codes what any point changes.
func (h *History) CodeCounts(p *page.Coder, classes int) {
	learner.CodeCounts(p, &h.labelled)
	page.List(p, &h.pending, func(p *page.Coder, m *mark) {
		page.Int(p, m)
		p.Check(m.class() < classes, "a mark for no class")
	})
	h.review.code(p)
}

// Walk visits a page for each class.
func (h *History) Walk(w *learner.Walker, name string, classes int) {
	if w.Loading() {
		h.classes = make([]class, classes)
	}
	for k := 0; k < len(h.classes) && w.Format > 1; k++ {
		c := &h.classes[k]
		if !w.All && !w.Loading() && !c.dirty { // without making its key
			continue
		}
		w.VisitIf(&c.dirty, name+"/margins/"+strconv.Itoa(k), func(p *page.Coder) {
			learner.CodeCounts(p, &c.marked)
			has := c.tally != nil && c.tally.ofPoints.given+c.tally.ofLabelled.given > 0
			if p.Bool(&has); has {
				h.tally(k).code(p)
			}
		})
	}
}
