package online

// calibrate shows the learners' answers to their calibrations: at first all, and
// later a sample. The point's class must be one that they could have named.
func (m *Model) calibrate(class int) {
	if len(m.classes.labels) < 2 || m.scored.hits > calibrateAll && m.scored.hits%calibrateEvery != 0 {
		return
	}
	for i := range m.members {
		l := &m.members[i]
		l.calibration.add(m.classes.lead(l.scores, l.answer), float64(count(l.answer == class)))
	}
}

// judge scores the learners' answers against the point's class. The model's own
// answer is the one that was served, if any, or else the champion's.
func (m *Model) judge(class int, served string, out *Outcome) {
	answer := m.champion().answer
	if served != "" {
		answer = m.classes.find(served)
	}
	m.scored.add(1)
	m.answered.add(count(answer == class))
	m.confusion.add(class, answer)
	m.sameLabel += int64(count(class == m.lastScored))
	// Among many classes a run of one label shows only who forgets the others
	// soonest, so it is no evidence in the contest for champion.
	telling := class != m.lastScored || len(m.classes.labels) <= 2
	m.lastScored = class

	leaderHit := count(m.members[m.leader].answer == class)
	winner := -1
	for i := range m.members {
		l := &m.members[i]
		hit := count(l.answer == class)
		l.record.add(hit)
		if hit != leaderHit && telling && l.challenge.add(float64(hit-leaderHit)) {
			winner = i
		}
	}
	if winner >= 0 {
		out.NewChampion = m.promote(winner) && m.pinned < 0
	}

	// One learner is watched throughout, the most able, so that a change of
	// champion neither hides a drift nor looks like one.
	miss := count(m.members[len(m.members)-1].answer != class)
	if drifted, reversed := m.detector.add(miss, class, m.view.wild); drifted {
		out.Drift = true
		m.drifts++
		for i := range m.members {
			m.members[i].drifted(reversed && len(m.classes.labels) == 2)
			m.members[i].calibration.drifted()
		}
	}
}

// promote makes a learner that won its challenge the leader, if its lead in
// recent accuracy is large enough to matter.
func (m *Model) promote(winner int) bool {
	if m.members[winner].record.recent-m.members[m.leader].record.recent < clearAccuracy*m.scored.recent {
		return false
	}
	m.leader = winner
	for i := range m.members {
		m.members[i].challenge = challenge{}
	}
	return true
}
