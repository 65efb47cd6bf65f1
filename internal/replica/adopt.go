package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/transport"
)

// recover meets a need with the latest checkpoint. It returns nil if reading
// can go on at once, and otherwise the trouble.
func (r *Replica) recover(ctx context.Context, cause error) error {
	n, ok := errors.AsType[*need](cause)
	if !ok {
		return cause
	}
	try, cancel := context.WithTimeout(ctx, requestTimeout)
	c, found, err := r.latest(try)
	cancel()
	if err != nil {
		return err
	}
	if err := r.await(ctx, func() bool { return r.applied.Position == r.reader.at }); err != nil {
		return err
	}
	own := r.place()
	same := c.Place.Began == own.Began || own.Sequence == 0
	reseeded := c.Place.Seeded && c.Place.Began > own.Began
	switch {
	case !found, c.Place == own, !same && !reseeded, n.seeded && !reseeded:
		return cause
	case c.Place.Time < n.from.Time, !reseeded && c.Place.Sequence < n.from.Sequence:
		return cause
	case c.Fingerprint != r.fingerprint:
		return r.foreign(c.Fingerprint)
	}
	return r.adopt(ctx, c, !same)
}

// adopt makes a checkpoint this daemon's data. With keep, the old data stays beside it.
func (r *Replica) adopt(ctx context.Context, c transport.Checkpoint, keep bool) error {
	file, err := os.CreateTemp(r.TempDir, "checkpoint-*")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(os.Remove(file.Name()), r.Entries.FetchCheckpoint(ctx, c, file)); err != nil {
		return fmt.Errorf("cannot fetch the checkpoint: %w", err)
	}
	r.update(func() { r.fresh, r.goal = time.Time{}, goal{} })
	r.serve()
	place, err := r.Host.Adopt(io.NewSectionReader(file, 0, int64(c.Size)), keep)
	if err != nil {
		return fmt.Errorf("cannot start from the checkpoint: %w", err)
	}
	r.Log.Warn().Uint64("from", r.reader.at.Sequence).Uint64("to", place.Sequence).Bool("another_history", keep).Msg("started from a checkpoint")
	r.reader.at, r.reader.furthest, r.reader.need = place.Position, r.Host.Engine().Furthest(), nil
	r.update(func() {
		if r.appended > r.applied.Sequence {
			r.outbox.skipped = time.Now()
		}
		r.unsaved, r.routed = 0, place
		r.applied, r.broken, r.trouble, r.votes, r.appended, r.adopted = place, false, nil, digestVotes{}, 0, true
	})
	if r.holds(func() bool { return r.joined }) {
		r.nudge() // this run's last entry may be inside the checkpoint, where it would never be seen
	}
	return nil
}

func (r *Replica) place() entry.Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.applied
}
