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

// extend records what inspecting found to be new in point i. It returns how
// many of the new columns, which come first, were zero in all earlier points.
func (s *shape) extend(w *scratch, batch *point.Batch, i int) (zeros int) {
	p := &batch.Points[i]
	before, wasIndices := s.columns, s.form == wire.Indices
	first := s.form == ""
	s.form = s.formAfter(w, batch, p)
	s.version++
	if first {
		s.afterLabel = min(batch.AfterLabel, w.places)
	}
	if p.Sparse {
		s.extendIndices(w, p)
	}
	adopts := len(batch.Columns) > 0 && len(p.Values) > 0 && !p.Sparse && w.header.adopts
	for at := range w.cells {
		c := &w.cells[at]
		if c.field == nil && at < w.places {
			k, votes := c.vote(p)
			if f := s.add(c.key, c.name, k, votes, true); k <= number {
				s.giveColumn(f)
			}
		}
		if adopts && at < len(p.Values) {
			s.rename(c.field, c.name)
			s.form = wire.Header
		}
	}
	if p.Sparse || wasIndices {
		zeros = s.columns - before
	}
	s.countVotes(w, p)
	s.addUnknown(w, p, first)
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

// readAs returns the kind by which a cell's value becomes features.
func (c *cell) readAs() kind {
	if c.kind == undecided || c.kind == number && c.value == point.Text {
		return kindShown[c.value]
	}
	return c.kind
}

// columnBudget returns how many columns a model may have for the inspected point to add one.
func (w *scratch) columnBudget() int {
	numbers := w.prefix
	for i := range w.cells {
		if w.cells[i].readAs() <= number {
			numbers++
		}
	}
	return columnBudget(numbers)
}

// addUnknown adds the fields that came by name.
func (s *shape) addUnknown(w *scratch, p *point.Point, first bool) {
	if len(w.unknown) == 0 {
		return
	}
	budget := w.columnBudget()
	placed := s.form == wire.Records && s.hasOrder(w)
	for _, i := range w.unknown {
		c := &w.cells[i]
		if s.count >= maxFields {
			return
		}
		if s.find(c.key) != nil {
			continue // a LIBSVM index that has just become a field
		}
		k, votes := c.vote(p)
		dense := k <= number && s.columns < budget && (first || s.earnsColumn(c))
		if f := s.add(c.key, c.name, k, votes, placed); dense {
			s.giveColumn(f)
		}
	}
}

// earnsColumn reports whether a numeric field that an earlier point lacked
// should be a column. One that starts at 1 is most likely a flag or a count,
// which is zero when absent, and so is any small whole number among such fields.
// The field x<i> may already have a slot as a LIBSVM index.
func (s *shape) earnsColumn(c *cell) bool {
	small := c.number >= 1 && c.number < 10 && c.number == math.Trunc(c.number)
	isCount := c.value == point.Number && small && (c.number == 1 || s.slotNumbers > 0)
	return !isCount && (!s.sparse || indexOf(c.key) == none)
}

// hasOrder reports whether the new fields of a record can be the positions of a
// bare vector. Its sender may have in mind the order in which they were written,
// or that of the model's features, so the two must agree.
func (s *shape) hasOrder(w *scratch) bool {
	written, numbered := true, true
	for n, i := range w.unknown {
		written = written && (n == 0 || w.unknown[n-1] < i)
		numbered = numbered && indexOf(w.cells[i].key) != none
	}
	return written || numbered
}
