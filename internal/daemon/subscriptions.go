package daemon

import (
	"errors"
	"sync"

	"github.com/margin/margin/internal/config"
)

// subscriptions keeps what the daemon listens to in step with what it may do. A replica
// that must not answer leaves its queue groups, so that the others get its share.
type subscriptions struct {
	mu sync.Mutex
	// What is wanted:
	running, answering, taking bool
	config                     config.Config

	listening bool
}

// set changes what is wanted, and brings it about.
func (s *subscriptions) set(d *Daemon, change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	var errs []error
	if s.running && s.taking {
		if !s.listening {
			errs = append(errs, d.intake.Listen())
		}
		errs = append(errs, d.sources.update(d, s.config))
	} else {
		d.intake.Drain()
		d.sources.stop()
	}
	s.listening = s.running && s.taking
	// A single daemon answers to the last, for nobody else would.
	if s.running && s.answering {
		errs = append(errs, d.service.Start())
	} else if d.replica != nil {
		d.service.Pause()
	}
	return errors.Join(errs...)
}
