package features

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
)

// A slotList is the slots of one point, each once, and their values.
type slotList struct {
	index []int32
	value []float64 // those that it is too short for are 1
	// marks is a bitset of the first marked slots, after a word of ones in which none falls.
	marks  []uint64
	marked int
}

// reset empties the list, and makes room for n slots in a model of so many.
func (l *slotList) reset(n, slots int) {
	for _, slot := range l.index[:l.marked] {
		l.marks[1+slot>>6] = 0
	}
	l.index, l.value, l.marked = slices.Grow(l.index[:0], n), l.value[:0], 0
	l.reserve(slots)
}

// reserve makes room for a model of so many slots.
func (l *slotList) reserve(slots int) {
	l.marks = vec.Extend(l.marks, slots/64+2, 0)
	l.marks[0] = math.MaxUint64
}

// held returns the slots as a set.
func (l *slotList) held() bitset {
	held := bitset(l.marks[1:])
	for ; l.marked < len(l.index); l.marked++ {
		held.flip(int(l.index[l.marked]))
	}
	return held
}

// allIn reports whether a set has all the slots. On the way it takes their marks off, which saves a pass.
func (l *slotList) allIn(set bitset) bool {
	marks, all := l.marks[1:], uint64(1)
	for _, slot := range l.index {
		marks[slot>>6] = 0
		all &= set[slot>>6] >> (slot & 63)
	}
	l.marked = 0
	return all != 0
}

// add adds a slot unless the list has it.
func (l *slotList) add(slot int32, value float64) {
	if !l.held().has(int(slot)) {
		l.push(slot, value)
	}
}

// push adds a slot that the list lacks.
func (l *slotList) push(slot int32, value float64) {
	if value != 1 {
		l.value = append(vec.Extend(l.value, len(l.index), 1), value)
	}
	l.index = append(l.index, slot)
}

// addOnes adds slots whose value is 1, and passes over none.
func (l *slotList) addOnes(slots []int32) {
	l.held()
	l.marked += distinct(l.index[l.marked:l.marked+len(slots)], slots, l.marks)
	l.index = l.index[:l.marked]
}

// distinct marks slots, and lists those that had no mark. A repeat is written
// too, and then overwritten, since no branch could foresee one.
func distinct(list, slots []int32, marks []uint64) (n int) {
	for _, slot := range slots {
		word := &marks[1+int(slot)>>6]
		old := *word
		*word = old | 1<<(slot&63)
		list[n] = slot
		n += vec.Count(old&(1<<(slot&63)) == 0)
	}
	return n
}

// values returns the value of each slot.
func (l *slotList) values() []float64 {
	if len(l.value) == 0 && len(l.index) > 0 {
		return vec.Ones(len(l.index))
	}
	l.value = vec.Extend(l.value, len(l.index), 1)
	return l.value
}
