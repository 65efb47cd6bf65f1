package online

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// faultySize is how many spreads a wild value counts as in training, where it misleads.
const faultySize = 0.3

// An Outcome says what a point did to the model.
type Outcome struct {
	NewClass, NewChampion, Drift bool
	// Class is that of the point, in its first spelling, if the point was learned.
	Class Label
	// Updated holds the learners that had the point within their margin.
	Updated LearnerSet
}

// A LearnerSet is a set of learners.
type LearnerSet uint8

// Has reports whether l is in the set.
func (s LearnerSet) Has(l Learner) bool { return s&setOf(l) != 0 }

func setOf(l Learner) LearnerSet {
	if at := slices.Index(learnerNames, l); at >= 0 {
		return 1 << at
	}
	return 0
}

// Learn is [Model.Train] for an ordinary point.
func (m *Model) Learn(p Point, label string) (Outcome, error) {
	return m.Train(&Example{Point: p, Label: label, Importance: 1})
}

// Train tests every learner on the example, and then trains it. The model grows
// to fit the point; columns that the point lacks are missing values. It keeps
// none of the example's memory, and an error changes nothing.
func (m *Model) Train(e *Example) (out Outcome, err error) {
	if m.alone != nil && e.Repeat {
		if out, done := m.trainAlone(e); done {
			return out, nil
		}
	}
	if len(m.members) == 0 {
		return out, m.trainUnlabelled(e)
	}
	class := m.classes.recall(e.Label)
	var fresh Label
	if !m.readFamiliar(e, class) {
		if class, fresh, err = m.accept(e, class); err != nil {
			return out, err
		}
	}
	m.dirty = true
	m.seen += int64(vec.Count(!e.Repeat))
	m.repeats += int64(vec.Count(e.Repeat))
	if e.CountOnly {
		return out, nil
	}
	if m.novelty != nil {
		m.learnNovelty(e)
	}

	m.score()
	champion := m.champion()
	answer := champion.answer
	if m.config.Decide.Class != nil {
		champion.showBase(&m.view)
		answer = m.judge(champion, &m.view, champion.scores, answer).class
	}
	if class == learner.NoClass {
		class, out.NewClass = m.addClass(fresh), true
		m.classes.remember(e.Label, class)
	} else if !e.Repeat {
		if m.noteLabelled(class, e.Served != ""); m.watch.doubtAt < m.watch.step {
			m.calibrate(class)
		}
	}
	out.Class = m.classes.labels[class]
	labelChanged := class != m.lastScored
	if !e.Repeat {
		m.countAnswers(class, answer, e.Served)
	}
	if sampled := m.scaler.Step(m.scales); m.observe(e, labelChanged, sampled) || out.NewClass {
		m.view.Read(&m.scaler, &e.Point, m.scales)
		m.score()
		champion = m.champion()
	}
	if m.learn(e, class, &out); !e.Repeat {
		m.chart(out.Drift)
	}
	if out.NewChampion = m.champion() != champion; out.NewChampion {
		m.watch.peak = 0 // each learner has leads of its own size
	}
	return out, nil
}

// readFamiliar reads an example that needs no closer look, and reports whether it is one.
func (m *Model) readFamiliar(e *Example, class int) bool {
	if class == learner.NoClass || !(e.Importance > 0 && e.Importance <= learner.MaxImportance) {
		return false
	}
	// New slots most often come last, and the table has rows to spare for them.
	had := m.scaler.Slots
	if n := len(e.Index); n > 0 && int(e.Index[n-1]) < m.scaler.SlotInverse.Slots {
		m.scaler.Slots = max(had, int(e.Index[n-1])+1)
	}
	if m.view.Read(&m.scaler, &e.Point, m.scales); m.view.Unusual {
		m.scaler.Slots = had
	}
	return !m.view.Unusual
}

// learn teaches the point that was last scored, now or in its turn.
func (m *Model) learn(e *Example, class int, out *Outcome) {
	m.clipWild(class)
	var doubted, changed bool
	if !e.Repeat {
		doubted, changed = m.watchFor(class, out)
	}
	importance := vec.Clamp(e.Importance, 1/learner.MaxImportance, learner.MaxImportance)
	if changed {
		m.look(&e.Point, class)
	}
	now := !m.steady || m.plan(&e.Point, class, importance, doubted)
	if now && !e.Repeat {
		m.challengeLeader(class)
	}
	m.setLesson(class, importance, e.Repeat)
	if l := &m.lesson; l.InRuns {
		l.Worth, l.Usual = m.mix.worth(class), m.mix.usual(class)
		if m.memory.off { // the point cannot wait for its turn
			l.Importance = max(l.Importance*l.Worth, 1/learner.MaxImportance)
		}
	}
	out.Updated = m.teach(pupils{eager: true, steady: now, once: now || !doubted})
	if m.steady && !m.memory.off {
		m.replay()
	}
}

// look reads and scores a point of a class, for it to be taught.
func (m *Model) look(p *Point, class int) {
	m.view.Read(&m.scaler, p, m.scales)
	m.score()
	m.clipWild(class)
}

