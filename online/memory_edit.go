package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

// each calls visit with every point, and the load that it counts toward.
func (m *memory) each(visit func(q *page.Queue[keptPoint], n int, part *amount)) {
	for k := range m.classes {
		c := &m.classes[k]
		for i := range c.points.Items() {
			part := &m.learned
			if i >= c.learned() {
				part = &m.queued
			}
			visit(&c.points, c.points.First()+i, part)
		}
	}
	for i := range m.doubted.Items() {
		visit(&m.doubted, m.doubted.First()+i, &m.aside)
	}
}

// edit shows every point to change, which reports whether it changed it.
func (m *memory) edit(change func(*Point) bool) {
	m.each(func(q *page.Queue[keptPoint], n int, part *amount) {
		if p := *q.At(n); change(&p.Point) {
			part.add(q.At(n), -1)
			part.add(&p, 1)
			q.Set(n, p)
		}
	})
}

// forget removes a slot from every point.
func (m *memory) forget(slot int32) {
	if int(slot) >= len(m.holders) || m.holders[slot] == 0 {
		return
	}
	m.holders[slot] = 0
	m.edit(func(p *Point) (changed bool) {
		for i := slices.Index(p.Index, slot); i >= 0; i = slices.Index(p.Index, slot) {
			p.Index, p.Value, changed = slices.Delete(p.Index, i, i+1), slices.Delete(p.Value, i, i+1), true
		}
		return changed
	})
}

// addZeroColumns gives every point zeros in the columns from first up to end.
func (m *memory) addZeroColumns(first, end int) {
	m.edit(func(p *Point) bool {
		p.Dense = vec.Extend(vec.Extend(p.Dense, first, math.NaN()), end, 0)
		return true
	})
}

// swap exchanges the points of two classes.
func (m *memory) swap(a, b int) {
	x, y := &m.classes[a], &m.classes[b]
	drain := func(q *page.Queue[keptPoint]) (points []keptPoint) {
		for len(q.Items()) > 0 {
			points = append(points, q.Pop())
		}
		return points
	}
	ofA, ofB := drain(&x.points), drain(&y.points)
	for _, p := range ofB {
		x.points.Push(p)
	}
	for _, p := range ofA {
		y.points.Push(p)
	}
	x.queued, y.queued, m.dirty = y.queued, x.queued, true
}
