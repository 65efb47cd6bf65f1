package plain

import "math"

// Exact is the optimum of the linear SVM over a set of points.
type Exact struct {
	// Points counts the distinct labelled points, and Repeats the copies that
	// were merged into them.
	Points  int `json:"points"`
	Repeats int `json:"repeats"`
	// Classes are sorted. Of two, the second is on the positive side.
	Classes []Label `json:"classes"`
	// Fill holds each column's mean, which stands in for its missing values.
	Fill []float64 `json:"fill,omitempty"`
	// ExactSolution is the solution for two classes, and nil for more.
	*ExactSolution
	// Hyperplanes are for more than two classes: each against all the others.
	Hyperplanes []ExactHyperplane `json:"hyperplanes,omitempty"`
}

// An ExactHyperplane separates one class, on its positive side, from the rest.
type ExactHyperplane struct {
	Class Label `json:"class"`
	ExactSolution
}

// An ExactSolution is a hyperplane w·x + b = 0 and the points that hold it.
type ExactSolution struct {
	// Weights are in the input's units: the columns first, then the slots.
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	// MarginWidth is 2/‖w‖, or 0 where w is 0 because no direction helps.
	MarginWidth float64 `json:"margin_width"`
	// HardMargin says that every point is on or outside its margin. C is then 0.
	HardMargin bool    `json:"hard_margin"`
	C          float64 `json:"c,omitempty"`
	// Converged is false if the solver stopped short of the optimum, or of
	// settling whether the points are separable. Work is what it had spent.
	Converged      bool            `json:"converged"`
	Work           int64           `json:"work"`
	SupportVectors []SupportVector `json:"support_vectors"`
}

// A SupportVector is a point with α > 0, so that w = Σ α·y·x over all of them.
type SupportVector struct {
	// X holds the columns, with missing values filled in.
	X []float64 `json:"x"`
	// Index and Value hold the sparse features. An index is a place in Weights.
	Index []int     `json:"index,omitempty"`
	Value []float64 `json:"value,omitempty"`
	Label Label     `json:"label"`
	// Alpha is the sum over the point's copies, so it can reach C times their number.
	Alpha float64 `json:"alpha"`
	// Sample is the place of the point's first copy among the samples.
	Sample int `json:"-"`
}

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
