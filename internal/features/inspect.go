package features

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// inspect matches point i to the shape, and leaves what it finds in w. These
// are the rules of what a model accepts. It does not change the shape.
func (s *shape) inspect(w *scratch, batch *point.Batch, i int, learning bool) *point.Error {
	p := &batch.Points[i]
	if w.begin(s.count); s.matchBag(w, p) {
		return nil
	}
	var fault *point.Error
	switch {
	case p.Sparse:
		fault = s.matchIndices(w, p)
	case len(p.Values) > online.MaxColumns:
		fault = tooWide(len(p.Values))
	case len(p.Values) > 0 && len(batch.Columns) > 0:
		fault = s.matchRow(w, batch, i)
	case len(p.Values) > 0:
		fault = s.matchVector(w, p, learning)
	}
	if fault == nil {
		s.matchFields(w, p, batch.Columns)
		fault = s.checkCells(w, learning)
	}
	if fault == nil && w.strange && s.hasRows() && !p.Sparse {
		fault = s.renamedFault(w, len(batch.Columns) > 0 && len(p.Values) > 0, s.isPosition)
	}
	if fault != nil {
		fault.Line = p.Line
		w.header.forget()
	} else if len(p.Values) == 0 && !p.Sparse {
		w.order.note(s, w)
	}
	return fault
}

// bindSite makes at stand for f. Sites and cells are filled in place, because
// copying them is a large part of the cost of a field.
func (s *shape) bindSite(at *site, f *field, name string) {
	at.field, at.name, at.key, at.code, at.kind = f, name, f.key, f.code, f.kind
}

// resolve matches a name. A key that is not the name itself is kept in keys.
func (s *shape) resolve(at *site, keys *[]byte, name string) {
	at.setName(keys, name)
	at.field = s.findCode(at.code)
	s.complete(at, keys)
}

// complete fills in a site whose field has been looked for by its name in lower case.
func (s *shape) complete(at *site, keys *[]byte) {
	if at.field == nil && !fold.IsASCII(at.name) {
		start := len(*keys)
		*keys = appendKey(*keys, at.name)
		at.setKey(view((*keys)[start:]))
		at.field = s.findCode(at.code)
	}
	if at.field != nil {
		s.bindSite(at, at.field, at.name)
	} else {
		at.kind = s.rules.kind(at.key)
	}
}

// resolveIndex matches the name x<index>.
func (s *shape) resolveIndex(at *site, w *scratch, index int) {
	start := len(w.keys)
	w.keys = appendIndexKey(w.keys, index)
	s.resolve(at, &w.keys, view(w.keys[start:]))
}

// addCell returns a new cell, which is all zero.
func (w *scratch) addCell() *cell {
	w.cells = slices.Grow(w.cells, 1)[:len(w.cells)+1]
	return &w.cells[len(w.cells)-1]
}

// addNumber adds a cell that holds x, and returns its site to be filled.
func (w *scratch) addNumber(x float64) *site {
	c := w.addCell()
	if c.number = x; !math.IsNaN(x) {
		c.value = point.Number
	}
	return &c.site
}

func (s *shape) matchRow(w *scratch, batch *point.Batch, i int) *point.Error {
	h, values := &w.header, batch.Points[i].Values
	if !h.serves(s, batch, i) {
		s.matchHeader(h, batch, i)
	}
	if len(values) != len(h.sites) {
		return faultf("the row has %d values, but its header has %d", len(values), len(h.sites))
	}
	if h.fault != nil {
		return h.fault
	}
	h.next++
	for at, x := range values {
		*w.addNumber(x) = h.sites[at]
	}
	if w.extends = h.adopts; s.form == "" {
		w.places = len(values)
	}
	return nil
}

func (s *shape) matchVector(w *scratch, p *point.Point, learning bool) *point.Error {
	n := len(p.Values)
	switch {
	case s.form == wire.Records && s.width == 0:
		return s.noOrder("a bare vector")
	case s.form == wire.Indices:
		return s.matchVectorToIndices(w, p, learning)
	case s.form == "":
		w.places = n
	case n != s.width:
		return s.wrongWidth(n)
	}
	for at, x := range p.Values {
		if at < s.width {
			f := s.at(at)
			s.bindSite(w.addNumber(x), f, f.name)
		} else {
			s.resolveIndex(w.addNumber(x), w, at+1)
		}
	}
	return nil
}

// matchFields adds the named values. One that is a cell of the row takes the
// place of the NaN that stands for it.
func (s *shape) matchFields(w *scratch, p *point.Point, columns []string) {
	row, at, first := len(p.Values), 0, len(w.cells)
	if p.Sparse {
		row = 0
	}
	for i := range p.Fields {
		f := &p.Fields[i]
		var c *cell
		if row > 0 {
			if at = position(f.Name, columns, at); at >= 0 && at < row && w.cells[at].value == point.Missing {
				c = &w.cells[at]
			}
		}
		if c == nil {
			c = w.addCell()
			c.setName(&w.keys, f.Name)
		}
		c.value, c.number, c.text = f.Kind, f.Number, f.Text
		c.untyped = f.Untyped
	}
	s.resolveAll(w, w.cells[first:])
}

// resolveAll is resolve for cells that have their names. Among thousands of
// fields each step misses the cache, so all cells take it before any takes the next.
func (s *shape) resolveAll(w *scratch, cells []cell) {
	if len(cells) == 0 {
		return
	}
	find := &w.search
	find.codes = find.codes[:0]
	for i := range cells {
		find.codes = append(find.codes, cells[i].code)
	}
	s.byKey.findAll(find)
	for i, number := range find.numbers {
		if number != none {
			cells[i].field = s.at(int(number))
		} else if s.under != nil {
			cells[i].field = s.findCode(cells[i].code)
		}
	}
	for i := range cells { // only brings the fields into the cache
		if f := cells[i].field; f != nil {
			w.fetched += len(f.key) + int(f.kind)
		}
	}
	for i := range cells {
		c := &cells[i]
		if s.complete(&c.site, &w.keys); c.field == nil && !s.rules.empty() {
			if list, ok := s.rules.listOf(c.key); ok {
				s.resolve(&c.site, &w.keys, list)
			}
		}
	}
}

// position returns where in a row the cell called name lies, or a negative
// number. Cells come in order, so the search starts from the last one.
func position(name string, columns []string, from int) int {
	if len(columns) == 0 {
		return indexOf(name) - 1
	}
	if from < 0 {
		return none
	}
	if from+1 < len(columns) && columns[from+1] == name {
		return from + 1
	}
	if n := slices.Index(columns[from:], name); n >= 0 {
		return from + n
	}
	return none
}
