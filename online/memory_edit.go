package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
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

// forget removes a slot from every point.
func (m *memory) forget(slot int32) {
	if m.holders == nil {
		m.holders = []holders{}
		m.each(func(q *page.Queue[keptPoint], n int, _ *amount) { m.countSlots(q.At(n), 1) })
	}
	if int(slot) >= len(m.holders) || m.holders[slot].count == 0 {
		return
	}
	h := m.holders[slot]
	m.holders[slot] = holders{}
	// Past the learned points of q, the rest count toward other.
	search := func(q *page.Queue[keptPoint], learned int, other *amount) {
		points := q.Items()
		for n := range points {
			p, part := &points[n], other
			if h.count == 1 && p.mark != h.marks || p.slots == nil {
				continue
			}
			if n < learned {
				part = &m.learned
			}
			s := p.slots
			for i := slices.Index(s.index, slot); i >= 0; i = slices.Index(s.index, slot) {
				part.add(p, -1)
				s.index, s.value = slices.Delete(s.index, i, i+1), slices.Delete(s.value, i, i+1)
				part.add(p, 1)
				q.Set(q.First()+n, *p)
			}
		}
	}
	for k := range m.classes {
		search(&m.classes[k].points, m.classes[k].learned(), &m.queued)
	}
	search(&m.doubted, 0, &m.aside)
}

// addZeroColumns gives every point zeros in the columns from first up to end.
func (m *memory) addZeroColumns(first, end int) {
	m.each(func(q *page.Queue[keptPoint], n int, part *amount) {
		p := *q.At(n)
		part.add(&p, -1)
		p.dense = vec.Extend(vec.Extend(p.dense, first, math.NaN()), end, 0)
		part.add(&p, 1)
		q.Set(n, p)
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

// removeClass gives a class's points to the class that it joins, or drops them.
func (m *memory) removeClass(r learner.Removal) {
	if r.Into == learner.NoClass {
		m.dropClass(r.Class)
	} else {
		gone, kept := m.classes[r.Class], m.classes[r.Into]
		a, b := gone.points.Items(), kept.points.Items()
		merged := classMemory{queued: gone.queued + kept.queued}
		for _, p := range slices.Concat(a[:gone.learned()], b[:kept.learned()], a[gone.learned():], b[kept.learned():]) {
			merged.points.Push(p)
		}
		m.classes[r.Into] = merged
	}
	m.classes, m.dirty = slices.Delete(m.classes, r.Class, r.Class+1), true
	for range m.aside.points {
		p := m.popDoubted()
		if class := r.Renumber(int(p.class)); class == learner.NoClass {
			m.countSlots(&p, -1)
		} else {
			p.class = uint16(class)
			m.setAside(p)
		}
	}
}
