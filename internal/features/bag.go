package features

import (
	"slices"
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A bag is a record of numbers that adds no field, for a model whose names come
// and go, as a sparse point's do. Most of its names only need their slots, so
// their fields, each of which is several cache misses away, are never read.

// largestBag bounds the search for a name that is given twice.
const largestBag = 1024

// A bagItem is a number of a bag that has no column. Its code is in scratch.search.
type bagItem struct {
	key    string
	number float64
}

// matchBag is all of inspecting for a bag, and reports whether p is one. It makes
// cells only of the numbers that have a column.
func (s *shape) matchBag(w *scratch, p *point.Point) bool {
	if s.slotNumbers == 0 || s.form != wire.Records || s.under != nil || !s.rules.empty() || s.rules.novelty ||
		len(p.Values) > 0 || p.Sparse || len(p.Fields) == 0 || len(p.Fields) > largestBag {
		return false
	}
	if !w.listBag(p.Fields) || !s.takesBag(w) {
		w.begin(s.count)
		return false
	}
	w.known, w.strange = true, false
	return true
}

// listBag lists the fields, unless one is no number, or may have another's name.
func (w *scratch) listBag(fields []point.Field) bool {
	var met [64]uint64
	var at site
	w.bag, w.search.codes = vec.Resize(w.bag, len(fields)), vec.Resize(w.search.codes, len(fields))
	bag, codes := w.bag[:len(fields)], w.search.codes[:len(fields)]
	for i := range fields {
		f := &fields[i]
		if f.Kind != point.Number && f.Kind != point.Bool {
			return false
		}
		if bytes, n := firstBytes(f.Name), len(f.Name); n <= 8 && byte(bytes) != 'x' && !hasOddByte(bytes, n) { // the commonest case of setName
			at.key, at.code = f.Name, shortCode(bytes, n)
		} else if at.setName(&w.keys, f.Name); len(w.keys) > 0 && !fold.IsASCII(f.Name) {
			return false
		}
		mark := at.code.hash() >> 20
		if met[mark>>6]&(1<<(mark&63)) != 0 && slices.Contains(codes[:i], at.code) {
			return false
		}
		met[mark>>6] |= 1 << (mark & 63)
		bag[i], codes[i] = bagItem{at.key, f.Number}, at.code
	}
	return true
}

// takesBag reports whether the listed numbers leave the shape as it is, and moves those with a column to w.cells.
func (s *shape) takesBag(w *scratch) bool {
	find := &w.search
	if s.count < maxFields {
		if s.byKey.findAll(find); len(find.absent) > 0 {
			return false
		}
	}
	s.notable.findAll(find)
	kept := 0
	for i, n := range find.numbers {
		if n != none {
			f := s.fields[n]
			if f.kind != number || f.votes.Open() || f.code != find.codes[i] {
				return false
			}
			if f.column != none {
				w.stamps[f.id] = w.stamp
				s.bindSite(w.addNumber(w.bag[i].number), f, f.name)
				continue
			}
		}
		w.bag[kept], find.codes[kept] = w.bag[i], find.codes[i]
		kept++
	}
	clear(w.bag[kept:])
	w.bag, find.codes = w.bag[:kept], find.codes[:kept]
	return true
}

// findBag is [Binder.gatherSlots] for a bag.
func (b *Binder) findBag(w *scratch, learning bool) {
	b.slots.findLocated(&w.search)
	hits := w.hits[:0]
	for i, slot := range w.search.numbers {
		switch item := &w.bag[i]; {
		case item.number == 0:
		case slot != none:
			hits = append(hits, hitOf(slot, i))
		case learning:
			w.fresh = append(w.fresh, newcomer{key: item.key, code: w.search.codes[i], value: item.number})
		}
	}
	sortHits(hits)
	for i, h := range hits {
		if i == 0 || h.slot() != hits[i-1].slot() {
			w.slots.push(h.slot(), w.bag[uint32(h)].number)
		}
	}
	w.hits = hits
	sortNewcomers(w.fresh)
}

func sortNewcomers(fresh []newcomer) {
	slices.SortFunc(fresh, func(a, b newcomer) int { return strings.Compare(a.key, b.key) })
}
