package online

import (
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

// A member is a learner with its standing in the model.
type member struct {
	learner.Learner
	learner.Traits
	base        *member // the one that Base names, if the model has it
	name        Learner
	set         LearnerSet // of itself alone
	steady      bool       // whether it is shielded from odd runs of points
	updates     int64
	record      record
	challenge   challenge
	calibration calibration

	// For the point in hand.
	scores []float64
	answer int
}

// addMembers makes the learners that the config names.
func (m *Model) addMembers(table *learner.SlotTable) {
	m.members = make([]member, len(m.config.Learners))
	for i, name := range m.config.Learners {
		l := &m.members[i]
		l.Learner, l.Traits = constructors[name](learner.Setup{Config: m.config, Table: table, Number: i})
		l.name, l.set, l.scores = name, setOf(name), []float64{0}
		if at := slices.Index(m.config.Learners[:i], l.Base); at >= 0 {
			l.base = &m.members[at]
		}
		switch {
		case l.Relies != nil:
		case l.base != nil:
			l.Relies = l.base.Relies
		default:
			l.Relies = func([]float64) bool { return false }
		}
		m.scales = m.scales || l.Scales
	}
	if len(m.members) == 1 && m.members[0].Repeat != nil {
		m.alone = &m.members[0]
	}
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

func (l *member) code(p *page.Coder) {
	learner.CodeCounts(p, &l.updates)
	if l.Counts != nil {
		l.Counts(p)
	}
	learner.CodeFloats(p, -1000, 1000, &l.challenge.lead, &l.challenge.variance)
	l.record.code(p)
	l.calibration.code(p)
}
