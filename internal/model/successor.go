package model

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// maxHeldBytes bounds the messages that a successor has yet to catch up with.
const maxHeldBytes = wire.MaxModelSize / 4

// An Order is the body of a promote or a rebuild, with what the daemon knows from
// its config and of the stream. So every replica applies the same one.
type Order struct {
	wire.PromoteRequest
	wire.RebuildRequest
	// Table is the config's spec for the model, and Stream and Filter are its source.
	Table          wire.Spec
	Stream, Filter string
	// First and Last are the ends of what the stream holds, and Holes says that
	// messages between them were deleted. Only a rebuild has these.
	First, Last entry.Position
	Holes       bool
}

// A successor is a model that takes the place of the unit's own once both stand at
// one position of the source stream. For a rebuild it starts blank, and for a promote
// as a copy. It is a unit within the unit, which gets the stream as [entry.Replay],
// and whose answers and events go nowhere.
type successor struct {
	*Unit
	order Order
	verb  wire.Verb
	reply string // where a promote's verdict goes
	began int64
	// ahead says that a copy began beyond the old model, and so only waits for that.
	ahead bool
	// counted says that only a count of points can tell whether a rebuild loses any. Then leftOut counts those skipped.
	counted bool
	leftOut int64
	// refused counts the messages that it did not take, and refusal is why not the first.
	refused int
	refusal string
	// held has the messages that changed the old model from outside the stream. The
	// successor gets each when it has read as far as the old model had.
	held      page.Queue[heldMessage]
	heldBytes int64

	ownTurn     Turn
	unread      int
	headUnsaved bool
	heldUnsaved bool
}

// A heldMessage is an entry of one message, which is due when the source stream
// has been read up to a sequence number, and its points have expired up to a time.
type heldMessage struct {
	due entry.Position
	entry.Entry
}

// A Succession tells the daemon what to read for a unit's successor. Its zero value says that there is none.
type Succession struct {
	// Reading changes whenever the stream must be read anew, from At.
	Reading
	At entry.Position
}

// A Reading is one run through a stream.
type Reading struct {
	Stream, Filter string
	began          int64
	unread         int
}

// Succession returns what the unit's successor needs.
func (u *Unit) Succession() Succession {
	s := u.successor
	if s == nil || s.ahead {
		return Succession{}
	}
	return Succession{Reading{s.order.Stream, s.order.Filter, s.began, s.unread}, s.at()}
}

// newSuccessor returns one that has that state, and has read the stream up to at.
func (u *Unit) newSuccessor(m *entry.Message, order Order, from *state, at entry.Position) *successor {
	s := &successor{Unit: &Unit{name: u.name, standby: true}, order: order, verb: m.Verb, reply: m.Reply, began: u.turn.Time, headUnsaved: true}
	u.within(s, u.turn.Time, func() {
		s.setModel(newModel(u.name, from))
		if order.Stream != "" {
			s.moveSource(order.Stream, at)
		}
	})
	return s
}

func (s *successor) at() entry.Position { return s.sources[s.order.Stream] }

// within does work as a turn of the successor's, at that time.
func (u *Unit) within(s *successor, time int64, work func()) {
	s.ownTurn.Time, s.ownTurn.Usage, s.ownTurn.Pause = time, u.used(), u.turn.Pause
	s.Begin(&s.ownTurn)
	work()
	s.unlock()
	s.End()
}

// checkNoSuccessor refuses a promote or a rebuild while another is under way.
func (u *Unit) checkNoSuccessor() error {
	if u.successor == nil {
		return nil
	}
	return wire.ErrWrongState.With("a %s of model %q is under way; wait for it, or call it off with `margin model snapshot %[2]s` and then `margin model rollback %[2]s`", u.successor.verb, u.name)
}

// appoint makes s the unit's successor.
func (u *Unit) appoint(s *successor) {
	u.dismiss()
	u.successor = s
	u.handOverWaiting(s)
	u.takeOverIfLevel()
}

// dismiss forgets the successor, or why the last one was given up.
func (u *Unit) dismiss() {
	if u.successor != nil {
		u.unsaved.drop(folder(successorPrefix, u.name), u.successor.storedSize+u.successor.heldBytes)
	} else if u.failure != "" {
		u.unsaved.put(folder(successorPrefix, u.name)+failureKey, nil)
	}
	u.successor, u.failure = nil, ""
}

// giveUp ends a promote or a rebuild that is under way, and leaves the model as it is.
func (u *Unit) giveUp(why string) {
	s := u.successor
	if s == nil {
		return
	}
	u.dismiss()
	refusal := wire.ErrWrongState.With("the %s was given up, since %s", s.verb, why)
	u.announce(wire.Event{Type: wire.Rejected, Model: u.name, Error: refusal})
	if s.verb == wire.Promote {
		u.answerPromote(s, nil, refusal)
	} else if u.model != nil {
		u.failure = refusal.Description
		u.unsaved.put(folder(successorPrefix, u.name)+failureKey, []byte(u.failure))
	}
}

// passOn holds a message for the successor, if there is one.
func (u *Unit) passOn(m *entry.Message) {
	s := u.successor
	switch {
	case s == nil, s.verb == wire.Promote && (m.Verb == wire.Set || m.Verb == entry.Ensure): // it takes the old model's keys in the end
		return
	case s.verb == wire.Rebuild && u.model.spec.Frozen:
		u.giveUp("the model was frozen")
		return
	}
	u.holdForSuccessor(entry.Message{
		Verb: m.Verb, Model: u.name, Data: bytes.Clone(m.Data), ContentType: m.ContentType, Repeat: m.Repeat, Served: m.Served,
	})
	if s.heldBytes > maxHeldBytes {
		u.giveUp(fmt.Sprintf("more than %d MiB of points came from outside the stream meanwhile", maxHeldBytes>>20))
	}
}

