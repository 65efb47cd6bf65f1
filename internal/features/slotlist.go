package features

import (
	"slices"

	"github.com/margin/margin/online/vec"
)

// A slotList is the slots of one point, each once, and their values.
type slotList struct {
	index []int32
	value []float64
	has   bitset
}

func (l *slotList) reset() {
	for _, slot := range l.index {
		l.has[slot>>6] = 0
	}
	l.index, l.value = l.index[:0], l.value[:0]
}

// reserve makes room to add n more, in a model of so many slots.
func (l *slotList) reserve(n, slots int) {
	l.index, l.value, l.has = slices.Grow(l.index, n), slices.Grow(l.value, n), vec.Extend(l.has, slots/64+1, 0)
}

func (l *slotList) add(slot int32, value float64) {
	if !l.has.has(int(slot)) {
		l.has.flip(int(slot))
		l.index, l.value = append(l.index, slot), append(l.value, value)
	}
}

// addOnes adds slots whose value is 1, and passes over none.
func (l *slotList) addOnes(slots []int32) {
	n, has := len(l.index), l.has
	index, value := l.index[:n+len(slots)], l.value[:n+len(slots)]
	for _, slot := range slots {
		// A repeat is written too, and then overwritten, since no branch could foresee one.
		index[n], value[n] = slot, 1
		known := uint64(^slot >> 31 & 1)
		word := &has[max(slot, 0)>>6]
		n += int(known &^ (*word >> (slot & 63)))
		*word |= known << (slot & 63)
	}
	l.index, l.value = index[:n], value[:n]
}
