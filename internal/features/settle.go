package features

import (
	"math"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// columnBudget is how many columns a model may have for a point of n numbers to
// add one. A point costs a step for each column, whether it has a value there
// or not.
func columnBudget(n int) int { return 64 + 4*n }

// settle records what inspecting found to be new in point i. It returns how
// many of the new columns, which come first, were zero in all earlier points.
func (s *shape) settle(w *scratch, batch *point.Batch, i int) (zeros int) {
	p := &batch.Points[i]
	before, wasIndices := s.columns, s.form == wire.Indices
	first := s.form == ""
	s.form = s.formAfter(w, batch, p)
	s.version++
	if first {
		s.afterLabel = min(batch.AfterLabel, w.places)
	}
	if p.Sparse {
		s.settleIndices(w, p)
	}
	adopts := len(batch.Columns) > 0 && len(p.Values) > 0 && !p.Sparse && w.header.adopts
	for at := range w.cells {
		c := &w.cells[at]
		switch {
		case c.field == nil && at < w.places:
			k := c.settledKind()
			s.add(c.key, c.name, k, k <= number, true)
		case c.field != nil && c.kind == unsettled && c.value != point.Missing:
			s.setKind(c.field, c.settledKind())
		}
		if adopts && at < len(p.Values) {
			s.rename(c.field, c.name)
			s.form = wire.Header
		}
	}
	if p.Sparse || wasIndices {
		zeros = s.columns - before
	}
	s.addNovel(w, first)
	return zeros
}

func (s *shape) formAfter(w *scratch, batch *point.Batch, p *point.Point) wire.Form {
	switch {
	case w.places > 0 && len(batch.Columns) > 0:
		return wire.Header
	case w.places > 0:
		return wire.Vectors
	case s.form != "":
		return s.form
	case p.Sparse:
		return wire.Indices
	}
	return wire.Records
}

func (c *cell) settledKind() kind {
	if c.kind == unsettled {
		return kindShown[c.value]
	}
	return c.kind
}

// addNovel adds the fields that came by name.
func (s *shape) addNovel(w *scratch, first bool) {
	if len(w.novel) == 0 {
		return
	}
	numbers := w.prefix
	for i := range w.cells {
		if w.cells[i].settledKind() <= number {
			numbers++
		}
	}
	placed := s.form == wire.Records && s.hasOrder(w)
	for _, i := range w.novel {
		c := &w.cells[i]
		if s.count >= maxFields {
			return
		}
		if s.find(c.key) != nil {
			continue // a LIBSVM index that has just become a field
		}
		k := c.settledKind()
		s.add(c.key, c.name, k, k <= number && s.columns < columnBudget(numbers) && (first || s.earnsColumn(c)), placed)
	}
}

// earnsColumn reports whether a numeric field that an earlier point lacked
// should be a column. One that starts at 1 is most likely a flag or a count,
// which is zero when absent, and so is any small whole number among such fields.
// The field x<i> may already have a slot as a LIBSVM index.
func (s *shape) earnsColumn(c *cell) bool {
	small := c.number >= 1 && c.number < 10 && c.number == math.Trunc(c.number)
	isCount := c.value == point.Number && small && (c.number == 1 || s.loose)
	return !isCount && (!s.sparse || indexOf(c.key) == none)
}

// hasOrder reports whether the new fields of a record can be the positions of a
// bare vector. Its sender may have in mind the order in which they were written,
// or that of the model's features, so the two must agree.
func (s *shape) hasOrder(w *scratch) bool {
	written, numbered := true, true
	for n, i := range w.novel {
		written = written && (n == 0 || w.novel[n-1] < i)
		numbered = numbered && indexOf(w.cells[i].key) != none
	}
	return written || numbered
}
