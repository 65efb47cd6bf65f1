package forest

import (
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A memory holds up to mostRows points, and fewer where their columns would come to over mostValues.
const mostRows, mostValues = 1 << 15, 1 << 20

// A memory holds the latest points in a ring, column by column.
type memory struct {
	room    int   // a power of two
	count   int64 // of the points that it has been given
	classes []uint16
	weights []float64
	columns [][]float64 // none while there is no point
	slots   []slots     // none while no point has any

	// These follow from the points.
	weighted bool    // any weight may be other than 1
	holders  []int32 // how many points have each slot
	held     int     // their sum
	spare    slots   // room for the slots of the next points, so that each needs no allocation

	dirty       page.Dirty
	headDirty   bool
	storedPages int
}

func roomFor(size learner.Shape) int {
	room := mostRows
	for room*min(size.Columns, mostColumns) > mostValues {
		room /= 2
	}
	return room
}

func (m *memory) clear(size learner.Shape) {
	*m = memory{room: roomFor(size), storedPages: m.storedPages, headDirty: true}
}

func (m *memory) len() int { return len(m.classes) }

func (m *memory) size() int { return m.len()*(10+8*len(m.columns)) + 48*len(m.slots) + 12*m.held }

// place returns where point number n lies.
func (m *memory) place(n int64) int { return int(n & int64(m.room-1)) }

// put sets an item of a list, which may be one past its last.
func put[T any](list []T, at int, item T) []T {
	if at == len(list) {
		return append(list, item)
	}
	list[at] = item
	return list
}

func (m *memory) add(r row, class int, weight float64) {
	m.set(m.place(m.count), r, class, weight)
	m.count++
	m.headDirty = true
}

func (m *memory) set(at int, r row, class int, weight float64) {
	m.columns = vec.Extend(m.columns, len(r.columns), nil)
	for j, x := range r.columns {
		m.columns[j] = put(m.columns[j], at, x)
	}
	if len(r.index)+len(m.slots) > 0 {
		m.slots = vec.Extend(m.slots, max(m.len(), at+1), slots{})
		m.hold(m.slots[at].index, -1)
		m.hold(r.index, 1)
		m.slots[at] = m.copyOf(r.slots)
	}
	m.classes, m.weights = put(m.classes, at, uint16(class)), put(m.weights, at, weight)
	m.weighted = m.weighted || weight != 1
	m.dirty.Mark(at / pageRows)
}

func (m *memory) copyOf(s slots) slots {
	const block = 16 * mostSlots
	n := len(s.index)
	if len(m.spare.index) < n {
		m.spare = slots{make([]int32, block), make([]float64, block)}
	}
	own := slots{append(m.spare.index[:0:n], s.index...), append(m.spare.value[:0:n], s.value...)}
	m.spare = slots{m.spare.index[n:], m.spare.value[n:]}
	return own
}

func (m *memory) hold(index []int32, by int) {
	for _, slot := range index {
		m.holders = vec.Extend(m.holders, int(slot)+1, 0)
		m.holders[slot] += int32(by)
	}
	m.held += by * len(index)
}

// row returns the point at a place. Its columns are written to buffer.
func (m *memory) row(at int, buffer []float64) row {
	r := row{columns: buffer[:0]}
	for _, column := range m.columns {
		r.columns = append(r.columns, column[at])
	}
	if len(m.slots) > 0 {
		r.slots = m.slots[at]
	}
	return r
}

// gather writes a feature's values at some places to values.
func (m *memory) gather(values []float64, places []int32, f feature) {
	if values = values[:len(places)]; f < 0 {
		for i, at := range places {
			values[i] = m.slots[at].at(f)
		}
		return
	}
	column := m.columns[f]
	for i, at := range places {
		values[i] = column[at]
	}
}

func (m *memory) markAll() {
	for n := range m.pages() {
		m.dirty.Mark(n)
	}
}

// widen gives the points every column of a shape, and reports whether that changed any.
func (m *memory) widen(size learner.Shape, zeros bool) bool {
	columns := min(size.Columns, mostColumns)
	if m.len() == 0 {
		m.room = roomFor(size)
	}
	if m.len() == 0 || columns == len(m.columns) {
		return false
	}
	fill := missing
	if zeros {
		fill = 0
	}
	for len(m.columns) < columns {
		m.columns = append(m.columns, slices.Repeat([]float64{fill}, m.len()))
	}
	if roomFor(size) < m.room {
		m.refill(size, learner.NoClass)
	}
	m.markAll()
	return true
}

// refill starts the memory anew, with as many of its latest points as a shape has room for, but for those of one class.
func (m *memory) refill(size learner.Shape, without int) {
	old := *m
	m.clear(size)
	var r row
	for n := old.count - int64(min(old.len(), m.room)); n < old.count; n++ {
		if at := old.place(n); int(old.classes[at]) != without {
			r = old.row(at, r.columns)
			m.add(r, int(old.classes[at]), old.weights[at])
		}
	}
}

// holds reports whether any point has a slot.
func (m *memory) holds(slot int32) bool { return int(slot) < len(m.holders) && m.holders[slot] > 0 }

// forget removes a slot from every point.
func (m *memory) forget(slot int32) {
	for at := range m.slots {
		s := &m.slots[at]
		for i := slices.Index(s.index, slot); i >= 0; i = slices.Index(s.index, slot) {
			m.hold(s.index[i:i+1], -1)
			s.index, s.value = slices.Delete(s.index, i, i+1), slices.Delete(s.value, i, i+1)
			m.dirty.Mark(at / pageRows)
		}
	}
}
