package online

import (
	"strconv"

	"github.com/margin/margin/internal/page"
)

// A band is a number for each slot and plane, such as a learner's weight. Zero is
// that of a slot that was never seen. Each plane's lane is stored in its own pages.
type band struct {
	table  *slotTable
	number int
	slots  int          // how many the stored pages have room for
	dirty  []page.Dirty // for each plane
}

// lane returns where in a row plane k has its number.
func (b *band) lane(k int) int { return b.number*b.table.planes + k }

func (b *band) at(k, slot int) float64 { return b.table.row(slot)[b.lane(k)] }

// changed notes that plane k has new numbers for these slots.
func (b *band) changed(k int, slots ...int32) {
	dirty := &b.dirty[k]
	for _, slot := range slots {
		dirty.Mark(int(uint32(slot) / pageSlots))
	}
}

func (b *band) forget(slot int32) {
	lanes := b.table.row(int(slot))[b.lane(0):][:len(b.dirty)]
	for k, value := range lanes {
		if value != 0 {
			lanes[k] = 0
			b.changed(k, slot)
		}
	}
}

// scale multiplies the numbers of the planes from first up to end, and leaves
// pages of zeros clean.
func (b *band) scale(first, end int, factor float64) {
	for slot := range b.slots {
		lanes := b.table.row(slot)[b.lane(first):b.lane(end)]
		for i, value := range lanes {
			if value != 0 {
				lanes[i] *= factor
				b.changed(first+i, int32(slot))
			}
		}
	}
}

// swap exchanges the numbers of two planes.
func (b *band) swap(j, k int) {
	for slot := range b.slots {
		if row := b.table.row(slot); row[b.lane(j)] != row[b.lane(k)] {
			row[b.lane(j)], row[b.lane(k)] = row[b.lane(k)], row[b.lane(j)]
			b.changed(j, int32(slot))
			b.changed(k, int32(slot))
		}
	}
}

// split gives a second plane the numbers of the first.
func (b *band) split() {
	b.grow(2, b.slots)
	for slot := range b.slots {
		lanes := b.table.row(slot)[b.lane(0):]
		lanes[1] = lanes[0]
	}
}

func (b *band) grow(planes, slots int) {
	b.table.grow(planes, slots)
	known, from := len(b.dirty), b.slots
	b.dirty, b.slots = extend(b.dirty, planes, page.Dirty{}), max(from, roomFor(slots))
	for k := range b.dirty {
		if k >= known {
			from = 0
		}
		for n := from / pageSlots; from < b.slots && n < b.pages(); n++ {
			b.dirty[k].Mark(n)
		}
	}
}

func (b *band) pages() int { return (b.slots + pageSlots - 1) / pageSlots }

// walk visits the pages of plane k, whose numbers lie from low to high.
func (b *band) walk(w *walker, prefix string, k int, size shape, low, high float64) {
	if w.loading() && w.err == nil {
		b.table.grow(size.planes, size.slots)
		b.dirty, b.slots = extend(b.dirty, k+1, page.Dirty{}), roomFor(size.slots)
	}
	if b.slots == 0 || w.err != nil {
		return
	}
	for n := range b.dirty[k].Select(w.all || w.loading(), b.pages()) {
		rows, width := b.table.pages[n][b.lane(k):], b.table.width
		w.lane = resize(w.lane, len(b.table.pages[n])/width)
		lane := w.lane
		for i := 0; i < len(lane) && !w.loading(); i++ {
			lane[i] = rows[i*width]
		}
		w.visit(prefix+strconv.Itoa(n), func(c *page.Coder) { codeArray(c, lane, low, high) })
		for i := 0; i < len(lane) && w.loading(); i++ {
			rows[i*width] = lane[i]
		}
	}
}
