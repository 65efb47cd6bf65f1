package forest

import (
	"math"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// pageRows is how many points of the memory share a page.
const pageRows = 64

func (f *forest) codeCounts(p *page.Coder) {
	f.trial.code(p)
	f.blend.code(p)
	for number := range f.groves {
		g := &f.groves[number]
		trees := len(g.trees)
		p.Count(&trees, f.plan(number).trees)
		p.Count(&g.turn, max(0, trees-1))
		for len(g.trees) < trees {
			g.trees = append(g.trees, new(tree))
		}
	}
}

// Walk implements [learner.Learner]. It visits the trees, which hold no raw point.
func (f *forest) Walk(w *learner.Walker, name string, size learner.Shape) {
	if w.Loading() {
		f.shape = size
		f.memory.clear(size)
		w.Check(size.Classes >= 2 || f.trees() == 0 && !f.trial.answers, "trees without classes")
	}
	for number := range f.groves {
		g := &f.groves[number]
		key := func(i int) string { return name + "/" + strconv.Itoa(number) + "/" + strconv.Itoa(i) }
		for i, t := range g.trees {
			w.VisitIf(&t.dirty, key(i), func(p *page.Coder) { t.code(p, size) })
			w.VisitIf(&t.latestDirty, key(i)+"/latest", func(p *page.Coder) { t.codeLatest(p, size) })
		}
		w.Drop(&g.stored, len(g.trees), key, func(i int) string { return key(i) + "/latest" })
		if w.Loading() {
			g.measure()
		}
	}
}

func codeClass(p *page.Coder, class *uint16, size learner.Shape) {
	page.Int(p, class)
	p.Check(int(*class) < size.Classes, "a class out of range")
}

// codeRaw codes a number that may be infinite.
func codeRaw(p *page.Coder, x *float64) {
	one := [1]float64{*x}
	if p.RawArray(one[:]); p.Reading() {
		*x = one[0]
	}
}

func (f *feature) code(p *page.Coder, size learner.Shape) {
	page.Int(p, f)
	p.Check(int(*f) < min(size.Columns, mostColumns) && int(^*f) < size.Slots, "a feature out of range")
}

func (t *tree) code(p *page.Coder, size learner.Shape) {
	p.Count(&t.points, mostRows)
	page.List(p, &t.knows, (*page.Coder).Bool)
	page.List(p, &t.votes, func(p *page.Coder, v *vote) {
		share := math.Float32bits(v.share)
		page.Int(p, &share)
		if p.Reading() {
			v.share = math.Float32frombits(share)
		}
		p.Check(v.share >= 0 && v.share < 2, "a share out of range")
		codeClass(p, &v.class, size)
		p.Bool(&v.last)
	})
	at := int32(0)
	page.List(p, &t.nodes, func(p *page.Coder, n *node) {
		if page.Int(p, &n.next); n.next == 0 {
			page.Int(p, &n.feature)
			p.Check(n.feature >= 0 && int(n.feature) < len(t.votes), "a leaf without votes")
		} else {
			p.Check(n.next > at && int(n.next) < len(t.nodes)-1, "a node out of range")
			n.feature.code(p, size)
			codeRaw(p, &n.threshold)
		}
		at++
	})
	p.Check(len(t.nodes) > 0, "a tree without nodes")
	page.List(p, &t.gains, func(p *page.Coder, g *gain) {
		g.feature.code(p, size)
		learner.CodeFloats(p, 0, mostRows, &g.amount)
	})
}

func (t *tree) codeLatest(p *page.Coder, size learner.Shape) {
	for i := range t.votes {
		if i == 0 || t.votes[i-1].last {
			codeClass(p, &t.votes[i].latest, size)
		}
	}
}

func (m *memory) pages() int { return (m.len() + pageRows - 1) / pageRows }

// walkPoints visits the memory, and the jobs that depend on it. A forest may be
// loaded without them, and then gathers points anew.
func (f *forest) walkPoints(w *learner.Walker, name string) {
	m, head := &f.memory, name+"/points"
	if w.Loading() && w.Pages[head] == nil {
		return
	}
	dirty := !w.All && m.headDirty // a whole save runs beside the one that clears the mark
	if earlier := name + "/job"; !w.Loading() || w.Pages[earlier] != nil {
		w.VisitIf(&dirty, earlier, f.groves[long].earlier.code)
	}
	w.VisitIf(&m.headDirty, head, func(p *page.Coder) {
		p.Bool(&f.noRoom)
		learner.CodeCounts(p, &m.count)
		for g := range f.groves {
			f.groves[g].job.code(p)
		}
	})
	key := func(n int) string { return head + "/" + strconv.Itoa(n) }
	rows := int(min(m.count, int64(m.room)))
	pages := (rows + pageRows - 1) / pageRows
	for n := range m.dirty.Select(w.All || w.Loading(), pages) {
		w.Visit(key(n), func(p *page.Coder) { m.codeRows(p, n*pageRows, min(rows, (n+1)*pageRows), f.shape) })
	}
	if w.Drop(&m.storedPages, pages, key); w.Loading() {
		m.dirty = page.Dirty{}
	}
}

func (m *memory) codeRows(p *page.Coder, from, to int, size learner.Shape) {
	var r row
	for at := from; at < to; at++ {
		var class uint16
		var weight float64
		if p.Reading() {
			r.columns = vec.Resize(r.columns, min(size.Columns, mostColumns))
		} else {
			r, class, weight = m.row(at, r.columns), m.classes[at], m.weights[at]
		}
		codeClass(p, &class, size)
		learner.CodeFloats(p, 1/learner.MaxImportance, learner.MaxImportance, &weight)
		p.RawArray(r.columns)
		page.List(p, &r.index, func(p *page.Coder, slot *int32) {
			page.Int(p, slot)
			p.Check(*slot >= 0 && int(*slot) < min(size.Slots, knownSlots), "a slot out of range")
		})
		learner.CodeVector(p, &r.value, len(r.index), -learner.MaxValue, learner.MaxValue)
		if !p.Reading() {
			continue
		}
		for _, x := range r.columns {
			p.Check(x == missing || math.Abs(x) <= learner.MaxValue, "a number out of range")
		}
		if !p.Check(len(r.index) <= mostSlots, "too many slots") {
			return
		}
		m.set(at, r, int(class), weight)
	}
}
