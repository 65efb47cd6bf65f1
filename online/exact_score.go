package online

import "math"

// Scores appends each class's score for a point, in the order of Classes. Of
// two classes, the first always scores 0. Features without a weight are ignored.
func (e *Exact) Scores(dst []float64, p Point) []float64 {
	if e.ExactSolution != nil {
		return append(dst, 0, e.score(p, e.Fill))
	}
	for i := range e.Hyperplanes {
		dst = append(dst, e.Hyperplanes[i].score(p, e.Fill))
	}
	return dst
}

// Classify returns the class that scores highest, the greater one on a tie. The
// exact SVM is not calibrated, so the answer has no probability.
func (e *Exact) Classify(p Point) Answer {
	scores, best := e.Scores(make([]float64, 0, 8), p), 0
	for class, score := range scores {
		if score >= scores[best] {
			best = class
		}
	}
	if e.ExactSolution != nil {
		return Answer{Label: e.Classes[best], Score: scores[1]}
	}
	return Answer{Label: e.Classes[best], Score: scores[best]}
}

func (s *ExactSolution) score(p Point, fill []float64) float64 {
	score := s.Bias
	for j, x := range fill {
		if j < len(p.Dense) && !math.IsNaN(p.Dense[j]) {
			x = p.Dense[j]
		}
		score += s.Weights[j] * x
	}
	for k, slot := range p.Index {
		if j := len(fill) + int(slot); j < len(s.Weights) {
			score += s.Weights[j] * p.Value[k]
		}
	}
	return score
}