// clipWild brings in the values that lie far from all others, so that they bend no
// update out of shape. One that misleads is most likely a fault, such as −9999
// for no reading, and keeps little more than its sign.
func (m *Model) clipWild(class int) {
	switch {
	case !m.view.Wild:
	case m.watched().answer == class:
		m.view.ClipWild(learner.WildBeyond)
	default:
		m.view.ClipWild(faultySize)
		m.score()
	}
}

// accept is the slow way in, for all but a familiar example. It checks the
// example, and only then grows the model for it. It returns the example's
// class or, if that is noClass, the label of a new one.
func (m *Model) accept(e *Example, class int) (_ int, fresh Label, err error) {
	if !(e.Importance >= 0) || math.IsInf(e.Importance, 1) {
		return class, fresh, fmt.Errorf("importance is %v, and must be a finite number of at least 0", e.Importance)
	}
	if e.Importance == 0 && !e.CountOnly {
		return class, fresh, errors.New("importance is 0: give 1 for an ordinary point, or set CountOnly for one that is not to be learned")
	}
	slots, err := checkPoint(&e.Point)
	if err != nil {
		return class, fresh, err
	}
	if class == learner.NoClass {
		if class = m.classes.find(e.Label); class != learner.NoClass {
			m.classes.remember(e.Label, class)
		} else if fresh, err = m.classes.checkNew(e.Label, m.config.Classes); err != nil {
			return class, fresh, err
		}
	}
	if len(e.Dense) > m.Columns() || slots > m.Slots() {
		m.grow(len(e.Dense), slots)
	}
	m.view.Read(&m.scaler, &e.Point, m.scales)
	return class, fresh, nil
}

// checkPoint returns how many slots a model needs for p.
func checkPoint(p *Point) (slots int, err error) {
	if len(p.Dense) > MaxColumns {
		return 0, fmt.Errorf("%w: the point has %d columns, and may have %d", ErrLimit, len(p.Dense), MaxColumns)
	}
	if len(p.Index) != len(p.Value) {
		return 0, fmt.Errorf("the point has %d indices, but %d values", len(p.Index), len(p.Value))
	}
	for j, x := range p.Dense {
		if vec.Abs(x) > math.MaxFloat64 {
			return 0, fmt.Errorf("column %d is infinite", j)
		}
	}
	for i, slot := range p.Index {
		if slot < 0 || slot >= MaxSlots {
			return 0, fmt.Errorf("%w: slot %d is not between 0 and %d", ErrLimit, slot, MaxSlots-1)
		}
		if vec.Abs(p.Value[i]) > math.MaxFloat64 {
			return 0, fmt.Errorf("slot %d is infinite", slot)
		}
		slots = max(slots, int(slot)+1)
	}
	return slots, nil
}

func (m *Model) score() {
	for i := range m.members {
		l := &m.members[i]
		l.showBase(&m.view)
		l.Score(&m.view, l.scores)
		if sorted := m.classes.sorted; len(sorted) == 2 { // saves a call
			l.answer = sorted[vec.Count(l.scores[0] >= 0)]
		} else {
			l.answer = m.classes.choose(l.scores)
		}
	}
}

// observe shows the point to the scaler, and reports whether any scale changed.
func (m *Model) observe(e *Example, labelChanged, sampled bool) bool {
	return (sampled || m.view.Wild) && m.scaler.Observe(e.Dense, sampled, labelChanged, func(r learner.Rescaling) {
		m.reshape(learner.Change{Kind: learner.ColumnRescaled, Rescaling: r})
	})
}

// pupils says which learners get a lesson: those that take every point as it
// comes, the steady ones, and those that want each point once.
type pupils struct{ eager, steady, once bool }

func (p pupils) include(l *member) bool {
	switch {
	case l.Once:
		return p.once
	case l.steady:
		return p.steady
	}
	return p.eager
}

// teach gives the lesson in hand to some of the learners.
func (m *Model) teach(to pupils) (updated LearnerSet) {
	v := &m.view
	if len(v.Raw.Index) > 0 && to.steady {
		m.scaler.ObserveSlots(v, m.watched().Relies)
	}
	for i := range m.members {
		if l := &m.members[i]; to.include(l) && l.learn(v, &m.lesson) {
			l.updates++
			updated |= l.set
		}
	}
	if to.steady {
		m.lastTrained = m.lesson.Class
	}
	return updated
}

func (m *Model) setLesson(class int, importance float64, repeat bool) {
	l := &m.lesson
	l.Class, l.Side, l.Importance, l.Repeat, l.Slots = class, m.side(class), importance, repeat, m.Slots()
	l.Tracks, l.InRuns, l.Worth, l.Usual = !m.steady && !repeat, m.steady && m.mix.inRuns(), 1, false
	if len(l.Order) != len(m.classes.sorted) {
		l.Order = m.classes.sorted
	}
}

// side returns +1 for the class on the positive side of a lone plane, else −1.
func (m *Model) side(class int) float64 { return float64(2*vec.Count(class == m.positive) - 1) }
