package online

import (
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/decide"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A member is a learner with its standing in the model.
type member struct {
	learner.Learner
	learner.Traits
	base        *member // the one that Base names
	heir        *member // the one that defers to it
	name        Learner
	set         LearnerSet // of itself alone
	steady      bool       // whether it is shielded from odd runs of points
	updates     int64
	record      record
	challenge   challenge
	calibration calibration
	history     decide.History

	// For the point in hand.
	scores []float64
	answer int
}

// setMembers makes the learners that the config names. The model keeps those that
// it has, which must be the first of them, or drops its last.
func (m *Model) setMembers(table *learner.SlotTable) {
	names, had := m.config.Learners, len(m.members)
	m.members = vec.Extend(m.members[:min(had, len(names)):min(had, len(names))], len(names), member{})
	earlier := func(name Learner) learner.Traits { return m.members[slices.Index(names, name)].Traits }
	for i, name := range names {
		l := &m.members[i]
		if i >= had {
			l.Learner, l.Traits = constructors[name](learner.Setup{Config: m.config, Table: table, Number: i, Earlier: earlier})
			l.name, l.set, l.scores = name, setOf(name), make([]float64, m.shape().Scores())
			l.history.Grow(len(m.classes.labels))
		}
		if l.base, l.heir = nil, nil; l.Base != "" {
			l.base = &m.members[slices.Index(names, l.Base)]
		}
		if l.Answers != nil {
			l.base.heir = l
		}
		if i >= had && l.base != nil { // it starts out with its base's answers
			l.record, l.calibration, l.Relies = l.base.record, l.base.calibration, l.base.Relies
		}
		if l.Relies == nil {
			l.Relies = func([]float64) bool { return false }
		}
		m.scales = m.scales || l.Scales
	}
	m.steady = m.scales && m.config.Preset != Tracking
	for i := range m.members {
		m.members[i].steady = m.steady && m.members[i].Scales
	}
	if len(m.members) == 1 && m.members[0].Repeat != nil {
		m.alone = &m.members[0]
	}
}

// speaker returns the learner that answers for l: its heir, unless that defers to it.
func (l *member) speaker() *member {
	if l.heir != nil && *l.heir.Answers {
		return l.heir
	}
	return l
}

// reshape tells every learner of a change.
func (m *Model) reshape(c learner.Change) {
	c.Shape = m.shape()
	for i := range m.members {
		m.members[i].Reshape(c)
	}
}

// showBase puts in the writer's view the scores that the learner builds on.
func (l *member) showBase(v *learner.View) {
	if l.base != nil {
		v.Base = l.base.scores
	} else if v.Base != nil {
		v.Base = nil
	}
}

// learn trains on the point that was last scored.
func (l *member) learn(v *learner.View, lesson *learner.Lesson) bool {
	lesson.Answer = l.answer
	l.showBase(v)
	return l.Learn(v, l.scores, lesson)
}

func (l *member) walk(w *learner.Walker, size learner.Shape) {
	l.Walk(w, string(l.name), size)
	l.history.Walk(w, string(l.name), size.Classes)
}

func (l *member) code(p *page.Coder) {
	learner.CodeCounts(p, &l.updates)
	if l.Counts != nil {
		l.Counts(p)
	}
	learner.CodeFloats(p, -1000, 1000, &l.challenge.lead, &l.challenge.variance)
	l.record.code(p)
	l.calibration.code(p)
}
