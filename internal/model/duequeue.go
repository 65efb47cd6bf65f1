package model

import (
	"cmp"
	"container/heap"
)

// A dueQueue finds, among many units, those whose time has come. It may hold a
// time that has since moved later, so its first is only a bound.
type dueQueue struct {
	items  dueItems
	queued map[*Unit]int64 // the time of each unit's one item that counts
}

type dueItem struct {
	due  int64
	unit *Unit
}

// first returns a time before which no unit is due, or 0 if none is.
func (q *dueQueue) first() int64 {
	if len(q.items) == 0 {
		return 0
	}
	return q.items[0].due
}

// note records when a unit is due. Zero means never.
func (q *dueQueue) note(u *Unit, due int64) {
	if due == 0 {
		return
	}
	if queued, ok := q.queued[u]; ok && queued <= due {
		return
	}
	if q.queued == nil {
		q.queued = map[*Unit]int64{}
	}
	q.queued[u] = due
	heap.Push(&q.items, dueItem{due, u})
}

// take removes the units that are due by now, and returns them by time and name.
func (q *dueQueue) take(now int64, dueOf func(*Unit) int64) (units []*Unit) {
	for len(q.items) > 0 && q.items[0].due <= now {
		item := heap.Pop(&q.items).(dueItem)
		if q.queued[item.unit] != item.due {
			continue
		}
		delete(q.queued, item.unit)
		if due := dueOf(item.unit); due == item.due {
			units = append(units, item.unit)
		} else {
			q.note(item.unit, due)
		}
	}
	return units
}

// sooner returns the earlier of two times, of which 0 is never.
func sooner(a, b int64) int64 {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

type dueItems []dueItem

func (d dueItems) Len() int      { return len(d) }
func (d dueItems) Swap(i, j int) { d[i], d[j] = d[j], d[i] }
func (d dueItems) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(d[i].due, d[j].due), cmp.Compare(d[i].unit.name, d[j].unit.name)) < 0
}
func (d *dueItems) Push(item any) { *d = append(*d, item.(dueItem)) }
func (d *dueItems) Pop() any {
	last := len(*d) - 1
	item := (*d)[last]
	(*d)[last], *d = dueItem{}, (*d)[:last]
	return item
}
