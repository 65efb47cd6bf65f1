package model

import (
	"slices"

	"github.com/margin/margin/online"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
)

// maxBoundValues ends a bound early. Narrow points can bind to wide ones.
const maxBoundValues = 1 << 17

// A bound holds points that are ready for the learners, so that one goroutine can bind
// while another trains. Of their batch it shares only the labels. It can be used again.
type bound struct {
	model    *Model
	first    int // the number of points[0] in its batch
	points   []boundPoint
	values   []float64 // of each point, the dense values and then the sparse ones
	index    []int32
	reshapes []reshape
	columns  int // the most that a point has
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

// bind fills b with as many of a batch's points from first up to end as fit, and returns the number of
// the next. They must bring no new class, since the limit on slots depends on the classes.
func (b *bound) bind(m *Model, batch *point.Batch, first, end int, lesson *Lesson) (next int, err error) {
	*b = bound{model: m, first: first, points: b.points[:0], values: b.values[:0], index: b.index[:0], reshapes: b.reshapes[:0]}
	var features online.Point
	for next = first; next < end && len(b.values)+len(b.index) <= maxBoundValues; next++ {
		if err := m.bind(lesson, batch, next, b, &features); err != nil {
			return next, err
		}
		from, ones := &batch.Points[next], vec.IsShared(features.Value)
		b.points = slices.Grow(b.points, 1)[:len(b.points)+1] // filled in place, which is much quicker than a copy
		to := &b.points[len(b.points)-1]
		to.label, to.importance, to.dense, to.sparse, to.ones = from.Label, from.Importance, int32(len(features.Dense)), int32(len(features.Index)), ones
		b.values, b.columns = append(b.values, features.Dense...), max(b.columns, len(features.Dense))
		if len(features.Index) > 0 {
			if b.index = append(b.index, features.Index...); !ones {
				b.values = append(b.values, features.Value...)
			}
		}
	}
	return next, nil
}

// train learns the points. It lets no reader in, since the binder is further on.
func (b *bound) train(lesson Lesson) error {
	m, values, index, reshapes := b.model, b.values, b.index, b.reshapes
	lesson.unbroken = true
	_, err := m.train(b.first, b.first+len(b.points), &lesson, func(i int, e *online.Example) error {
		for i -= b.first; len(reshapes) > 0 && reshapes[0].point == i; reshapes = reshapes[1:] {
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
	return err
}

// A bound is its binder's target, and keeps what it is told for [bound.train].

func (b *bound) AddZeroColumns(n int) {
	b.reshapes = append(b.reshapes, reshape{point: len(b.points), zeros: n})
}

func (b *bound) Forget(slot int32) {
	b.reshapes = append(b.reshapes, reshape{point: len(b.points), slot: slot})
}

// Expect waits for [bound.train], which runs on another core.
func (*bound) Expect([]int32) {}

// SlotLimit reads nothing that the learners write, since they meet no new class.
func (b *bound) SlotLimit() int { return (*target)(b.model).SlotLimit() }
