package model

import (
	"bytes"
	"encoding/json"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// SourcePosition returns how far the model has read a user's stream. It is safe
// beside the writer. The position outlives the model, so that a reset or a delete
// does not replay the stream.
func (u *Unit) SourcePosition(stream string) entry.Position {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.sources[stream]
}

func (u *Unit) setSourcePosition(stream string, position entry.Position) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.sources == nil {
		u.sources = map[string]entry.Position{}
	}
	u.sources[stream] = position
}

// unfollowedKey is the page, beside a unit's positions, that is there while it
// follows none of those streams. No stream's name has a dot.
const unfollowedKey = ".unfollowed"

// FollowsStream reports whether the model's waiting points expire by the time of
// a source stream. It is safe beside the writer.
func (u *Unit) FollowsStream() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.followsStream()
}

func (u *Unit) followsStream() bool { return len(u.sources) > 0 && !u.unfollowed }

func (u *Unit) setUnfollowed(unfollowed bool) {
	if u.unfollowed == unfollowed || len(u.sources) == 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	var data []byte
	if u.unfollowed = unfollowed; unfollowed {
		data = []byte{1}
	}
	u.unsaved.put(folder(sourcePrefix, u.name)+unfollowedKey, data)
}

// observe applies a message from the model's source.
func (u *Unit) observe(m *entry.Message) error {
	if m.Source != nil {
		return u.observeStream(m)
	}
	// Publishers choose their ids for other readers, and may give one to several
	// events. Only the same id on the same body is a retry.
	id := m.ID
	if id != "" {
		id += "\x00" + string(m.Data)
	}
	if keyed(m) && u.fleet != nil {
		u.moveClock(u.turn.Time, u.fleet.longestStep())
		return u.distribute(m, id, u.turn.Time)
	}
	if u.model == nil || keyed(m) {
		return u.errNoModel()
	}
	if _, repeated := u.model.ids.find(id); repeated {
		return nil
	}
	return u.takeEvent(m, id, u.turn.Time)
}

func (u *Unit) errNoModel() error {
	return wire.ErrNotFound.With("there is no model %q, so its source is not read until it is defined again", u.name)
}

// observeStream applies a message of a source stream, if it is the next. Its position
// alone tells a repeat. The position moves on only past an event that was taken, or
// refused for what it holds, or counted as missed.
func (u *Unit) observeStream(m *entry.Message) error {
	source, result := m.Source, &u.turn.Result
	u.setUnfollowed(false)
	read, begun := u.sources[source.Stream]
	fresh := !begun || !read.Covers(source.Position)
	if !fresh && !source.Passed {
		return nil
	}
	if !read.Covers(source.After) {
		result.Unread = true
		return nil
	}
	err := u.expireByStream(max(source.Time, source.Until))
	switch {
	case err != nil || source.Passed:
	case keyed(m) && u.fleet != nil:
		err = u.distribute(m, "", source.Time)
	case u.model == nil || keyed(m):
		result.Unread, result.Obstacle = true, u.errNoModel()
		return nil
	default:
		err = u.takeEvent(m, "", source.Time)
	}
	if lacksRoom(err) {
		result.Unread, result.Obstacle, result.NoRoom = true, err, err
		return nil
	}
	if fresh {
		u.advance(source, read)
	}
	return err
}

// advance moves the position in a stream on from read.
func (u *Unit) advance(source *entry.Source, read entry.Position) {
	to, missed := source.Position, source.Missed
	// Another replica may have read on, into what this one passed or missed.
	if source.Passed && read != source.After {
		if to.Sequence <= read.Sequence {
			return
		}
		to.Time, missed = max(to.Time, read.Time), min(missed, to.Sequence-read.Sequence)
	}
	if missed > 0 {
		u.announce(wire.Event{Type: wire.Missed, Model: u.name, Stream: source.Stream, Count: missed, AtMost: source.AtMost})
	}
	u.moveSource(source.Stream, to)
}

func (u *Unit) moveSource(stream string, to entry.Position) {
	u.setSourcePosition(stream, to)
	u.unsaved.put(folder(sourcePrefix, u.name)+stream, page.Encode(to.Code))
}

// takeEvent learns an event's labelled points, and answers the others, which wait from that time on.
func (u *Unit) takeEvent(m *entry.Message, id string, at int64) error {
	if isAnswer(m.Data) {
		return errAnswer
	}
	if err := decodeEvent(&u.turn.batch, m, &u.model.spec, u.model.asking()); err != nil {
		return err
	}
	return u.takePoints(m, &u.turn.batch, id, at)
}

// decodeEvent reads an event's points for a model of that spec, from its options for a classify.
func decodeEvent(batch *point.Batch, m *entry.Message, spec *wire.Spec, options point.Options) error {
	options.Foreign = spec.Preset != online.Novelty // whose rows never end in a label
	return decode(batch, m.Data, m.ContentType, options)
}

// takePoints is [Unit.takeEvent] for points that were read from the event.
func (u *Unit) takePoints(m *entry.Message, batch *point.Batch, id string, at int64) error {
	model := u.model
	if u.used().Bytes >= learningStopsAt && m.Source != nil {
		return errFull
	}
	if model.spec.Preset == online.Novelty {
		return u.takeUnlabelled(m, batch, id)
	}
	labelled, unlabelled := u.turn.split(batch)
	reply, err := answerSource(model, unlabelled, m)
	if err != nil {
		return err
	}
	var frozen error
	if len(labelled.Points) > 0 && model.spec.Frozen {
		frozen = u.checkThawed("learns nothing")
		u.endWaits(labelled)
	} else if len(labelled.Points) > 0 {
		if _, err := u.teachMessage(model, labelled, id, false); err != nil {
			return err
		}
	}
	u.keep(unlabelled, reply.Served, at, m.Source != nil)
	u.publish(m, reply)
	return frozen
}

var errAnswer = wire.ErrBadInput.With("the event is one of margin's answers, whose label is a guess; to teach a true label, send it without score, probability, learner and seen")

// isAnswer reports whether an event is an answer of margin's that has lost its
// headers on the way, whatever the order and spacing of its fields.
func isAnswer(data []byte) bool {
	if !bytes.Contains(data, []byte(`"seen"`)) {
		return false
	}
	var fields struct {
		Learner, Seen, Score, Probability, Novelty json.RawMessage
		Results                                    []struct{ Novelty json.RawMessage }
	}
	if json.Unmarshal(data, &fields) != nil || fields.Seen == nil {
		return false
	}
	if fields.Learner == nil {
		return fields.Novelty != nil || len(fields.Results) > 0 && fields.Results[0].Novelty != nil
	}
	return fields.Results != nil || fields.Score != nil && fields.Probability != nil
}
