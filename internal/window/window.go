// Package window keeps a model's latest points, and stores them as pages.
package window

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// A window holds at most windowPointBytes for each point asked of it, or
	// windowMinBytes if that is more. Under load every commit rewrites the
	// whole window, so wide points must not make it large.
	pointBytes = 512
	minBytes   = 1 << 20
	// A block is closed at either of these, and is stored as one page.
	blockRows  = 64
	blockBytes = 32 << 10
	// What a row and a note take, besides a row's features.
	rowBytes  = 16
	noteBytes = 12
)

// A Window keeps the latest points of a stream, for pictures and for
// the exact SVM. Its read methods are safe beside each other.
type Window struct {
	points int
	// blocks are oldest first, and only the last one changes. The oldest may
	// hold rows that have already left the window.
	blocks      []*block
	spare       []*block
	first       int64 // the number of blocks[0], counted from the stream's start
	rows, bytes int   // totals over blocks

	// The blocks numbered from savedFirst up to savedEnd are in the store.
	savedFirst, savedEnd int64
	saved                bool // nothing changed since the last commit
}

// A block is a run of points, with their features laid end to end.
type block struct {
	rows   []blockRow
	labels []plain.Label
	values []float64 // of each row, the dense values and then the sparse ones
	index  []int32
	notes  []note
	bytes  int
	saved  bool
}

// placeOf returns the place of a label in b.labels, and adds it if need be. Labels come in no order, so the search takes no branch.
func (b *block) placeOf(label plain.Label) uint8 {
	at := len(b.labels)
	for i, known := range b.labels {
		at += (i - at) & -vec.Count(known == label)
	}
	if at == len(b.labels) {
		b.labels = append(b.labels, label)
	}
	return uint8(at)
}

// allValues returns the values with those that rows leave out.
func (b *block) allValues() []float64 {
	if !slices.ContainsFunc(b.rows, func(r blockRow) bool { return r.ones }) {
		return b.values
	}
	all, rest := make([]float64, 0, len(b.values)+len(b.index)), b.values
	for _, r := range b.rows {
		leftOut := int(r.sparse) * vec.Count(r.ones)
		n := int(r.dense+r.sparse) - leftOut
		all, rest = append(append(all, rest[:n]...), vec.Ones(leftOut)...), rest[n:]
	}
	return all
}

type blockRow struct {
	dense, sparse int32
	label         uint8 // its place in the block's labels, so that rows cost the garbage collector nothing
	ones          bool  // the sparse values are all 1, and are left out of the block's
}

// A note amends every point that came before it. Notes are applied when
// the window is read, which keeps amending cheap and old pages unchanged.
type note struct {
	row   int32 // how many of the block's rows came before it
	first int32 // a slot to forget, or the first of the columns that were zero
	zeros int32 // how many columns; 0 for a slot
}

// New returns a window of up to that many points, and of up to 512 bytes
// for each of them or 1 MiB, whichever is more. With 0 it keeps nothing.
func New(points int) *Window {
	return &Window{points: min(max(points, 0), math.MaxInt32)}
}

func (w *Window) byteLimit() int64 {
	return max(minBytes, int64(w.points)*pointBytes)
}

func bytesOf(dense, sparse int) int { return rowBytes + 8*dense + 12*sparse }

// Add keeps a copy of a point, unless it alone would overfill the window.
func (w *Window) Add(p *plain.Point, label plain.Label) {
	size := bytesOf(len(p.Dense), len(p.Index))
	if w.points == 0 || int64(size) > w.byteLimit() {
		return
	}
	b := w.open(size)
	ones := vec.IsShared(p.Value)
	b.rows = slices.Grow(b.rows, 1)[:len(b.rows)+1] // filled in place, which is much quicker than a copy
	row := &b.rows[len(b.rows)-1]
	row.label, row.dense, row.sparse, row.ones = b.placeOf(label), int32(len(p.Dense)), int32(len(p.Index)), ones
	b.values = append(b.values, p.Dense...)
	if len(p.Index) > 0 {
		if b.index = append(b.index, p.Index...); !ones {
			b.values = append(b.values, p.Value[:len(p.Index)]...)
		}
	}
	w.rows++
	w.trim()
}

// Forget removes a slot from the points kept so far, because it is about to
// stand for another feature.
func (w *Window) Forget(slot int32) { w.note(note{first: slot}) }

// AddZeroColumns says that the n columns from first on were zero in the points
// kept so far, which would otherwise count as missing there. It goes with
// the model's AddZeroColumns.
func (w *Window) AddZeroColumns(first, n int) {
	if n = min(n, plain.MaxColumns-first); n > 0 {
		w.note(note{first: int32(first), zeros: int32(n)})
	}
}

func (w *Window) note(n note) {
	if w.rows == 0 {
		return
	}
	b := w.open(noteBytes)
	n.row = int32(len(b.rows))
	b.notes = append(b.notes, n)
	w.trim()
}

// open returns the block that takes the next size bytes, and counts them.
func (w *Window) open(size int) *block {
	if n := len(w.blocks); n == 0 || w.full(w.blocks[n-1], size) {
		w.addBlock()
	}
	b := w.blocks[len(w.blocks)-1]
	b.bytes += size
	w.bytes += size
	b.saved, w.saved = false, false
	return b
}

func (w *Window) full(b *block, size int) bool {
	return len(b.rows) >= min(blockRows, w.points) || b.bytes+size > blockBytes
}

