package online

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
)

// A plane is a hyperplane's bias and column weights; those of its slots lie in a
// [band]. The weights are yet to be multiplied by the factor of its [linear].
type plane struct {
	bias    float64
	columns []float64
	dirty   bool
}

// linear is what all the learners share: one plane for up to two classes, and
// one for each class beyond that.
type linear struct {
	planes []plane
	slots  band // the planes' weights for the slots
	// matrix holds the planes' columns, a row every stride values, so that one
	// call scores them all. The first packed planes lie in it.
	matrix         []float64
	stride, packed int
	// factor multiplies every weight, so that shrinking them all is one product.
	factor, shrink float64
}

func newLinear(shrink float64, slots *slotTable) linear {
	return linear{planes: []plane{{dirty: true}}, slots: slots.addBand(), factor: 1, shrink: shrink}
}

// minFactor is the factor at which it is folded into the weights.
const minFactor = 1e-9

func (l *linear) codeCounts(p *page.Coder) { codeFloats(p, minFactor, 1, &l.factor) }

// apply writes each plane's score.
func (l *linear) apply(in *input, scores []float64) {
	planes, dense := l.planes[:len(scores)], in.dense
	// A loop for each case, since with many classes a test or a call for each
	// plane costs as much as the products.
	switch {
	case len(dense) < shortVector:
		for k := range planes {
			scores[k] = shortDot(dense, planes[k].columns)*l.factor + planes[k].bias
		}
	case len(planes) == 1:
		scores[0] = floats.Dot(dense, planes[0].columns)*l.factor + planes[0].bias
	default:
		multiply(scores, l.matrix, l.stride, dense)
		for k := range planes {
			scores[k] = scores[k]*l.factor + planes[k].bias
		}
	}
	if len(in.rows) > 0 {
		l.applySlots(in, scores)
	}
}

// applySlots adds the slots' part to each score. Four planes share a pass over the rows.
func (l *linear) applySlots(in *input, scores []float64) {
	lane, values := l.slots.lane(0), in.value[:len(in.rows)]
	for ; len(scores) >= 4; scores, lane = scores[4:], lane+4 {
		var a, b, c, d float64
		for i, row := range in.rows {
			w, x := row[lane:lane+4], values[i]
			a, b, c, d = a+w[0]*x, b+w[1]*x, c+w[2]*x, d+w[3]*x
		}
		addScaled(scores[:4], l.factor, []float64{a, b, c, d})
	}
	for k := range scores {
		var sum float64
		for i, row := range in.rows {
			sum += row[lane+k] * values[i]
		}
		scores[k] += sum * l.factor
	}
}

// decay shrinks the weights, but not the biases.
func (l *linear) decay() {
	if l.factor *= l.shrink; l.factor < minFactor {
		l.fold()
	}
}

// fold multiplies the factor into the weights. It is rare, and is kept out of
// line so that decay is small enough to be inlined.
//
//go:noinline
func (l *linear) fold() {
	l.scaleWeights(0, len(l.planes), l.factor)
	l.factor = 1
}

// scaleWeights multiplies the weights of the planes from first up to end.
func (l *linear) scaleWeights(first, end int, by float64) {
	for k := first; k < end; k++ {
		p := &l.planes[k]
		floats.Scale(by, p.columns)
		floats.AddConst(0, p.columns) // turns −0 into 0
		p.dirty = true
	}
	l.slots.scale(first, end, by)
}

// scale is scaleWeights for their biases too.
func (l *linear) scale(first, end int, by float64) {
	l.scaleWeights(first, end, by)
	for k := first; k < end; k++ {
		l.planes[k].bias = l.planes[k].bias*by + 0
	}
}

func (l *linear) grow(columns, slots int) {
	for k := range l.planes {
		p := &l.planes[k]
		p.dirty = p.dirty || columns > len(p.columns)
	}
	l.slots.grow(len(l.planes), slots)
	l.pack(columns)
}

// pack gives every plane its row of the matrix, of so many columns. The matrix
// grows in leaps, since columns and classes may come one at a time.
func (l *linear) pack(columns int) {
	if rows := len(l.planes); columns > l.stride || rows*l.stride > len(l.matrix) {
		if columns > l.stride {
			l.stride = max(columns, l.stride+l.stride/8)
		}
		l.matrix, l.packed = make([]float64, (rows+rows/8)*l.stride), 0
	}
	for k := range l.planes {
		p, row := &l.planes[k], l.matrix[k*l.stride:][:columns]
		if k >= l.packed {
			copy(row, p.columns)
		}
		p.columns = row
	}
	l.packed = len(l.planes)
}

func (l *linear) reverse() { l.scale(0, 1, -1) }

// split turns the lone plane into one for each of the first two classes. The
// difference of their scores is the old score.
func (l *linear) split(positive int) {
	first := &l.planes[0]
	l.planes = append(l.planes, plane{bias: first.bias, columns: slices.Clone(first.columns)})
	l.slots.split()
	l.scale(positive, positive+1, 0.5)
	l.scale(1-positive, 2-positive, -0.5)
}

// addPlane adds an empty plane, for grow to give its size.
func (l *linear) addPlane(int64) { l.planes = append(l.planes, plane{dirty: true}) }

func (l *linear) forget(slot int32) { l.slots.forget(slot) }

// walkPlanes visits the pages of each plane. Its learner's own state for plane
// k, which more codes, shares the page of the columns.
func (l *linear) walkPlanes(w *walker, name string, size shape, more func(p *page.Coder, k int)) {
	for k := 0; k < size.planes && w.err == nil; k++ {
		if w.loading() {
			l.planes = append(l.planes[:k], plane{})
		}
		pl, key := &l.planes[k], name+"/"+strconv.Itoa(k)
		w.visitIf(&pl.dirty, key, func(p *page.Coder) {
			codeFloats(p, -maxWeight, maxWeight, &pl.bias)
			codeVector(p, &pl.columns, size.columns, -maxWeight, maxWeight)
			more(p, k)
		})
		l.slots.walk(w, key+"/w", k, size, -maxWeight, maxWeight)
	}
	if w.loading() && w.err == nil {
		l.matrix, l.stride = nil, 0
		l.pack(size.columns)
	}
}

// shape is the size of a learner's state.
type shape struct{ columns, slots, planes int }
