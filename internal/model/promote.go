package model

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// A Copy is one unit's model as it was between two turns, for another unit to take on.
type Copy struct {
	name      string
	pages     page.Set // nil if there was no model
	waiting   []waiter
	at        entry.Position // in the stream that it read last
	originals []string
}

// Lender returns the model of which a message needs a [Copy] in its [Turn], or "".
func Lender(m *entry.Message) string {
	if m.Verb != wire.Promote {
		return ""
	}
	var request wire.PromoteRequest
	if json.Unmarshal(m.Data, &request) != nil || !wire.ValidName(request.From) {
		return ""
	}
	return request.From
}

// Lend returns a copy of the unit's model, and changes nothing. Call it between turns.
func (u *Unit) Lend() *Copy {
	c := &Copy{name: u.name, originals: u.originals}
	if m := u.model; m != nil {
		c.pages, c.waiting, c.at = page.Set{}, m.waiting.list(), u.sources[m.lineage.stream]
		m.save(c.pages.Put, true)
	}
	return c
}

// promote appoints a copy of another model as the successor. Unless it is refused,
// its verdict is given when that takes over, which may be in a later turn.
func (u *Unit) promote(m *entry.Message) error {
	var order Order
	if err := cmp.Or(wire.ParseRequest(m.Data, &order), u.checkNoSuccessor()); err != nil {
		return err
	}
	lent := u.turn.Copy
	switch {
	case lent == nil || lent.name != order.From:
		return wire.ErrBusy.With("another promote of one of the two models came at the same moment; try again")
	case lent.pages == nil:
		return Missing(order.From)
	}
	from, err := loadState(lent.pages)
	switch {
	case err != nil:
		return err
	case from.blank():
		return wire.ErrWrongState.With("model %q has learned nothing, so there is nothing to promote", order.From)
	}
	spec, err := u.promotedSpec(from.spec)
	if err != nil {
		return err
	}
	// The copy must take the late labels that come while it waits.
	from.spec.Remember = cmp.Or(from.spec.Remember, spec.Remember)
	switch {
	case order.Stream == "" || from.lineage.stream != order.Stream:
		order.Stream = "" // there is no position to meet at
	case u.model == nil: // its source has waited, and goes on from where the copy stands
		u.moveSource(order.Stream, lent.at)
	default:
		u.noteStream(order.Stream)
	}
	s := u.newSuccessor(m, order, from, lent.at)
	for _, point := range lent.waiting {
		s.model.waiting.add(point)
	}
	s.touch()
	s.ahead = s.at().Sequence > u.sources[order.Stream].Sequence
	if u.appoint(s); u.successor == s || u.model != nil && u.model.learner == from.learner {
		for _, name := range append(slices.Clip(lent.originals), lent.name) {
			u.noteCopy(name)
		}
	}
	return nil
}

// promotedSpec returns the spec of the unit's model once it has what another has
// learned. How it learns is the other's, and how it is called and what it keeps are its own.
func (u *Unit) promotedSpec(from wire.Spec) (wire.Spec, error) {
	if u.model == nil {
		return from, nil
	}
	spec, own := from, u.model.spec
	spec.Label, spec.ID = cmp.Or(from.Label, own.Label), own.ID
	spec.Decide, spec.Novelty = cmp.Or(own.Decide, from.Decide), own.Novelty || from.Novelty
	spec.Window, spec.Remember, spec.Frozen = own.Window, own.Remember, own.Frozen
	if err := spec.Validate(); err != nil {
		return spec, wire.ErrWrongState.With("what model %q keeps of its spec does not go with the other's: %s", u.name, err)
	}
	return spec, nil
}

func (u *Unit) endPromote(s *successor) {
	u.dismiss()
	changed, err := u.installPromoted(s)
	if err != nil {
		u.noteRoom(err)
		u.announce(wire.Event{Type: wire.Rejected, Model: u.name, Error: Refusal(err)})
		u.answerPromote(s, nil, Refusal(err))
		return
	}
	changed.Model, changed.Position = u.name, u.turn.Position
	u.reportRefused(s)
	u.answerPromote(s, encode(changed), nil)
}

func (u *Unit) installPromoted(s *successor) (wire.Changed, error) {
	spec, err := u.promotedSpec(s.model.spec)
	if err != nil {
		return wire.Changed{}, err
	}
	var waits []waiter
	if u.model != nil && s.order.Stream != "" {
		waits = s.waitingAfter(u.model)
	}
	s.model.waiting = newWaiting() // or the new spec could end their waits
	if u.within(s, u.turn.Time, func() { _, err = s.adjust(s.model, spec) }); err != nil {
		return wire.Changed{}, err
	}
	next, old := s.model.state, &state{ids: newRecentIDs()}
	if u.model != nil {
		old = u.model.state
	}
	next.ids, next.overrides = old.ids, old.overrides.promoting(s.order.Table, old.spec, spec)
	if s.order.Stream == "" {
		next.lineage = old.lineage
		next.lineage.purity = mixed
	} else {
		next.lineage.skips = next.lineage.skipping(old.lineage.skips)
	}
	changed, err := u.install(next, wire.Promote, wire.Promoted)
	if err == nil && s.order.Stream != "" {
		u.replaceWaiting(waits)
	}
	return changed, err
}

// promoting returns the overrides that keep the config from undoing a promote from one spec to another.
func (o overrides) promoting(table, before, after wire.Spec) overrides {
	configured, had, has := table.Keys(), before.Keys(), after.Keys()
	var promoted overrides
	for _, key := range has.Differing(configured) {
		promoted = append(promoted, override{key, configured[key], true})
	}
	return promoted.with(o.only(func(item override) bool { return !item.promoted && had[item.key] == has[item.key] })...)
}

func (u *Unit) answerPromote(s *successor, body []byte, refusal *wire.Error) {
	if result := &u.turn.Result; s.reply != "" {
		result.Verdicts = append(result.Verdicts, Verdict{wire.Promote, u.name, s.reply, body, refusal})
	}
}
