// Package forest is the learner that blends randomised trees with the SVM.
//
// The trees are grown from a memory of recent points, one at a time and in
// turn, and never change afterwards. Their votes and the SVM's scores are blended
// by weights that are learned on each point before it enters the memory.
//
// Trees cost far more than a line, so they must earn their place. The forest gives
// the SVM's scores until the blend has done better. Where it does not, the forest
// drops its trees and points, rests, and is tried again ever more seldom.
//
// Of the 30 trees, 24 are grown from the whole memory and 6 from its latest 2,048 points.
// They see the first 1,024 columns, where a missing value is a value of its own and a
// clock is left out, and the first 4,096 slots that the model met, 32 in one point.
// A resting forest is tried again once the model has 8 times as many points, or 4
// million more, and at any drift but a swap. Under the tracking preset, half of the
// trees are grown from the latest 64 points, and each leaf also votes for the class
// that it saw last.
//
// A tree of 8,192 points or more is grown by a goroutine, which ends by itself.
package forest

import (
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// The two groves.
const (
	long   = iota // grown from the whole memory
	recent        // from its latest points
)

// firstBatch is the most points that are expected to come in one batch sorted by class.
const firstBatch = 1000

// enoughToGuess is the fewest points on which the forest answers unproven.
const enoughToGuess = 100

// mostTrees is the size of the largest grove.
const mostTrees = 24

// The plans of the groves, for a steady model and for one that tracks.
var (
	steadyPlans   = [2]plan{long: {trees: mostTrees, window: mostRows, turnover: 0.15}, recent: {trees: 6, window: 2048, turnover: 0.5, from: 4096}}
	trackingPlans = [2]plan{long: {trees: 12, window: 8192, turnover: 0.25}, recent: {trees: 12, window: 64, turnover: 0.25}}
)

type forest struct {
	number  int // for the view's scratch
	weights func(s *learner.Scaler, k int) learner.Weights
	shape   learner.Shape
	tracks  bool // the leaves also vote for the class that they saw last
	noRoom  bool // no point may be kept

	memory memory
	groves [2]grove
	blend  blend
	trial  trial
}

// New makes a forest, which needs the SVM before it.
func New(s learner.Setup) (learner.Learner, learner.Traits) {
	f := &forest{number: s.Number, weights: s.Earlier(plain.SVM).Weights, tracks: s.Config.Preset == plain.Tracking}
	f.clear()
	return f, learner.Traits{
		Scales: true, Base: plain.SVM, Once: true, Counts: f.codeCounts, WalkPoints: f.walkPoints,
		Answers: &f.trial.answers, Slopes: f.slopes, Influence: f.influence, Trees: f.trees, Ranks: f.ranks,
	}
}

func (f *forest) plan(g int) plan {
	if f.tracks {
		return trackingPlans[g]
	}
	return steadyPlans[g]
}

func (f *forest) trees() int { return len(f.groves[long].trees) + len(f.groves[recent].trees) }

// clear drops the trees and the points, and starts to judge the forest anew.
func (f *forest) clear() {
	f.memory.clear(f.shape)
	for g := range f.groves {
		f.groves[g].keep(0)
	}
	f.blend = newBlend()
	f.trial = trial{lessons: f.trial.lessons}
}

// Score implements [learner.Learner].
func (f *forest) Score(v *learner.View, scores []float64) {
	if !f.trial.answers {
		for k := range scores { // a loop, since most often there is one
			scores[k] = v.Base[k]
		}
		return
	}
	logits := f.consult(v).logits()
	if len(scores) == 1 {
		scores[0] = margin * (logits[f.shape.Positive] - logits[1-f.shape.Positive])
		return
	}
	for k := range scores {
		scores[k] = margin * logits[k]
	}
}

// Learn implements [learner.Learner].
func (f *forest) Learn(v *learner.View, _ []float64, l *learner.Lesson) bool {
	t := &f.trial
	t.lessons++
	if t.lessons < t.restUntil || f.noRoom && f.trees() == 0 {
		return false
	}
	// A later pass holds nothing new, but gives the trees time to catch up.
	if !l.Repeat && !f.remember(v, l) {
		f.clear()
		t.rest()
		return false
	}
	for g := range f.groves {
		f.tend(g, l.InRuns || f.inFirstRuns())
	}
	return !l.Repeat
}

// remember learns from the point how to blend, and then keeps it. It reports
// whether the forest is to go on.
func (f *forest) remember(v *learner.View, l *learner.Lesson) bool {
	b := f.ballot(v)
	switch {
	case f.trees() == 0 || f.inFirstRuns() && !f.tracks:
		// The trees cannot be judged while each class is new to them as it comes. Until
		// then the blend is the safer guess, given a few points for each feature.
		f.read(v, b.Scratch)
		f.trial.gathered += int64(vec.Count(f.trial.changes(l.Class)))
		f.trial.answers = f.trees() > 0 && !f.trial.probes() && f.hasEnough(l.Slots)
	case !f.trial.answers: // or Score has consulted the trees already
		f.consult(v)
		fallthrough
	default:
		v := f.blend.learn(b, l.Class, min(l.Importance, mostImportance), l.Worth, f.age(), f.tracks)
		sorted, answered := l.InRuns && !l.Usual, f.trial.answers
		if f.trial.add(v, l.Class, sorted) {
			return false
		}
		// In a run the trees meet each class before the SVM does, and win by that alone.
		if sorted && !answered && !f.hasEnough(l.Slots) {
			f.trial.answers = false
		}
		if f.tracks {
			f.noteLatest(b, l.Class)
		}
	}
	if !f.noRoom {
		f.memory.add(rowOf(b.Scratch), l.Class, l.Importance)
	}
	return true
}

// hasEnough reports whether there are a few points for each feature.
func (f *forest) hasEnough(slots int) bool {
	return f.memory.len() > enoughToGuess+4*(f.shape.Columns+slots)
}

// age returns how many points the forest has learned from. After an import only its trees know.
func (f *forest) age() float64 {
	age := f.memory.count
	if trees := f.groves[long].trees; len(trees) > 0 {
		age = max(age, int64(trees[0].points))
	}
	return float64(age)
}

// inFirstRuns reports whether each class has come in one run so far, as in a first batch that is sorted.
func (f *forest) inFirstRuns() bool {
	return f.trial.gathered < int64(f.shape.Classes) && f.trial.judged == 0 && f.memory.count <= firstBatch
}

// noteLatest tells each leaf that the point fell in of its class.
func (f *forest) noteLatest(b ballot, class int) {
	leaves := b.Ints
	for g := range f.groves {
		for _, t := range f.groves[g].trees {
			if latest := &t.votes[leaves[0]].latest; int(*latest) != class {
				*latest, t.latestDirty = uint16(class), true
			}
			leaves = leaves[1:]
		}
	}
}

// Reshape implements [learner.Learner].
func (f *forest) Reshape(c learner.Change) {
	f.shape = c.Shape
	switch c.Kind {
	case learner.Grown:
		if !f.memory.widen(c.Shape, c.ZeroColumns) {
			return
		}
	case learner.SlotForgotten:
		f.forget(c.Slot)
		return
	case learner.ClassesSwapped:
		f.swap(c.Pair[0], c.Pair[1])
	case learner.ClassRemoved:
		f.removeClass(c.Removal)
	case learner.ClassesOutdated:
		f.clear()
	case learner.ColumnRescaled:
		if !c.Rescaling.Moved || c.Rescaling.Column >= mostColumns {
			return
		}
		f.clear()
	case learner.Configured:
		f.configure(c.Tracks, !c.KeepsPoints)
	case learner.ClassAdded, learner.ClassRenamed, learner.Afresh: // trees do not depend on the order of their points
		return
	}
	f.stopGrowing()
}

// stopGrowing must come before any point of the memory is changed in place.
func (f *forest) stopGrowing() {
	for g := range f.groves {
		f.groves[g].stopGrowing()
	}
}

func (f *forest) configure(tracks, noRoom bool) {
	if f.noRoom, f.memory.headDirty = noRoom, true; noRoom {
		f.memory.clear(f.shape)
	}
	if tracks != f.tracks {
		f.tracks = tracks
		f.groves[long].keep(f.plan(long).trees)
		f.groves[recent].keep(0)
		f.blend.reopen()
	}
}

// forget removes a slot from the points and the trees.
func (f *forest) forget(slot int32) {
	if slot >= knownSlots {
		return
	}
	if f.memory.holds(slot) {
		f.stopGrowing()
		f.memory.forget(slot)
	}
	f.eachTree(func(t *tree) { t.forget(^feature(slot)) })
}

func (f *forest) eachTree(visit func(*tree)) {
	for g := range f.groves {
		for _, t := range f.groves[g].trees {
			visit(t)
		}
	}
}

// Size implements [learner.Learner]. It is what the forest takes now, which is bounded whatever the shape.
func (f *forest) Size(learner.Shape) int64 {
	return int64(f.memory.size() + f.groves[long].bytes + f.groves[recent].bytes)
}

// consult has the trees vote on the point, and blends the votes.
func (f *forest) consult(v *learner.View) ballot {
	b := f.ballot(v)
	f.read(v, b.Scratch)
	b.readBase(v, f.shape.Positive)
	f.vote(b)
	return b
}

// vote fills in all of a ballot but its row and the SVM's part.
func (f *forest) vote(b ballot) {
	r, favourite := rowOf(b.Scratch), slices.Index(b.part(svmPart), 0)
	b.Ints = vec.Resize(b.Ints, f.trees())
	leaves := b.Ints
	for g := range f.groves {
		trees, votes, latest := f.groves[g].trees, b.part(votesOf+g), b.part(latestOf+g)
		clear(votes)
		clear(latest)
		findLeaves(trees, r, leaves)
		for i, t := range trees {
			// A tree leaves it to the SVM to answer with a class that it has not met.
			if favourite >= len(t.knows) || !t.knows[favourite] {
				votes[favourite]++
			} else {
				t.addVotes(votes, leaves[i])
			}
			if f.tracks {
				latest[t.votes[leaves[i]].latest]++
			}
		}
		toLogShares(votes, len(trees))
		if f.tracks {
			toLogShares(latest, len(trees))
		}
		leaves = leaves[len(trees):]
	}
	f.blend.apply(b)
}
