package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/transport"
)

// reader is the state of the goroutine that follows the stream.
type reader struct {
	at entry.Position // of the last record handed to the engine
	// furthest is the last entry that any stored model had applied when the data was loaded.
	furthest entry.Position
	// seeding lasts until this run's own seed is read. Until then any entry
	// that is newer than the data is applied, wherever it stands.
	seeding bool
	// need, unless nil, is why only a checkpoint can take the replica further.
	need *need
}

// A need is for a checkpoint that is at least as late as a position.
type need struct {
	from entry.Position
	// otherwise is the trouble while there is none.
	otherwise error
	// seeded asks for a history that a seed began after from.
	seeded bool
}

func (n *need) Error() string { return n.otherwise.Error() }
func (n *need) Unwrap() error { return n.otherwise }

const reseed = "so nothing more is applied. Restart the replica with the highest position in `margin status` with --seed: " +
	"its models, and any later entries, then become those of all"

// start says from where the stream goes on.
func (r *Replica) start(ctx context.Context, _ jetstream.Stream) (config jetstream.ConsumerConfig, err error) {
	stream, err := r.Entries.Stream(ctx)
	if err != nil {
		return config, err
	}
	at, state := r.reader.at, stream.CachedInfo().State
	config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, at.Sequence+1
	switch {
	case r.reader.seeding && at.Time == 0: // a single daemon's data
		config.OptStartSeq = state.LastSeq + 1
		r.reader.at = entry.Position{Sequence: state.LastSeq, Time: state.LastTime.UnixNano()}
		if state.LastSeq == 0 {
			r.reader.at.Time = 1
		}
		return config, nil
	case r.reader.seeding:
		return jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(time.Unix(0, at.Time+1))}, nil
	case r.reader.need != nil:
		return config, r.reader.need
	case at.Sequence == 0:
		// Even with every entry there, a checkpoint is quicker; and one that
		// the stream does not know shows that the stream was made again.
		if _, found, err := r.latest(ctx); err != nil || !found {
			return config, err
		}
		return config, &need{otherwise: errors.New("starting from a checkpoint")}
	}
	held, purged, err := find(ctx, stream, at)
	if held && r.reader.furthest.Sequence > at.Sequence {
		held, _, err = find(ctx, stream, r.reader.furthest)
	}
	switch {
	case err != nil:
		return config, err
	case r.holds(func() bool { return r.broken }):
	case held:
		return config, nil
	case purged:
		return config, r.missing(at.Sequence)
	}
	return config, &need{from: at, seeded: true, otherwise: errBroken}
}

// find reports whether the stream holds the entry at a position, and if not,
// whether a purge explains that.
func find(ctx context.Context, stream jetstream.Stream, at entry.Position) (held, purged bool, err error) {
	if held, err = transport.Holds(ctx, stream, at); held || err != nil {
		return held, false, err
	}
	// Asked afterwards, or a purge between the two would pass for a lost tail.
	info, err := stream.Info(ctx)
	return false, err == nil && at.Sequence < info.State.FirstSeq, err
}

// missing is the need of a replica whose way on was purged.
func (r *Replica) missing(sequence uint64) *need {
	return &need{from: entry.Position{Sequence: sequence}, otherwise: halted(
		"the stream %s no longer holds entry %d, and no checkpoint of this history covers it; %s", r.Entries.Name(), sequence, reseed)}
}

// deliver hands a record to the engine, if it is the very next.
func (r *Replica) deliver(ctx context.Context, msg jetstream.Msg, at entry.Position) error {
	if r.holds(func() bool { return r.broken }) {
		return errBroken
	}
	rec, err := parseRecord(msg.Data())
	switch {
	case errors.Is(err, errNewerRecord):
		return halt{err}
	case at.Sequence != r.reader.at.Sequence+1 && !r.reader.seeding:
		r.reader.need = r.missing(r.reader.at.Sequence + 1)
	case err != nil:
		// Every replica passes over the same bytes, so they still agree.
		r.Log.Error().Err(err).Uint64("entry", at.Sequence).Msg("passed over a message in the stream that no replica wrote")
		rec = &record{Entry: entry.Entry{Origin: "-"}}
	case r.reader.seeding:
		r.reader.seeding = !rec.Seed || rec.Origin != r.ID
	case rec.fingerprint != r.fingerprint:
		r.reader.need = &need{from: at, otherwise: r.foreign(rec.fingerprint)}
	case rec.Seed && rec.Origin != r.ID:
		r.reader.need = &need{from: at, otherwise: errors.New("waiting for the checkpoint of a daemon that was started with --seed")}
	}
	if r.reader.need != nil {
		return r.reader.need
	}
	rec.Position = at
	select {
	case r.feed <- rec:
	case <-ctx.Done():
		return ctx.Err()
	}
	r.reader.at = at
	r.wake()
	return nil
}

// troubled records why the stream is not being read, or with nil that it is.
func (r *Replica) troubled(err error) {
	var news bool
	r.update(func() {
		_, was := errors.AsType[halt](r.trouble)
		_, is := errors.AsType[halt](err)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			err, is = halted("the stream %s was deleted, %s", r.Entries.Name(), reseed), true
		}
		if was && !is && err != nil { // a passing fault does not end a halt
			return
		}
		news = fmt.Sprint(err) != fmt.Sprint(r.trouble) && (is || was || r.trouble == nil)
		r.trouble, r.following = err, err == nil
	})
	switch _, halts := errors.AsType[halt](err); {
	case !news:
	case halts:
		r.Log.Error().Err(err).Msg("this replica has halted")
	case err != nil:
		r.Log.Warn().Err(err).Msg("cannot read the stream, and will keep trying")
	default:
		r.Log.Info().Msg("reading the stream again")
	}
}
