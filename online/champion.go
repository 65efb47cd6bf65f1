package online

import (
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// countAnswers scores the learners' answers against the point's class. The model's own
// answer is the one that was served, if any, or else the one that it would give now.
func (m *Model) countAnswers(class, answer int, served string) {
	if served != "" {
		answer = m.classes.find(served)
	}
	m.scored.add(1)
	m.answered.add(vec.Count(answer == class))
	m.confusion.add(class, answer)
	m.sameLabel += int64(vec.Count(class == m.lastScored))
	m.lastScored = class
	for i := range m.members {
		l := &m.members[i]
		l.record.add(vec.Count(l.answer == class))
	}
}

// calibrate shows the learners' answers to their calibrations: at first all, and
// later a sample. The point's class must be one that they could have named.
func (m *Model) calibrate(class int) {
	if len(m.classes.labels) < 2 || m.scored.hits > calibrateAll && m.scored.hits%calibrateEvery != 0 {
		return
	}
	for i := range m.members {
		l := &m.members[i]
		l.calibration.add(m.classes.lead(l.scores, l.answer), float64(vec.Count(l.answer == class)), l.Scales)
	}
}

// challengeLeader lets the learners challenge the leader. A point with the class of the
// one before shows only who copies labels best, so it is no evidence. A steady
// model never hands its answers to a learner that a few labels can upset.
func (m *Model) challengeLeader(class int) {
	leader := m.members[m.leader].speaker().answer == class
	for i := range m.members {
		l := &m.members[i]
		if l.steady != m.steady || l.Answers != nil {
			continue
		}
		hit := l.speaker().answer == class
		if hit == leader || class == m.lastTrained {
			continue
		}
		var hold int64
		if m.steady && m.watch.step > watchFrom { // a passing run must not decide it
			hold = learner.HoldFor(m.watch.step)
		}
		if l.challenge.add(float64(2*vec.Count(hit)-1), m.watch.step, hold) && m.promote(i) {
			return
		}
	}
}

// promote makes a learner that won its challenge the leader, if its lead in
// recent accuracy is large enough to matter.
func (m *Model) promote(winner int) bool {
	if m.members[winner].speaker().record.recent-m.members[m.leader].speaker().record.recent < clearAccuracy*m.scored.recent {
		return false
	}
	m.leader = winner
	for i := range m.members {
		m.members[i].challenge = challenge{}
	}
	return true
}
