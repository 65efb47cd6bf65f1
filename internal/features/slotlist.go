package features

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
)

// A slotList is the slots of one point, each once, and their values.
type slotList struct {
	index []int32
	value []float64 // up to the last that is not 1
	// marks is a bitset of the slots, after a word of ones in which none falls.
	marks []uint64
}

func (l *slotList) reset() {
	for _, slot := range l.index {
		l.marks[1+slot>>6] = 0
	}
	l.index, l.value = l.index[:0], l.value[:0]
}

// reserve makes room to add n more, in a model of so many slots.
func (l *slotList) reserve(n, slots int) {
	l.index, l.marks = slices.Grow(l.index, n), vec.Extend(l.marks, slots/64+2, 0)
	l.marks[0] = math.MaxUint64
}

func (l *slotList) held() bitset { return l.marks[1:] }

func (l *slotList) add(slot int32, value float64) {
	if l.held().has(int(slot)) {
		return
	}
	if l.held().flip(int(slot)); value != 1 {
		l.value = append(vec.Extend(l.value, len(l.index), 1), value)
	}
	l.index = append(l.index, slot)
}

// addOnes adds slots whose value is 1, and passes over none.
func (l *slotList) addOnes(slots []int32) {
	n := len(l.index)
	l.index = l.index[:n+distinct(l.index[n:n+len(slots)], slots, l.marks)]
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
