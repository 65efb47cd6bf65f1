package model

import (
	"strings"

	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
)

// maxBoundValues ends a [Bound] early. Narrow points can bind to wide ones.
const maxBoundValues = 1 << 17

// A Prebinder splits learning in two, so that one goroutine can bind points while
// another trains on the ones before. Nothing else may use the model meanwhile.
// The model ends exactly as [Model.Learn] would leave it. After an error it must
// be thrown away.
type Prebinder struct {
	model   *Model
	known   spelling.Cache // each text's place in labels
	labels  []string       // texts that name a class of the model
	found   []int          // the place in labels of each point of the batch that was last asked about
	columns int            // for which there is known to be room
	open    *Bound
	refused error // by Train, which then learns nothing more
}

// A Bound holds points that are ready for the learners. It shares no memory with
// their batch. Its zero value is ready, and it can be used again.
type Bound struct {
	points   []boundPoint
	values   []float64 // of each point, the dense values and then the sparse ones
	index    []int32
	reshapes []reshape
	repeat   bool
	columns  int // how many the learners must first have room for, or 0
}

type boundPoint struct {
	label         string
	importance    float64
	dense, sparse int32
	ones          bool // the sparse values are all 1, and are left out
}

// A reshape is what the binder told its target before a point.
type reshape struct {
	point int
	zeros int   // how many columns to add
	slot  int32 // the slot to forget, if zeros is 0
}

// NewPrebinder returns a Prebinder for m.
func NewPrebinder(m *Model) *Prebinder { return &Prebinder{model: m} }

// Knows reports whether the batch is sure to bring no new class. Only such a batch
// can be bound ahead, since the limit on slots depends on the classes. Novelty
// reads the binder while it learns, so with that none can.
func (p *Prebinder) Knows(batch *point.Batch) bool {
	if p.model.spec.Novelty {
		return false
	}
	p.found = vec.Resize(p.found, len(batch.Points))
	for i := range batch.Points {
		if p.found[i] = p.known.Find(batch.Points[i].Label); p.found[i] < 0 {
			return false
		}
	}
	return true
}

// NoteLabels takes note of the labels of a batch that [Model.Learn] has just
// learned. No [Prebinder.Train] may be under way.
func (p *Prebinder) NoteLabels(batch *point.Batch) {
	for i := range batch.Points {
		if label := batch.Points[i].Label; p.known.Find(label) < 0 {
			if _, ok := p.model.learner.Class(label); ok && p.known.Add(label, len(p.labels)) {
				p.labels = append(p.labels, strings.Clone(label))
			}
		}
	}
}

// Bind fills b with the points of the batch that [Prebinder.Knows] has just passed, from number first on, as many as
// fit, and returns the number of the next.
func (p *Prebinder) Bind(b *Bound, batch *point.Batch, first int, repeat bool) (next int, err error) {
	*b = Bound{points: b.points[:0], values: b.values[:0], index: b.index[:0], reshapes: b.reshapes[:0], repeat: repeat}
	p.open = b
	var features online.Point
	for next = first; next < len(batch.Points) && len(b.values)+len(b.index) <= maxBoundValues; next++ {
		if err := p.model.binder.Bind(batch, next, (*deferredTarget)(p), &features); err != nil {
			return next, err
		}
		if n := len(features.Dense); n > p.columns {
			p.columns, b.columns = n, n
		}
		from, ones := &batch.Points[next], vec.IsShared(features.Value)
		b.points = append(b.points, boundPoint{p.labels[p.found[next]], from.Importance, int32(len(features.Dense)), int32(len(features.Index)), ones})
		if b.values = append(b.values, features.Dense...); len(features.Index) > 0 {
			if b.index = append(b.index, features.Index...); !ones {
				b.values = append(b.values, features.Value...)
			}
		}
	}
	return next, nil
}

// Train learns the points of b. Calls must come in the order of [Prebinder.Bind],
// and may run beside it.
func (p *Prebinder) Train(b *Bound) error {
	m := p.model
	if p.refused == nil && b.columns > m.learner.Columns() {
		p.refused = m.checkGrowth(b.columns, len(m.learner.Classes()), 0)
	}
	if p.refused != nil {
		return p.refused
	}
	defer m.unlock()
	values, index, reshapes := b.values, b.index, b.reshapes
	_, err := m.train(len(b.points), &Lesson{Repeat: b.repeat}, func(i int, e *online.Example) error {
		for ; len(reshapes) > 0 && reshapes[0].point == i; reshapes = reshapes[1:] {
			if r := reshapes[0]; r.zeros > 0 {
				(*target)(m).AddZeroColumns(r.zeros)
			} else {
				(*target)(m).Forget(r.slot)
			}
		}
		from := &b.points[i]
		e.Label, e.Importance = from.label, from.importance
		e.Dense, e.Index, values, index = values[:from.dense], index[:from.sparse], values[from.dense:], index[from.sparse:]
		if from.ones {
			e.Value = vec.Ones(len(e.Index))
		} else {
			e.Value, values = values[:from.sparse], values[from.sparse:]
		}
		if len(index) > 0 {
			m.learner.Hosted().Expect(index[:b.points[i+1].sparse])
		}
		return nil
	})
	m.example.Point = online.Point{} // or the binder would write into b's memory
	return err
}

// deferredTarget records what the binder tells its target, for [Prebinder.Train] to pass on.
type deferredTarget Prebinder

func (d *deferredTarget) AddZeroColumns(n int) {
	d.open.reshapes = append(d.open.reshapes, reshape{point: len(d.open.points), zeros: n})
}

func (d *deferredTarget) Forget(slot int32) {
	d.open.reshapes = append(d.open.reshapes, reshape{point: len(d.open.points), slot: slot})
}

// Expect waits for [Prebinder.Train], which runs on another core.
func (*deferredTarget) Expect([]int32) {}

// SlotLimit reads nothing that the learners write, since they meet no new class.
func (d *deferredTarget) SlotLimit() int { return (*target)(d.model).SlotLimit() }
