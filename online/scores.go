package online

// Scores appends the score of each class, in the order of [Model.Classes]. The
// highest is the answer. Up to two classes there is only the one score w·x + b.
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