// holdForSuccessor holds a message until the successor stands where the model does now.
func (u *Unit) holdForSuccessor(m entry.Message) {
	s := u.successor
	s.hold(entry.Position{Sequence: u.sources[s.order.Stream].Sequence, Time: u.model.expiredBy()}, u.turn.Time, m)
}

func (s *successor) hold(due entry.Position, time int64, m entry.Message) {
	s.held.Push(heldMessage{due, entry.Entry{Origin: s.name, Time: time, Messages: []entry.Message{m}}})
	s.heldBytes, s.heldUnsaved = s.heldBytes+int64(m.Size()), true
}

// deliver gives the successor the messages that are held for it, up to a sequence
// number. It reports whether the successor still stands.
func (u *Unit) deliver(s *successor, upTo uint64) bool {
	for len(s.held.Items()) > 0 && s.held.Items()[0].due.Sequence <= upTo {
		held := s.held.Pop()
		s.heldBytes -= int64(held.Messages[0].Size())
		if !s.ahead { // or it may hold points that have had their labels since
			u.within(s, held.Time, func() { _ = s.expire(held.due.Time) }) // without room, they go on waiting
		}
		if !u.give(s, &held.Messages[0], held.Time) {
			return false
		}
	}
	return true
}

// give applies a message to the successor, and reports whether that still stands. What
// it refuses is passed over, as by a model that had its spec from the start.
func (u *Unit) give(s *successor, m *entry.Message, time int64) bool {
	u.within(s, time, func() {
		if m.Verb == handOver {
			s.takeWaiting(m.Data)
		} else if _, err := s.attend(m, Input{}); lacksRoom(err) {
			s.noteRoom(err)
		} else if err != nil && m.Verb != entry.Ensure { // which the daemon reports of the model in use
			s.refused, s.refusal, s.headUnsaved = s.refused+1, cmp.Or(s.refusal, Refusal(err).Description), true
		}
	})
	switch result := &s.ownTurn.Result; {
	case result.NoRoom != nil:
		u.giveUp(result.NoRoom.Error())
	case s.verb == wire.Rebuild && s.model.spec.Frozen:
		u.giveUp("the model was frozen")
	case result.Unread:
		s.unread++
	}
	return u.successor == s
}

// refusals returns a clause on the messages that the successor did not take, or nothing.
func (s *successor) refusals() string {
	if s.refused == 0 {
		return ""
	}
	return fmt.Sprintf(" (it rejected %d, the first for: %s)", s.refused, s.refusal)
}

// reportRefused sums up, as a successor takes over, what it did not take.
func (u *Unit) reportRefused(s *successor) {
	if s.refused > 0 {
		u.announce(wire.Event{Type: wire.Rejected, Model: u.name, Error: wire.ErrBadInput.With("the %s passed over messages%s", s.verb, s.refusals())})
	}
}

// replay applies a message of the source stream to the successor.
func (u *Unit) replay(m *entry.Message) {
	s := u.successor
	if s == nil || s.ahead || m.Source == nil || m.Source.Stream != s.order.Stream {
		return
	}
	source, at := *m.Source, s.at()
	event := entry.Message{Verb: entry.Observe, Model: u.name, Data: m.Data, ContentType: m.ContentType, Source: &source}
	skipped := s.verb == wire.Rebuild && !source.Passed && s.model.lineage.leavesOut(source.Sequence)
	if at.Covers(source.After) && source.Sequence > at.Sequence {
		switch first := u.model.lineage.first.Sequence; {
		case source.Missed == 0:
		case s.verb == wire.Promote:
			u.announce(wire.Event{Type: wire.Missed, Model: u.name, Stream: source.Stream, Count: source.Missed, AtMost: source.AtMost})
		case !s.order.Force && first != 0 && first <= source.Sequence:
			u.giveUp(fmt.Sprintf("the stream %s dropped messages before they were read again; to do without them, add --force", source.Stream))
			return
		}
		if s.leapt(at, &source, u.sources[source.Stream]) {
			u.takeOver()
			return
		}
		if !u.deliver(s, source.Sequence-1) {
			return
		}
		if skipped && s.counted {
			s.countLeftOut(&event)
		}
	}
	if source.Passed = source.Passed || skipped; u.give(s, &event, u.turn.Time) {
		u.takeOverIfLevel()
	}
}

// leapt reports whether a message takes one of the two models from one side of the
// other's position to the other side. No event lies between, so they are as good as level.
func (s *successor) leapt(from entry.Position, m *entry.Source, other entry.Position) bool {
	return from.Covers(m.After) && from.Sequence < other.Sequence && other.Sequence < m.Sequence && s.pastSkips(other)
}

// pastSkips reports whether the old model, from that position on, would read nothing that is to be left out.
func (s *successor) pastSkips(at entry.Position) bool {
	for _, span := range s.order.Skip {
		if span[1] > at.Sequence {
			return false
		}
	}
	return true
}

func (u *Unit) takeOverIfLevel() {
	if s := u.successor; s != nil && s.at().Sequence == u.sources[s.order.Stream].Sequence && s.pastSkips(s.at()) {
		u.takeOver()
	}
}

// takeOver puts the successor in the old model's place.
func (u *Unit) takeOver() {
	switch s := u.successor; {
	case !u.deliver(s, ^uint64(0)):
	case s.verb == wire.Promote:
		u.endPromote(s)
	default:
		u.endRebuild(s)
	}
}
