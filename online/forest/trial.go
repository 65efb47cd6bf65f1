package forest

import (
	"math"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

// A trial's time is counted in changes of label. A point of the same class as the
// one before says little, so beside a rare class the trees get more points to prove themselves.
const (
	// Where the classes come in runs, one point in sortedShare counts as a change.
	sortedShare = 4
	// The sums remember half of the changes that were judged, and at most trialMemory.
	trialMemory = 2048
	// The forest starts to answer once it has more right answers and has saved slightShare of the SVM's loss.
	slightShare = 0.01
	// Without more right answers it must save largeShare of the loss to stay, as it does beside a rare class.
	largeShare = 0.08
	// It may rest after each power of two from firstReview up to reviewEvery changes,
	// and then after each reviewEvery. It is young until grownAfter.
	firstReview, grownAfter, reviewEvery = 128, 512, 1024
	// A rest lasts restFactor times all the lessons so far, and at most longestRest.
	restFactor, longestRest = 7, 1 << 22
	// After a rest it gathers points for leastProbe changes, or one for each probeShare
	// lessons so far. It grows probeTrees from them, and judges those for grownAfter changes.
	leastProbe, probeShare, probeTrees = 1024, 256, 8
)

// A trial judges the blend against the SVM alone, on points that neither has learned.
type trial struct {
	lessons   int64 // in the forest's life
	restUntil int64 // the lesson at which the rest ends; 0 once the forest has passed a probe, or if it never rested
	answers   bool

	class            int   // of the latest point
	gathered, judged int64 // changes of label, before there were trees and since
	// Fading sums: of the SVM's loss, of what the blend saved of it, and over the
	// points that only one got right, of the blend's wins less its losses and of their number.
	loss, saved, wins, contested float64
}

// probes reports whether the forest is being tried after a rest.
func (t *trial) probes() bool { return t.restUntil > 0 }

// allows reports whether a grove of so many trees may grow another.
func (t *trial) allows(m *memory, trees, grove int) bool {
	enough := t.gathered >= leastProbe && m.count >= t.restUntil/probeShare || m.len() >= m.room/2
	return !t.probes() || grove == long && trees < probeTrees && enough
}

// changes notes a point's class, and reports whether it differs from the last.
func (t *trial) changes(class int) (changed bool) {
	changed, t.class = class != t.class, class
	return changed
}

// add takes the verdict on a point, and reports whether the forest is to rest.
func (t *trial) add(v verdict, class int, inRuns bool) (failed bool) {
	t.loss, t.saved = t.loss+v.svmLoss, t.saved+v.svmLoss-v.loss
	t.wins, t.contested = t.wins+v.win, t.contested+v.win*v.win
	switch {
	case t.saved < -slightShare*t.loss || t.wins < -2*math.Sqrt(t.contested):
		t.answers = false
	case t.saved > slightShare*t.loss && t.wins > 0 && !t.probes():
		t.answers = true
	}
	if !t.changes(class) && (!inRuns || t.lessons%sortedShare != 0) {
		return false
	}
	t.judged++
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	const least = learner.MinResidual
	keep := 1 - 1/min(2+float64(t.judged)/2, trialMemory)
	t.loss, t.saved, t.wins, t.contested = t.loss*keep+least, t.saved*keep-least, t.wins*keep-least, t.contested*keep+least
	switch due := t.judged%reviewEvery == 0 || t.judged >= firstReview && t.judged < reviewEvery && t.judged&(t.judged-1) == 0; {
	case !due:
		return false
	case t.judged < grownAfter: // it has had little to learn from, and rests only if it does harm
		return !t.probes() && t.saved < -largeShare*t.loss
	case t.saved > largeShare*t.loss+1, t.saved > slightShare*t.loss && t.wins > math.Sqrt(t.contested)/2:
		t.restUntil = 0
		return false
	}
	return true
}

func (t *trial) rest() { t.restUntil = t.lessons + min(restFactor*t.lessons, longestRest) }

func (t *trial) code(p *page.Coder) {
	learner.CodeCounts(p, &t.lessons, &t.restUntil, &t.gathered, &t.judged)
	page.Int(p, &t.class)
	p.Bool(&t.answers)
	learner.CodeFloats(p, -learner.MaxValue, learner.MaxValue, &t.saved, &t.wins)
	learner.CodeFloats(p, 0, learner.MaxValue, &t.loss, &t.contested)
}
