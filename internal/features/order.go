package features

import (
	"slices"

	"github.com/margin/margin/point"
)

// An order is the fields of an inspected record that had a number for each
// column and nothing else. A sender writes every record alike, so the next one
// most likely needs no more than its names compared.
type order struct {
	shape   *shape
	version int
	fields  []*field
}

// note remembers the record that w has inspected, if it is of that sort.
func (o *order) note(s *shape, w *scratch) {
	if len(w.cells) != s.columns {
		return
	}
	o.shape, o.fields = nil, o.fields[:0]
	for i := range w.cells {
		c := &w.cells[i]
		if c.field == nil || c.kind != number || c.field.column == none || c.field.votes.Open() {
			return
		}
		o.fields = append(o.fields, c.field)
	}
	o.shape, o.version = s, s.version
}

// fits reports whether p is a record of numbers in this order.
func (o *order) fits(s *shape, p *point.Point) bool {
	if o.shape != s || o.version != s.version || len(p.Fields) != len(o.fields) || len(p.Values) > 0 || p.Sparse {
		return false
	}
	for i, known := range o.fields {
		if f := &p.Fields[i]; f.Kind != point.Number && f.Kind != point.Bool || f.Name != known.name {
			return false
		}
	}
	return true
}

// ordered returns the columns of a record that fits w.order.
func (w *scratch) ordered(p *point.Point) []float64 {
	w.dense = slices.Grow(w.dense[:0], len(p.Fields))[:len(p.Fields)]
	for i, f := range w.order.fields {
		w.dense[f.column] = p.Fields[i].Number
	}
	return w.dense
}
