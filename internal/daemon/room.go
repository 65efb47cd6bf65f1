package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
)

const (
	// yieldEvery is how often idle models are asked for room, while it is short.
	yieldEvery = time.Second
	// refusalShownFor is how long a refusal for want of room stays in the status, unless room is freed.
	refusalShownFor = 10 * time.Minute
)

// A roomRefusal is something that was not taken for want of the room that all models share.
type roomRefusal struct {
	err   error
	at    time.Time
	usage entry.Usage
}

// shortage returns why learning is being refused for want of room, or nil. Short
// of the limit itself, only a refusal shows that what is sent does not fit.
func (d *Daemon) shortage() error {
	usage := d.engine().Usage()
	if why := model.Shortage(usage); why != "" {
		return errors.New(why)
	}
	r := d.refusal.Load()
	if r == nil {
		return nil
	}
	if usage.Models < r.usage.Models || usage.Bytes < r.usage.Bytes-r.usage.Bytes/256 || time.Since(r.at) > refusalShownFor {
		d.refusal.CompareAndSwap(r, nil)
		return nil
	}
	return fmt.Errorf("learning was refused at %s: %w", r.at.UTC().Format(time.RFC3339), r.err)
}

// askToYield has idle models give up the room that others need. It takes the lock.
func (s *scheduler) askToYield() {
	s.mu.Lock()
	messages := s.engine.Yields(time.Now().UnixNano())
	s.mu.Unlock()
	for i := range messages {
		if s.d.intake.AddWhenFree(context.Background(), &messages[i]) != nil {
			break
		}
	}
	time.Sleep(yieldEvery)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.yielding = false; !s.stopped {
		s.planChores()
	}
}
