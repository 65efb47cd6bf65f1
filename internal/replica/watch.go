package replica

import (
	"context"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

const (
	lookEvery = time.Second
	// compareEvery is how often replicas that are learning compare their digests.
	compareEvery = time.Minute
)

// guard starts or stops the daemon's service whenever the state calls for it.
func (r *Replica) guard(ctx context.Context) {
	sound, answering := true, false
	differs := func() bool {
		was, did := sound, answering
		sound, answering = r.halting() == nil, r.answers()
		return sound != was || answering != did
	}
	for r.await(ctx, differs) == nil {
		r.serve()
	}
}

// watch looks at the stream every second, and does what time has made due.
func (r *Replica) watch(ctx context.Context) {
	var anchor entry.Place
	for ok := true; ok; ok = sleep(ctx, lookEvery) {
		anchor = r.look(ctx, anchor)
		var orphans []parcel
		var owes bool
		r.update(func() { orphans, owes = r.outbox.orphans(r.fresh), r.outbox.unconfirmed > 0 })
		for _, p := range orphans {
			r.Host.Announce(p.notices)
		}
		if owes {
			r.nudge()
		}
		if r.holds(func() bool { return r.problem() == nil && r.uncompared && time.Since(r.compared) > compareEvery }) {
			_ = r.Backlog.Add(&entry.Message{Verb: wire.Compare}) // if it is refused, the next one serves
		}
	}
}

// look finds where the stream ends, and checks that it still holds the anchor,
// an entry applied earlier: a consumer can outlive the loss of a stream's tail.
// It returns the next anchor.
func (r *Replica) look(ctx context.Context, anchor entry.Place) entry.Place {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	now, next := time.Now(), entry.Place{}
	r.mu.Lock()
	if r.lastOwn > 0 { // a seed's data is not of this stream
		next = r.routed
	}
	r.mu.Unlock()
	stream, err := r.Entries.Stream(ctx)
	if r.update(func() { r.cutOff = err != nil }); err != nil {
		return anchor
	}
	state := stream.CachedInfo().State
	held := anchor.Began != next.Began || anchor.Time == 0
	if !held {
		found, purged, err := find(ctx, stream, anchor.Position)
		if err != nil {
			return anchor
		}
		held = found || purged && !r.holds(func() bool { return r.broken })
	}
	r.update(func() {
		if r.broken = !held && r.routed.Began == anchor.Began; r.broken {
			return
		}
		if r.end = state.LastSeq; r.goal.at.IsZero() {
			r.goal = goal{state.LastSeq, now}
		}
	})
	if !held {
		return anchor
	}
	return next
}

// serve tells the daemon what it may do now.
func (r *Replica) serve() {
	r.serving.Lock()
	defer r.serving.Unlock()
	r.mu.Lock()
	answers, halting := r.answers(), r.halting()
	diverged := r.votes.diverged
	r.mu.Unlock()
	if diverged != nil {
		r.Log.Error().Err(diverged).Msg("this replica has halted")
	}
	r.Host.Serve(answers, halting == nil)
}
