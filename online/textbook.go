package online

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
)

// textbook is the perceptron (Rosenblatt, 1958) or the SGD-SVM, on raw features
// and at a constant rate. Where y(w·x + b) falls short of the margin, it adds
// rate × yx to w and rate × y to b. With more than two classes it moves the true
// class toward the point and the best other one away (Crammer and Singer, 2001).
type textbook struct {
	linear
	rate, margin float64
}

func newPerceptron(c PerceptronConfig, slots *slotTable) *textbook {
	// To fall short of the least positive number is to be 0 or less.
	return &textbook{newLinear(1, slots), c.Rate, math.SmallestNonzeroFloat64}
}

func newTextbookSVM(c SVMConfig, slots *slotTable) *textbook {
	return &textbook{newLinear(c.shrink(), slots), c.Rate, 1}
}

func (t *textbook) score(v *view, scores []float64) { t.apply(&v.raw, scores) }

func (t *textbook) train(v *view, scores []float64, l *lesson) bool {
	t.decay()
	step := t.rate * l.importance
	if len(scores) == 1 {
		if l.side*scores[0] >= t.margin {
			return false
		}
		t.move(0, l.side*step, &v.raw)
		return true
	}
	rival := l.rival(scores)
	if scores[l.class]-scores[rival] >= t.margin {
		return false
	}
	t.move(l.class, step, &v.raw)
	t.move(rival, -step, &v.raw)
	return true
}

func (t *textbook) move(k int, step float64, in *input) {
	t.moveColumns(&t.planes[k], step, in.dense)
	if len(in.rows) == 0 {
		return
	}
	step /= t.factor
	lane := t.slots.lane(k)
	for i, row := range in.rows {
		row[lane] += step * in.value[i]
	}
	t.slots.changed(k, in.index...)
}

func (t *textbook) moveColumns(p *plane, step float64, dense []float64) {
	p.bias += step
	p.dirty = true
	addScaled(p.columns, step/t.factor, dense)
}

func (t *textbook) weights(_ *scaler, k int) units {
	p := &t.planes[k]
	return units{
		bias:    p.bias,
		columns: floats.ScaleTo(make([]float64, len(p.columns)), t.factor, p.columns),
		slot:    func(slot int) float64 { return t.slots.at(k, slot) * t.factor },
	}
}

func (*textbook) rescale(rescaling) {}

func (*textbook) swap(_, _ int) {}

func (*textbook) loosen([]bool, bool) {}

func (*textbook) relies([]float64) bool { return false }

func (t *textbook) walk(w *walker, name string, size shape) {
	t.walkPlanes(w, name, size, func(*page.Coder, int) {})
}

func (*textbook) size(s shape) int64 { return 8 * int64(s.planes) * int64(1+s.columns+s.slots) }
