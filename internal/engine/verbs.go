package engine

import (
	"bytes"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// change applies a verb that manages a model.
func (e *Engine) change(m *entry.Message) (wire.Changed, error) {
	if m.Verb == wire.Reset || m.Verb == wire.Delete {
		// So that some other service's reply, aimed at this subject, does nothing.
		if err := wire.ParseRequest(m.Data, &struct{}{}); err != nil {
			return wire.Changed{}, wire.ErrBadInput.With("%s takes no body", m.Verb)
		}
	}
	switch m.Verb {
	case wire.Define, entry.Ensure:
		return e.define(m)
	case wire.Reset:
		return e.reset(m.Model)
	case wire.Delete:
		return e.delete(m.Model)
	case wire.Snap:
		return e.snapshotByHand(m)
	case wire.Rollback:
		return e.rollback(m)
	case wire.Import:
		return e.receive(m)
	}
	return wire.Changed{}, wire.ErrBadInput.With("%q is not a verb that changes a model", m.Verb)
}

func (e *Engine) define(m *entry.Message) (wire.Changed, error) {
	spec, err := wire.ParseSpec(m.Data)
	if err != nil {
		return wire.Changed{}, err
	}
	model := e.models[m.Model]
	switch {
	case model == nil:
	case bytes.Equal(encode(spec), encode(model.spec)):
		return wire.Changed{Result: wire.Unchanged, Seen: model.learner.Seen()}, nil
	case bytes.Equal(essence(spec), essence(model.spec)):
		return e.adjust(model, spec)
	case m.Verb == entry.Ensure && !model.blank():
		return wire.Changed{}, wire.ErrWrongState.With("the config's spec would discard what the model has learned, so the "+
			"model keeps its own; to start afresh, run: margin model define %s --spec FILE", m.Model)
	}
	s, err := newState(spec)
	if err != nil {
		return wire.Changed{}, err
	}
	result := wire.Replaced
	if model == nil {
		result = wire.Created
	}
	return e.install(m.Model, s, wire.Define, result)
}

// essence is the part of a spec that learning depends on.
func essence(spec wire.Spec) []byte {
	spec.Champion = ""
	return encode(wire.Spec{Config: spec.Resolved(), Features: spec.Features, Fields: spec.Fields})
}

// adjust gives a model a spec of the same essence, and keeps what it has learned.
func (e *Engine) adjust(model *Model, spec wire.Spec) (wire.Changed, error) {
	pages := page.Set{}
	model.binder.Save(pages.Put, true)
	binder, err := features.Load(spec, pages)
	if err != nil {
		return wire.Changed{}, err
	}
	window := model.window
	if spec.WindowPoints() != model.spec.WindowPoints() {
		window = online.NewWindow(spec.WindowPoints())
		for _, sample := range model.window.Samples() {
			window.Add(sample.Point, sample.Label)
		}
	}
	if model.write(func() { err = model.learner.SetChampion(spec.Champion) }); err != nil {
		return wire.Changed{}, err
	}
	model.adopt(&state{spec, model.learner, binder, window, model.ids})
	e.touch(model)
	e.retire(model)
	return wire.Changed{Result: wire.Updated, Seen: model.learner.Seen()}, nil
}

func (e *Engine) reset(name string) (wire.Changed, error) {
	model, err := e.find(name)
	if err != nil {
		return wire.Changed{}, err
	}
	s, err := newState(model.spec)
	if err != nil {
		return wire.Changed{}, err
	}
	return e.install(name, s, wire.Reset, wire.WasReset)
}

// install makes s the state of a model, new or old, after a snapshot of the old.
func (e *Engine) install(name string, s *state, verb wire.Verb, result wire.Result) (wire.Changed, error) {
	changed := wire.Changed{Result: result}
	model := e.models[name]
	size := s.learner.Size() + s.binder.Size()
	if model != nil {
		size -= model.learner.Size() + model.binder.Size()
	} else if err := e.checkRoom(); err != nil {
		return changed, err
	}
	if size > 0 && e.size+size > wire.MaxTotalSize {
		return changed, errFull
	}
	if model == nil {
		model = newModel(name, s)
		e.add(model)
	} else {
		changed.Snapshot = e.snapshotBefore(model, verb)
		model.adopt(s)
		e.touch(model)
		e.retire(model)
	}
	changed.Seen = s.learner.Seen()
	return changed, nil
}

func (e *Engine) delete(name string) (wire.Changed, error) {
	model, err := e.find(name)
	if err != nil {
		return wire.Changed{}, err
	}
	changed := wire.Changed{Result: wire.Deleted, Snapshot: e.snapshotBefore(model, wire.Delete)}
	e.mu.Lock()
	delete(e.models, name)
	e.mu.Unlock()
	delete(e.changed, name)
	e.deleted = append(e.deleted, name)
	e.size -= model.size
	e.changes.drop(folder(modelPrefix, name))
	e.changes.drop(folder(waitingPrefix, name))
	return changed, nil
}
