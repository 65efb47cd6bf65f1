package model

import (
	"errors"
	"fmt"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
)

// relabel renames a class, or merges it into another. The spec follows wherever it names the class.
func (u *Unit) relabel(m *entry.Message) (wire.Changed, error) {
	var request wire.RelabelRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Changed{}, err
	}
	model, from, to := u.model, request.From.String(), request.To.String()
	if from == "" || to == "" {
		return wire.Changed{}, wire.ErrBadInput.With(`relabel takes the class and its new label, as in {"from":"biling","to":"billing"}`)
	}
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	old, label, err := model.learner.CheckRelabel(from, to)
	if errors.Is(err, online.ErrLimit) {
		return wire.Changed{}, wire.ErrTooLarge.With("to: %s", err)
	} else if err != nil {
		return wire.Changed{}, err
	}
	changed := wire.Changed{Result: wire.Unchanged, Seen: model.learner.Seen()}
	if old == label {
		return changed, nil
	}
	changed.Result = wire.Relabelled
	if class, known := model.learner.Class(to); known && class != old {
		changed.Result = wire.Merged
	} else if fault := model.lookalikeFault(old, label); fault != "" {
		return wire.Changed{}, wire.ErrBadInput.With("%s", fault)
	}
	changed.Snapshot = u.snapshotBefore(wire.Relabel)
	next := *model.state
	next.spec = relabelSpec(model.spec, old, label)
	next.window = model.window.Refilled(model.spec.WindowPoints(), func(l online.Label) (online.Label, bool) {
		if l == old {
			return label, true
		}
		return l, true
	})
	before, recent := model.spec.Keys(), next.window.Latest(online.RecentPoints)
	if model.write(func() {
		model.waiting.relabel(old.String(), label.String())
		err = model.learner.Relabel(from, to, recent)
		model.state = &next
	}); err != nil {
		return wire.Changed{}, err
	}
	model.adopt(&next)
	u.touch()
	u.keepAgainstConfig(before)
	changed.Notes = model.decisionNotes()
	return changed, nil
}

// lookalikeFault says why a class should not take a label that is nearly another's, or is empty.
// Labels like true and 1 may meet, since classes are renamed one at a time.
func (m *Model) lookalikeFault(class, label online.Label) string {
	for _, other := range m.learner.Classes() {
		if other != class && m.spec.Labels != plain.AsWritten && bareKey(other) == bareKey(label) {
			return fmt.Sprintf("the label %q looks like the class %q; to merge the two, write it exactly so", label, other)
		}
	}
	return ""
}

func relabelSpec(spec wire.Spec, from, to online.Label) wire.Spec {
	spec.Config = spec.Relabelled(from, to)
	if r := spec.Remember; isOtherwise(&spec, from) {
		spec.Remember = &wire.Remember{Count: r.Count, For: r.For, Otherwise: &to}
	}
	return spec
}

func isOtherwise(spec *wire.Spec, class online.Label) bool {
	r := spec.Remember
	return r != nil && r.Otherwise != nil && spec.Labels.Parse(r.Otherwise.String()).Key() == class.Key()
}

// keepAgainstConfig keeps a reload from undoing the keys that have changed since they were as before.
func (u *Unit) keepAgainstConfig(before wire.Keys) {
	var changed overrides
	for _, key := range before.Differing(u.model.spec.Keys()) {
		changed = append(changed, override{key: key, configured: before[key]})
	}
	u.setOverrides(changed.with(u.model.overrides...))
}

// retire removes a class. The spec may go on naming it, since it may be taught again.
func (u *Unit) retire(m *entry.Message) (wire.Changed, error) {
	var request wire.RetireRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Changed{}, err
	}
	model, text := u.model, request.Class.String()
	if text == "" {
		return wire.Changed{}, wire.ErrBadInput.With(`retire takes the class, as in {"class":"billing"}`)
	}
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	class, err := model.learner.CheckRetire(text)
	if err != nil {
		return wire.Changed{}, err
	}
	if isOtherwise(&model.spec, class) {
		return wire.Changed{}, wire.ErrWrongState.With("%q is remember.otherwise, so the next point to expire would teach it again; change that first", class)
	}
	changed := wire.Changed{Result: wire.Retired, Seen: model.learner.Seen(), Snapshot: u.snapshotBefore(wire.Retire)}
	next := *model.state
	next.window = model.window.Refilled(model.spec.WindowPoints(), func(l online.Label) (online.Label, bool) { return l, l != class })
	if model.write(func() { err, model.state = model.learner.Retire(text), &next }); err != nil {
		return wire.Changed{}, err
	}
	model.adopt(&next)
	u.touch()
	changed.Notes = model.decisionNotes()
	return changed, nil
}
