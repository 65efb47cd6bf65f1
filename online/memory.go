package online

import (
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
)

// The bounds of a memory's three parts, each in points and in bytes.
var (
	mostLearned = load{512, 1 << 20}
	mostWaiting = load{2000, 16 << 20}
	mostDoubted = load{512, 4 << 20}
)

const (
	// leastPerClass raises the bound on learned points where classes are many.
	leastPerClass = 8
	// keepEvery is how many points of a class pass for each that enters a full memory.
	keepEvery = 16
)

// A memory holds the raw points that a steady model keeps: for each class, some
// that it has learned and then those that wait for their turn; and the points
// that it has set aside in doubt.
type memory struct {
	off bool
	// whole is set while the memory has every point that the learners were ever given.
	whole bool

	classes []classMemory
	doubted page.Queue[kept]
	dirty   bool // of the counts

	// These follow from the points.
	learned, waiting, aside load
	holders                 []uint16 // how many points have each slot
}

type classMemory struct {
	points  page.Queue[kept]
	waiting int // how many of the last points are not learned yet
}

// learned returns how many of the first points are learned.
func (c *classMemory) learned() int { return len(c.points.Items()) - c.waiting }

// A kept is a point in a memory.
type kept struct {
	Point
	importance float64
	// Only a doubted point has these.
	class int
	step  int64
}

// A load is an amount of points.
type load struct{ points, bytes int }

func (l *load) add(p *kept, sign int) {
	l.points += sign
	l.bytes += sign * (96 + 8*len(p.Dense) + 12*len(p.Index))
}

func (l load) exceeds(most load) bool { return l.points > most.points || l.bytes > most.bytes }

func (m *memory) size() int64 { return int64(m.learned.bytes + m.waiting.bytes + m.aside.bytes) }

// copyOf returns a point for the memory to own.
func (m *memory) copyOf(p *Point, importance float64) kept {
	k := kept{Point: Point{slices.Clone(p.Dense), slices.Clone(p.Index), slices.Clone(p.Value)}, importance: importance}
	m.hold(&k, 1)
	return k
}

func (m *memory) hold(p *kept, sign int) {
	for _, slot := range p.Index {
		m.holders = extend(m.holders, int(slot)+1, 0)
		m.holders[slot] += uint16(sign)
	}
}

// full reports whether the learned points are past their bound, with so many more.
func (m *memory) full(more int) bool {
	return m.learned.exceeds(load{max(mostLearned.points, leastPerClass*len(m.classes)) - more, mostLearned.bytes - more*mostLearned.bytes/8})
}

// keep offers a point that has just been learned, at some step.
func (m *memory) keep(class int, p *Point, importance float64, step int64) {
	c := &m.classes[class]
	if c.learned() >= leastPerClass && m.full(1) && scramble(uint64(step))%keepEvery != 0 || c.waiting > 0 && !m.whole {
		m.dirty, m.whole = m.dirty || m.whole, false
		return
	}
	// Behind points that wait, it takes the place of the first of them.
	m.queue(class, m.copyOf(p, importance))
	points := &c.points
	first, last := points.First()+c.learned(), points.First()+len(points.Items())-1
	if first != last {
		a, b := *points.At(first), *points.At(last)
		points.Set(first, b)
		points.Set(last, a)
	}
	m.take(class)
}

// queue has a point wait for its class's turn.
func (m *memory) queue(class int, p kept) {
	p.class, p.step = 0, 0
	c := &m.classes[class]
	c.points.Push(p)
	c.waiting++
	m.waiting.add(&p, 1)
	m.dirty = true
}

// take returns the class's point that has waited longest, which counts as learned from now on.
func (m *memory) take(class int) *kept {
	c := &m.classes[class]
	p := &c.points.Items()[c.learned()]
	c.waiting--
	m.waiting.add(p, -1)
	m.learned.add(p, 1)
	m.dirty = true
	return p
}

// requeue has every learned point wait again.
func (m *memory) requeue() {
	for k := range m.classes {
		m.classes[k].waiting = len(m.classes[k].points.Items())
	}
	m.waiting, m.learned = load{m.waiting.points + m.learned.points, m.waiting.bytes + m.learned.bytes}, load{}
	m.dirty = true
}

// most returns the class that has the most of something.
func (m *memory) most(of func(*classMemory) int) (class int) {
	for k := range m.classes {
		if of(&m.classes[k]) > of(&m.classes[class]) {
			class = k
		}
	}
	return class
}

// trim drops the oldest learned points of the largest classes, down to the bound.
func (m *memory) trim() {
	for m.full(0) {
		m.dropOldest(m.most((*classMemory).learned))
	}
}

func (m *memory) dropOldest(class int) {
	c := &m.classes[class]
	if c.learned() == 0 {
		m.take(class)
	}
	p := c.points.Pop()
	m.learned.add(&p, -1)
	m.hold(&p, -1)
	m.whole, m.dirty = false, true
}

// dropClass drops all the points of a class.
func (m *memory) dropClass(class int) {
	for len(m.classes[class].points.Items()) > 0 {
		m.dropOldest(class)
	}
}

