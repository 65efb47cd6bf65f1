package replica

import (
	"context"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
)

// The methods in this file are the fold's side of a replica.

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
	case r.taken, more = <-r.feed:
		if !more {
			return nil, false
		}
		r.wake()
		return &r.taken.Entry, true
	default:
		return nil, true
	}
}

// Applied takes the result of the entry from [Replica.Take], and returns the
// part that the fold must send after its commit: the verdicts of this replica's
// own messages. The entry is safe in the stream, so events need not wait.
func (r *Replica) Applied(e *entry.Entry, result engine.Result) engine.Result {
	rec, eng, own := r.taken, r.Host.Engine(), e.Origin == r.ID
	notices := engine.Result{Events: result.Events, Answers: result.Answers}
	if own {
		r.Host.Announce(notices)
	} else {
		r.Host.Overhear(result.Events)
	}
	digest := ""
	// Comparisons from before this run joined are over, and may be of another history.
	if result.Compare && (own || r.holds(func() bool { return r.lastOwn > 0 })) {
		digest = eng.Digest()
	}
	var skipped bool
	r.update(func() {
		r.applied = eng.Place()
		if own && e.Number > r.lastOwn {
			skipped = e.Number > r.lastOwn+1 && !r.adopted
			r.lastOwn, r.adopted = e.Number, false
		}
		if own && e.Seed { // each copy of one that was appended twice stops the others
			r.unsaved = e.Position.Sequence
		}
		if r.uncompared = r.uncompared || result.Learned > 0; result.Compare {
			r.compared, r.uncompared = time.Now(), false
		}
		r.outbox.add(rec, own, notices)
		if digest != "" {
			r.ballots.open(vote{e.Position.Sequence, digest, r.Started.UnixNano()})
		}
		if !own && r.ballots.count(rec.votes) {
			// The latest checkpoint may be the dissenter's, and it is told to start from that.
			r.unsaved = e.Position.Sequence
		}
	})
	if digest != "" {
		r.nudge()
	}
	if skipped {
		r.Host.Gap()
		r.Log.Error().Msg("the stream lost entries before any was applied; their plain publishes are gone, and none of their requests was acknowledged")
	}
	if !own {
		return engine.Result{Learned: result.Learned}
	}
	return engine.Result{Learned: result.Learned, Verdicts: result.Verdicts}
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
