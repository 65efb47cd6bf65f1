package online

// An Answer is what a learner says to a point.
type Answer struct {
	Label Label `json:"label"`
	// Score is w·x + b; with more than two classes, that of the answered class.
	Score float64 `json:"score"`
	// Probability is the calibrated chance that Label is right.
	Probability float64 `json:"probability"`
	// OneClass warns that the model has seen no other class.
	OneClass bool `json:"one_class,omitempty"`
}

// A Classifier answers with one learner of a model. It has its own scratch
// space, so each goroutine needs its own. After the model changes, call Reset.
type Classifier struct {
	model  *Model
	member *member
	curve  curve

	view   view
	scores []float64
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

func (c *Classifier) classify(p *Point) (Answer, int) {
	cs := &c.model.classes
	c.scores = resize(c.scores, planesFor(len(cs.labels)))
	c.view.read(&c.model.scaler, p, c.member.scales)
	c.member.score(&c.view, c.scores)
	class := cs.choose(c.scores)
	return Answer{
		Label:       cs.labels[class],
		Score:       c.scores[cs.planeOf(class)],
		Probability: c.member.calibration.probability(&c.curve, cs.lead(c.scores, class)),
		OneClass:    len(cs.labels) == 1,
	}, class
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
