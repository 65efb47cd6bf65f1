package learner

import (
	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/online/vec"
)

// pageSlots is how many slots share a page.
const pageSlots = mem.PageRows

// A SlotTable holds all that a model knows of each slot, side by side in a row.
// Most of a sparse point's time goes to waiting for memory, and so it waits once
// for each slot, not once for each learner and class.
//
// A row has a [Band] for each kind of number, with a lane in it for each plane.
// The last band is the scaler's, and has one lane.
type SlotTable struct {
	pages  [][]float64 // of pageSlots rows each, so that growing copies nothing
	slots  int         // how many have a row
	Bands  int
	planes int // how many each band has room for
	width  int
}

// AddBand returns a new band. All must be added before the table first grows.
func (t *SlotTable) AddBand() Band {
	t.Bands++
	return Band{Table: t, number: t.Bands - 1}
}

func (t *SlotTable) row(slot int) []float64 {
	return t.pages[uint(slot)/pageSlots][int(uint(slot)%pageSlots)*t.width:][:t.width]
}

// find writes the start of each slot's row. It gives up, and returns false, at one that is not below known.
func (t *SlotTable) find(starts []*float64, slots []int32, known int) bool {
	starts, pages, width := starts[:len(slots)], t.pages, uint(t.width)
	for i, slot := range slots {
		if uint(slot) >= uint(known) {
			return false
		}
		starts[i] = &pages[uint(slot)/pageSlots][uint(slot)%pageSlots*width]
	}
	return true
}

// Prefetch starts to bring the rows of these slots into the cache.
func (t *SlotTable) Prefetch(slots []int32) { mem.PrefetchRows(t.pages, t.width, slots) }

// grow makes room for so many planes and slots.
func (t *SlotTable) grow(planes, slots int) {
	if slots == 0 {
		return
	}
	if planes > t.planes {
		t.widen(planes + planes/8) // in leaps, since classes may come one at a time
	}
	for room := roomFor(slots); t.slots < room; {
		n := t.slots / pageSlots
		rows := min(room-n*pageSlots, pageSlots)
		t.pages = vec.Extend(t.pages, n+1, nil)
		longer := mem.Table[float64](rows * t.width)
		copy(longer, t.pages[n])
		t.pages[n] = longer
		t.slots = n*pageSlots + rows
	}
}

func (t *SlotTable) widen(planes int) {
	width := (t.Bands-1)*planes + 1
	for n, old := range t.pages {
		t.pages[n] = mem.Table[float64](len(old) / t.width * width)
		for to := t.pages[n]; len(old) > 0; old, to = old[t.width:], to[width:] {
			for b := range t.Bands {
				copy(to[b*planes:], old[b*t.planes:min((b+1)*t.planes, t.width)])
			}
		}
	}
	t.planes, t.width = planes, width
}

// roomFor rounds a number of slots up: to whole pages, or for a small model to
// a power of two. So a new slot seldom changes a stored page.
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
