// Package replica lets several daemons apply one JetStream stream.
//
// Each appends what its intake bundles, and all apply every entry in the
// stream's order. There is no leader and no list of members: whatever replicas
// tell each other travels in the stream, beside an entry.
//
// A replica never guesses. Where the stream does not go on from the very entry
// that it applied last, it starts from a checkpoint if that is safe, and
// otherwise halts and says why.
package replica

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// A Host is the daemon that a replica is part of.
type Host interface {
	// Engine returns the engine, of which only what is safe for readers may be used once it runs.
	Engine() *engine.Engine
	// Copy commits, and returns a copy of the data file and a place that the copy has reached.
	Copy(context.Context) (*os.File, entry.Place, error)
	// Adopt makes a data file the daemon's, and returns its place. With keep, the
	// old file stays beside it.
	Adopt(file io.Reader, keep bool) (entry.Place, error)
	// Announce publishes events and answers, and Flush makes sure that they are out.
	Announce(model.Result)
	Flush() error
	// Overhear is shown the events that another replica announces.
	Overhear([]wire.Event)
	// Serve says whether to answer requests, and whether to take in points.
	Serve(answering, taking bool)
	// Gap is told that plain publishes may have been lost.
	Gap()
}

// Options describe a [Replica].
type Options struct {
	Host    Host
	Entries *transport.Entries
	Backlog *transport.Backlog
	// ID names this run of the daemon, which began at Started.
	ID      string
	Started time.Time
	// Seed makes this daemon's data that of all replicas.
	Seed bool
	// TempDir holds a checkpoint while it is fetched.
	TempDir string
	Log     zerolog.Logger
}

// A Replica feeds a daemon's engine from the stream, and the stream from its backlog.
type Replica struct {
	Options
	fingerprint string
	feed        chan *record
	filled      chan struct{}
	feeder      feeder
	reader      reader
	alone       bool       // nobody else was reading the stream when this run came
	serving     sync.Mutex // orders the calls of Host.Serve

	stop    context.CancelFunc
	working sync.WaitGroup
	sent    chan error // yields when the backlog is closed and appended

	state // under its own lock
}

const (
	// requestTimeout bounds a request to JetStream, since one to a leader that
	// has just died is never answered.
	requestTimeout = 2 * time.Second
	retryEvery     = 100 * time.Millisecond
	// stopTimeout is how long a stopping replica waits for a stream that is away.
	stopTimeout = 5 * time.Second
	// AfterTimeout is how long a request waits for a position, before its sender
	// is told to try again, and so perhaps another replica.
	AfterTimeout = 900 * time.Millisecond
	// voteTimeout is how long a joining replica waits for another's digest. A
	// reader that has died is counted for a while, and will never give one.
	voteTimeout = 2 * time.Second
)

// New returns a replica that has yet to join. The engine must not be running.
func New(o Options) *Replica {
	r := &Replica{Options: o, fingerprint: engine.Fingerprint(), feed: make(chan *record, 4), filled: make(chan struct{}, 1), sent: make(chan error, 1)}
	r.applied = o.Host.Engine().Place()
	r.routed, r.reader.furthest = r.applied, o.Host.Engine().Furthest()
	r.reader.at, r.changed = r.applied.Position, make(chan struct{})
	return r
}

// Join returns once the replica has caught up and compared its digest, and a seed
// is in a checkpoint. One that has diverged joins halted. The engine must be running.
func (r *Replica) Join(ctx context.Context) error {
	if err := r.admit(ctx); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.Background())
	r.stop = stop
	follower := r.Entries.Follower()
	follower.Start, follower.Deliver, follower.Trouble = r.start, r.deliver, r.troubled
	follower.Recover = r.recover
	seed := r.reader.seeding
	r.working.Go(func() { follower.Run(running) })
	r.working.Go(func() { r.sent <- r.send(running, seed) })
	r.working.Go(func() { r.watch(running) })
	r.working.Go(func() { r.guard(running) })
	r.working.Go(func() { r.keep(running) })

	// Nothing is appended before the stream is known to go on from this data.
	if err := r.await(ctx, func() bool { return r.following }); err != nil {
		return err
	}
	r.update(func() { r.joined = true })
	if err := r.Backlog.Add(&entry.Message{Verb: wire.Compare}); err != nil {
		return err
	}
	defer r.serve()
	if err := r.await(ctx, func() bool { return r.lastOwn > 0 }); err != nil {
		return err
	}
	if !r.alone && !seed { // the others take a seed's data, and have no vote on it
		r.awaitVote(ctx)
	}
	return r.await(ctx, func() bool { return r.votes.diverged != nil || r.problem() == nil && r.unsaved == 0 })
}

// awaitVote gives the others time to show that this replica has diverged, before it answers anyone.
func (r *Replica) awaitVote(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, voteTimeout)
	defer cancel()
	if errors.Is(r.await(ctx, func() bool { return r.votes.decided > 0 }), context.DeadlineExceeded) {
		r.Log.Warn().Msg("no other replica has answered the comparison, so this one starts with its digest unchecked")
	}
}