// setAside keeps a point in doubt, in place of the oldest if there is no room.
func (m *memory) setAside(p kept) {
	m.doubted.Push(p)
	for m.aside.add(&p, 1); m.aside.exceeds(mostDoubted); {
		m.dropDoubted()
	}
}

func (m *memory) popDoubted() kept {
	p := m.doubted.Pop()
	m.aside.add(&p, -1)
	return p
}

func (m *memory) dropDoubted() {
	p := m.popDoubted()
	m.hold(&p, -1)
}

// clear drops every point.
func (m *memory) clear() {
	for class := range m.classes {
		m.dropClass(class)
	}
	for m.aside.points > 0 {
		m.dropDoubted()
	}
	m.whole, m.dirty = false, true
}

// swap exchanges the points of two classes.
func (m *memory) swap(a, b int) {
	x, y := &m.classes[a], &m.classes[b]
	drain := func(q *page.Queue[kept]) (points []kept) {
		for len(q.Items()) > 0 {
			points = append(points, q.Pop())
		}
		return points
	}
	ofA, ofB := drain(&x.points), drain(&y.points)
	for _, p := range ofB {
		x.points.Push(p)
	}
	for _, p := range ofA {
		y.points.Push(p)
	}
	x.waiting, y.waiting, m.dirty = y.waiting, x.waiting, true
}

// each calls visit with every point, and the load that it counts toward.
func (m *memory) each(visit func(q *page.Queue[kept], n int, part *load)) {
	for k := range m.classes {
		c := &m.classes[k]
		for i := range c.points.Items() {
			part := &m.learned
			if i >= c.learned() {
				part = &m.waiting
			}
			visit(&c.points, c.points.First()+i, part)
		}
	}
	for i := range m.doubted.Items() {
		visit(&m.doubted, m.doubted.First()+i, &m.aside)
	}
}

// edit shows every point to change, which reports whether it changed it.
func (m *memory) edit(change func(*Point) bool) {
	m.each(func(q *page.Queue[kept], n int, part *load) {
		if p := *q.At(n); change(&p.Point) {
			part.add(q.At(n), -1)
			part.add(&p, 1)
			q.Set(n, p)
		}
	})
}

// forget removes a slot from every point.
func (m *memory) forget(slot int32) {
	if int(slot) >= len(m.holders) || m.holders[slot] == 0 {
		return
	}
	m.holders[slot] = 0
	m.edit(func(p *Point) (changed bool) {
		for i := slices.Index(p.Index, slot); i >= 0; i = slices.Index(p.Index, slot) {
			p.Index, p.Value, changed = slices.Delete(p.Index, i, i+1), slices.Delete(p.Value, i, i+1), true
		}
		return changed
	})
}

// addZeroColumns gives every point zeros in the columns from first up to end.
func (m *memory) addZeroColumns(first, end int) {
	m.edit(func(p *Point) bool {
		p.Dense = extend(extend(p.Dense, first, math.NaN()), end, 0)
		return true
	})
}

// memoryPrefix starts the key of every page that may hold a raw point.
const memoryPrefix = "memory/"

// walk visits the memory's pages. A model may be loaded without them.
func (m *memory) walk(w *walker, classes int, size shape) {
	m.classes = extend(m.classes, classes, classMemory{})
	if w.loading() && w.pages[memoryPrefix+"counts"] == nil {
		m.whole = false
		return
	}
	points := m.learned.points + m.waiting.points
	w.visitIf(&m.dirty, memoryPrefix+"counts", func(p *page.Coder) {
		p.Bool(&m.off)
		p.Bool(&m.whole)
		for k := range m.classes {
			p.Count(&m.classes[k].waiting, math.MaxInt16)
		}
		p.Count(&points, math.MaxInt16)
	})
	layout := page.Layout[kept]{PerPage: 16, Code: func(p *page.Coder, k *kept) { k.code(p, classes, size) }}
	for k := range m.classes {
		c := &m.classes[k]
		walkQueue(w, memoryPrefix+strconv.Itoa(k)+"/", &c.points, layout)
		w.check(c.learned() >= 0, "more points wait than are kept")
	}
	walkQueue(w, memoryPrefix+"doubted/", &m.doubted, layout)
	if w.loading() && w.err == nil {
		m.each(func(q *page.Queue[kept], n int, part *load) {
			part.add(q.At(n), 1)
			m.hold(q.At(n), 1)
		})
		w.check(points == m.learned.points+m.waiting.points, "kept points are missing")
	}
}

func (k *kept) code(p *page.Coder, classes int, size shape) {
	page.Resize(p, &k.Dense, 8)
	p.RawArray(k.Dense)
	p.Check(len(k.Dense) <= size.columns, "a point that is too wide")
	page.List(p, &k.Index, func(p *page.Coder, slot *int32) {
		page.Int(p, slot)
		p.Check(*slot >= 0 && int(*slot) < size.slots, "a slot out of range")
	})
	page.Resize(p, &k.Value, 8)
	p.RawArray(k.Value)
	p.Check(len(k.Value) == len(k.Index), "a list of the wrong length")
	codeFloats(p, 0, maxImportance, &k.importance)
	p.Count(&k.class, classes-1)
	codeCounts(p, &k.step)
}
