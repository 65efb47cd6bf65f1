package novelty

import (
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	clustersPerPage, slotsPerPage = 8, 256
	// most bounds every stored count, weight and sum.
	most = 1e15
)

func pagesFor(items, perPage int) int { return (items + perPage - 1) / perPage }

// changedAll marks the pages that follow the standard units.
func (d *Detector) changedAll() {
	for n := range pagesFor(len(d.clusters.all), clustersPerPage) {
		d.clusters.moved.Mark(n)
	}
	for n := range d.blocks {
		d.blocks[n].precisionDirty = true
	}
}

// Walk visits the detector's pages, for a model of that shape. Every point changes the
// counts and each block of columns, but of the centres and slots only its own.
func (d *Detector) Walk(w *learner.Walker, prefix string, shape learner.Shape) {
	key := func(name string, n int) string { return prefix + name + strconv.Itoa(n) }
	changed := w.All || w.Loading() || d.dirty
	if changed {
		w.Visit(prefix+"counts", func(p *page.Coder) { d.codeCounts(p, shape, w) })
	}
	for n := range d.blocks {
		b := &d.blocks[n]
		if changed {
			w.Visit(key("columns/", n), func(p *page.Coder) { b.codeColumns(p, d.columns[n*blockWidth:][:b.width]) })
		}
		w.VisitIf(&b.precisionDirty, key("precision/", n), b.codePrecision)
	}
	for n := range d.contexts {
		w.VisitIf(&d.contexts[n].dirty, key("contexts/", n), func(p *page.Coder) { d.codeContext(p, n) })
	}
	all := w.All || w.Loading()
	for n := range d.clusters.moved.Select(all, pagesFor(len(d.clusters.all), clustersPerPage)) {
		w.Visit(key("clusters/", n), func(p *page.Coder) { codeClusters(p, pageOf(d.clusters.all, n, clustersPerPage)) })
	}
	for n := range d.words.changed.Select(all, pagesFor(len(d.words.slots), slotsPerPage)) {
		w.Visit(key("slots/", n), func(p *page.Coder) { codeSlots(p, pageOf(d.words.slots, n, slotsPerPage), d.words.era) })
	}
	if w.Loading() {
		d.clusters.moved = page.Dirty{}
	}
	if !w.All {
		d.dirty = false
	}
}

func pageOf[T any](items []T, n, perPage int) []T {
	return items[n*perPage : min(len(items), (n+1)*perPage)]
}

func (d *Detector) codeCounts(p *page.Coder, shape learner.Shape, w *learner.Walker) {
	learner.CodeCounts(p, &d.seen, &d.refreshed)
	p.Check(d.refreshed <= d.seen && d.seen-d.refreshed <= min(d.seen/8, longestRound), "a round that is too long")
	columns, clusters, slots := len(d.columns), len(d.clusters.all), len(d.words.slots)
	p.Count(&columns, shape.Columns)
	p.Count(&clusters, maxClusters)
	p.Count(&slots, shape.Slots)
	contexts := len(d.contexts)
	p.Count(&contexts, maxContexts)
	if p.Check((columns > 0) == (clusters > 0), "columns without clusters") && p.Reading() {
		if w.Need(int64(columns)*8*int64(clusters+min(columns, blockWidth)/2) + int64(slots)); w.Err != nil {
			return
		}
		d.clusters.all, d.words.slots = make([]cluster, clusters), make([]usage, slots)
		d.contexts, d.contextSlots = make([]context, contexts), make([]int32, contexts)
		d.Grow(columns)
	}
	for i := range d.parts {
		d.parts[i].code(p)
	}
	d.sum.code(p)
	d.rarest.code(p)
	d.strained.code(p)
	d.overall.code(p)
	d.repeats.code(p)

	v := &d.words
	page.Int(p, &v.era)
	fields := len(v.fields)
	p.Count(&fields, maxFields)
	for i := range fields {
		if p.Reading() {
			v.fields = append(v.fields, field{})
		}
		if v.fields[i].code(p); p.Reading() {
			v.index(i)
		}
	}
}

func (m *moments) code(p *page.Coder) {
	learner.CodeCounts(p, &m.n)
	learner.CodeFloats(p, -2*largest, 2*largest, &m.mean)
	learner.CodeFloats(p, 0, 16*largest*largest, &m.variance)
	p.Count(&m.wild, math.MaxInt16)
}

func (c *chance) code(p *page.Coder) { learner.CodeFloats(p, 0, 1, (*float64)(c)) }

func (f *frame) code(p *page.Coder) {
	learner.CodeFloats(p, -2*largest, 2*largest, &f.origin)
	learner.CodeFloats(p, 0, 4*largest, &f.unit)
}

func (r *ranks) code(p *page.Coder) {
	page.Resize(p, &r.above, 8)
	if learner.CodeArray(p, r.above, 0, most); p.Reading() && len(r.above) > 0 {
		p.Check(len(r.above) <= rankSteps && slices.Max(r.above) == r.above[0], "ranks out of order")
	}
}

func (f *field) code(p *page.Coder) {
	p.Text(&f.name)
	learner.CodeCounts(p, &f.points, &f.present)
	learner.CodeFloats(p, 0, most, &f.count)
	f.absence.code(p)
	f.newWord.code(p)
	f.rarities.code(p)
	f.lengths.code(p)
}

func (c *column) code(p *page.Coder) {
	learner.CodeCounts(p, &c.points, &c.rises)
	learner.CodeFloats(p, -largest, largest, &c.high)
	c.absence.code(p)
	c.values.code(p)
	c.standard.code(p)
	c.binned.code(p)
	learner.CodeFloats(p, 0, most, &c.total)
	from, to := 0, binCount // the bins at either end are mostly empty
	for to > 0 && c.counts[to-1] == 0 {
		to--
	}
	for from < to && c.counts[from] == 0 {
		from++
	}
	p.Count(&to, binCount)
	p.Count(&from, to)
	learner.CodeArray(p, c.counts[from:to], 0, most)
}

func (b *block) codeColumns(p *page.Coder, columns []column) {
	for j := range columns {
		columns[j].code(p)
	}
	learner.CodeFloats(p, 0, most, &b.weight)
	learner.CodeArray(p, b.scatter, -most, most)
}

func (b *block) codePrecision(p *page.Coder) {
	learner.CodeArray(p, b.precision, -most, most)
	for i := range b.width {
		p.Check(b.precision[cell(i, i)] > 0, "a precision that is not positive")
	}
}

func codeClusters(p *page.Coder, clusters []cluster) {
	for k := range clusters {
		c := &clusters[k]
		learner.CodeFloats(p, 0, most, &c.weight, &c.spread, &c.inertia)
		learner.CodeArray(p, c.centre, -2*farthest, 2*farthest)
	}
}

func codeSlots(p *page.Coder, slots []usage, era int32) {
	for i := range slots {
		u := &slots[i]
		codeSingle(p, &u.count)
		codeSingle(p, &u.size)
		page.Int(p, &u.era)
		p.Check(u.count >= 0 && u.era >= 0 && u.era <= era, "a slot out of range")
	}
}

func codeSingle(p *page.Coder, x *float32) {
	bits := math.Float32bits(*x)
	if page.Int(p, &bits); p.Reading() {
		*x = math.Float32frombits(bits)
		p.Check(vec.Abs(float64(*x)) <= most, "a number out of range")
	}
}
