package daemon

import (
	"context"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

const (
	// maxSnapshotBytes bounds all snapshots together. An eviction goes a 64th further,
	// so that the choice among them all is made seldom.
	maxSnapshotBytes = min(8<<30, wire.AddressShare)
	// evictionPatience is how long evictions have to be applied before more are chosen.
	evictionPatience = 5 * time.Second
)

// chores are what the scheduler does through messages of its own, so that every
// replica does them at the same position.
type chores struct {
	tickTimer *time.Timer
	due       int64 // what tickTimer is set for

	snapshotLimit int64
	evicting      bool
	yielding      bool
	replaying     bool
}

func (s *scheduler) planChores() {
	// Waiting points that are due close together share one tick.
	if due := s.engine.Due(); due != s.due && due != 0 {
		s.due = due
		s.tickTimer.Reset(max(time.Until(time.Unix(0, due)), commitEvery))
	}
	if !s.yielding && !s.drained && model.Short(s.engine.Usage()) {
		s.yielding = true
		go s.askToYield()
	}
	if len(s.engine.Successions()) > 0 && !s.replaying && !s.drained {
		s.replaying = true
		s.running.Go(s.replayAll)
	}
	if s.engine.SnapshotBytes() > s.snapshotLimit && !s.evicting && !s.drained {
		s.evicting = true
		go s.evict(s.snapshotLimit)
	}
}

func (s *scheduler) tick() {
	if s.due = 0; s.engine.Due() != 0 {
		_ = s.d.intake.Add(&entry.Message{Verb: entry.Tick}) // if it is refused, the timer is set again
	}
	s.planChores()
}

// evict has the least wanted snapshots deleted. It takes the lock.
func (s *scheduler) evict(limit int64) {
	ctx, cancel := context.WithTimeout(context.Background(), evictionPatience)
	defer cancel()
	for _, m := range s.d.engine().Evictions(limit - limit/64) {
		if s.d.intake.AddWhenFree(ctx, &m) != nil {
			break
		}
	}
	_ = s.await(ctx, func() bool { return s.engine.SnapshotBytes() <= limit-limit/64 }) // if not, it starts again
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evicting = false
	s.planChores()
}
