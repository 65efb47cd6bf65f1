package online

import (
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// Scores appends the score of each class, in the order of [Model.Classes]. The highest
// is the answer, unless a threshold decides. Up to two classes there is only the one score w·x + b.
func (c *Classifier) Scores(dst []float64, p Point) []float64 {
	answer := c.Classify(p)
	if len(c.model.classes.labels) <= 2 {
		return append(dst, answer.Score)
	}
	for _, class := range c.model.classes.sorted {
		dst = append(dst, c.scores[class])
	}
	return dst
}

// DecidedScores is [Classifier.Scores] where the highest is always the answer. With a threshold,
// the watched class leads the best other by the log-odds by which its risk passes that.
func (c *Classifier) DecidedScores(dst []float64, p Point) []float64 {
	_, v := c.classify(&p)
	start := len(dst)
	dst = c.Scores(dst, p)
	if v.watched == learner.NoClass || !c.model.config.Decide.HasThreshold() {
		return dst
	}
	lead := vec.Log(v.risk/(1-v.risk)) - vec.Log(v.threshold/(1-v.threshold))
	if len(c.scores) == 1 {
		dst[start] = c.model.side(v.watched) * lead
	} else {
		dst[start+slices.Index(c.model.classes.sorted, v.watched)] = c.scores[v.rival] + lead
	}
	return dst
}
