package plot

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/margin/margin/online"
)

// A learner is anything that scores points: one of a model's, or the exact SVM.
type learner struct {
	name online.Learner
	// scores gives each class a score, and the highest is the answer. Of two
	// classes, the first always scores 0. The result lasts until the next call.
	scores func(online.Point) []float64
	// planes gives the same as formulas. It is nil for a curved learner, and is for
	// use only with few features.
	planes func() []hyperplane
	// decided says that a threshold has moved the scores.
	decided bool
}

// A hyperplane is the score w·x + b.
type hyperplane struct {
	weights []float64
	bias    float64
}

// learnersOf returns a subject's learners, with the one that leads first.
func learnersOf(s Subject) ([]learner, error) {
	if s.Exact != nil {
		return []learner{exactLearner(s.Exact)}, nil
	}
	var learners []learner
	names := []online.Learner{cmp.Or(s.Learner, s.Model.Champion())}
	for _, name := range slices.Backward(s.Model.Learners()) {
		// Unless the forest answers, it would only draw the SVM again.
		if name != names[0] && (name != online.Forest || name == s.Model.Champion()) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		l, err := modelLearner(s.Model, name)
		if errors.Is(err, online.ErrNoClass) {
			break
		} else if err != nil {
			return nil, err
		}
		learners = append(learners, l)
	}
	return learners, nil
}

func modelLearner(m *online.Model, name online.Learner) (learner, error) {
	classifier, err := m.Classifier(name)
	if err != nil {
		return learner{}, err
	}
	scores := make([]float64, max(len(m.Classes()), 2))
	l := learner{name: name, decided: decided(m), scores: func(p online.Point) []float64 {
		if len(scores) > 2 {
			return classifier.DecidedScores(scores[:0], p)
		}
		classifier.DecidedScores(scores[:1], p)
		return scores
	}}
	if curved(name) || l.decided {
		return l, nil
	}
	l.planes = func() []hyperplane {
		info := m.Info(true).Learners[name]
		if len(info.Hyperplanes) == 0 {
			return []hyperplane{{}, {info.Weights, info.Bias}}
		}
		planes := make([]hyperplane, len(info.Hyperplanes))
		for i, h := range info.Hyperplanes {
			planes[i] = hyperplane{h.Weights, h.Bias}
		}
		return planes
	}
	return l, nil
}

// decided reports whether a threshold says when a model answers its watched class.
func decided(m *online.Model) bool {
	decide := m.Config().Decide
	if !decide.HasThreshold() || len(m.Classes()) < 2 {
		return false
	}
	_, known := m.Class(decide.Class.String())
	return known
}

// curved reports whether a learner's boundaries are no hyperplanes.
func curved(name online.Learner) bool { return name == online.Kernel || name == online.Forest }

func exactLearner(e *online.Exact) learner {
	var planes []hyperplane
	if e.ExactSolution != nil {
		planes = []hyperplane{{}, {e.Weights, e.Bias}}
	}
	for _, h := range e.Hyperplanes {
		planes = append(planes, hyperplane{h.Weights, h.Bias})
	}
	scores := make([]float64, len(planes))
	return learner{
		name:   Exact,
		scores: func(p online.Point) []float64 { return e.Scores(scores[:0], p) },
		planes: func() []hyperplane { return planes },
	}
}

// column returns a point's value in a column, which is NaN if it is missing.
func column(p online.Point, j int) float64 {
	if j < len(p.Dense) {
		return p.Dense[j]
	}
	return math.NaN()
}

// rival returns the class with the highest score, other than one.
func rival(scores []float64, class int) int {
	best := -1
	for i, score := range scores {
		if i != class && (best < 0 || score > scores[best]) {
			best = i
		}
	}
	return best
}
