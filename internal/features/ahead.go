package features

import (
	"unsafe"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/point"
)

// lookAt inspects point i of a batch that is being bound, and lists its sparse features.
//
// Finding their slots is mostly waiting for memory. So it also looks at the next point, whose
// part of the table is then fetched while this one is bound and learned.
func (b *Binder) lookAt(batch *point.Batch, i int) *point.Error {
	w, p := &b.work, &batch.Points[i]
	if w.ahead == nil || w.ahead.of != p {
		if fault := b.inspectAndList(batch, i); fault != nil || !b.worthLookingPast(&w.look, batch, i) {
			return fault
		}
		if w.ahead == nil {
			w.ahead = new(look)
		}
		w.swap()
	}
	w.of = nil
	if b.worthLookingPast(w.ahead, batch, i) {
		prefetchAfter(batch.Points[i+2:])
		_ = b.inspectAndList(batch, i+1) // a fault is found again in its turn
	}
	w.swap()
	return nil
}

func (w *scratch) swap() { w.look, *w.ahead = *w.ahead, w.look }

// worthLookingPast reports whether point i has slots, and binding it will not change what inspecting and listing find in the next.
func (b *Binder) worthLookingPast(l *look, batch *point.Batch, i int) bool {
	return i+1 < len(batch.Points) && !l.extends && b.slots.unfolded == 0 && len(l.sought)+len(l.bag)+len(l.spare) > 0
}

func (b *Binder) inspectAndList(batch *point.Batch, i int) *point.Error {
	w, p := &b.work, &batch.Points[i]
	if w.checked != p {
		if fault := b.shape.inspect(w, batch, i, true); fault != nil {
			return fault
		}
	}
	w.of = p
	if !w.extends || !teaches(p) { // or else it is listed once the shape has grown
		b.listSlots(w, p)
	}
	return nil
}

// prefetchAfter fetches the points that are looked at next, one step of the way to their text for each.
// Another core has most likely written them.
func prefetchAfter(points []point.Point) {
	if len(points) < 3 {
		return
	}
	const line = 64
	next, later := &points[0], &points[1]
	point, values, fields, index := mem.AddressOf(points, 2), mem.AddressOf(later.Values, 0), mem.AddressOf(later.Fields, 0), mem.AddressOf(later.Index, 0)
	var text mem.Address
	if n := len(next.Fields); n > 0 {
		text = mem.AddressOf(unsafe.Slice(unsafe.StringData(next.Fields[n-1].Text), 0), 0)
	}
	mem.PrefetchAll([]mem.Address{point, point + line, point + 2*line, values, fields, fields + line, index, index + line, index + 2*line, text, text + line, text + 2*line})
}
