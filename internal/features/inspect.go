package features

import (
	"math"
	"slices"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// inspect matches point i to the shape, and leaves what it finds in w. These
// are the rules of what a model accepts. It does not change the shape.
func (s *shape) inspect(w *scratch, batch *point.Batch, i int, learning bool) *point.Error {
	p := &batch.Points[i]
	w.begin(s.count)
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
	at.field, at.name, at.key, at.kind = f, name, f.key, s.kindOf(f)
}

// resolve matches a name, trying the field numbered guess first. The key of an
// unknown name is kept in keys.
func (s *shape) resolve(at *site, keys *[]byte, name string, guess int) {
	var f *field
	if guess < s.count && s.at(guess).name == name {
		f = s.at(guess)
	} else if f = s.find(name); f == nil {
		start := len(*keys)
		*keys = appendKey(*keys, name)
		key := view((*keys)[start:])
		if key != name {
			f = s.find(key)
		}
		if f == nil {
			at.field, at.name, at.key, at.kind = nil, name, key, s.rules.kind(key)
			return
		}
	}
	s.bindSite(at, f, name)
}

// resolveIndex matches the name x<index>.
func (s *shape) resolveIndex(at *site, w *scratch, index int) {
	start := len(w.keys)
	w.keys = appendIndexKey(w.keys, index)
	s.resolve(at, &w.keys, view(w.keys[start:]), s.count)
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
	if w.news = h.adopts; s.form == "" {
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
	row, at, last, guess := len(p.Values), 0, none, 0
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
			if s.resolve(&c.site, &w.keys, f.Name, guess); c.field != nil {
				guess, last = s.guessAfter(c.field.id, last), c.field.id
			} else if list, ok := s.rules.listOf(c.key); ok {
				s.resolve(&c.site, &w.keys, list, guess)
			}
		}
		c.value, c.number, c.text = f.Kind, f.Number, f.Text
	}
}

// guessAfter returns the field that most likely follows those numbered last and
// id. Where they lie far apart, as sparse features do, a guess only costs cache misses.
func (s *shape) guessAfter(id, last int) int {
	const near = 64
	if id < last-near || id > last+near {
		return s.count
	}
	return id + 1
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
	if n := slices.Index(columns[from:], name); n >= 0 {
		return from + n
	}
	return none
}
