package model

import (
	"cmp"
	"crypto/sha256"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// This file takes a fleet's events to the models of their keys.

// A fleet makes no model past these, so that a flood of keys leaves room for all
// models to grow, and for others to be made.
const (
	fleetsStopAtModels = wire.MaxModels / 10 * 9
	fleetsStopAtBytes  = wire.MaxTotalSize / 2
)

// maxUnsureCopies bounds the bytes that an event with many keys may take in their unsure answers.
const maxUnsureCopies = 64 << 20

var (
	errFleetFull  = wire.ErrTooLarge.With("the fleet has %d models, which is the limit, so a new key gets none; set source.idle to clear out old ones", wire.MaxFleet)
	errNoRoomLeft = wire.ErrTooLarge.With("a new key gets no model once there are %d models, or they take %d MiB together; set source.idle to clear out old ones",
		fleetsStopAtModels, fleetsStopAtBytes>>20)
)

// keyed reports whether a message is an event for a fleet's models.
func keyed(m *entry.Message) bool {
	return m.Event != nil && (m.Event.Key != "" || m.Event.KeyField != "")
}

// A share is one key's part of an event.
type share struct {
	key string
	// points is nil where that is the whole event.
	points *point.Batch
}

// distribute gives an event to the model of each key in it. What a model refuses is
// reported under its own name. An error is for the whole event, or for want of room.
func (u *Unit) distribute(m *entry.Message, id string, at int64) error {
	shares, err := u.fleet.share(m, &u.turn.batch)
	if err != nil {
		return err
	}
	if len(shares) > 1 && id != "" { // each model would read all of it
		sum := sha256.Sum256([]byte(id))
		id = string(sum[:])
	}
	var missed error
	for _, s := range shares {
		other := u.group.guest(wire.MemberName(u.name, s.key))
		u.group.visit(other, func() {
			fresh := other.model == nil
			if why := other.admit(u, s.key); why != nil {
				missed = why
			} else if err = other.takeShare(m, s, id, at); err != nil && !lacksRoom(err) {
				other.announce(wire.Event{Type: wire.Rejected, Model: other.name, Error: Refusal(err), MessageID: m.ID})
			}
			if fresh && err != nil && !other.model.spec.Frozen {
				other.deleteMember()
			}
		})
		if lacksRoom(err) {
			return err
		}
		err = nil
	}
	if missed != nil {
		u.countMissed(m, Refusal(missed))
	}
	return nil
}

// takeShare gives a member its part of an event.
func (u *Unit) takeShare(m *entry.Message, s share, id string, at int64) (err error) {
	// An event is read again if one of its later keys found no room.
	if _, repeated := u.model.ids.find(id); repeated || m.Source != nil && m.Source.Position == u.member.read {
		return nil
	}
	if s.points == nil {
		err = u.takeEvent(m, id, at)
	} else {
		err = u.takePoints(m, s.points, id, at)
	}
	if !lacksRoom(err) {
		u.noteEvent(m)
	}
	return err
}

// admit sees to it that the unit has the model of head's fleet for a key, or says why it cannot.
func (u *Unit) admit(head *Unit, key string) error {
	switch used := u.used(); {
	case u.member != nil && u.member.head == head && u.member.Key == key:
		return nil
	case u.model != nil:
		return wire.ErrWrongState.With("the model %q is not one that the fleet made, so its key's events are not learned; delete it, and the fleet makes its own", u.name)
	case head.fleet.members.Len() >= wire.MaxFleet:
		return errFleetFull
	case used.Models >= fleetsStopAtModels || used.Bytes >= fleetsStopAtBytes:
		return errNoRoomLeft
	}
	if head.model != nil && !head.model.blank() {
		if err := u.copyModel(head); err != nil {
			return err
		}
	}
	// A copy keeps its own spec where it would lose what it has learned, as its original has.
	if err := u.takeTable(head.fleet); u.model == nil {
		return err
	}
	u.enrol(head, strings.Clone(key))
	return nil
}

// copyModel gives a unit that has no model what an export of another's would.
func (u *Unit) copyModel(from *Unit) error {
	pages := page.Set{}
	from.model.saveLearned(pages.Put)
	s, err := loadState(pages)
	if err == nil {
		_, err = u.install(s, wire.Import, wire.Imported)
	}
	if err == nil {
		u.noteCopy(from.name)
	}
	return err
}

// countMissed counts an event whose key has no model. A run of them has one event for all.
func (u *Unit) countMissed(m *entry.Message, why *wire.Error) {
	if events := u.turn.Result.Events; len(events) > 0 {
		if last := &events[len(events)-1]; last.Type == wire.Missed && last.Model == u.name && last.Error != nil && *last.Error == *why {
			last.Count++
			return
		}
	}
	event := wire.Event{Type: wire.Missed, Model: u.name, Count: 1, Error: why}
	if m.Source != nil {
		event.Stream = m.Source.Stream
	}
	u.announce(event)
}

// share finds the keys of an event, in the order in which they first come. It uses scratch meanwhile.
func (f *fleet) share(m *entry.Message, scratch *point.Batch) ([]share, error) {
	field := m.Event.KeyField
	if field == "" {
		return []share{{key: m.Event.Key}}, nil
	}
	if isAnswer(m.Data) {
		return nil, errAnswer
	}
	keys, err := readKeys(m, scratch)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	var shares []share
	numbers := map[string]int{}
	for _, key := range keys {
		if _, known := numbers[key]; !known {
			numbers[key], shares = len(shares), append(shares, share{key: key})
		}
	}
	if len(shares) == 1 {
		return shares, nil
	}
	if m.Event.Unsure != "" && len(shares) > maxUnsureCopies/len(m.Data) {
		return nil, wire.ErrTooLarge.With("the event has %d keys and %d bytes, too much to go with each key's unsure answer; split it", len(shares), len(m.Data))
	}
	spec, err := wire.ParseSpec(f.Spec)
	if err != nil {
		return nil, err
	}
	all := new(point.Batch)
	if err := decodeEvent(all, m, &spec, features.New(spec).Options("", true)); err != nil {
		return nil, err
	} else if len(all.Points) != len(keys) {
		return nil, wire.ErrBadInput.With("the event's first row may be a header or a point; name the label's column in it")
	}
	for i, key := range keys {
		s := &shares[numbers[key]]
		s.points = cmp.Or(s.points, &point.Batch{Columns: all.Columns, LabelName: all.LabelName, AfterLabel: all.AfterLabel})
		s.points.Points = append(s.points.Points, all.Points[i])
	}
	return shares, nil
}

// readKeys returns the key of each of an event's points, by reading its field as their id.
func readKeys(m *entry.Message, batch *point.Batch) (keys []string, err error) {
	field := m.Event.KeyField
	options := point.Options{ID: field, Label: "\x00", Unlabelled: true, Foreign: true, Keep: func(string) bool { return false }}
	if point.Fold(field) != "id" {
		options.Listed = func(string) bool { return true } // so that "id" does not stand in for it
	}
	if err := decode(batch, m.Data, m.ContentType, options); err != nil {
		return nil, err
	}
	format, _ := point.FormatOf(m.ContentType, m.Data) // it was decoded
	for i := range batch.Points {
		key := batch.Points[i].IDText()
		if key == "" || format == point.Binary {
			return nil, wire.ErrBadInput.With("line %d: there is no string or number in the field %q, which source.per names", batch.Points[i].Line, field)
		}
		keys = append(keys, strings.Clone(key))
	}
	return keys, nil
}
