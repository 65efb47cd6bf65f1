package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/transport"
)

const (
	// checkpointBytes is the least growth of the stream between two checkpoints.
	// With large models it is their size, so that checkpoints never cost more
	// than the entries do.
	checkpointBytes = 32 << 20
	// purgeAfter is how long replicas have to pass a checkpoint before the
	// entries behind it go. One that has not then starts from it.
	purgeAfter = 3 * time.Second
	// listEvery is how often the checkpoints are listed though nothing seems due.
	listEvery = time.Minute
	// copyEvery is how often a stream with two copies looks for a third server.
	copyEvery = 10 * time.Second
)

// latest returns the latest checkpoint, if there is one.
func (r *Replica) latest(ctx context.Context) (c transport.Checkpoint, found bool, err error) {
	list, err := r.Entries.Checkpoints(ctx)
	if len(list) == 0 {
		return c, false, err
	}
	return list[len(list)-1], true, nil
}

// keeper keeps the stream bounded. Every replica runs one, and two that do the
// same chore at once only waste the effort.
type keeper struct {
	*Replica
	list   []transport.Checkpoint
	listed time.Time
	copied time.Time // when a third copy was last asked for
	// erasing is the purge being seen to. Later ones wait, or a run of them would never let one end.
	erasing string
	padded  string // the last purge after which this run has padded the streams
	room    uint64 // what the stream may hold before a checkpoint is due, whatever the models' size
}

func (r *Replica) keep(ctx context.Context) {
	k := keeper{Replica: r}
	for failures := 0; sleep(ctx, lookEvery); {
		if r.holds(func() bool { return r.problem() != nil }) {
			continue
		}
		if err := k.tidy(ctx); err == nil || ctx.Err() != nil {
			failures = 0
		} else if failures++; failures%60 == 10 {
			r.Log.Error().Err(err).Msg("cannot save a checkpoint or purge behind one, so the stream is growing")
		}
	}
}

func (k *keeper) tidy(ctx context.Context) error {
	try, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := k.Entries.Stream(try)
	if err != nil {
		return err
	}
	if time.Since(k.copied) > copyEvery {
		k.copied = time.Now()
		k.Entries.AddThirdCopy(try, stream)
	}
	state := stream.CachedInfo().State
	k.room = uint64(stream.CachedInfo().Config.MaxBytes) / 2 // no limit is -1, and so becomes vast
	if k.holds(func() bool { return k.erased == k.erasing }) {
		k.erasing = k.Host.Engine().Purged()
	}
	erasing := k.holds(func() bool { return k.erased != k.erasing })
	if save, purge := k.due(state); !erasing && !save && !purge && time.Since(k.listed) < listEvery {
		return nil
	}
	list, err := k.Entries.Checkpoints(try)
	if err != nil {
		return err
	}
	k.list, k.listed = list, time.Now()
	switch save, purge := k.due(state); {
	case save && k.place().Sequence < state.FirstSeq:
		k.nudge() // nobody could go on from a checkpoint whose own entry was purged
	case save:
		return k.save(ctx, stream)
	case erasing:
		return k.erase(ctx, stream, k.erasing)
	case purge:
		return k.purge(try, stream)
	}
	return nil
}

// due says which chore the stream needs, by the checkpoints last listed.
func (k *keeper) due(state jetstream.StreamState) (save, purge bool) {
	own := k.place()
	var latest transport.Checkpoint
	if len(k.list) > 0 {
		latest = k.list[len(k.list)-1]
	}
	switch {
	case latest.Place.Began > own.Began: // this replica is about to be reseeded
		return false, false
	case k.holds(func() bool { return k.unsaved > 0 }):
		return true, false
	case latest.Place.Began < own.Began:
		return own.Seeded || state.FirstSeq > 1 || state.Bytes > min(k.room, checkpointBytes), false
	case latest.Place.Sequence <= state.FirstSeq:
		return latest.Place.Sequence < state.FirstSeq || state.Bytes > min(k.room, max(checkpointBytes, latest.Size)), false
	}
	return false, time.Since(latest.Saved) > purgeAfter && state.Bytes > min(k.room, max(checkpointBytes, latest.Size))
}

func (k *keeper) save(ctx context.Context, stream jetstream.Stream) error {
	file, place, err := k.Host.Copy(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	c := transport.Checkpoint{Place: place, Fingerprint: k.fingerprint, Purged: max(k.padded, k.erased), Name: fmt.Sprintf("%s-%s", place.Token(), k.ID)}
	k.listed = time.Time{}
	if err := k.Entries.SaveCheckpoint(ctx, stream, c, file); err != nil {
		return err
	}
	k.update(func() {
		if k.unsaved <= place.Sequence {
			k.unsaved = 0
		}
	})
	return nil
}

// purge removes the entries and the checkpoints behind the latest checkpoint.
func (k *keeper) purge(ctx context.Context, stream jetstream.Stream) error {
	last := len(k.list) - 1
	return errors.Join(k.Entries.Purge(ctx, stream, k.list[last].Place.Position), k.Entries.DeleteCheckpoints(ctx, k.list[:last], k.list[last]))
}
