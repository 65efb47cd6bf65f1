package learner

import (
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

// A Band is a number for each slot and plane, such as a learner's weight. Zero is
// that of a slot that was never seen. Each plane's lane is stored in its own pages.
type Band struct {
	Table  *SlotTable
	number int
	Slots  int          // how many the stored pages have room for
	Usual  float64      // the number that most slots have, which takes least room
	dirty  []page.Dirty // for each plane
}

// Lane returns where in a row plane k has its number.
func (b *Band) Lane(k int) int { return b.number*b.Table.planes + k }

// At returns plane k's number for a slot.
func (b *Band) At(k, slot int) float64 { return b.Table.row(slot)[b.Lane(k)] }

// Changed notes that plane k has new numbers for these slots.
func (b *Band) Changed(k int, slots ...int32) {
	dirty := &b.dirty[k]
	if dirty.Count() == b.pages() { // as all soon are under load
		return
	}
	for _, slot := range slots {
		dirty.Mark(int(uint32(slot) / pageSlots))
	}
}

// Forget makes a slot's numbers zero.
func (b *Band) Forget(slot int32) {
	lanes := b.Table.row(int(slot))[b.Lane(0):][:len(b.dirty)]
	for k, value := range lanes {
		if value != 0 {
			lanes[k] = 0
			b.Changed(k, slot)
		}
	}
}

// Scale multiplies the numbers of the planes from first up to end, and leaves
// pages of zeros clean.
func (b *Band) Scale(first, end int, factor float64) {
	for slot := range b.Slots {
		lanes := b.Table.row(slot)[b.Lane(first):b.Lane(end)]
		for i, value := range lanes {
			if value != 0 {
				lanes[i] *= factor
				b.Changed(first+i, int32(slot))
			}
		}
	}
}

// Swap exchanges the numbers of two planes.
func (b *Band) Swap(j, k int) {
	for slot := range b.Slots {
		if row := b.Table.row(slot); row[b.Lane(j)] != row[b.Lane(k)] {
			row[b.Lane(j)], row[b.Lane(k)] = row[b.Lane(k)], row[b.Lane(j)]
			b.Changed(j, int32(slot))
			b.Changed(k, int32(slot))
		}
	}
}

// Split gives a second plane the numbers of the first.
func (b *Band) Split() {
	b.Grow(2, b.Slots)
	for slot := range b.Slots {
		lanes := b.Table.row(slot)[b.Lane(0):]
		lanes[1] = lanes[0]
	}
}

// Join has plane into take so much of its own numbers and of those of plane gone,
// which is then dropped. With [NoClass] for into, it is only dropped. Every page must be saved afterwards.
func (b *Band) Join(into, gone int, own, other float64) {
	planes := len(b.dirty)
	for slot := range b.Slots {
		lanes := b.Table.row(slot)[b.Lane(0):][:planes]
		if into != NoClass {
			lanes[into] = float64(own*lanes[into]) + float64(other*lanes[gone]) + 0
		}
		copy(lanes[gone:], lanes[gone+1:])
		lanes[planes-1] = 0
	}
	b.dirty = b.dirty[:planes-1]
}

// Grow makes room for so many planes and slots.
func (b *Band) Grow(planes, slots int) {
	b.Table.grow(planes, slots)
	known, from := len(b.dirty), b.Slots
	b.dirty, b.Slots = vec.Extend(b.dirty, planes, page.Dirty{}), max(from, roomFor(slots))
	for k := range b.dirty {
		if k >= known {
			from = 0
		}
		for n := from / pageSlots; from < b.Slots && n < b.pages(); n++ {
			b.dirty[k].Mark(n)
		}
	}
}

func (b *Band) pages() int { return (b.Slots + pageSlots - 1) / pageSlots }

// Walk visits the pages of plane k, whose numbers lie from low to high.
func (b *Band) Walk(w *Walker, prefix string, k int, size Shape, low, high float64) {
	if w.Loading() && w.Err == nil {
		b.Table.grow(size.Scores(), size.Slots)
		b.dirty, b.Slots = vec.Extend(b.dirty, k+1, page.Dirty{}), roomFor(size.Slots)
	}
	if b.Slots == 0 || w.Err != nil {
		return
	}
	for n := range b.dirty[k].Select(w.All || w.Loading(), b.pages()) {
		rows, width := b.Table.pages[n][b.Lane(k):], b.Table.width
		w.lane = vec.Resize(w.lane, len(b.Table.pages[n])/width)
		lane := w.lane
		for i := 0; i < len(lane) && !w.Loading(); i++ {
			lane[i] = rows[i*width]
		}
		w.Visit(prefix+strconv.Itoa(n), func(c *page.Coder) {
			c.Packed(lane, b.Usual)
			checkRange(c, lane, low, high)
		})
		for i := 0; i < len(lane) && w.Loading(); i++ {
			rows[i*width] = lane[i]
		}
	}
}
