// Package textbook holds the perceptron and the SGD-SVM, as they are taught.
package textbook

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/linear"
	"github.com/margin/margin/online/vec"
)

// textbook is the perceptron (Rosenblatt, 1958) or the SGD-SVM, on raw features
// and at a constant rate. Where y(w·x + b) falls short of the margin, it adds
// rate × yx to w and rate × y to b. With more than two classes it moves the true
// class toward the point and the best other one away (Crammer and Singer, 2001).
type textbook struct {
	linear.Hyperplanes
	rate, margin float64
}

// NewPerceptron makes the perceptron.
func NewPerceptron(s learner.Setup) (learner.Learner, learner.Traits) {
	// To fall short of the least positive number is to be 0 or less.
	return newTextbook(linear.New(1, s.Table), s.Config.Perceptron.Rate, math.SmallestNonzeroFloat64)
}

// NewSVM makes the SGD-SVM.
func NewSVM(s learner.Setup) (learner.Learner, learner.Traits) {
	return newTextbook(linear.New(s.Config.SVM.Shrink(), s.Table), s.Config.SVM.Rate, 1)
}

func newTextbook(planes linear.Hyperplanes, rate, margin float64) (learner.Learner, learner.Traits) {
	t := &textbook{planes, rate, margin}
	return t, learner.Traits{Counts: t.CodeCounts, Weights: t.weights, Repeat: t.repeat}
}

func (t *textbook) Score(v *learner.View, scores []float64) { t.Apply(&v.Raw, scores) }

func (t *textbook) Learn(v *learner.View, scores []float64, l *learner.Lesson) bool {
	t.Decay()
	step := t.rate * l.Importance
	if len(scores) == 1 {
		if l.Side*scores[0] >= t.margin {
			return false
		}
		t.move(0, l.Side*step, &v.Raw)
		return true
	}
	rival := l.Rival(scores)
	if scores[l.Class]-scores[rival] >= t.margin {
		return false
	}
	t.move(l.Class, step, &v.Raw)
	t.move(rival, -step, &v.Raw)
	return true
}

func (t *textbook) move(k int, step float64, in *learner.Input) {
	t.moveColumns(&t.Planes[k], step, in.Dense)
	if len(in.Index) == 0 {
		return
	}
	step /= t.Factor
	lane, values := in.Rows.Lane(t.Slots.Lane(k)), in.Value[:len(in.Rows.Starts)]
	for i, row := range in.Rows.Starts {
		*lane.In(row) += step * values[i]
	}
	t.Slots.Changed(k, in.Index...)
}

func (t *textbook) moveColumns(p *linear.Plane, step float64, dense []float64) {
	p.Bias += step
	p.Dirty = true
	vec.AddScaled(p.Columns, step/t.Factor, dense)
}

func (t *textbook) weights(_ *learner.Scaler, k int) learner.Weights {
	p := &t.Planes[k]
	return learner.Weights{
		Bias:    p.Bias,
		Columns: floats.ScaleTo(make([]float64, len(p.Columns)), t.Factor, p.Columns),
		Slot:    func(slot int) float64 { return t.Slots.At(k, slot) * t.Factor },
	}
}

func (t *textbook) Walk(w *learner.Walker, name string, size learner.Shape) {
	t.WalkPlanes(w, name, size, func(*page.Coder, int) {})
}

func (*textbook) Size(s learner.Shape) int64 {
	return 8 * int64(s.Scores()) * int64(1+s.Columns+s.Slots)
}
