package features

import (
	"math"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// counting holds 0, 1, 2 and so on.
var counting = func() (list [1024]int32) {
	for i := range list {
		list[i] = int32(i)
	}
	return list
}()

// matchIndices sorts the entries of a LIBSVM point into plain columns, other
// fields, and those that have no field.
func (s *shape) matchIndices(w *scratch, p *point.Point) *point.Error {
	if fault := s.indexFault(p); fault != nil || len(p.Index) == 0 {
		return fault
	}
	for w.prefix < len(p.Index) && uint(int(p.Index[w.prefix])-s.origin) < uint(s.plainIndices()) {
		w.prefix++
	}
	// Past the last index that a field or the spec can speak of, all are alike.
	last := max(s.topStray, s.origin+s.width-1, s.rules.topIndex)
	spare, i := w.room[:0], w.prefix
	for ; i < len(p.Index) && int(p.Index[i]) <= last; i++ {
		if !s.matchIndex(w, int(p.Index[i]), p.Values[i]) {
			spare = append(spare, int32(i))
		}
	}
	if len(spare) == 0 && len(p.Index) <= len(counting) {
		w.spare = counting[i:len(p.Index)]
	} else {
		for ; i < len(p.Index); i++ {
			spare = append(spare, int32(i))
		}
		w.spare, w.room = spare, spare
	}
	w.extends = s.form == "" || len(w.spare) > 0 && !s.sparse
	return nil
}

// plainIndices returns how many indices from the origin on are simply columns.
func (s *shape) plainIndices() int {
	if s.topStray >= s.origin && s.form != wire.Indices {
		return 0
	}
	return s.plain
}

func (s *shape) indexFault(p *point.Point) *point.Error {
	switch {
	case len(p.Index) == 0 || s.form == "" || s.form == wire.Indices || s.topStray != none:
		return nil
	case s.width == 0:
		return s.noOrder("a LIBSVM index")
	case int(p.Index[0]) < s.origin:
		return s.countsFromZero("the point")
	}
	return nil
}

// indexed returns the field that a LIBSVM index means: x<index>, or the column
// in that position where a header gave it another name.
func (s *shape) indexed(index int) *field {
	if index <= s.topStray {
		var buf [len("x2147483647")]byte
		if f := s.find(view(appendIndexKey(buf[:0], index))); f != nil {
			return f
		}
	}
	if at := index - s.origin; at >= 0 && at < s.width {
		if f := s.at(at); f.index == none || f.index == index {
			return f
		}
	}
	return nil
}

// matchIndex adds a cell for an index, unless it is a number that has no field.
func (s *shape) matchIndex(w *scratch, index int, x float64) bool {
	if f := s.indexed(index); f != nil {
		s.bindSite(w.addNumber(x), f, f.name)
		return true
	}
	var at site
	if s.resolveIndex(&at, w, index); at.kind > number {
		*w.addNumber(x) = at
	}
	return at.kind > number
}

// matchVectorToIndices matches a bare vector to a model of LIBSVM points. Those
// leave out their zeros, so the true width may be more than they have shown.
func (s *shape) matchVectorToIndices(w *scratch, p *point.Point, learning bool) *point.Error {
	origin, width := s.origin, s.width
	if origin == 1 && s.find("x0") != nil {
		origin, width = 0, max(width, s.topStray)+1
	}
	if len(p.Values) < width {
		return wrongWidth(len(p.Values), width)
	}
	for at, x := range p.Values {
		if at >= width && !learning && !s.sparse && x != 0 && !math.IsNaN(x) {
			return wrongWidth(len(p.Values), width)
		}
		s.resolveIndex(w.addNumber(x), w, origin+at)
	}
	if !s.sparse && s.count == s.width {
		w.places, w.extends = len(p.Values), true
	}
	return nil
}

// extendIndices makes columns of a point's low indices and of all below them,
// so that a dense set is learned as its CSV would be. The first index too high
// for that shows the data to be sparse, and every new one from then on is a slot.
func (s *shape) extendIndices(w *scratch, p *point.Point) {
	if s.sparse || len(p.Index) == 0 {
		return
	}
	top := denseTop(p.Index)
	if p.Index[0] == 0 {
		s.addIndex(w, 0)
	}
	for index := 1; index <= top; index++ {
		s.addIndex(w, index)
	}
	for _, i := range w.spare {
		s.sparse = s.sparse || s.indexed(int(p.Index[i])) == nil
	}
}

// denseTop returns the highest index up to which columns pay their way.
func denseTop(indices []int32) int {
	if last := int(indices[len(indices)-1]); last <= columnBudget(len(indices)) {
		return last
	}
	// Some sets put a few dense features before the sparse ones.
	top := 0
	for n, index := range indices {
		if int(index) <= 2*(n+1) {
			top = int(index)
		}
	}
	return top
}

func (s *shape) addIndex(w *scratch, index int) {
	if s.indexed(index) != nil || s.count >= maxFields {
		return
	}
	var site site
	s.resolveIndex(&site, w, index)
	k := max(site.kind, number)
	f := s.add(site.key, site.key, k, Votes{}, s.form == wire.Indices && (index > 0 || s.count == 0))
	if k == number {
		s.giveColumn(f)
	}
}
