package replica

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/transport"
)

// erase takes the next step in clearing the stream and the checkpoints of the
// models that were purged up to an entry: a checkpoint beyond it, and then the
// removal of all that is older. Every replica does so, and again when it starts, so
// any that lives ends what another began.
func (k *keeper) erase(ctx context.Context, stream jetstream.Stream, purged string) error {
	var latest transport.Checkpoint
	if len(k.list) > 0 {
		latest = k.list[len(k.list)-1]
	}
	switch own := k.place(); {
	case latest.Place.Began > own.Began: // this replica is about to be reseeded
	case own.Token() < purged: // some model has yet to reach it
	case latest.Place.Began < own.Began || latest.Purged < purged:
		if err := k.pad(ctx); err != nil {
			return err
		}
		k.padded = purged
		return k.save(ctx, stream)
	case time.Since(latest.Saved) > purgeAfter:
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if err := k.purge(try, stream); err != nil {
			return err
		}
		k.listed = time.Time{}
		k.update(func() { k.erased = purged })
	}
	return nil
}

// pad parts what is to be removed from the next checkpoint and its entry, which
// stay. JetStream keeps removed messages in its files for as long as their block
// holds any other. A stream with little room gets just one more entry.
func (k *keeper) pad(ctx context.Context) error {
	if k.room < checkpointBytes {
		k.nudge()
		return k.AwaitApplied(ctx)
	}
	for filler := range k.Entries.Filler() {
		if err := k.Backlog.AddWhenFree(ctx, &entry.Message{Verb: entry.Tick, Data: filler}); err != nil {
			return err
		}
	}
	if err := k.AwaitApplied(ctx); err != nil {
		return err
	}
	return k.Entries.PadCheckpoints(ctx)
}

// AwaitErased reports whether the stream and the checkpoints came to be clear of
// every model purged so far, before ctx ended or the replica left.
func (r *Replica) AwaitErased(ctx context.Context) bool {
	purged := r.Host.Engine().Purged()
	_ = r.await(ctx, func() bool { return r.erased >= purged || r.leaving })
	return r.holds(func() bool { return r.erased >= purged })
}
