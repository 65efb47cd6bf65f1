package engine

import (
	"cmp"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// SnapshotBytes returns the room that all snapshots take.
func (e *Engine) SnapshotBytes() int64 { return e.snapshotBytes }

// Evictions returns the messages that bring all snapshots within so many bytes:
// the oldest automatic ones go first, then the oldest of the rest, and never the
// latest. As messages they reach each model at one position on every replica, and
// no model waits for the choice. It is safe for readers.
func (e *Engine) Evictions(limit int64) (messages []entry.Message) {
	type owned struct {
		model string
		wire.Snapshot
	}
	var all []owned
	var total int64
	for _, u := range e.units() {
		for _, s := range u.Snapshots() {
			all, total = append(all, owned{u.Name(), s}), total+model.Room(s)
		}
	}
	slices.SortStableFunc(all, func(a, b owned) int { return cmp.Compare(a.Time.UnixNano(), b.Time.UnixNano()) })
	for _, automatic := range []bool{true, false} {
		for i := 0; total > limit && i < len(all)-1; i++ {
			if s := all[i]; model.Automatic(s.Snapshot) == automatic {
				messages, total = append(messages, model.Eviction(s.model, s.Snapshot)), total-model.Room(s.Snapshot)
			}
		}
	}
	return messages
}

// Yields returns a message for each idle model that has room to give up at that
// time. A busy one gives it up by itself.
func (e *Engine) Yields(now int64) (messages []entry.Message) {
	for name, l := range e.lanes {
		if l.jobs.len() == 0 && l.spare.Wanted(e.usage, now) {
			messages = append(messages, entry.Message{Verb: entry.Yield, Model: name})
		}
	}
	return messages
}
