package model

import (
	"bytes"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/window"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/wire"
)

// change applies a verb that manages a model.
func (u *Unit) change(m *entry.Message, in Input) (wire.Changed, error) {
	// So that some other service's reply, aimed at one of these subjects, does nothing.
	if m.Verb == wire.Reset && wire.ParseRequest(m.Data, &struct{}{}) != nil {
		return wire.Changed{}, wire.ErrBadInput.With("reset takes no body")
	}
	if m.Verb == wire.Delete && wire.ParseRequest(m.Data, new(wire.DeleteRequest)) != nil {
		return wire.Changed{}, wire.ErrBadInput.With(`delete takes no body but {"purge":true}`)
	}
	switch m.Verb {
	case wire.Define, entry.Ensure:
		return u.define(m)
	case wire.Reset:
		return u.reset()
	case wire.Delete:
		return u.delete()
	case entry.Purge:
		return u.purge(), nil
	case wire.Snap:
		return u.snapshotByHand(m)
	case wire.Rollback:
		return u.rollback(m, in)
	case wire.Relabel:
		return u.relabel(m)
	case wire.Retire:
		return u.retire(m)
	case wire.Import:
		return u.receive(m)
	}
	return wire.Changed{}, wire.ErrBadInput.With("%q is not a verb that changes a model", m.Verb)
}

func (u *Unit) define(m *entry.Message) (wire.Changed, error) {
	spec, err := wire.ParseSpec(m.Data)
	if err != nil {
		return wire.Changed{}, err
	}
	model, adjusted := u.model, spec
	if model != nil {
		adjusted.Labels = model.spec.Labels
	}
	switch {
	case model == nil:
	case bytes.Equal(encode(spec), encode(model.spec)):
		return wire.Changed{Result: wire.Unchanged, Seen: model.learner.Seen()}, nil
	case bytes.Equal(learningPart(adjusted), learningPart(model.spec)) && model.fits(spec.Classes):
		return u.adjust(model, adjusted)
	case m.Verb == entry.Ensure && !model.blank():
		wayOut := "to start afresh, run: margin model define %s --spec FILE"
		if u.followsStream() && u.fleet == nil {
			wayOut = "to learn its stream again under the new spec, run: margin model rebuild %s"
		}
		return wire.Changed{}, wire.ErrWrongState.With("the config's spec would discard what the model has learned, so the model keeps its own; "+wayOut, m.Model)
	}
	s, err := newState(spec)
	if err != nil {
		return wire.Changed{}, err
	}
	result := wire.Replaced
	if model == nil {
		result = wire.Created
	}
	return u.install(s, wire.Define, result)
}

// learningPart is the part of a spec that learning depends on.
func learningPart(spec wire.Spec) []byte {
	return encode(wire.Spec{Config: spec.Core(), Features: spec.Features, Fields: spec.Fields})
}

// fits reports whether a spec's list of classes allows all that the model has.
func (m *Model) fits(classes []online.Label) bool {
	_, unlisted := m.learner.Unlisted(classes)
	return !unlisted
}

// adjust gives a model a spec with the same learning part, and keeps what it has learned.
func (u *Unit) adjust(model *Model, spec wire.Spec) (wire.Changed, error) {
	pages := page.Set{}
	model.binder.Save(pages.Put, true)
	binder, err := features.Load(spec, pages)
	if err != nil {
		return wire.Changed{}, err
	}
	kept, hadNovelty := model.window, model.learner.Hosted().Detector() != nil
	if spec.WindowPoints() != model.spec.WindowPoints() {
		kept = model.window.Refilled(spec.WindowPoints(), func(label online.Label) (online.Label, bool) { return label, true })
	}
	next := &state{spec, model.learner, binder, kept, model.ids, model.past}
	if model.write(func() {
		if err = model.learner.SetConfig(spec.Config); err == nil {
			catchUp(model.learner, binder, model.window, hadNovelty)
			model.state = next // so that no answer has the new learner beside the old spec
		}
	}); err != nil {
		return wire.Changed{}, err
	}
	model.adopt(next)
	u.touch()
	u.expireByEntry()
	u.pushOut()
	return wire.Changed{Result: wire.Updated, Seen: model.learner.Seen(), Notes: model.decisionNotes()}, nil
}

// decisionNotes says at once that a watched class is mistyped, or that a target is out of reach.
func (m *Model) decisionNotes() []string {
	if m.spec.Decide.Class == nil || m.blank() {
		return nil
	}
	return m.learner.Info(false).Decision.Notes
}

// catchUp shows the window's points to a threshold or a novelty that has just been asked for, so that it holds at once.
func catchUp(learner *online.Model, binder *features.Binder, recent *window.Window, hadNovelty bool) {
	if learner.Config().Decide.Class != nil {
		learner.Recount(recent.Latest(online.RecentPoints))
	}
	if detector := learner.Hosted().Detector(); detector != nil && !hadNovelty {
		for _, s := range recent.Latest(online.RecentPoints) {
			detector.Learn(&novelty.Point{Dense: s.Dense, Words: binder.WordsOf(s.Point)}, nil)
		}
	}
}

func (u *Unit) reset() (wire.Changed, error) {
	model := u.model
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	s, err := newState(model.spec)
	if err != nil {
		return wire.Changed{}, err
	}
	return u.install(s, wire.Reset, wire.WasReset)
}

// install makes s the state of a model, new or old, after a snapshot of the old.
func (u *Unit) install(s *state, verb wire.Verb, result wire.Result) (wire.Changed, error) {
	changed := wire.Changed{Result: result}
	model := u.model
	size := s.learner.Size() + s.binder.Size()
	if model != nil {
		size -= model.learner.Size() + model.binder.Size()
	} else if err := u.checkRoom(); err != nil {
		return changed, err
	}
	if size > 0 && u.used().Bytes+size > wire.MaxTotalSize {
		return changed, errFull
	}
	if model == nil {
		u.setModel(newModel(u.name, s))
	} else {
		changed.Snapshot = u.snapshotBefore(verb)
		s.inherit(model.state, verb)
		model.adopt(s)
		u.touch()
		u.expireByEntry()
		u.pushOut()
	}
	changed.Seen = s.learner.Seen()
	return changed, nil
}

func (u *Unit) delete() (wire.Changed, error) {
	model := u.model
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	changed := wire.Changed{Result: wire.Deleted, Snapshot: u.snapshotBefore(wire.Delete)}
	if u.dropModel(); len(u.history.snapshots) == 0 {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.forgetCopies()
	}
	return changed, nil
}

func (u *Unit) dropModel() {
	u.giveUp("the model was deleted")
	u.dismiss()
	u.setModel(nil)
	u.leaveFleet()
	u.unsaved.drop(folder(modelPrefix, u.name), u.storedSize)
	u.unsaved.drop(folder(waitingPrefix, u.name), 0)
}
