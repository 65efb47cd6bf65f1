package online

import (
	"slices"

	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

// The bounds of a memory's three parts, each in points and in bytes.
var (
	mostLearned = amount{512, 1 << 20}
	mostQueued  = amount{2000, 16 << 20}
	mostDoubted = amount{512, 4 << 20}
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
	doubted page.Queue[keptPoint]
	dirty   bool // of the counts

	// These follow from the points.
	learned, queued, aside amount
	holders                []holders // for each slot; nil until one is first forgotten
	lastMark               uint16
	dropped                Point // the latest to be, whose memory the next may take
}

// holders says how many points have a slot. Where that is one, marks is its mark.
type holders struct{ count, marks uint16 }

type classMemory struct {
	points page.Queue[keptPoint]
	queued int // how many of the last points are not learned yet
}

// learned returns how many of the first points are learned.
func (c *classMemory) learned() int { return len(c.points.Items()) - c.queued }

// A keptPoint is a point in a memory. It is small, since each of many models keeps hundreds.
type keptPoint struct {
	dense      []float64
	slots      *keptSlots // nil if it has none
	importance float64
	mark       uint16 // tells it from most other points, and is not stored
	// Only a doubted point has these.
	class uint16
	step  int64
}

type keptSlots struct {
	index []int32
	value []float64
}

// keptAs returns a kept point that shares the memory of p.
func keptAs(p Point, importance float64) keptPoint {
	k := keptPoint{dense: p.Dense, importance: importance}
	if len(p.Index) > 0 {
		k.slots = &keptSlots{p.Index, p.Value}
	}
	return k
}

func (k *keptPoint) point() Point {
	if k.slots == nil {
		return Point{Dense: k.dense}
	}
	return Point{Dense: k.dense, Index: k.slots.index, Value: k.slots.value}
}

// An amount is a number of points, and their size.
type amount struct{ points, bytes int }

func (l *amount) add(p *keptPoint, sign int) {
	l.points += sign
	l.bytes += sign * (96 + 8*len(p.dense) + 12*len(p.point().Index))
}

func (l amount) exceeds(most amount) bool { return l.points > most.points || l.bytes > most.bytes }

func (m *memory) size() int64 { return int64(m.learned.bytes + m.queued.bytes + m.aside.bytes) }

// copyOf returns a point for the memory to own.
func (m *memory) copyOf(p *Point, importance float64) keptPoint {
	k := keptAs(Point{Dense: refill(m.dropped.Dense, p.Dense), Index: refill(m.dropped.Index, p.Index), Value: refill(m.dropped.Value, p.Value)}, importance)
	m.dropped = Point{}
	m.countSlots(&k, 1)
	return k
}

// refill returns a copy of values, in the memory of old if that is of about their size.
func refill[T float64 | int32](old, values []T) []T {
	if cap(old) < len(values) || cap(old) > 2*len(values) {
		return slices.Clone(values)
	}
	return append(old[:0], values...)
}

func (m *memory) countSlots(p *keptPoint, sign int) {
	index := p.point().Index
	if m.holders == nil || len(index) == 0 {
		return
	}
	if sign > 0 {
		m.lastMark++
		p.mark, m.holders = m.lastMark, mem.Extend(m.holders, int(slices.Max(index))+1)
	}
	all, mark := m.holders, p.mark
	for _, slot := range index {
		h := all[slot]
		all[slot] = holders{h.count + uint16(sign), h.marks ^ mark}
	}
}

// full reports whether the learned points are past their bound, with so many more.
func (m *memory) full(more int) bool {
	return m.learned.exceeds(amount{max(mostLearned.points, leastPerClass*len(m.classes)) - more, mostLearned.bytes - more*mostLearned.bytes/8})
}

// keep offers a point that has just been learned, at some step.
func (m *memory) keep(class int, p *Point, importance float64, step int64) {
	c := &m.classes[class]
	if c.learned() >= leastPerClass && m.full(1) && vec.Scramble(uint64(step))%keepEvery != 0 || c.queued > 0 && !m.whole {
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
func (m *memory) queue(class int, p keptPoint) {
	p.class, p.step = 0, 0
	c := &m.classes[class]
	c.points.Push(p)
	c.queued++
	m.queued.add(&p, 1)
	m.dirty = true
}

// take returns the class's point that has waited longest, which counts as learned from now on.
func (m *memory) take(class int) *keptPoint {
	c := &m.classes[class]
	p := &c.points.Items()[c.learned()]
	c.queued--
	m.queued.add(p, -1)
	m.learned.add(p, 1)
	m.dirty = true
	return p
}

// requeue has every learned point wait again.
func (m *memory) requeue() {
	for k := range m.classes {
		m.classes[k].queued = len(m.classes[k].points.Items())
	}
	m.queued, m.learned = amount{m.queued.points + m.learned.points, m.queued.bytes + m.learned.bytes}, amount{}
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
	m.countSlots(&p, -1)
	m.whole, m.dirty, m.dropped = false, true, p.point()
}

// dropClass drops all the points of a class.
func (m *memory) dropClass(class int) {
	for len(m.classes[class].points.Items()) > 0 {
		m.dropOldest(class)
	}
}

// setAside keeps a point in doubt, in place of the oldest if there is no room.
func (m *memory) setAside(p keptPoint) {
	m.doubted.Push(p)
	for m.aside.add(&p, 1); m.aside.exceeds(mostDoubted); {
		m.dropDoubted()
	}
}

func (m *memory) popDoubted() keptPoint {
	p := m.doubted.Pop()
	m.aside.add(&p, -1)
	return p
}

func (m *memory) dropDoubted() {
	p := m.popDoubted()
	m.countSlots(&p, -1)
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
