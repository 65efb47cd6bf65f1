package online

import (
	"slices"

	"github.com/margin/margin/online/learner"
)

// newMix is the total that the classes' counts start from after a lasting change.
const newMix = 1000

// watched returns the learner whose misses tell of a change: the champion if it
// is steady, and otherwise the most able.
func (m *Model) watched() *member {
	if l := m.champion(); l.steady {
		return l
	}
	return &m.members[len(m.members)-1]
}

// watchFor shows the point to the watch, acts on a change that has lasted, and
// reports whether the point is in doubt, or the model has changed since it was scored.
func (m *Model) watchFor(class int, out *Outcome) (doubted, changed bool) {
	l := m.watched()
	doubted, lasting := m.watch.add(class, l.answer, m.classes.lead(l.scores, l.answer), m.view.Wild, m.steady)
	switch {
	case lasting != nil:
	case doubted && m.steady && m.watch.insists(class):
		return false, m.readmitClass(class)
	default:
		return doubted && m.steady, false
	}
	c := m.watch.diagnose(lasting, &m.mix, m.steady)
	if out.Drift = c.drift(); out.Drift {
		if m.onDrift != nil {
			m.onDrift()
		}
		m.drifts++
	}
	m.watch.adopt(&c)
	m.swap(c.swaps)
	if c.outdated != nil {
		m.outdate(c.outdated)
	}
	if m.steady {
		m.readmit(&c)
	}
	return false, true
}

// swap has each pair of classes change places.
func (m *Model) swap(pairs [][2]int) {
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		m.mix.classes[a], m.mix.classes[b] = m.mix.classes[b], m.mix.classes[a]
		m.memory.swap(a, b)
		m.reshape(learner.Change{Kind: learner.ClassesSwapped, Pair: pair})
	}
}

// outdate readies the model to learn some classes anew.
func (m *Model) outdate(classes []bool) {
	for class, outdated := range classes {
		if outdated {
			m.memory.dropClass(class)
		}
	}
	m.reshape(learner.Change{Kind: learner.ClassesOutdated, Outdated: classes})
	for i := range m.members {
		m.members[i].calibration.drifted()
	}
}

// readmit takes in the points that were set aside during a change that proved real.
func (m *Model) readmit(c *diagnosis) {
	if len(c.swaps) == 0 && m.mix.total > newMix {
		m.mix.scale(newMix / m.mix.total)
	}
	for m.memory.aside.points > 0 {
		if m.memory.doubted.Items()[0].step > c.since {
			m.queueDoubted(m.memory.popDoubted())
		} else {
			m.memory.dropDoubted()
		}
	}
}

// readmitClass takes in the points of a class that were set aside, and reports whether there were any.
func (m *Model) readmitClass(class int) bool {
	if !slices.ContainsFunc(m.memory.doubted.Items(), func(p keptPoint) bool { return int(p.class) == class }) {
		return false
	}
	for range m.memory.aside.points {
		if p := m.memory.popDoubted(); int(p.class) == class {
			m.queueDoubted(p)
		} else {
			m.memory.setAside(p)
		}
	}
	return true
}
