package online

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

func TestEveryLearnerHasAConstructor(t *testing.T) {
	if got := slices.Sorted(maps.Keys(constructors)); !slices.Equal(got, slices.Sorted(slices.Values(learnerNames))) {
		t.Errorf("there are constructors for %v, and the learners are %v", got, learnerNames)
	}
}

// echo has no hyperplanes and no optional ability. It gives the scores of its base.
type echo struct {
	shape   learner.Shape
	missing int
}

func (*echo) Score(v *learner.View, scores []float64) { copy(scores, v.Base) }

func (e *echo) Learn(v *learner.View, _ []float64, _ *learner.Lesson) bool {
	e.missing += vec.Count(slices.ContainsFunc(v.Given, math.IsNaN))
	return false
}

func (e *echo) Reshape(c learner.Change) { e.shape = c.Shape }

func (*echo) Size(learner.Shape) int64 { return 0 }

func (*echo) Walk(*learner.Walker, string, learner.Shape) {}

func TestALearnerWithoutHyperplanesFits(t *testing.T) {
	e, kernel := new(echo), constructors[Kernel]
	defer func() { constructors[Kernel] = kernel }()
	constructors[Kernel] = func(learner.Setup) (learner.Learner, learner.Traits) { return e, learner.Traits{Base: SVM} }
	m, err := New(Config{Learners: []Learner{SVM, Kernel}, Champion: Kernel})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 40 {
		if _, err := m.Learn(Point{Dense: []float64{float64(i % 2), math.NaN()}}, []string{"b", "a"}[i%2]); err != nil {
			t.Fatal(err)
		}
	}
	if want := (learner.Shape{Columns: 2, Classes: 2, Positive: 0}); e.shape != want || e.missing != 40 {
		t.Errorf("it was told %+v, and saw %d missing values", e.shape, e.missing)
	}
	own, _ := m.Classifier(Kernel)
	base, _ := m.Classifier(SVM)
	p := Point{Dense: []float64{1, 0}}
	if got, want := own.Classify(p), base.Classify(p); got.Score != want.Score || got.Label.String() != "a" {
		t.Errorf("it answered %+v, and its base %+v", got, want)
	}
	info := m.Info(true).Learners
	if info[Kernel].Accuracy != info[SVM].Accuracy || info[Kernel].Weights != nil || m.TopFeatures("", 1) != nil || len(own.Explain(p, 1).Probabilities) != 2 {
		t.Errorf("it is described as %+v", info[Kernel])
	}
}
