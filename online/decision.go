package online

import (
	"math"

	"github.com/margin/margin/online/decide"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// watchedClass returns the class that the config watches for, or [learner.NoClass].
func (m *Model) watchedClass() int {
	if m.config.Decide.Class == nil {
		return learner.NoClass
	}
	return m.classes.find(m.config.Decide.Class.String())
}

// watchClass has every learner's history take up the config's decision.
func (m *Model) watchClass() {
	for i := range m.members {
		m.members[i].history.Watch(m.config.Decide, m.watchedClass())
	}
}

// Notice counts a point that was answered, and may be learned later with
// [Example.Served], toward the config's decide.rate and decide.precision.
func (m *Model) Notice(p Point) {
	if _, rule := m.champion().history.Rule(); rule != nil {
		m.view.Read(&m.scaler, &p, m.scales)
		m.score()
		m.noteMargins(learner.NoClass, decide.First)
		m.dirty = true
	}
}

// noteLabelled shows the histories the point that was last scored, with a class that the model had.
func (m *Model) noteLabelled(class int, noticed bool) {
	m.noteMargins(class, decide.Labelled|decide.First*decide.Sighting(vec.Count(!noticed))|decide.InRun*decide.Sighting(vec.Count(m.mix.inRuns())))
}

// noteMargins leaves out a learner that cannot become the champion, until a class is watched.
func (m *Model) noteMargins(class int, s decide.Sighting) {
	for i := 0; i < len(m.members) && len(m.classes.labels) > 1; i++ {
		l := &m.members[i]
		if l.steady != m.steady && i != m.pinned && m.config.Decide.Class == nil {
			continue
		}
		if l.Ranks == nil {
			l.history.Add(l.scores, m.positive, class, l.typicalLead(), s)
			continue
		}
		l.showBase(&m.view)
		if ranks := l.Ranks(&m.view); ranks != nil {
			l.history.Add(ranks, m.positive, class, l.typicalLead(), s)
		}
	}
}

// typicalLead returns the unit of the learner's margins.
func (l *member) typicalLead() float64 {
	if l.Scales {
		return typicalLead
	}
	return l.calibration.typical
}

// A verdict is what the decision rule makes of a learner's scores.
type verdict struct {
	class           int // that is answered
	risk, threshold float64
	// watched is the watched class, and rival the best of the others. Without a rule both are [learner.NoClass].
	watched, rival int
}

// judge applies the decision rule to a learner's scores for the point in view, which favour a class.
func (m *Model) judge(l *member, view *learner.View, scores []float64, favoured int) verdict {
	if l.Defers != nil && l.Defers() {
		l = l.base
	}
	watched, rule := l.history.Rule()
	if rule == nil || len(m.classes.labels) < 2 {
		return verdict{favoured, float64(vec.Count(rule != nil)), 0, learner.NoClass, learner.NoClass}
	}
	v, ranks := verdict{class: favoured, threshold: rule.Threshold, watched: watched, rival: 1 - watched}, scores
	if l.Ranks != nil {
		ranks = l.Ranks(view)
	}
	margin := m.side(watched) * ranks[0]
	if len(scores) > 1 {
		v.rival = vec.Highest(scores, m.classes.sorted, watched)
		margin = ranks[watched] - ranks[vec.Highest(ranks, m.classes.sorted, watched)]
	}
	if v.risk = rule.Risk(decide.PlaceOf(margin, l.typicalLead())); m.config.Decide.HasThreshold() {
		if v.class = v.rival; v.risk > rule.Threshold {
			v.class = watched
		}
	}
	return v
}

// chance returns the probability of a verdict's class. With a watched class, the
// others share what its risk leaves.
func (c *Classifier) chance(v verdict) float64 {
	switch v.watched {
	case learner.NoClass:
		return c.member.calibration.probability(&c.curve, c.model.classes.lead(c.scores, v.class))
	case v.class:
		return v.risk
	}
	return (1 - v.risk) * c.rivalChance(v)
}

// rivalChance returns the chance that a point is of the rival class, if it is not of
// the watched one. It puts the watched class's score out of the running.
func (c *Classifier) rivalChance(v verdict) float64 {
	if len(c.scores) == 1 {
		return 1
	}
	c.scores[v.watched] = math.Inf(-1)
	return max(c.member.calibration.probability(&c.curve, c.model.classes.lead(c.scores, v.rival)), 1/float64(len(c.scores)-1))
}
