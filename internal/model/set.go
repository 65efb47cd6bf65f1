package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// An override is a key whose value a verb gave the model. The config leaves
// that value alone until it changes its own mind about the key.
type override struct {
	key string
	// configured is the config's value at the time, or "" if it had none.
	configured string
	// promoted says that the value came with another model's learning.
	promoted bool
}

// overrides are in order of key. The list is replaced, and never changed.
type overrides []override

func (o *overrides) code(c *page.Coder) {
	page.List(c, (*[]override)(o), func(c *page.Coder, item *override) {
		c.Text(&item.key)
		c.Text(&item.configured)
		c.Bool(&item.promoted)
	})
}

// with returns the list with more overrides, which replace any of their keys.
func (o overrides) with(more ...override) overrides {
	all := slices.Concat(more, o)
	slices.SortStableFunc(all, func(a, b override) int { return strings.Compare(a.key, b.key) })
	return slices.CompactFunc(all, func(a, b override) bool { return a.key == b.key })
}

func (o overrides) only(keep func(override) bool) overrides {
	return slices.DeleteFunc(slices.Clone(o), func(item override) bool { return !keep(item) })
}

// over returns the keys that a model with that spec is to have under the config's
// table, and the overrides that still hold.
func (o overrides) over(table, spec wire.Spec) (wire.Keys, overrides) {
	wanted, has, news := table.Keys(), spec.Keys(), table.Keys()
	known := wire.Keys{}
	for _, item := range o {
		if known[item.key] = item.configured; item.configured == wanted[item.key] {
			delete(news, item.key)
		}
	}
	ended := known.Displaced(news)
	o = o.only(func(item override) bool {
		return item.configured == wanted[item.key] && !slices.Contains(ended, item.key)
	})
	for _, item := range o {
		if delete(wanted, item.key); has[item.key] != "" {
			wanted[item.key] = has[item.key]
		}
	}
	return wanted, o
}

// Unapplied returns the keys of the config's table that the model has refused. It
// is safe beside the writer.
func (m *Model) Unapplied(table wire.Spec) []string {
	m.step.RLock()
	defer m.step.RUnlock()
	wanted, _ := m.overrides.over(table, m.spec)
	if spec, err := wanted.Spec(); err == nil {
		wanted = spec.Keys()
	}
	keys := wanted.Differing(m.spec.Keys())
	for i := range keys {
		keys[i], _, _ = strings.Cut(keys[i], ".")
	}
	return slices.Compact(keys)
}

func (u *Unit) setOverrides(o overrides) {
	if model := u.model; !slices.Equal(o, model.overrides) {
		model.write(func() { model.overrides, model.overridesUnsaved = o, true })
		u.touch()
	}
}

// respecify gives the model a spec, unless that would discard learning.
func (u *Unit) respecify(spec wire.Spec) (wire.Changed, error) {
	return u.define(&entry.Message{Verb: entry.Ensure, Model: u.name, Data: encode(spec)})
}

// ensure applies the config's table, under the model's overrides.
func (u *Unit) ensure(m *entry.Message) (wire.Changed, error) {
	if u.model == nil || len(u.model.overrides) == 0 {
		return u.define(m)
	}
	table, err := wire.ParseSpec(m.Data)
	if err != nil {
		return wire.Changed{}, err
	}
	spec, holding, err := u.model.overrides.spec(table, u.model.spec)
	if err != nil {
		return wire.Changed{}, err
	}
	changed, err := u.respecify(spec)
	if err == nil {
		u.setOverrides(holding)
	}
	return changed, err
}

// spec is [overrides.over] with the keys made a spec.
func (o overrides) spec(table, has wire.Spec) (wire.Spec, overrides, error) {
	keys, holding := o.over(table, has)
	spec, err := keys.Spec()
	if err != nil {
		err = fmt.Errorf("the config's spec does not go with the keys that a set or a promote gave the model: %w", err)
	}
	return spec, holding, err
}

// set changes some keys of the spec. The daemon has seen to it that the config has none of them.
func (u *Unit) set(m *entry.Message) (wire.Changed, error) {
	change, err := wire.ParseKeys(m.Data)
	if err != nil {
		return wire.Changed{}, err
	}
	if u.model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	before := u.model.spec.Keys()
	spec, err := before.With(change).Spec()
	if err != nil {
		return wire.Changed{}, err
	}
	changed, err := u.respecify(spec)
	if errors.Is(err, wire.ErrWrongState) {
		err = wire.ErrWrongState.With("setting %s would discard what the model has learned; to start afresh use `margin model define`, "+
			"or try the new spec on another model and `margin model promote` that", strings.Join(change.Names(), ", "))
	}
	if err != nil {
		return changed, err
	}
	after := spec.Keys()
	var given []override
	for _, key := range slices.Concat(slices.Collect(maps.Keys(change)), before.Differing(after)) {
		given = append(given, override{key: key})
	}
	// A key that neither the model nor the config has needs no override.
	u.setOverrides(u.model.overrides.with(given...).only(func(item override) bool { return after[item.key]+item.configured != "" }))
	if changed.Result == wire.Replaced { // it had learned nothing
		changed.Result = wire.Updated
	}
	return changed, nil
}
