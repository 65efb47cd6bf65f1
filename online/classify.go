package online

import (
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A Classifier answers with one learner of a model. It has its own scratch
// space, so each goroutine needs its own. After the model changes, call Reset.
type Classifier struct {
	model       *Model
	member      *member
	curve       curve
	standardise bool

	view   learner.View
	scores []float64
	// bases holds the scores of the learners that the member builds on, the nearest first.
	bases [][]float64
}

// Classifier returns a classifier for a learner, or with no name the champion.
func (m *Model) Classifier(name Learner) (*Classifier, error) {
	c := new(Classifier)
	if err := c.Reset(m, name); err != nil {
		return nil, err
	}
	return c, nil
}

// Reset readies c, which may be the zero Classifier, for a learner of m. It
// returns [ErrNoLearner] or [ErrNoClass] if that learner cannot answer.
func (c *Classifier) Reset(m *Model, name Learner) error {
	l, err := m.member(name)
	if err != nil {
		return err
	}
	if len(m.classes.labels) == 0 {
		return ErrNoClass
	}
	c.model, c.member = m, l
	c.standardise = l.Scales || l.base != nil && m.scales
	c.curve = l.calibration.curve(len(m.classes.labels))
	return nil
}

// Learner returns the learner that answers.
func (c *Classifier) Learner() Learner { return c.member.name }

// Classify answers a point. It ignores columns and slots that the model lacks.
func (c *Classifier) Classify(p Point) Answer {
	answer, _ := c.classify(&p)
	return answer
}

func (c *Classifier) classify(p *Point) (Answer, verdict) {
	cs := &c.model.classes
	c.scores = vec.Resize(c.scores, learner.ScoresFor(len(cs.labels)))
	c.view.Read(&c.model.scaler, p, c.standardise)
	if c.view.Base = nil; c.member.base != nil {
		c.scoreBase(c.member.base, 0)
	}
	c.member.Score(&c.view, c.scores)
	v := c.model.judge(c.member, &c.view, c.scores, cs.choose(c.scores))
	chance := c.chance(v)
	return Answer{
		Label:       cs.labels[v.class],
		Score:       c.scores[cs.scoreOf(v.class)],
		Probability: chance,
		OneClass:    len(cs.labels) == 1,
		Risk:        v.risk,
		Unsure:      chance < c.model.config.Decide.Unsure,
	}, v
}

// scoreBase puts a learner's scores in the view, for the one that builds on it.
func (c *Classifier) scoreBase(l *member, depth int) {
	c.bases = vec.Extend(c.bases, depth+1, nil)
	if l.base != nil {
		c.scoreBase(l.base, depth+1)
	}
	c.bases[depth] = vec.Resize(c.bases[depth], len(c.scores))
	l.Score(&c.view, c.bases[depth])
	c.view.Base = c.bases[depth]
}

// Classify answers a point with the champion. For many points, a [Classifier]
// is quicker.
func (m *Model) Classify(p Point) (Answer, error) {
	c, err := m.Classifier("")
	if err != nil {
		return Answer{}, err
	}
	return c.Classify(p), nil
}
