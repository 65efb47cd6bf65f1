package online

import (
	"fmt"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// RecentPoints is the most recent points that [Model.Relabel] and [Model.Recount] have a use for.
	RecentPoints = 4000
	// After a merge the learners go over the kept points so many times.
	rehearsals = 3
)

// Relabel gives a class another label. If a class has that label already, the two become
// one, and the learners then rehearse the model's own kept points and the recent ones,
// which may be none, and bear either label. An error changes nothing.
//
// Where the config lists classes or watches for one, it follows.
func (m *Model) Relabel(from, to string, recent []Sample) error {
	class, label, err := m.checkRelabel(from, to)
	if err != nil {
		return err
	}
	old, into := m.classes.labels[class], m.classes.find(to)
	m.config = m.config.Relabelled(old, label).Resolved()
	if into == learner.NoClass || into == class {
		m.rewrite()
		labels := slices.Clone(m.classes.labels)
		labels[class] = label
		m.reclassify(labels, learner.Change{Kind: learner.ClassRenamed})
		return nil
	}
	if m.remove(class, into).Large() {
		recent = usable(recent)
		for i := range recent {
			if Compare(recent[i].Label, old) == 0 {
				recent[i].Label = label
			}
		}
		m.rehearse(recent, m.classes.find(to))
		m.Recount(recent)
	}
	return nil
}

// usable returns a copy of the last [RecentPoints] samples, without any that could not be learned.
func usable(samples []Sample) []Sample {
	return slices.DeleteFunc(slices.Clone(samples[max(0, len(samples)-RecentPoints):]), func(s Sample) bool {
		_, err := checkPoint(&s.Point)
		return err != nil
	})
}

// CheckRelabel returns the class that [Model.Relabel] would change and the label that it would get, or its error.
func (m *Model) CheckRelabel(from, to string) (old, label Label, err error) {
	class, label, err := m.checkRelabel(from, to)
	if err != nil {
		return old, label, err
	}
	return m.classes.labels[class], label, nil
}

func (m *Model) checkRelabel(from, to string) (class int, label Label, err error) {
	if class, err = m.classes.need(from); err != nil {
		return class, label, err
	}
	if into := m.classes.find(to); into != learner.NoClass && into != class {
		return class, m.classes.labels[into], nil
	}
	label, err = m.classes.rule.Check(to, nil, 0)
	return class, label, err
}

// Retire removes a class, which is not answered until it is taught again. An error changes nothing.
func (m *Model) Retire(label string) error {
	if _, err := m.CheckRetire(label); err != nil {
		return err
	}
	m.remove(m.classes.find(label), learner.NoClass)
	return nil
}

// CheckRetire returns the class that [Model.Retire] would remove, or its error.
func (m *Model) CheckRetire(label string) (Label, error) {
	class, err := m.classes.need(label)
	if err != nil {
		return Label{}, err
	}
	if len(m.classes.labels) == 1 {
		return Label{}, fmt.Errorf("%w: %q is the only one; reset the model instead", ErrLastClass, label)
	}
	return m.classes.labels[class], nil
}

// remove takes a class out of every part of the model. Its points join the class into, unless that is [learner.NoClass].
func (m *Model) remove(class, into int) learner.Removal {
	m.rewrite()
	r := learner.Removal{Class: class, Into: into}
	if into != learner.NoClass {
		shares := m.shares().classes
		r.Share = shares[class].count / (shares[class].count + shares[into].count)
		m.mix.classes[into].count += m.mix.classes[class].count
	}
	m.mix.classes = slices.Delete(m.mix.classes, class, class+1)
	m.mix.total = 0
	for k := range m.mix.classes {
		m.mix.classes[k].credit, m.mix.total = 0, m.mix.total+m.mix.classes[k].count
	}
	m.memory.removeClass(r)
	m.watch.removeClass(r)
	m.rescore(r)
	m.lastScored, m.lastTrained = r.Renumber(m.lastScored), r.Renumber(m.lastTrained)
	for i := range m.members {
		l := &m.members[i]
		l.history.RemoveClass(r)
		l.scores = l.scores[:learner.ScoresFor(len(m.classes.labels)-1)]
		if r.Large() {
			l.calibration.drifted()
		}
	}
	m.reclassify(slices.Delete(slices.Clone(m.classes.labels), class, class+1), learner.Change{Kind: learner.ClassRemoved, Removal: r})
	return r
}

// shares returns a mix in which every class has a count, and none is owed a turn. Only
// a steady model follows the recent shares, so another goes by all that it has scored.
func (m *Model) shares() (x mix) {
	for class, row := range m.confusion.rows {
		count := 1 + m.mix.classes[class].count
		for i := 0; i < len(row) && !m.steady; i++ {
			count += float64(row[i])
		}
		x.classes, x.total = append(x.classes, share{count: count}), x.total+count
	}
	return x
}

// reclassify gives the classes these labels, and tells the learners of the change.
func (m *Model) reclassify(labels []Label, c learner.Change) {
	m.classes = classes{rule: m.classes.rule}
	for _, label := range labels {
		m.classes.remember(label.String(), m.classes.add(label))
	}
	c.WasPositive, m.positive = m.positive, m.classes.positive()
	m.lesson.Order = nil
	m.reshape(c)
	m.watchClass()
	m.dirty, m.configDirty = true, true
}

// rescore takes a class out of the confusion matrix. Every accuracy then loses the same share of its misses as the matrix does.
func (m *Model) rescore(r learner.Removal) {
	points, hits := m.confusion.removeClass(r)
	before := m.scored
	by := vec.Ratio(points-hits, points) / max(vec.Ratio(before.hits-m.answered.hits, before.hits), learner.MinResidual)
	adjust := func(own *record) {
		own.hits = points - min(points, int64(float64(points)*by*vec.Ratio(before.hits-own.hits, before.hits)))
		own.recent = vec.Clamp(before.recent-float64(by*(before.recent-own.recent)), 0, before.recent)
	}
	adjust(&m.answered)
	for i := range m.members {
		adjust(&m.members[i].record)
		m.members[i].challenge = challenge{}
	}
	m.scored.hits, m.answered.hits, m.sameLabel = points, hits, min(m.sameLabel, points)
}

// rehearse teaches the kept and the recent points again, with the classes in turn.
func (m *Model) rehearse(recent []Sample, merged int) {
	points, total := make([][]keptPoint, len(m.classes.labels)), 0
	add := func(class int, p keptPoint) { points[class], total = append(points[class], p), total+1 }
	for class := range m.memory.classes {
		c := &m.memory.classes[class]
		for _, p := range c.points.Items()[:c.learned()] {
			add(class, p)
		}
	}
	for _, s := range recent {
		if class := m.classes.find(s.Label.String()); class != learner.NoClass {
			add(class, keptAs(s.Point, 1))
		}
	}
	if len(points) < 2 || len(points[merged]) == 0 {
		return
	}
	turns, next := m.shares(), make([]int, len(points))
	for range rehearsals * total {
		if class := turns.turn(); len(points[class]) > 0 {
			next[class]++
			m.teachAgain(class, &points[class][next[class]%len(points[class])], pupils{eager: true, steady: true})
		}
	}
}
