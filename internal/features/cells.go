package features

import (
	"slices"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// checkCells holds each value against its field's kind, and notes what is new.
func (s *shape) checkCells(w *scratch, learning bool) *point.Error {
	var stranger *cell
	for i := range w.cells {
		c := &w.cells[i]
		if c.kind <= number && c.value >= point.Text || c.kind == timed {
			if fault := c.conform(); fault != nil {
				return fault
			}
		}
		if c.field == nil {
			if c.kind != ignored && stranger == nil {
				stranger = c
			}
			w.known = w.known || s.knows(&c.site)
			if learning && (c.kind != ignored || i < w.places) {
				w.unknown = append(w.unknown, int32(i))
			}
			continue
		}
		if w.has(c.field) && !c.repeats() {
			return givenTwice(c)
		}
		w.stamps[c.field.id], w.known = w.stamp, true
		if c.votes() {
			w.extends = true
		}
	}
	w.strange = stranger != nil
	if !w.known && w.prefix+len(w.spare) == 0 {
		if fault := s.mixedFormFault(w, stranger); fault != nil {
			return fault
		}
	}
	if s.count >= maxFields && s.form != "" && w.places == 0 && w.unknownDiffer() {
		w.unknown = w.unknown[:0] // none can be added, so they need no order
	}
	if len(w.unknown) > 0 {
		return s.checkUnknown(w)
	}
	return nil
}

// conform reads a cell whose value is not plainly of its field's kind.
func (c *cell) conform() *point.Error {
	switch {
	case c.value == point.Missing:
	case c.value == point.Text && point.IsPlaceholder(c.text):
		c.value = point.Missing
	case c.kind == timed:
		return c.readTime()
	case c.kind == number && (c.value == point.Item || c.field == nil || !c.field.votes.admits(c.text)):
		return NotNumber(c.name, c.text)
	}
	return nil
}

// unknownDiffer reports whether the unknown fields surely have different keys.
func (w *scratch) unknownDiffer() bool {
	var room [64]uint64
	met := bitset(room[:])
	for _, i := range w.unknown {
		mark := int(w.cells[i].code.hash() >> 20)
		if met.has(mark) {
			return false
		}
		met.flip(mark)
	}
	return true
}

// mixedFormFault checks a point with no field of the model's, given the first of
// its fields that the spec lets in. Named fields come and go, but a point that
// mixes them up with positions would teach features that nothing else has.
func (s *shape) mixedFormFault(w *scratch, stranger *cell) *point.Error {
	switch {
	case stranger == nil && w.places > 0:
		return faultf("the model's spec leaves out all of the point's features, which have no names but x1, x2 and so on; send a header or named fields")
	case stranger == nil || w.places > 0:
		return nil
	case s.unnamed() || s.form == wire.Header && indexOf(stranger.key) != none:
		return s.unknownFields(stranger.name)
	}
	return nil
}

// repeats reports whether a point may hold this cell's field more than once.
func (c *cell) repeats() bool {
	return c.value == point.Item && c.kind != number || c.kind == category || c.kind == ignored
}

// checkUnknown puts the unknown fields in the order of their keys, which is the
// order they are added in: the one that they were written in leaves no trace.
func (s *shape) checkUnknown(w *scratch) *point.Error {
	slices.SortFunc(w.unknown, func(a, b int32) int {
		if c := compareKeys(w.cells[a].key, w.cells[b].key); c != 0 {
			return c
		}
		return int(a - b)
	})
	kept, last := w.unknown[:0], (*cell)(nil)
	for _, i := range w.unknown {
		c := &w.cells[i]
		if last != nil && last.key == c.key {
			if int(i) < w.places || !c.repeats() || !last.repeats() {
				return givenTwice(c)
			}
			continue
		}
		if last = c; int(i) >= w.places {
			kept = append(kept, i)
		}
	}
	w.unknown = kept
	w.extends = w.extends || w.places > 0 || len(kept) > 0 && (s.count < maxFields || s.form == "")
	return nil
}
