package features

import (
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/vec"
)

// probation is the least number of newer features that pass before one that was
// seen only once loses its slot, below the limit.
const probation = 1 << 17

// A clock chooses the slots to reuse. A feature that has come only once has
// taught next to nothing, so such features take each other's slots, and a field
// whose values never repeat costs a fixed amount and displaces nothing useful.
type clock struct {
	again      bitset // the slots seen more than once
	recurring  int
	hand       int
	marksDirty page.Dirty
}

type bitset []uint64

func (b bitset) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitset) flip(i int)     { b[i>>6] ^= 1 << (i & 63) }

func (c *clock) flipAgain(slot int) {
	c.again.flip(slot)
	if c.again.has(slot) {
		c.recurring++
	} else {
		c.recurring--
	}
	c.marksDirty.Mark(slot / marksPerPage)
}

// markAgain notes that these slots have been seen more than once.
func (c *clock) markAgain(slots []int32) {
	for _, slot := range slots {
		if !c.again.has(int(slot)) {
			c.flipAgain(int(slot))
		}
	}
}

// admit marks the slots of a point as seen again, and adds a slot for each of its
// newcomers. Where the limit is reached and the point has every slot, the rest get none.
func (d *dictionary) admit(fresh []newcomer, point *slotList, to Target) {
	if d.recurring < d.count && !point.allIn(d.again) {
		d.markAgain(point.index)
	}
	if len(fresh) == 0 {
		return
	}
	limit, ownOnces, reused := min(to.SlotLimit(), online.MaxSlots), 0, false
	point.reserve(d.count + len(fresh))
	for i := range fresh {
		n := &fresh[i]
		if d.find(n.code) != none {
			continue // the point has it twice
		}
		// Sparse sets have millions of rare indices, and each is wanted.
		wanted, room, slot := n.again || n.code.isIndex(), d.count < limit, d.count
		switch onces := d.count - d.recurring - ownOnces; {
		case room && (wanted || onces < max(probation, d.recurring)):
			if slot%64 == 0 {
				d.again = append(d.again, 0)
				d.marksDirty.Mark(slot / marksPerPage)
			}
			d.push(n.key, n.code)
		case len(point.index) == d.count:
			continue
		default:
			slot = d.victim(point.held(), 4*onces < d.count && !room)
			to.Forget(int32(slot))
			reused = true
			d.replace(slot, n.key, n.code)
		}
		if d.again.has(slot) != wanted {
			d.flipAgain(slot)
		}
		ownOnces += vec.Count(!wanted)
		point.push(int32(slot), n.value)
	}
	if reused && slices.ContainsFunc(fresh, func(n newcomer) bool { return n.imprint != 0 }) {
		d.pairs.begin()
	}
}

// victim moves the hand past the next slot that was seen once and is not held, and
// returns it. Where those are scarce, a slot that the hand passes must be seen again anew.
func (d *dictionary) victim(held bitset, scarce bool) int {
	const ahead = 16
	for {
		slot := d.hand
		if d.hand++; d.hand == d.count {
			d.hand = 0
		}
		if next := slot + ahead; next < len(d.hashes) && !d.again.has(next) {
			d.table.prefetch(d.hashes[next])
		}
		switch {
		case held.has(slot):
		case !d.again.has(slot):
			return slot
		case scarce:
			d.flipAgain(slot)
		}
	}
}
