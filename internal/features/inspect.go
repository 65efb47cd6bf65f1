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
	}
	return fault
}

func (s *shape) siteOf(f *field, name string) site {
	return site{field: f, name: name, key: f.key, kind: s.kindOf(f)}
}

// resolve matches a name, trying the field numbered guess first. The key of an
// unknown name is kept in keys.
func (s *shape) resolve(keys *[]byte, name string, guess int) site {
	if guess < s.count {
		if f := s.at(guess); f.name == name {
			return s.siteOf(f, name)
		}
	}
	if f := s.find(name); f != nil {
		return s.siteOf(f, name)
	}
	start := len(*keys)
	*keys = appendKey(*keys, name)
	key := view((*keys)[start:])
	if key != name {
		if f := s.find(key); f != nil {
			return s.siteOf(f, name)
		}
	}
	return site{name: name, key: key, kind: s.rules.kind(key)}
}

// resolveIndex matches the name x<index>.
func (s *shape) resolveIndex(w *scratch, index int) site {
	start := len(w.keys)
	w.keys = appendIndexKey(w.keys, index)
	return s.resolve(&w.keys, view(w.keys[start:]), s.count)
}

func (w *scratch) addNumber(site site, x float64) {
	value := point.Number
	if math.IsNaN(x) {
		value = point.Missing
	}
	w.cells = append(w.cells, cell{site: site, value: value, number: x})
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
		w.addNumber(h.sites[at], x)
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
			w.addNumber(s.siteOf(f, f.name), x)
		} else {
			w.addNumber(s.resolveIndex(w, at+1), x)
		}
	}
	return nil
}

// matchFields adds the named values. One that is a cell of the row takes the
// place of the NaN that stands for it.
func (s *shape) matchFields(w *scratch, p *point.Point, columns []string) {
	row, at, guess := len(p.Values), 0, 0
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
			site := s.resolve(&w.keys, f.Name, guess)
			if site.field != nil {
				guess = site.field.id + 1
			} else if list, ok := s.rules.listOf(site.key); ok {
				site = s.resolve(&w.keys, list, guess)
			}
			w.cells = append(w.cells, cell{site: site})
			c = &w.cells[len(w.cells)-1]
		}
		c.value, c.number, c.text = f.Kind, f.Number, f.Text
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
	if n := slices.Index(columns[from:], name); n >= 0 {
		return from + n
	}
	return none
}
