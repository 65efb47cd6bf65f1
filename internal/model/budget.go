package model

import (
	"errors"
	"math/bits"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// All models share one room. As it runs short, windows shrink first, and then old
// message ids go. Only then is anything refused. No model ever learns a point
// differently for want of room.
const (
	// idsYieldAt is the size, without windows, from which old ids go.
	idsYieldAt = wire.MaxTotalSize / 8 * 7
	// learningStopsAt is the size, without windows, from which no point is taken.
	// Words, ids and kept points gather by themselves, so they get room past the
	// limit at which no model, column or class is added.
	learningStopsAt = wire.MaxTotalSize / 2 * 3
)

// A roomError refuses a message for what all models take, and not for what it holds.
type roomError struct{ error }

func (e roomError) Unwrap() error { return e.error }

func lacksRoom(err error) bool {
	_, ok := errors.AsType[roomError](err)
	return ok
}

var errFull error = roomError{wire.ErrTooLarge.With("the models would take more than %d MiB together, which is the limit; delete one first", wire.MaxTotalSize>>20)}

// Usage returns what the unit takes of the limits that all units share.
func (u *Unit) Usage() (usage entry.Usage) {
	if m := u.model; m != nil {
		usage.Models, usage.Bytes, usage.Windows = 1, m.size, m.windowSize
	}
	if s := u.successor; s != nil {
		usage.Bytes, usage.Windows = usage.Bytes+s.model.size+s.heldBytes, usage.Windows+s.model.windowSize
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
		return roomError{wire.ErrTooLarge.With("there are %d models, which is the limit; delete one first", used.Models)}
	}
	if used.Bytes >= wire.MaxTotalSize {
		return errFull
	}
	return nil
}

// Shortage says what is refused while all units take that much, or nothing.
func Shortage(all entry.Usage) string {
	switch {
	case all.Bytes >= learningStopsAt:
		return "no point is learned: " + errFull.Error()
	case all.Bytes >= wire.MaxTotalSize:
		return "no new model, column or class is learned: " + errFull.Error()
	}
	return ""
}

// Short reports whether any unit may have to yield room, while all take that much.
func Short(all entry.Usage) bool {
	return all.Bytes >= idsYieldAt || all.Bytes+all.Windows > wire.MaxTotalSize
}

// windowShare returns the bytes that one window may keep, and whether there is such a bound.
// It is a power of two, so that a little more growth does not cut every window again.
func windowShare(all entry.Usage) (share int64, bounded bool) {
	if free := (wire.MaxTotalSize - all.Bytes) / int64(max(all.Models, 1)); free > 0 {
		share = 1 << (bits.Len64(uint64(free)) - 1)
	}
	return share, all.Bytes+all.Windows > wire.MaxTotalSize
}

// A Spare is what a unit could give up.
type Spare struct {
	window int64
	oldID  int64 // the time from which it has an old id, or 0
}

// Spare returns what the unit could give up.
func (u *Unit) Spare() Spare {
	if u.model == nil {
		return Spare{}
	}
	return Spare{u.model.windowSize, u.model.ids.firstOld()}
}

// Wanted reports whether an [entry.Yield] at that time would free any of it.
func (s Spare) Wanted(all entry.Usage, now int64) bool {
	share, bounded := windowShare(all)
	return bounded && s.window > share || all.Bytes >= idsYieldAt && s.oldID != 0 && s.oldID <= now
}

// yield gives up what the shared room needs of this unit.
func (u *Unit) yield() {
	model, all := u.model, u.used()
	if !Short(all) || !u.Spare().Wanted(all, u.turn.Time) {
		return
	}
	if share, bounded := windowShare(all); bounded {
		model.write(func() { model.window.Shrink(share) })
	}
	if all.Bytes >= idsYieldAt {
		model.ids.forgetOld(u.turn.Time, 0)
	}
	u.touch()
}

// modelOverhead is about what an empty model takes.
const modelOverhead = 2 << 10

// measure finds the model's sizes. Limits depend on them, so they count state,
// never the capacity that happens to be allocated.
func (m *Model) measure() {
	m.size = modelOverhead + m.learner.Size() + m.binder.Size() + m.ids.size() + m.waiting.size()
	m.windowSize = m.window.Size()
}
