package model

import (
	"fmt"
	"math"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// This file ends the wait of points whose labels do not come.

// due returns when the oldest waiting point expires, or 0 if none waits.
func (m *Model) due() int64 {
	if w := m.waiting.oldest(); w != nil && m.spec.Remember != nil {
		return w.since + int64(m.spec.Remember.Wait())
	}
	return 0
}

// Due returns when the oldest waiting point expires, or 0 if none waits. It is
// safe beside the writer.
func (m *Model) Due() int64 {
	m.step.RLock()
	defer m.step.RUnlock()
	return m.due()
}

// expireByEntry expires points by the entry's time, unless the model goes by its
// stream's, where a label that came in time may still be unread.
func (u *Unit) expireByEntry() {
	now := u.turn.Time
	if u.goesByEntry() {
		u.noteRoom(u.expire(now))
	}
	if f := u.fleet; f != nil && !u.followsStream() {
		u.noteRoom(u.expireMembers(now))
		if due := f.stepDue(); due != 0 && due <= now {
			u.moveClock(now, f.longestStep())
		}
	}
}

// goesByEntry reports whether the unit expires its own points, by the entry's time. A fleet expires those of its members.
func (u *Unit) goesByEntry() bool { return u.member == nil && !u.followsStream() }

// expireByStream ends all that has run out by a time of the source stream. It fails only for want of room.
func (u *Unit) expireByStream(now int64) error {
	if err := u.expire(now); err != nil || u.fleet == nil {
		return err
	}
	if err := u.expireMembers(now); err != nil {
		return err
	}
	u.moveClock(now, math.MaxInt64)
	return nil
}

// expire ends the wait of the points whose time has run out by now. It fails only
// for want of room, and then the rest go on waiting.
func (u *Unit) expire(now int64) error {
	model := u.model
	for model != nil && model.due() != 0 && model.due() <= now {
		w := model.waiting.oldest()
		if label := model.spec.Remember.Otherwise; label != nil && !model.spec.Frozen {
			if err := u.teachOtherwise(model, w, label.String()); lacksRoom(err) {
				return err
			} else if err != nil {
				u.announce(wire.Event{Type: wire.Rejected, Model: model.name, Error: Refusal(fmt.Errorf("the point with the id %q, at the end of its wait: %w", w.id, err))})
			}
		}
		model.write(func() { model.waiting.remove(w.id) })
		u.touch()
	}
	return nil
}

func (u *Unit) teachOtherwise(model *Model, w *waiter, label string) error {
	p, err := w.recall(label)
	if err != nil {
		return err
	}
	if err := u.teach(model, &point.Batch{Points: []point.Point{p}}, Lesson{Served: []string{w.served}}); err != nil {
		return err
	}
	u.noteLapsed(w)
	return nil
}

// pushOut drops the oldest waiting points while there are more than the spec
// allows. They get no label, since the true one may yet be on its way.
func (u *Unit) pushOut() {
	model, limit := u.model, 0
	if rule := model.spec.Remember; rule != nil {
		limit = rule.Limit()
	}
	for waiting := model.waiting; len(waiting.numbers) > limit || waiting.size() > maxWaitingBytes; {
		model.write(func() { waiting.remove(waiting.oldest().id) })
		u.countDropped()
	}
}

// countDropped counts a point that lost its wait early. A turn has one event for all.
func (u *Unit) countDropped() {
	model, t := u.model, u.turn
	model.write(func() { model.waiting.dropped++ })
	u.touch()
	if t.dropped == 0 {
		u.announce(wire.Event{Type: wire.Dropped, Model: u.name})
		t.dropped = len(t.Result.Events)
	}
	t.Result.Events[t.dropped-1].Count++
}
