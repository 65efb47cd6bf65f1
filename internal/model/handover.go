package model

import (
	"cmp"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// This file has each waiting point learned once, by a model or by its successor.

// handOver is the verb of a held message whose body is waiting points.
const handOver wire.Verb = "hand over"

func codeWaiters(points *[]waiter) func(*page.Coder) {
	return func(c *page.Coder) { page.List(c, points, waitingLayout.Code) }
}

// handOverWaiting holds for a successor the waiting points that it may lack, since
// their labels may come before it takes over. A rebuild finds the stream's for itself.
func (u *Unit) handOverWaiting(s *successor) {
	if u.model == nil || s.order.Stream == "" {
		return
	}
	points := slices.DeleteFunc(u.model.waiting.list(), func(w waiter) bool { return w.streamed && s.verb == wire.Rebuild })
	if len(points) > 0 {
		u.holdForSuccessor(entry.Message{Verb: handOver, Model: u.name, Data: page.Encode(codeWaiters(&points))})
	}
}

// takeWaiting applies a [handOver].
func (s *successor) takeWaiting(body []byte) {
	var given []waiter
	_ = page.Decode(body, codeWaiters(&given)) // the unit encoded it
	own := s.model.waiting
	given = slices.DeleteFunc(given, func(w waiter) bool {
		has := own.find(w.id)
		return has != nil && has.since >= w.since || s.verb == wire.Promote && s.model.hasLapsed(&w)
	})
	if len(given) > 0 {
		s.replaceWaiting(merged(own.list(), given))
	}
}

// hasLapsed reports whether the model has taught, by `otherwise`, a point that waits in another.
func (m *Model) hasLapsed(w *waiter) bool {
	return w.since <= m.lineage.lapsed && m.waiting.find(w.id) == nil
}

// waitingAfter returns the points that are to wait once a copy has taken the old model's
// place. They are the old one's. But at one position of the stream the two may have been
// told different times, and what `otherwise` has taught the copy is what counts.
func (s *successor) waitingAfter(old *Model) []waiter {
	points := slices.DeleteFunc(old.waiting.list(), func(w waiter) bool { return s.model.hasLapsed(&w) })
	for i, own := range points {
		// A point is kept with only the fields that its model reads, so the copy's form of it is the one to learn.
		if w := s.model.waiting.find(own.id); w != nil && w.since == own.since {
			points[i] = *w
		}
	}
	// A copy that has read nothing may still hold points whose labels the old model has read since.
	if s.ahead {
		return points
	}
	return merged(points, slices.DeleteFunc(s.model.waiting.list(), func(w waiter) bool { return !old.hasLapsed(&w) }))
}

// merged returns points with more among them, by age.
func merged(points, more []waiter) []waiter {
	if points = append(points, more...); len(more) > 0 {
		slices.SortStableFunc(points, func(a, b waiter) int { return cmp.Compare(a.since, b.since) })
	}
	return points
}

// replaceWaiting makes those points the ones that wait.
func (u *Unit) replaceWaiting(points []waiter) {
	waiting := u.model.waiting
	u.model.write(func() {
		for _, w := range waiting.list() {
			waiting.remove(w.id)
		}
		for _, w := range points {
			waiting.add(w)
		}
	})
	u.touch()
	u.pushOut()
}
