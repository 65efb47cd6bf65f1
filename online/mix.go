package online

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// mixMemory is the total at which the classes' counts are halved.
	mixMemory = 1 << 14
	// leastCount is the count that a class keeps however long it stays away.
	leastCount = 64
	// A class is in a run once it is runLength points ahead of what runOdds times
	// its long-run odds would give. Chance does that once in about 100,000 points.
	runLength, runOdds = 6, 3
	// afterRun is how many points after a run still count as out of order.
	afterRun = 200
	// A class with under fewPoints points, and under one in rareClass of all, may be a typing error.
	fewPoints, rareClass = 5, 200
	// usualShare is the share above which long runs of a class are to be expected.
	usualShare = 0.75
)

// A mix follows the classes' long-run shares of a stream, and notices a run of
// one class. A run changes the shares and not what the classes look like, so
// its points are best learned in turn with the other classes'.
type mix struct {
	classes []share
	total   float64 // of the counts
	step    int64
	until   int64 // the step up to which the stream is out of order
}

type share struct {
	count float64
	// ahead is how many points the class was ahead of its share, at step at.
	ahead float64
	at    int64
	// credit is how many turns the class is owed.
	credit float64
}

// add counts a point of a class.
func (x *mix) add(class int) {
	s := &x.classes[class]
	s.count++
	if x.total++; x.total >= mixMemory {
		x.scale(0.5)
	}
	allowed := runOdds * s.count / (x.total + (runOdds-1)*s.count)
	x.step++
	s.ahead, s.at = max(0, s.ahead-allowed*float64(x.step-s.at)), x.step
	// A lone class has all of the share, and is a run all the same.
	if s.ahead > runLength || len(x.classes) == 1 && s.count > 2 {
		s.ahead, x.until = min(s.ahead, runLength), x.step+int64(min(afterRun, x.total))
	}
	s.ahead++
}

// inRuns reports whether the latest points came in runs of one class.
func (x *mix) inRuns() bool { return x.step < x.until }

// worth returns what the latest point, of this class, tells of the stream. A run
// of a class with a small share says little, however long it is.
func (x *mix) worth(class int) float64 {
	if s := &x.classes[class]; s.ahead > runLength && s.at == x.step {
		return min(1, 2*s.count/x.total)
	}
	return 1
}

// usual reports whether a class has most of the stream.
func (x *mix) usual(class int) bool { return x.classes[class].count > usualShare*x.total }

// scarce reports whether a class has too few points to be taught out of turn.
func (x *mix) scarce(class int) bool {
	count := x.classes[class].count
	return count < fewPoints && count*rareClass < x.total
}

// scale lowers the counts, so that later points move the shares sooner.
func (x *mix) scale(by float64) {
	least := min(leastCount, x.total*by/4/float64(len(x.classes)))
	x.total = 0
	for k := range x.classes {
		s := &x.classes[k]
		s.count = max(s.count*by, min(s.count, least))
		x.total += s.count
	}
}

// turn returns the class whose turn it is. Each class has turns in proportion
// to its share, spread evenly.
func (x *mix) turn() int {
	next, each := 0, 1/x.total
	for k := range x.classes {
		s := &x.classes[k]
		if s.credit += s.count * each; s.credit > x.classes[next].credit {
			next = k
		}
	}
	x.classes[next].credit--
	return next
}

func (x *mix) code(p *page.Coder, classes int) {
	if p.Reading() {
		x.classes = vec.Extend(x.classes, classes, share{})
	}
	learner.CodeCounts(p, &x.step, &x.until)
	learner.CodeFloats(p, 0, 2*mixMemory, &x.total)
	for k := range x.classes {
		s := &x.classes[k]
		learner.CodeFloats(p, 0, 2*mixMemory, &s.count, &s.ahead)
		learner.CodeFloats(p, -mixMemory, mixMemory, &s.credit)
		learner.CodeCounts(p, &s.at)
	}
}
