package daemon

import (
	"context"
	"maps"
	"sync"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/transport"
)

// replayStep is how many bytes of messages are queued for a successor at a time. It
// shares the old model's lane, whose own messages wait behind two such steps at most.
const replayStep = 128 << 10

// A replay reads a source stream for a model's successor.
type replay struct {
	model.Reading
	stop func()
}

// replayAll keeps one replay running for each successor, until there is none. It takes the lock.
func (s *scheduler) replayAll() {
	running := map[string]replay{}
	for {
		var wanted map[string]model.Succession
		_ = s.await(context.Background(), func() bool { // the feed ends before the scheduler stops
			if wanted = nil; !s.drained {
				wanted = s.engine.Successions()
			}
			if len(wanted) > 0 && maps.EqualFunc(wanted, running, func(w model.Succession, r replay) bool { return w.Reading == r.Reading }) {
				return false
			}
			wanted, s.replaying = maps.Clone(wanted), len(wanted) > 0
			return true
		})
		for name, r := range running {
			if wanted[name].Reading != r.Reading {
				r.stop()
				delete(running, name)
			}
		}
		if len(wanted) == 0 {
			return
		}
		for name, w := range wanted {
			if _, ok := running[name]; !ok {
				running[name] = s.startReplay(name, w)
			}
		}
	}
}

func (s *scheduler) startReplay(name string, w model.Succession) replay {
	ctx, cancel := context.WithCancel(context.Background())
	var queued int
	var stepBegan entry.Position
	pace := func(ctx context.Context, m *entry.Message) {
		if queued += m.Size(); queued >= replayStep {
			_ = s.await(ctx, func() bool { return s.engine.Successions()[name].At.Sequence >= stepBegan.Sequence }) // it fails only when the replay stops
			queued, stepBegan = 0, m.Source.Position
		}
	}
	var reading sync.WaitGroup
	reading.Go(func() {
		s.d.intake.Follow(ctx, transport.StreamSource{
			Source: transport.Source{Model: name, Filter: w.Filter}, Stream: w.Stream, From: w.At, Replayed: pace,
			// A reader that is always due finds out if the stream's last messages were deleted.
			Due:     func() int64 { return 1 },
			Trouble: func(error) {}, // the old model's reader reports the same
		})
	})
	return replay{w.Reading, func() { cancel(); reading.Wait() }}
}
