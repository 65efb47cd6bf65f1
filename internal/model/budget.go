package model

import (
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

var errFull = wire.ErrTooLarge.With("the models would take more than %d MiB together, which is the limit; delete one first", wire.MaxTotalSize>>20)

// Usage returns what the unit takes of the limits that all units share.
func (u *Unit) Usage() (usage entry.Usage) {
	if u.model != nil {
		usage.Models, usage.Bytes = 1, u.model.size
	}
	if u.upload != nil {
		usage.Uploads = u.upload.bytes
	}
	return usage
}

// used returns what all units take: as the turn found it, with what this unit has
// changed since. Other units' turns never show in it, so their timing cannot matter.
func (u *Unit) used() entry.Usage { return u.turn.Usage.Moved(u.before, u.Usage()) }

// checkRoom refuses a new model where there is no room for one.
func (u *Unit) checkRoom() error {
	used := u.used()
	if used.Models >= wire.MaxModels {
		return wire.ErrTooLarge.With("there are %d models, which is the limit; delete one first", used.Models)
	}
	if used.Bytes >= wire.MaxTotalSize {
		return errFull
	}
	return nil
}

// modelOverhead is about what an empty model takes.
const modelOverhead = 2 << 10

// measure returns the model's size. Limits depend on it, so it counts state,
// never the capacity that happens to be allocated.
func (m *Model) measure() int64 {
	return modelOverhead + m.learner.Size() + m.binder.Size() + m.window.Size() + m.ids.size() + m.waiting.bytes
}
