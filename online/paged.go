package online

import (
	"strconv"

	"github.com/margin/margin/internal/page"
)

// pageSlots is how many slots share a page: 8 KiB of them.
const pageSlots = 1024

// perSlot holds a number for each slot, and knows which of its pages changed.
// Zero is the value of a slot that was never seen.
type perSlot struct {
	values []float64
	dirty  page.Dirty
}

func (s *perSlot) set(slot int32, value float64) {
	s.values[slot] = value
	s.dirty.Mark(int(uint32(slot) / pageSlots))
}

func (s *perSlot) forget(slot int32) {
	if s.values[slot] != 0 {
		s.set(slot, 0)
	}
}

// scale multiplies every value, and leaves pages of zeros clean.
func (s *perSlot) scale(factor float64) {
	for slot, value := range s.values {
		if value != 0 {
			s.set(int32(slot), value*factor)
		}
	}
}

// grow adds slots a page at a time, so that a new slot seldom dirties a page.
func (s *perSlot) grow(slots int) {
	from := len(s.values)
	s.values = append(s.values, make([]float64, max(0, roomFor(slots)-from))...)
	for n := from / pageSlots; from < len(s.values) && n < s.pages(); n++ {
		s.dirty.Mark(n)
	}
}

// roomFor rounds a number of slots up: to whole pages, or for a small model to
// a power of two.
func roomFor(slots int) int {
	room := pageSlots
	for room/2 >= slots && room > 0 {
		room /= 2
	}
	if slots <= room {
		return room
	}
	return (slots + pageSlots - 1) / pageSlots * pageSlots
}

func (s *perSlot) pages() int { return (len(s.values) + pageSlots - 1) / pageSlots }

func (s *perSlot) page(n int) []float64 {
	return s.values[n*pageSlots : min((n+1)*pageSlots, len(s.values))]
}

// walk visits the pages of so many slots, whose values lie from low to high.
func (s *perSlot) walk(w *walker, prefix string, slots int, low, high float64) {
	if w.loading() {
		// The slots grow only as their pages turn up, whatever count was claimed.
		for n := 0; n*pageSlots < slots && w.err == nil; n++ {
			s.values = extend(s.values, min((n+1)*pageSlots, roomFor(slots)), 0)
			w.visit(prefix+strconv.Itoa(n), func(c *page.Coder) { codeArray(c, s.page(n), low, high) })
		}
		return
	}
	for n := range s.dirty.Select(w.all, s.pages()) {
		w.visit(prefix+strconv.Itoa(n), func(c *page.Coder) { c.Array(s.page(n)) })
	}
}

func (s *perSlot) clone() perSlot {
	var c perSlot
	c.grow(len(s.values))
	copy(c.values, s.values)
	return c
}
