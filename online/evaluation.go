package online

import (
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// An Evaluation scores answers against labels, in bounded memory. Its zero
// value is ready.
type Evaluation struct {
	// Labels is the rule of the model that answers. Set it before the first Add.
	Labels LabelRule
	// Watched, unless nil, is the class whose risk the answers carry. Set it then too.
	Watched *Label

	points, hits int64
	classes      classes
	confusion    confusion
	ranking      ranking
}

// A Report is the result of an [Evaluation].
type Report struct {
	Points   int64   `json:"points"`
	Accuracy float64 `json:"accuracy"`
	// Classes holds those that were a label or an answer.
	Classes  []Label      `json:"classes"`
	PerClass []ClassScore `json:"per_class"`
	// Confusion counts points by true class, then by answer, in the order of Classes.
	Confusion [][]int64 `json:"confusion"`
	// AUC is the area under the ROC curve, where there are points of two classes.
	AUC *float64 `json:"auc,omitempty"`
	// AveragePrecision is the mean, over the points of the class Watched, of the precision among
	// those that rank as high. That is the model's watched class, or else the rarer of two.
	AveragePrecision *float64 `json:"average_precision,omitempty"`
	Watched          *Label   `json:"watched,omitempty"`
}

// Add counts the answer to a point with a label. Past [MaxClasses], further
// labels count toward the accuracy only.
func (e *Evaluation) Add(label string, a Answer) {
	e.classes.rule = e.Labels
	answer, class := e.class(a.Label.String()), e.class(label)
	e.points++
	if class == learner.NoClass {
		e.hits += int64(vec.Count(e.Labels.Parse(label).Key() == e.Labels.Parse(a.Label.String()).Key()))
		return
	}
	e.hits += int64(vec.Count(class == answer))
	e.confusion.add(class, answer)
	if e.Watched != nil {
		e.ranking.add(vec.Count(class == e.classes.find(e.Watched.String())), a.Risk)
	} else if len(e.classes.labels) <= 2 {
		e.ranking.addScore(class, answer, a)
	}
}

func (e *Evaluation) class(text string) int {
	class := e.classes.recall(text)
	if class != learner.NoClass {
		return class
	}
	if class = e.classes.find(text); class == learner.NoClass {
		label, err := e.classes.checkNew(text, nil)
		if err != nil {
			return learner.NoClass
		}
		class = e.classes.add(label)
		e.confusion.addClass()
	}
	e.classes.remember(text, class)
	return class
}

// Report returns the scores so far.
func (e *Evaluation) Report() Report {
	r := Report{Points: e.points, Accuracy: vec.Ratio(e.hits, e.points), Classes: e.classes.inOrder()}
	r.PerClass, r.Confusion = e.confusion.report(&e.classes)
	two := len(r.Classes) == 2 && r.PerClass[0].Count > 0 && r.PerClass[1].Count > 0
	switch {
	case e.Watched != nil:
		r.AveragePrecision, r.Watched = e.ranking.averagePrecision(1, true), e.Watched
		if two && r.AveragePrecision != nil {
			r.AUC = e.ranking.area(1)
		}
	case two && e.ranking.byOnePlane(e.classes.positive()):
		place := vec.Count(r.PerClass[1].Count <= r.PerClass[0].Count)
		r.AUC, r.Watched = e.ranking.area(e.classes.positive()), &r.Classes[place]
		r.AveragePrecision = e.ranking.averagePrecision(e.classes.sorted[place], place == 1)
	}
	if r.AveragePrecision == nil {
		r.Watched = nil
	}
	return r
}
