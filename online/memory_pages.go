package online

import (
	"math"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// memoryPrefix starts the key of every page that may hold a raw point.
const memoryPrefix = "memory/"

// walk visits the memory's pages. A model may be loaded without them.
func (m *memory) walk(w *learner.Walker, classes int, size learner.Shape) {
	if w.Loading() {
		m.classes = vec.Extend(m.classes, classes, classMemory{})
	}
	if w.Loading() && w.Pages[memoryPrefix+"counts"] == nil {
		m.whole = false
		return
	}
	points := m.learned.points + m.queued.points
	w.VisitIf(&m.dirty, memoryPrefix+"counts", func(p *page.Coder) {
		p.Bool(&m.off)
		p.Bool(&m.whole)
		for k := range m.classes {
			p.Count(&m.classes[k].queued, math.MaxInt16)
		}
		p.Count(&points, math.MaxInt16)
	})
	layout := page.Layout[keptPoint]{PerPage: 16, Code: func(p *page.Coder, k *keptPoint) { k.code(p, classes, size) }}
	for k := range m.classes {
		c := &m.classes[k]
		learner.WalkQueue(w, memoryPrefix+strconv.Itoa(k)+"/", &c.points, layout)
		w.Check(c.learned() >= 0, "more points wait than are kept")
	}
	learner.WalkQueue(w, memoryPrefix+"doubted/", &m.doubted, layout)
	if w.Loading() && w.Err == nil {
		m.each(func(q *page.Queue[keptPoint], n int, part *amount) {
			part.add(q.At(n), 1)
		})
		w.Check(points == m.learned.points+m.queued.points, "kept points are missing")
	}
}

func (k *keptPoint) code(p *page.Coder, classes int, size learner.Shape) {
	raw, class := k.point(), int(k.class)
	page.Resize(p, &raw.Dense, 8)
	p.RawArray(raw.Dense)
	p.Check(len(raw.Dense) <= size.Columns, "a point that is too wide")
	page.List(p, &raw.Index, func(p *page.Coder, slot *int32) {
		page.Int(p, slot)
		p.Check(*slot >= 0 && int(*slot) < size.Slots, "a slot out of range")
	})
	page.Resize(p, &raw.Value, 8)
	p.RawArray(raw.Value)
	if p.Check(len(raw.Value) == len(raw.Index), "a list of the wrong length"); p.Reading() {
		*k = keptAs(raw, 0)
	}
	learner.CodeFloats(p, 0, learner.MaxImportance, &k.importance)
	if p.Count(&class, classes-1); p.Reading() {
		k.class = uint16(class)
	}
	learner.CodeCounts(p, &k.step)
}
