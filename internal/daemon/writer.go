package daemon

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/store"
)

const (
	// retryEvery is the pause before a failed commit is tried again.
	retryEvery = 250 * time.Millisecond
	// unmappedPatience is how long a lack of memory has to pass by itself.
	unmappedPatience = 10 * time.Second
)

// writer makes one commit at a time durable, and then sends what waited for it.
type writer struct {
	d        *Daemon
	stopping chan struct{}
	// abandoned is the error of a commit that was given up, after giveUpSoon.
	abandoned error

	fault         atomic.Pointer[error] // why commits fail, while they do
	unmappedSince atomic.Int64          // when they began to fail for want of memory, or 0
	busySince     atomic.Int64          // of the attempt under way, or 0
}

func newWriter(d *Daemon) *writer {
	return &writer{d: d, stopping: make(chan struct{})}
}

// write tries until it succeeds, and returns how long that try took. What was
// applied cannot be taken back, so its senders get no answer meanwhile, and their
// retries get a 503.
func (w *writer) write(c *engine.Commit) (took time.Duration) {
	if w.abandoned != nil { // a later commit holds only what changed since
		return 0
	}
	if !c.Empty() {
		if took, w.abandoned = w.persist(forStore(c)); w.abandoned != nil {
			return 0
		}
	}
	for held := range c.Held {
		w.d.reports.release(held)
	}
	return took
}

func forStore(c *engine.Commit) store.Commit {
	drop, pages := c.Changes()
	return store.Commit{Drop: drop, Pages: pages, Trim: c.Trim, Erase: c.Erase}
}

// trimmed reports whether a commit that was written needs no other to end its Trim.
func (w *writer) trimmed(c *engine.Commit) bool {
	if c.Trim == "" || w.abandoned != nil {
		return true
	}
	left, err := w.d.store().Holds(c.Trim)
	return err == nil && !left
}

func (w *writer) persist(commit store.Commit) (time.Duration, error) {
	if w.d.reports.unflushed.Swap(false) {
		// What was announced for these changes would not be made again after a
		// crash. If NATS is away, the connection holds it.
		_ = w.d.service.Flush()
	}
	for last := false; ; {
		took, err := w.attempt(commit)
		if err == nil && w.fault.Swap(nil) != nil {
			w.d.log.Info().Msg("the data file can be written again")
		}
		if err == nil || last {
			return took, err
		}
		if w.fault.Swap(&err) == nil {
			w.d.log.Error().Err(err).Msg("cannot write the data file; no learn is acknowledged until it can be, and classify goes on")
		}
		select {
		case <-w.stopping:
			last = true
		case <-time.After(retryEvery):
		}
	}
}

func (w *writer) attempt(commit store.Commit) (time.Duration, error) {
	start := time.Now()
	w.busySince.Store(start.UnixNano())
	defer w.busySince.Store(0)
	err := w.d.store().Write(commit)
	took := time.Since(start)
	if err == nil {
		w.d.monitor.Committed(took)
	}
	if errors.Is(err, store.ErrUnmapped) {
		w.unmappedSince.CompareAndSwap(0, start.UnixNano())
	} else {
		w.unmappedSince.Store(0)
	}
	return took, err
}

// outOfMemory returns an error once commits have long failed for want of memory,
// of which a new process would have more.
func (w *writer) outOfMemory() error {
	if since := w.unmappedSince.Load(); since != 0 && time.Since(time.Unix(0, since)) > unmappedPatience {
		return fmt.Errorf("the data file could not be mapped into memory for %s", unmappedPatience)
	}
	return nil
}

// lost returns an error if a commit was given up. No commit may be under way.
func (w *writer) lost() error {
	if w.abandoned == nil {
		return nil
	}
	return fmt.Errorf("stopped with points that were learned, but never stored or acknowledged: %w", w.abandoned)
}

// giveUpSoon allows a failing commit one more try.
func (w *writer) giveUpSoon() { close(w.stopping) }
