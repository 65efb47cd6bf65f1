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
		l.showBase(&m.view)
		if ranks := l.ranks(&m.view, l.scores); ranks != nil {
			l.history.Add(ranks, m.positive, class, l.typicalLead(), s)
		}
	}
}

// Recount lets the threshold hold at once for a learner that has tallied few of the watched
// class's margins, as in a model of format 1. It scores the recent points in their place. The
// learner has been taught those, so its risks are too sure until new points have displaced them.
func (m *Model) Recount(recent []Sample) {
	recent = usable(recent)
	for i := 0; i < len(m.members) && len(m.classes.labels) > 1; i++ {
		l := &m.members[i]
		watched, rule := l.history.Rule()
		if rule == nil || l.history.Counted() >= len(recent)/2 {
			continue
		}
		var places [2][]decide.Place
		for _, s := range recent {
			m.view.Read(&m.scaler, &s.Point, m.scales)
			m.score()
			l.showBase(&m.view)
			ranks, positive := l.ranks(&m.view, l.scores), vec.Count(m.classes.find(s.Label.String()) == watched)
			if ranks == nil {
				break
			}
			places[positive] = append(places[positive], m.place(l, ranks, watched))
		}
		if len(places[0])+len(places[1]) > 0 {
			l.history.Seed(places)
			m.dirty = true
		}
	}
}

// ranks returns what orders the point in view by risk, given the learner's scores, or nil if it has no say yet.
func (l *member) ranks(view *learner.View, scores []float64) []float64 {
	if l.Ranks != nil {
		return l.Ranks(view)
	}
	return scores
}

// place returns how far a class is ahead of the best other one, by a learner's ranks.
func (m *Model) place(l *member, ranks []float64, class int) decide.Place {
	margin := m.side(class) * ranks[0]
	if len(ranks) > 1 {
		margin = ranks[class] - ranks[vec.Highest(ranks, m.classes.sorted, class)]
	}
	return decide.PlaceOf(margin, l.typicalLead())
}

// describeDecision returns nil if the config watches for no class.
func (m *Model) describeDecision() *Decision {
	d := m.config.Decide
	if d.Class == nil {
		return nil
	}
	if m.watchedClass() == learner.NoClass {
		return &Decision{Class: *d.Class, Notes: []string{"every risk is 0, since no point of the watched class has been learned: " + m.classes.lacks(d.Class.String())}}
	}
	return m.champion().history.Describe(d, m.steady && m.watch.selected())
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
	if l.Answers != nil && !*l.Answers {
		l = l.base
	}
	watched, rule := l.history.Rule()
	if rule == nil || len(m.classes.labels) < 2 {
		return verdict{favoured, float64(vec.Count(rule != nil)), 0, learner.NoClass, learner.NoClass}
	}
	v := verdict{class: favoured, threshold: rule.Threshold, watched: watched, rival: 1 - watched}
	if len(scores) > 1 {
		v.rival = vec.Highest(scores, m.classes.sorted, watched)
	}
	if v.risk = rule.Risk(m.place(l, l.ranks(view, scores), watched)); m.config.Decide.HasThreshold() {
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
