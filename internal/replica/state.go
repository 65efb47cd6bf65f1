package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

const (
	// maxStale is how far a replica may trail the stream before it leaves requests to
	// the others. It outlasts the election of a new leader for the stream.
	maxStale = 20 * time.Second
	// staleAfter is how long a replica is cut off from the stream before its answers say so.
	staleAfter = 5 * time.Second
)

// A halt is a reason why a replica cannot go on until someone acts.
type halt struct{ error }

func halted(format string, args ...any) error { return halt{fmt.Errorf(format, args...)} }

var errBroken = halted("the stream no longer holds an entry that this replica has applied: it lost its tail, or was made again; %s", reseed)

// state is what a replica's goroutines share.
type state struct {
	mu      sync.Mutex
	changed chan struct{} // closed, and made anew, at each update

	routed    entry.Place // the last entry handed to the models
	applied   entry.Place // the last that every model has passed
	lastOwn   uint64      // the number of this run's last entry applied
	appended  uint64      // the sequence number of this run's last entry
	following bool        // the reader has a consumer
	trouble   error       // why it has none
	broken    bool        // an entry that was applied has gone from the stream
	adopted   bool        // a checkpoint was adopted since lastOwn
	joined    bool        // this run appends
	leaving   bool

	unappended error  // why the stream takes no entry, while it does not
	unsaved    uint64 // an entry that the others need a checkpoint of, until there is one
	erased     string // the token of the last purge that the stream and the checkpoints are clear of

	end   uint64    // the stream's last sequence number
	goal  goal      // the oldest end not yet reached
	fresh time.Time // when the stream held nothing that has not been routed
	// cutOff says that the stream did not answer when last asked. There may
	// then be no replica that knows more, so this one goes on answering.
	cutOff bool
	stale  atomic.Bool // its answers must say that they are

	compared   time.Time // when the last comparison was applied
	uncompared bool      // points were learned since
	votes      digestVotes
	outbox     outbox
}

// A goal is where the stream ended at some time.
type goal struct {
	sequence uint64
	at       time.Time
}

func (s *state) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if !s.goal.at.IsZero() && s.following && s.routed.Sequence >= s.goal.sequence {
		s.fresh, s.goal = s.goal.at, goal{}
	}
	age := time.Since(s.fresh)
	s.stale.Store(s.cutOff && age > staleAfter || age > maxStale)
	close(s.changed)
	s.changed = make(chan struct{})
}

// holds tests a condition on the state.
func (s *state) holds(condition func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return condition()
}

// await returns once a condition on the state holds.
func (s *state) await(ctx context.Context, condition func() bool) error {
	for {
		s.mu.Lock()
		met, changed := condition(), s.changed
		s.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// halting returns why the replica cannot go on, or nil. The caller holds the lock.
func (s *state) halting() error {
	if _, ok := errors.AsType[halt](s.trouble); ok {
		return s.trouble
	}
	if s.broken {
		return errBroken
	}
	return s.votes.diverged
}

// problem returns why the replica is not level with the stream, or nil. The caller holds the lock.
func (s *state) problem() error {
	switch err := s.halting(); {
	case err != nil:
		return err
	case time.Since(s.fresh) <= maxStale:
		return nil
	case s.cutOff:
		return errors.New("cut off from the stream, so it learns nothing, and its answers are marked as stale")
	case s.trouble != nil:
		return fmt.Errorf("cannot read the stream: %w", s.trouble)
	}
	return errors.New("catching up with the stream")
}

// answers reports whether the replica takes requests. The caller holds the lock.
func (s *state) answers() bool {
	return s.problem() == nil || s.cutOff && !s.fresh.IsZero() && s.halting() == nil
}

// Stale reports whether the replica answers without its stream. It takes no lock.
func (r *Replica) Stale() bool { return r.stale.Load() }

// Problem returns why the replica does not answer, or can learn nothing, or nil.
func (r *Replica) Problem() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.problem(), r.unappended)
}

// Describe adds to a status what only a replica has.
func (r *Replica) Describe(s *wire.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Replicated, s.Position, s.Behind = true, r.applied.Sequence, max(r.end, r.applied.Sequence)-r.applied.Sequence
	s.Digests = r.votes.digests()
}
