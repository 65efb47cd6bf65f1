package daemon

import (
	"context"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
)

const (
	// commitEvery is how long changes that nobody waits for may stay unwritten.
	commitEvery = 100 * time.Millisecond
	// A commit of a large model, or of many, rewrites most of them, and back to back
	// such commits would take a core from learning. So while more work waits, the next
	// is put off for a multiple of the time that one took: restFactor, within commitEvery,
	// for a model that has only replies left to send, and otherwise busyFactor, within maxUnsaved.
	restFactor = 3
	busyFactor = 9
	maxUnsaved = time.Second
)

// commits is the scheduler's timing of commits. Tasks go on while one is written,
// so the next serves all that came meanwhile.
type commits struct {
	writer  *writer
	toWrite chan *engine.Commit // has room for one, and is empty unless writing
	writing bool
	// Before these, the saves of idle models and of all others yield to work that waits.
	rested, busyRested time.Time

	flushTimer *time.Timer
	timed      bool      // flushTimer is running
	flushBy    time.Time // when it stops yielding
	overdue    bool      // every model that has changed is to be saved
	eager      bool      // the same, and without a rest, until nothing is left

	// The data file holds covered of the entries routed, up to the place stored.
	// Someone waits for it to hold wanted.
	covered, wanted uint64
	stored          entry.Place
}

func (s *scheduler) flushDue() {
	now := time.Now()
	behind := s.engine.Pending().Bytes > 0 || len(s.feed.Filled()) > 0
	if rest := min(s.busyRested.Sub(now), s.flushBy.Sub(now)); behind && rest > 0 {
		s.flushTimer.Reset(min(rest, commitEvery))
	} else {
		s.timed, s.overdue = false, true
	}
	s.commitIfDue(true)
	s.rouse()
}

// commitIfDue asks models for their changes, and starts a commit of those that are
// ready. If impatient, it does not wait for the rest: a model may be in a long task.
func (s *scheduler) commitIfDue(impatient bool) {
	if s.engine.Has(engine.Unsaved) && !s.timed && !s.overdue {
		s.flushTimer.Reset(commitEvery)
		s.timed, s.flushBy = true, time.Now().Add(maxUnsaved)
	}
	if s.writing || s.stopped {
		return
	}
	switch {
	case s.overdue || s.eager:
		s.engine.AskSaves(engine.Unsaved)
		s.overdue = false
	case !s.engine.Has(engine.Awaited):
	case s.engine.HeldVerdicts() >= maxHeldVerdicts || !time.Now().Before(s.busyRested):
		s.engine.AskSaves(engine.Awaited)
	case len(s.feed.Filled()) == 0 || !time.Now().Before(s.rested):
		s.engine.AskSaves(engine.Idle)
	}
	if s.timed && !s.engine.Has(engine.Unsaved) {
		s.flushTimer.Stop()
		s.timed = false
	}
	ready, coming := s.engine.Saves()
	force := s.covered < s.wanted && s.engine.Stored() >= s.wanted
	if force || ready && (impatient || !coming) {
		s.writing = true
		s.toWrite <- s.engine.Commit(force)
	}
}

// writeAll makes commits durable until the scheduler stops. A goroutine for each
// would grow a new stack every time.
func (s *scheduler) writeAll() {
	for c := range s.toWrite {
		s.write(c)
	}
}

// write makes a commit durable. It takes the lock.
func (s *scheduler) write(c *engine.Commit) {
	took := s.writer.write(c)
	trimmed := s.writer.trimmed(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writing = false; !c.Empty() {
		now := time.Now()
		s.rested, s.covered, s.stored = now.Add(min(restFactor*took, commitEvery)), c.Covers, c.Place
		if until := now.Add(min(busyFactor*took, maxUnsaved)); until.After(s.busyRested) {
			s.busyRested = until
		}
	}
	s.engine.Written(c, trimmed)
	s.review()
	s.rouse()
}

// flush returns once the data file holds all that is routed now, with a place
// that the file has reached. No model waits for it. It takes the lock.
func (s *scheduler) flush(ctx context.Context) (entry.Place, error) {
	if fault := s.writer.fault.Load(); fault != nil {
		return entry.Place{}, *fault
	}
	s.mu.Lock()
	eng, wanted := s.engine, s.engine.Routed()
	s.wanted, s.overdue = wanted, true
	s.commitIfDue(false)
	s.rouse()
	s.mu.Unlock()
	var place entry.Place
	err := s.await(ctx, func() bool {
		place = s.stored
		return s.covered >= wanted || s.engine != eng
	})
	if fault := s.writer.fault.Load(); err == nil && fault != nil {
		err = *fault
	}
	return place, err
}

// quiesce stops routing, and returns once every task has run and been committed,
// or the writer has given up. It takes the lock.
func (s *scheduler) quiesce() {
	s.mu.Lock()
	s.paused, s.eager = true, true
	s.commitIfDue(false)
	s.rouse()
	s.mu.Unlock()
	_ = s.await(context.Background(), func() bool {
		ready, _ := s.engine.Saves()
		return s.engine.Stored() == s.engine.Routed() && !ready && !s.writing
	})
}

// alone runs work while nothing else uses the engine or the store, either of which
// it may replace. It takes the lock.
func (s *scheduler) alone(work func() error) error {
	if fault := s.writer.fault.Load(); fault != nil {
		return *fault
	}
	s.quiesce()
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.writer.lost()
	if err == nil {
		err = work()
	}
	if next := s.d.engine(); next != s.engine {
		s.engine, s.stored, s.covered, s.wanted = next, next.Place(), 0, 0
	}
	s.paused, s.eager = false, false
	s.review()
	s.rouse()
	return err
}
