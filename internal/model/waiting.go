package model

import (
	"slices"

	"github.com/margin/margin/internal/page"
)

// maxWaitingBytes bounds one model's waiting points, whatever their count.
const maxWaitingBytes = 256 << 20

// waiting holds the classified points whose labels have not come, oldest first.
type waiting struct {
	page.Queue[waiter]
	numbers map[string]int // by id
	bytes   int64          // of the points
	// dropped counts the points that lost their wait early, and savedDropped those on disk.
	dropped, savedDropped int64
}

const (
	droppedKey = "dropped"
	// gapBytes is what a place in the queue takes.
	gapBytes = 64
)

func (w *waiting) size() int64 { return w.bytes + gapBytes*int64(len(w.Items())-len(w.numbers)) }

func (w *waiting) codeDropped(c *page.Coder) { page.Int(c, &w.dropped) }

// save passes on the pages that changed.
func (w *waiting) save(put page.Put) {
	w.Save("", waitingLayout, put, false)
	if w.dropped != w.savedDropped {
		put(droppedKey, page.Encode(w.codeDropped))
		w.savedDropped = w.dropped
	}
}

// A waiter is one point. One whose label came leaves a gap, with no frame.
type waiter struct {
	id, served string
	frame      []byte
	since      int64
	// streamed says that it is known to have come by a source stream, and not with a classify.
	streamed bool
}

func (w *waiter) size() int64 { return int64(96 + len(w.id) + len(w.served) + len(w.frame)) }

var waitingLayout = page.Layout[waiter]{PerPage: 64, Code: func(c *page.Coder, w *waiter) {
	c.Text(&w.id)
	c.Text(&w.served)
	c.Bytes(&w.frame)
	// Format 1 has only times, which are positive. The sign tells the streamed.
	signed := w.since
	if w.streamed {
		signed = -signed
	}
	if page.Int(c, &signed); c.Reading() {
		w.since, w.streamed = max(signed, -signed), signed < 0
	}
}}

func newWaiting() *waiting { return &waiting{numbers: map[string]int{}} }

func (w *waiting) find(id string) *waiter {
	if n, ok := w.numbers[id]; ok {
		return w.At(n)
	}
	return nil
}

// add keeps a point, in place of any with its id.
func (w *waiting) add(point waiter) {
	w.remove(point.id)
	w.numbers[point.id] = w.Push(point)
	w.bytes += point.size()
}

func (w *waiting) remove(id string) {
	n, ok := w.numbers[id]
	if !ok {
		return
	}
	w.bytes -= w.At(n).size()
	delete(w.numbers, id)
	w.Set(n, waiter{})
	for len(w.Items()) > 0 && len(w.Items()[0].frame) == 0 {
		w.Pop()
	}
}

// relabel has the points that were answered with one label count as answered with another.
func (w *waiting) relabel(from, to string) {
	for i, point := range w.Items() {
		if point.served == from {
			point.served = to
			w.bytes += int64(len(to) - len(from))
			w.Set(w.First()+i, point)
		}
	}
}

// list returns the points that wait, oldest first.
func (w *waiting) list() []waiter {
	return slices.DeleteFunc(slices.Clone(w.Items()), func(point waiter) bool { return len(point.frame) == 0 })
}

// oldest returns the point that has waited longest, or nil.
func (w *waiting) oldest() *waiter {
	if len(w.Items()) == 0 {
		return nil
	}
	return &w.Items()[0]
}

func loadWaiting(pages page.Set) (*waiting, error) {
	w := newWaiting()
	if err := w.Load("", waitingLayout, pages); err != nil {
		return nil, err
	}
	if pages[droppedKey] != nil {
		if err := pages.Decode(droppedKey, w.codeDropped); err != nil {
			return nil, err
		}
		w.savedDropped = w.dropped
	}
	for i := range w.Items() {
		point := &w.Items()[i]
		_, twice := w.numbers[point.id]
		switch gap := len(point.frame) == 0; {
		case gap && i == 0, !gap && twice:
			return nil, page.ErrDamaged
		case !gap:
			w.numbers[point.id] = w.First() + i
			w.bytes += point.size()
		}
	}
	return w, nil
}
