package replica

import (
	"context"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// The methods in this file are the engine's side of a replica. But for
// [Replica.Applied] and [Replica.AwaitApplied], they are called one at a time.

// feeder follows the records that the engine has taken.
type feeder struct {
	unfinished []record // oldest first, and without their messages
	ownTaken   bool     // one of this run's was among them
}

// Filled yields when [Replica.Take] may have something new to say.
func (r *Replica) Filled() <-chan struct{} { return r.filled }

func (r *Replica) wake() {
	select {
	case r.filled <- struct{}{}:
	default:
	}
}

// Take returns the next entry, or nil if there is none. After [Replica.Leave] more is false.
func (r *Replica) Take() (e *entry.Entry, more bool) {
	select {
	case rec, ok := <-r.feed:
		if !ok {
			return nil, false
		}
		r.wake()
		kept := *rec
		kept.Messages = nil
		r.feeder.unfinished, r.feeder.ownTaken = append(r.feeder.unfinished, kept), r.feeder.ownTaken || rec.Origin == r.ID
		return &rec.Entry, true
	default:
		return nil, true
	}
}

// WantsDigest reports whether a comparison in the entry just taken needs a digest.
// Those from before this run joined are over, and may be of another history.
func (r *Replica) WantsDigest() bool { return r.feeder.ownTaken }

// Routed is told that the entry just taken is with the models, at that place.
func (r *Replica) Routed(place entry.Place) {
	rec := &r.feeder.unfinished[len(r.feeder.unfinished)-1]
	r.update(func() {
		if r.routed = place; rec.announced > 0 && rec.Origin != r.ID {
			r.outbox.confirm(rec.Origin, rec.announced, r.applied.Sequence)
		}
	})
}

// Applied takes the result of one model's turn, and returns the part that the
// daemon must send after its commit: the verdicts of this replica's own messages.
// The entry is safe in the stream, so events need not wait.
func (r *Replica) Applied(origin string, result model.Result) model.Result {
	if origin != r.ID {
		r.Host.Overhear(result.Events)
		return model.Result{}
	}
	r.Host.Announce(result)
	return model.Result{Verdicts: result.Verdicts}
}

// Done has nothing to do: an entry from the stream is not used again.
func (r *Replica) Done(*entry.Entry) {}

// Finished takes the result of the oldest entry taken, which every model has now
// passed, and returns the verdicts that the daemon must send.
func (r *Replica) Finished(f engine.Finished) []model.Verdict {
	rec := r.feeder.unfinished[0]
	r.feeder.unfinished = r.feeder.unfinished[1:]
	own, sequence := rec.Origin == r.ID, rec.Position.Sequence
	if rec.fingerprint != r.fingerprint {
		r.logForeignRejections(f.Events, sequence)
	}
	var skipped bool
	r.update(func() {
		r.applied = f.Place
		if own && rec.Number > r.lastOwn {
			skipped = rec.Number > r.lastOwn+1 && !r.adopted
			r.lastOwn, r.adopted = rec.Number, false
		}
		if own && rec.Seed { // each copy of one that was appended twice stops the others
			r.unsaved = sequence
		}
		if r.uncompared = r.uncompared || f.Learned > 0; f.Compare {
			r.compared, r.uncompared = time.Now(), false
		}
		r.outbox.add(rec.Origin, sequence, own, model.Result{Events: f.Events, Answers: f.Answers})
		if f.Digest != "" {
			r.votes.open(vote{sequence, f.Digest, r.Started.UnixNano()})
		}
		if !own && r.votes.count(rec.votes) {
			// The latest checkpoint may be the dissenter's, and it is told to start from that.
			r.unsaved = sequence
		}
	})
	if f.Digest != "" {
		r.nudge()
	}
	if skipped {
		r.Host.Gap()
		r.Log.Error().Msg("the stream lost entries before any was applied; their plain publishes are gone, and none of their requests was acknowledged")
	}
	if !own {
		return nil
	}
	return f.Verdicts
}

// AwaitApplied returns once all that is queued now has come back from the stream
// and is applied, or the replica has halted or cannot append. Any goroutine may call it.
func (r *Replica) AwaitApplied(ctx context.Context) error {
	appended := r.Backlog.Mark()
	var last uint64 // fixed once, or a steady flow of entries would keep it ahead
	return r.await(ctx, func() bool {
		if last == 0 && appended() {
			last = r.appended
		}
		return last > 0 && r.applied.Sequence >= last || r.halting() != nil || r.unappended != nil
	})
}

// logForeignRejections tells what this version refuses of another's entry, which a seed applies as it catches up.
func (r *Replica) logForeignRejections(events []wire.Event, sequence uint64) {
	for _, event := range events {
		if event.Type == wire.Rejected {
			r.Log.Error().Str("model", event.Model).Uint64("entry", sequence).Str("reason", event.Error.Description).
				Msg("rejected a message that another version may have learned; the replica that was stopped last has it, and is the one to seed from")
		}
	}
}