// admit waits for the stream, and refuses to join where joining would do harm.
func (r *Replica) admit(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		err := r.Entries.Create(try)
		if err == nil {
			err = r.checkGroup(try)
		}
		cancel()
		if errors.Is(err, transport.ErrNoJetStream) {
			return fmt.Errorf("%w; start the server with -js, or turn jetstream on in its config and for the account", err)
		}
		if _, final := errors.AsType[halt](err); err == nil || final {
			return err
		}
		if attempt%20 == 0 {
			r.Log.Warn().Err(err).Str("stream", r.Entries.Name()).Msg("waiting for JetStream")
		}
		if !sleep(ctx, retryEvery) {
			return ctx.Err()
		}
	}
}

// checkGroup compares this daemon with the one that appended last, and finds whether it seeds and is alone.
func (r *Replica) checkGroup(ctx context.Context) error {
	stream, err := r.Entries.Stream(ctx)
	if err != nil {
		return err
	}
	state, own := stream.CachedInfo().State, r.applied
	single := own.Sequence > 0 && own.Time == 0
	switch {
	case r.Seed && own.Sequence == 0:
		return halted("--seed makes this daemon's models those of all replicas, but its data folder is empty")
	case r.Seed && !single && own.Sequence+1 < state.FirstSeq:
		if latest, found, err := r.latest(ctx); err != nil {
			return err
		} else if found && latest.Place.Began == own.Began {
			return halted("this daemon's data is older than the replicas' checkpoint, so --seed would lose what they have learned since; start it without")
		}
	case single && !r.Seed && state.LastSeq > 0:
		return halted("this data folder is a single daemon's, and the replicas already have models of their own; " +
			"start with --seed to replace theirs with these, or on an empty folder to take theirs")
	}
	r.reader.seeding, r.alone = r.Seed || single, state.Consumers == 0
	if r.reader.seeding || state.Msgs == 0 {
		return nil
	}
	last, err := stream.GetMsg(ctx, state.LastSeq)
	if err != nil {
		return err
	}
	if rec, err := parseRecord(last.Data); errors.Is(err, errNewerRecord) {
		return halt{err}
	} else if err == nil && rec.fingerprint != r.fingerprint {
		return r.foreign(rec.fingerprint)
	}
	return nil
}

func (r *Replica) foreign(fingerprint string) error {
	return halted("the replicas learn with the fingerprint %q and this daemon with %q: its processor's architecture or its version differs, "+
		"so it would reach other weights; run the same build everywhere, or upgrade them all as the manual says", fingerprint, r.fingerprint)
}

// Leave appends the backlog, which must be closed, waits to answer it, and ends the feed.
func (r *Replica) Leave() (err error) {
	if r.stop != nil {
		r.update(func() { r.leaving = true })
		err = r.awaitSent()
		r.stop()
		r.working.Wait()
	}
	close(r.feed)
	r.wake()
	return err
}

// awaitSent waits for the backlog to be appended, for as long as it shrinks.
func (r *Replica) awaitSent() error {
	for {
		before := r.Backlog.Len()
		select {
		case err := <-r.sent:
			return err
		case <-time.After(stopTimeout):
		}
		switch left := r.Backlog.Len(); {
		case left < before:
		case left > 0:
			return fmt.Errorf("stopped with %d messages that the stream never took; none of them was acknowledged", left)
		default:
			return nil
		}
	}
}

// Passed reports whether every model has applied a client's position.
func (r *Replica) Passed(token string) bool {
	return token == "" || validToken(token) && r.holds(func() bool { return r.applied.Token() >= token })
}

func validToken(token string) bool {
	_, err := hex.DecodeString(token)
	return err == nil && len(token) == len(entry.Place{}.Token())
}

// Reached returns nil if the replica has routed the entries up to a client's
// position, and else a function that waits for that.
func (r *Replica) Reached(token string) func(context.Context) error {
	if !validToken(token) {
		return func(context.Context) error {
			return wire.ErrBadInput.With("%s is %q, which is not a position from a reply", wire.HeaderAfter, token)
		}
	}
	reached := func() bool { return r.routed.Token() >= token }
	if r.holds(reached) {
		return nil
	}
	return r.briefly(reached, "this replica has not yet reached that position")
}

// Appended returns a function that waits until all that is queued now is in the stream.
func (r *Replica) Appended() func(context.Context) error {
	return r.briefly(r.Backlog.Mark(), "the stream has not yet taken the points to remember")
}

func (r *Replica) briefly(condition func() bool, otherwise string) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, AfterTimeout)
		defer cancel()
		if r.await(ctx, condition) != nil {
			return wire.ErrBusy.With("%s; try again", otherwise)
		}
		return nil
	}
}

// sleep reports whether the whole pause passed.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
