package daemon

import (
	"errors"
	"sync"

	"github.com/margin/margin/internal/config"
)

// doors keeps the daemon's subscriptions in step with what it may do. A replica
// that must not answer leaves its queue groups, so that the others get its share.
type doors struct {
	mu sync.Mutex
	// What is wanted:
	running, answering, taking bool
	config                     config.Config

	listening bool
}

// set changes what is wanted, and brings it about.
func (o *doors) set(d *Daemon, change func()) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	var errs []error
	if o.running && o.taking {
		if !o.listening {
			errs = append(errs, d.intake.Listen())
		}
		errs = append(errs, d.sources.update(d, o.config))
	} else {
		d.intake.Drain()
		d.sources.stop()
	}
	o.listening = o.running && o.taking
	// A single daemon answers to the last, for nobody else would.
	if o.running && o.answering {
		errs = append(errs, d.service.Start())
	} else if d.replica != nil {
		d.service.Pause()
	}
	return errors.Join(errs...)
}