func (w *Window) addBlock() {
	n := len(w.spare)
	if n == 0 {
		b := new(block)
		if n := len(w.blocks); n > 0 { // it will most likely be filled as the last one was
			last := w.blocks[n-1]
			b.rows, b.values, b.index = make([]blockRow, 0, len(last.rows)), make([]float64, 0, len(last.values)), make([]int32, 0, len(last.index))
		}
		w.blocks = append(w.blocks, b)
		return
	}
	b := w.spare[n-1]
	*b = block{rows: b.rows[:0], labels: b.labels[:0], values: b.values[:0], index: b.index[:0], notes: b.notes[:0]}
	w.blocks, w.spare = append(w.blocks, b), w.spare[:n-1]
}

// trim drops the oldest blocks that the window no longer needs or has room for.
func (w *Window) trim() {
	for len(w.blocks) > 1 {
		old := w.blocks[0]
		if w.rows-len(old.rows) < w.points && int64(w.bytes) <= w.byteLimit() {
			return
		}
		w.blocks = slices.Delete(w.blocks, 0, 1)
		w.first++
		w.rows -= len(old.rows)
		w.bytes -= old.bytes
		if len(w.spare) < 2 {
			w.spare = append(w.spare, old)
		}
	}
}

// Shrink drops the oldest points until the window holds at most so many bytes.
// It fills again with later points.
func (w *Window) Shrink(bytes int64) {
	n := 0
	for ; n < len(w.blocks) && int64(w.bytes) > bytes; n++ {
		w.rows -= len(w.blocks[n].rows)
		w.bytes -= w.blocks[n].bytes
	}
	if n > 0 {
		w.blocks, w.spare, w.saved = slices.Delete(w.blocks, 0, n), nil, false
		w.first += int64(n)
	}
}

// Refilled returns a window of another size with this one's points. Each has
// the label that relabel gives it, or is left out.
func (w *Window) Refilled(points int, relabel func(plain.Label) (label plain.Label, keep bool)) *Window {
	next := New(points)
	for _, sample := range w.Samples() {
		if label, keep := relabel(sample.Label); keep {
			next.Add(&sample.Point, label)
		}
	}
	return next
}

// Dropped reports whether any point has left the window.
func (w *Window) Dropped() bool { return w.first > 0 }

// Len returns how many points the window holds.
func (w *Window) Len() int { return min(w.rows, w.points) }

// Size returns the bytes that the window holds.
func (w *Window) Size() int64 { return int64(w.bytes) }

// Samples returns a copy of the points, oldest first. Where added zero columns
// have widened old points to twice the window's bytes, it leaves out the oldest.
func (w *Window) Samples() []plain.Sample { return w.Latest(w.points) }

// Latest is [Window.Samples] for only the latest n points, at their cost alone.
func (w *Window) Latest(n int) []plain.Sample {
	n = max(min(n, w.Len()), 0)
	samples := make([]plain.Sample, 0, n)
	room := 2 * w.byteLimit()
	amend := amendments{forgotten: map[int32]bool{}}
	for _, kept := range slices.Backward(w.blocks) {
		values, index, notes := slices.Clone(kept.allValues()), slices.Clone(kept.index), kept.notes
		for i, row := range slices.Backward(kept.rows) {
			notes = amend.takeAfter(i, notes)
			var p plain.Point
			values, p.Value = cutLast(values, row.sparse)
			values, p.Dense = cutLast(values, row.dense)
			index, p.Index = cutLast(index, row.sparse)
			p = amend.apply(p)
			room -= int64(bytesOf(len(p.Dense), len(p.Index)))
			if room >= 0 && len(samples) < n {
				samples = append(samples, plain.Sample{Point: p, Label: kept.labels[row.label]})
			} else {
				slices.Reverse(samples)
				return samples
			}
		}
		amend.takeAfter(-1, notes)
	}
	slices.Reverse(samples)
	return samples
}

// cutLast splits off the last n items, as a slice that cannot grow in place.
func cutLast[T any](s []T, n int32) (rest, last []T) {
	if n == 0 {
		return s, nil
	}
	at := len(s) - int(n)
	return s[:at], slices.Clip(s[at:])
}

// amendments gathers the notes met on a walk from the newest point back.
type amendments struct {
	forgotten map[int32]bool
	absent    []float64 // what each column holds in a point too short for it
}

// takeAfter gathers the notes that came after a row, and returns the others.
func (a *amendments) takeAfter(row int, notes []note) []note {
	for len(notes) > 0 && int(notes[len(notes)-1].row) > row {
		n := notes[len(notes)-1]
		notes = notes[:len(notes)-1]
		if n.zeros == 0 {
			a.forgotten[n.first] = true
			continue
		}
		for len(a.absent) < int(n.first+n.zeros) {
			a.absent = append(a.absent, math.NaN())
		}
		clear(a.absent[n.first : n.first+n.zeros])
	}
	return notes
}

func (a *amendments) apply(p plain.Point) plain.Point {
	if len(p.Dense) < len(a.absent) {
		p.Dense = append(p.Dense, a.absent[len(p.Dense):]...)
	}
	if len(a.forgotten) == 0 {
		return p
	}
	n := 0
	for k, slot := range p.Index {
		if !a.forgotten[slot] {
			p.Index[n], p.Value[n] = slot, p.Value[k]
			n++
		}
	}
	p.Index, p.Value = p.Index[:n], p.Value[:n]
	return p
}
