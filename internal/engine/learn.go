package engine

import (
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Decoded is a learn that was read ahead of the fold. Its zero value is ready,
// and it can be used again once its entry is applied.
type Decoded struct {
	batch   point.Batch
	err     error
	options *point.Options // those it was read with, which may have been replaced since
}

// Decode reads a learn's points into d. It is safe beside the fold and beside itself.
func (e *Engine) Decode(m *entry.Message, d *Decoded) {
	d.options = &defaultOptions
	if model, err := e.Model(m.Model); err == nil {
		d.options = model.options.Load()
	}
	d.err = decode(&d.batch, m.Data, m.ContentType, *d.options)
}

var defaultOptions = features.New(wire.Spec{}).Options("", false)

// learn applies a learn, and returns its reply if anyone waits for one.
func (e *Engine) learn(m *entry.Message, decoded *Decoded) ([]byte, error) {
	model, exists := e.models[m.Model]
	if !exists {
		if err := e.checkRoom(); err != nil {
			return nil, err
		}
		var err error
		if model, err = NewModel(m.Model, wire.Spec{}); err != nil {
			return nil, err
		}
	}
	if first, repeated := model.ids.find(m.ID); repeated {
		return e.reply(m, first, true), nil
	}
	if _, ok := model.ids.find(m.Follows); !ok && m.Follows != "" {
		return nil, wire.ErrBusy.With("the message %q, which this one follows, has not been learned; send that one first", m.Follows)
	}

	batch, options := &e.batch, model.options.Load()
	var err error
	if decoded != nil && decoded.options == options {
		batch, err = &decoded.batch, decoded.err
	} else {
		err = decode(batch, m.Data, m.ContentType, *options)
	}
	if err != nil {
		return nil, err
	}
	if err := e.teachLabelled(model, batch, m.Repeat); err != nil {
		return nil, err
	}
	learned := receipt{learned: len(batch.Points), seen: model.learner.Seen()}
	if m.ID != "" {
		model.ids.add(m.ID, learned)
	}
	if !exists {
		e.add(model)
	}
	e.touch(model)
	return e.reply(m, learned, false), nil
}

func (e *Engine) reply(m *entry.Message, r receipt, duplicate bool) []byte {
	if m.Reply == "" {
		return nil
	}
	return encode(wire.Learned{Model: m.Model, Learned: r.learned, Seen: r.seen, Duplicate: duplicate, Position: e.position(), Replica: e.entry.Origin})
}

// teach learns a batch whole or not at all, and announces what it brought about.
// The caller must touch the model.
func (e *Engine) teach(model *Model, batch *point.Batch, lesson Lesson) error {
	lesson.used, lesson.pause = e.size, e.Pause
	if err := model.check(batch, e.size); err != nil {
		return err
	}
	e.snapshotIfDue(model)
	lesson.Watch = func(i int, outcome online.Outcome, learner *online.Model) {
		name, seen := model.name, learner.Seen()
		if outcome.NewClass {
			// A classify may get in before the batch ends.
			model.newClass = true
			model.review()
			class, _ := learner.Class(batch.Points[i].Label)
			e.announce(wire.Event{Type: wire.NewClass, Model: name, Seen: seen, Class: &class})
		}
		if outcome.Drift {
			e.announce(wire.Event{Type: wire.Drift, Model: name, Seen: seen})
		}
		if outcome.NewChampion {
			e.announce(wire.Event{Type: wire.NewChampion, Model: name, Seen: seen, Champion: learner.Champion()})
		}
	}
	e.result.Learned += len(batch.Points)
	if e.taught != model {
		e.release()
		e.taught = model
	}
	err := model.train(batch, &lesson)
	model.review()
	return err
}
