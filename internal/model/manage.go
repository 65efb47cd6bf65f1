package model

import (
	"cmp"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// manage applies a verb, with what that means for a frozen model, the keys that were set, and a successor.
func (u *Unit) manage(m *entry.Message, in Input) (wire.Changed, error) {
	switch m.Verb {
	case wire.Reset, wire.Relabel, wire.Retire, wire.Rebuild:
		if err := u.checkThawed("takes no " + string(m.Verb)); err != nil {
			return wire.Changed{}, err
		}
	}
	switch m.Verb {
	case wire.Set:
		return u.set(m)
	case entry.Ensure:
		return u.ensure(m)
	case wire.Rebuild:
		return u.rebuild(m)
	}
	wasFrozen := u.frozen()
	changed, err := u.change(m, in)
	if err != nil {
		return changed, err
	}
	if m.Verb == wire.Define {
		u.setOverrides(nil)
	}
	// A config that is silent about it must not thaw a model that came frozen.
	if u.frozen() && (m.Verb == wire.Define || m.Verb == wire.Import && !wasFrozen) {
		u.setOverrides(u.model.overrides.with(override{key: frozenKey}))
	}
	switch changed.Result {
	case wire.Updated, wire.Replaced, wire.WasReset, wire.RolledBack, wire.Imported:
		u.giveUp("the verb " + string(m.Verb) + " came meanwhile")
	}
	return changed, nil
}

const frozenKey = "frozen"

func (u *Unit) frozen() bool { return u.model != nil && u.model.spec.Frozen }

// checkThawed refuses for a frozen model, which does or takes what is said.
func (u *Unit) checkThawed(so string) error {
	if !u.frozen() {
		return nil
	}
	return wire.ErrWrongState.With("model %q is frozen, so it %s; to end that, take `frozen` out of the config, or run: margin model set %[1]s frozen=false", u.name, so)
}

// inherit gives a state what it keeps of the one that a verb has it replace.
func (s *state) inherit(old *state, verb wire.Verb) {
	switch l := old.lineage; verb {
	case wire.Reset, wire.Define, wire.Import:
		s.lineage = lineage{stream: l.stream, purity: purityOf(s), skips: l.skips, edits: l.edits}
	case wire.Rollback:
		s.lineage.stream = cmp.Or(s.lineage.stream, l.stream)
	}
	switch verb {
	case wire.Reset:
		s.overrides = old.overrides
	case wire.Import, wire.Rollback: // which is how a frozen model gets another version
		if old.spec.Frozen {
			s.spec.Frozen = true
			s.overrides = s.overrides.with(old.overrides.only(func(item override) bool { return item.key == frozenKey })...)
		}
	}
}
