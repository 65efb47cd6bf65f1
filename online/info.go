package online

import "github.com/margin/margin/online/vec"

// Info describes the model. Without weights, its cost does not depend on the
// number of features.
func (m *Model) Info(weights bool) Info {
	info := Info{
		Seen: m.seen, Repeats: m.repeats, Classes: m.Classes(), Champion: m.Champion(), Drifts: m.drifts,
		Learners: map[Learner]LearnerInfo{},
	}
	info.Accuracy, info.RecentAccuracy = m.Accuracy()
	info.PerClass, info.Confusion = m.confusion.report(&m.classes)
	info.Baselines.LastLabel = vec.Ratio(m.sameLabel, m.scored.hits)
	for _, class := range info.PerClass {
		info.Baselines.Majority = max(info.Baselines.Majority, vec.Ratio(class.Count, m.scored.hits))
	}
	info.Caveat = m.caveat(&info)
	info.Decision = m.describeDecision()
	if m.scales {
		info.Clocks = append(info.Clocks, m.scaler.Clocks...)
	}
	for i := range m.members {
		l := &m.members[i]
		var li LearnerInfo
		if weights && l.Weights != nil {
			li = m.describe(l)
		}
		if l.Trees != nil {
			li.Trees = l.Trees()
		}
		li.Updates = l.updates
		li.Accuracy, li.RecentAccuracy = l.record.shares(&m.scored)
		info.Learners[l.name] = li
	}
	return info
}

// scoreOrder returns the numbers of the planes in the order of their classes.
func (m *Model) scoreOrder() []int {
	if len(m.classes.labels) <= 2 {
		return []int{0}
	}
	return m.classes.sorted
}

func (m *Model) describe(l *member) LearnerInfo {
	info := LearnerInfo{Fill: append([]float64(nil), m.scaler.Centre...)}
	for _, k := range m.scoreOrder() {
		u := l.Weights(&m.scaler, k)
		weights := append(make([]float64, 0, m.Columns()+m.Slots()), u.Columns...)
		for slot := range m.Slots() {
			weights = append(weights, u.Slot(slot))
		}
		if len(m.classes.labels) <= 2 {
			info.Weights, info.Bias = weights, u.Bias
		} else {
			info.Hyperplanes = append(info.Hyperplanes, Hyperplane{Class: m.classes.labels[k], Weights: weights, Bias: u.Bias})
		}
	}
	if l.RBF != nil {
		info.RBF = l.RBF(&m.scaler, m.scoreOrder())
	}
	return info
}

// Accuracy returns the two accuracies at the top of [Info], at no cost.
func (m *Model) Accuracy() (overall, recent float64) { return m.answered.shares(&m.scored) }
