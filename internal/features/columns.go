package features

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
)

// A column is what a model knows of one dense feature, beyond its weights.
type column struct {
	field *field
	// named is [Binder.records] less the points that did not have the field, so that only those that have it cost a step.
	named int64
	last  int64 // the latest of those records to have it
	shown shown
}

// shown is the range of values that a column has had. Its values are stored.
type shown uint8

const (
	nothing shown = iota
	onlyOnes
	varied
	// outvoted marks the column of a field that began with numbers and proved to be
	// text. It is zero from then on: a missing value would be filled with the mean of
	// those numbers, and so large a constant drowns the words for an unscaled learner.
	outvoted
)

// absent returns how many points did not have a column's field.
func (b *Binder) absent(c *column) int64 { return b.records - c.named }

// fillAbsent writes the value of each column in a point that does not name it: missing if the field has had no value, or
// most points have had it, and else 0. A field that is always 1 can teach only by its absence, so that is never missing.
func (b *Binder) fillAbsent(dense []float64) {
	values, usual := [2]float64{0, math.NaN()}, 2*b.records-b.points
	for i, c := range b.columns[:len(dense)] {
		dense[i] = values[(vec.Count(c.shown == nothing)|vec.Count(c.shown == varied)&vec.Count(2*c.named > usual))&1]
	}
}

// gatherColumns fills w.dense from an inspected point.
func (b *Binder) gatherColumns(w *scratch, p *point.Point) {
	w.dense = slices.Grow(w.dense[:0], len(b.columns))[:len(b.columns)]
	if p.Sparse {
		clear(w.dense)
		for i, index := range p.Index[:w.prefix] {
			w.dense[int(index)-b.shape.origin] = p.Values[i]
		}
	} else {
		b.fillAbsent(w.dense)
	}
	for i := range w.cells {
		c := &w.cells[i]
		if c.field == nil || c.field.column == none {
			continue
		}
		switch column := c.field.column; {
		case c.kind == number && (c.value == point.Number || c.value == point.Bool):
			w.dense[column] = c.number
		case b.columns[column].shown == outvoted:
			w.dense[column] = 0
		default:
			w.dense[column] = math.NaN()
		}
	}
}

// addColumns catches up with the shape's new columns. The first zeros of them
// count as present in earlier points.
func (b *Binder) addColumns(zeros int) {
	for _, f := range b.shape.byColumn[len(b.columns):] {
		c := column{field: f, named: b.records - b.points}
		if zeros--; zeros >= 0 && b.points > 0 {
			c.named, c.shown = b.records, varied
		} else {
			b.watched = append(b.watched, int32(f.column))
		}
		b.columns = append(b.columns, c)
		b.columnsDirty.Mark(f.column / columnsPerPage)
	}
}

// markOutvoted marks the columns whose fields an inspected point has just shown to be text.
func (b *Binder) markOutvoted(w *scratch) {
	for i := range w.cells {
		f := w.cells[i].field
		if f != nil && f.column != none && f.kind > number && !f.votes.Open() && b.columns[f.column].shown != nothing {
			b.columns[f.column].shown = outvoted
			b.columnsDirty.Mark(f.column / columnsPerPage)
		}
	}
}

// countAbsent notes the columns that an inspected point does not name.
func (b *Binder) countAbsent(w *scratch) {
	b.records++
	named := 0
	for i := range w.cells {
		// A list's items repeat its name.
		if f := w.cells[i].field; f != nil && f.column != none && b.columns[f.column].last != b.records {
			b.columns[f.column].named++
			b.columns[f.column].last = b.records
			named++
		}
	}
	for n := 0; named < len(b.columns) && n*columnsPerPage < len(b.columns); n++ {
		b.columnsDirty.Mark(n)
	}
}

// watch notes the values of the columns that have not varied yet. With a
// scratch, only those that its point names count.
func (b *Binder) watch(dense []float64, w *scratch) {
	kept := b.watched[:0]
	for _, i := range b.watched {
		c, x := &b.columns[i], dense[i]
		now := varied
		if x == 1 {
			now = onlyOnes
		}
		if now > c.shown && !math.IsNaN(x) && (w == nil || w.has(c.field)) {
			c.shown = now
			b.columnsDirty.Mark(int(i) / columnsPerPage)
		}
		if c.shown < varied {
			kept = append(kept, i)
		}
	}
	b.watched = kept
}
