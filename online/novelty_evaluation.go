package online

import (
	"errors"

	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/online/vec"
)

var errNotTwoClasses = errors.New("novelty is scored against labels of two classes, of which the rarer marks the outliers")

// A NoveltyEvaluation scores novelty against labels of two classes, of which the
// rarer marks the outliers. Its zero value is ready.
type NoveltyEvaluation struct {
	scored Evaluation
	// passed counts the points of each class, by whether they were novel.
	passed [2][2]int64
}

// Add counts the novelty of a point with a label. A third class is an error.
func (e *NoveltyEvaluation) Add(label string, share float64) error {
	class := e.scored.class(label)
	if class != 0 && class != 1 {
		return errNotTwoClasses
	}
	e.scored.ranking.add(class, share)
	e.passed[class][vec.Count(share > novelty.Novel)]++
	return nil
}

// Report returns the scores so far. A point counts as answered with the outliers' class if its novelty is above 0.99.
func (e *NoveltyEvaluation) Report() (Report, error) {
	s := Evaluation{classes: e.scored.classes}
	if len(s.classes.labels) != 2 {
		return Report{}, errNotTwoClasses
	}
	usual, outlier := s.classes.sorted[0], s.classes.sorted[1]
	if points := func(class int) int64 { return e.passed[class][0] + e.passed[class][1] }; points(outlier) > points(usual) {
		usual, outlier = outlier, usual
	}
	s.confusion.addClass()
	s.confusion.addClass()
	for class, counts := range e.passed {
		for novel, answer := range []int{usual, outlier} {
			for range counts[novel] {
				s.confusion.add(class, answer)
			}
			s.points, s.hits = s.points+counts[novel], s.hits+counts[novel]*int64(vec.Count(class == answer))
		}
	}
	r := Report{Points: s.points, Accuracy: vec.Ratio(s.hits, s.points), Classes: s.classes.inOrder(), Watched: new(s.classes.labels[outlier])}
	r.PerClass, r.Confusion = s.confusion.report(&s.classes)
	r.AUC, r.AveragePrecision = e.scored.ranking.area(outlier), e.scored.ranking.averagePrecision(outlier, true)
	return r, nil
}
