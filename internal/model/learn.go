package model

import (
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Decoded is a learn, or a run of them, that was read ahead of its turn. Its zero value
// is ready, and it can be used again once its messages are applied.
type Decoded struct {
	first, count int // of the turn's messages
	batch        point.Batch
	err          error
	options      *point.Options // those it was read with, which may have been replaced since
}

// Decode reads into d the learns from number first on that go [Together]. It is safe beside the writer and beside itself.
func (u *Unit) Decode(messages []entry.Message, first int, d *Decoded) {
	d.first, d.options = first, &defaultOptions
	if model := u.Model(); model != nil {
		d.options = model.options.Load()
	}
	messages = messages[first:]
	if d.count, _ = Together(messages); d.count > 1 {
		d.batch.DecodeRecords(d.count, func(i int) []byte { return messages[i].Data }, *d.options)
	} else {
		d.err = decode(&d.batch, messages[0].Data, messages[0].ContentType, *d.options)
	}
}

var defaultOptions = features.New(wire.Spec{}).Options("", false)

// learn applies a learn, and returns its reply if anyone waits for one.
func (u *Unit) learn(m *entry.Message, decoded *Decoded) ([]byte, error) {
	model := u.model
	if model == nil {
		if err := u.checkRoom(); err != nil {
			return nil, err
		}
		var err error
		if model, err = New(u.name, wire.Spec{}); err != nil {
			return nil, err
		}
	}
	if first, repeated := model.ids.find(m.ID); repeated {
		return u.reply(m, first, true), nil
	}
	if err := u.checkThawed("learns nothing"); err != nil {
		return nil, err
	}
	if _, ok := model.ids.find(m.Follows); !ok && m.Follows != "" {
		return nil, wire.ErrBusy.With("the message %q, which this one follows, has not been learned; send that one first", m.Follows)
	}

	batch, options := &u.turn.batch, model.options.Load()
	var err error
	if decoded != nil && decoded.count == 1 && decoded.options == options {
		batch, err = &decoded.batch, decoded.err
	} else {
		err = decode(batch, m.Data, m.ContentType, *options)
	}
	if err != nil {
		return nil, err
	}
	learned, err := u.teachMessage(model, batch, m.ID, m.Repeat)
	if err != nil {
		return nil, err
	}
	return u.reply(m, learned, false), nil
}

// teachMessage learns the labelled points of a message and records its id. If
// the model is new, it becomes the unit's.
func (u *Unit) teachMessage(model *Model, batch *point.Batch, id string, repeat bool) (receipt, error) {
	if err := u.teachLabelled(model, batch, repeat); err != nil {
		return receipt{}, err
	}
	learned := receipt{learned: len(batch.Points), seen: model.learner.Seen()}
	if id != "" {
		model.ids.add(id, learned, u.turn.Time)
	}
	if model != u.model {
		u.setModel(model)
	} else {
		u.touch()
	}
	return learned, nil
}

func (u *Unit) reply(m *entry.Message, r receipt, duplicate bool) []byte {
	if m.Reply == "" {
		return nil
	}
	return encode(wire.Learned{Model: m.Model, Learned: r.learned, Seen: r.seen, Duplicate: duplicate, Position: u.turn.Position, Replica: u.turn.Origin})
}

// teach learns a batch whole or not at all, and announces what it brought about.
// The caller must touch the model.
func (u *Unit) teach(model *Model, batch *point.Batch, lesson Lesson) error {
	lesson.used = u.used().Bytes
	if err := model.check(batch, &lesson); err != nil {
		return err
	}
	u.snapshotIfDue(model)
	u.prepare(model, batch, &lesson)
	u.turn.Result.Learned += len(batch.Points)
	err := model.trainChecked(batch, &lesson)
	model.refreshOptions()
	return err
}

// prepare has a lesson share the turn's processor, and tell of what it brings about.
func (u *Unit) prepare(model *Model, batch *point.Batch, lesson *Lesson) {
	lesson.pause, lesson.overlap = u.turn.Pause, u.turn.Overlap
	if model.beforeDrift == nil {
		model.beforeDrift = func() { u.snapshot(model, beforeDrift, "") }
	}
	lesson.Watch = func(i int, outcome online.Outcome, learner *online.Model) {
		name, seen := model.name, learner.Seen()
		if outcome.NewClass {
			// A classify may get in before the batch ends.
			model.newClass = true
			model.refreshOptions()
			class, _ := learner.Class(batch.Points[i].Label)
			u.announce(wire.Event{Type: wire.NewClass, Model: name, Seen: seen, Class: &class})
		}
		if outcome.Drift {
			u.announce(wire.Event{Type: wire.Drift, Model: name, Seen: seen})
		}
		if outcome.NewChampion {
			u.announce(wire.Event{Type: wire.NewChampion, Model: name, Seen: seen, Champion: learner.Champion()})
		}
	}
}
