package features

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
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

	// The slots of the point being bound, which must keep their meaning.
	held      bitset
	helds     int
	heldOnces int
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

func (c *clock) hold(slot int) {
	if c.held.has(slot) {
		return
	}
	c.held.flip(slot)
	c.helds++
	if !c.again.has(slot) {
		c.heldOnces++
	}
}

func (c *clock) letGo(hits []hit) {
	for _, h := range hits {
		c.held[h.slot()>>6] = 0
	}
	c.helds, c.heldOnces = 0, 0
}

// admit gives slots to the newcomers of a point, and adds them to its hits. Where
// the limit is reached and the point has every slot, the rest get none.
func (d *dictionary) admit(fresh []newcomer, hits []hit, to Target) []hit {
	limit, held := min(to.SlotLimit(), online.MaxSlots), 0
	for _, n := range fresh {
		// Sparse sets have millions of rare indices, and each is wanted.
		wanted, room, slot := n.code.isIndex(), d.count < limit, d.count
		if !room || !wanted && d.count-d.recurring >= max(probation, d.recurring) {
			for ; held < len(hits); held++ { // a slot may have to be reused
				d.hold(int(hits[held].slot()))
			}
		}
		switch onces := d.count - d.recurring - d.heldOnces; {
		case room && (wanted || onces < max(probation, d.recurring)):
			if slot%64 == 0 {
				d.again, d.held = append(d.again, 0), append(d.held, 0)
				d.marksDirty.Mark(slot / marksPerPage)
			}
			d.push(n.key, n.code)
		case d.helds == d.count:
			continue
		default:
			slot = d.victim(4*onces < d.count && !room)
			to.Forget(int32(slot))
			d.replace(slot, n.key, n.code)
		}
		if d.again.has(slot) != wanted {
			d.flipAgain(slot)
		}
		hits = append(hits, hitOf(int32(slot), n.amount))
	}
	d.letGo(hits[:held])
	return hits
}

// victim moves the hand past the next slot that was seen once, and returns it.
// Where those are scarce, a slot that the hand passes must be seen again anew.
func (d *dictionary) victim(scarce bool) int {
	for {
		slot := d.hand
		if d.hand++; d.hand == d.count {
			d.hand = 0
		}
		switch {
		case d.held.has(slot):
		case !d.again.has(slot):
			return slot
		case scarce:
			d.flipAgain(slot)
		}
	}
}
