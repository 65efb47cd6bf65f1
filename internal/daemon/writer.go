package daemon

import (
	"sync/atomic"
	"time"

	"github.com/margin/margin/store"
)

// retryEvery is the pause before a failed commit is tried again.
const retryEvery = 250 * time.Millisecond

// writer makes one commit at a time durable, and then sends what waited for it.
type writer struct {
	d *Daemon
	// written yields once for each commit.
	written  chan struct{}
	stopping chan struct{}
	// abandoned is the error of a commit that was given up, after giveUpSoon.
	abandoned error
	// took is how long the last commit was in the writing.
	took time.Duration

	fault     atomic.Pointer[error] // why commits fail, while they do
	busySince atomic.Int64          // of the attempt under way, or 0
}

func newWriter(d *Daemon) *writer {
	return &writer{d: d, written: make(chan struct{}, 1), stopping: make(chan struct{})}
}

// write tries until it succeeds. What was applied cannot be taken back, so its
// senders get no answer meanwhile, and their retries get a 503.
func (w *writer) write(commit store.Commit, waiting held) {
	defer func() { w.written <- struct{}{} }()
	if w.abandoned != nil { // a later commit holds only what changed since
		return
	}
	if w.d.reports.unflushed.Swap(false) {
		// What was announced for these changes would not be made again after a
		// crash. If NATS is away, the connection holds it.
		_ = w.d.service.Flush()
	}
	for last := false; ; {
		err := w.attempt(commit)
		if err == nil {
			if w.fault.Swap(nil) != nil {
				w.d.log.Info().Msg("the data file can be written again")
			}
			w.d.reports.release(waiting)
		}
		if err == nil || last {
			w.abandoned = err
			return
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

func (w *writer) attempt(commit store.Commit) error {
	start := time.Now()
	w.busySince.Store(start.UnixNano())
	defer w.busySince.Store(0)
	err := w.d.store().Write(commit)
	if err == nil {
		w.took = time.Since(start)
		w.d.monitor.Committed(w.took)
	}
	return err
}

// giveUpSoon allows a failing commit one more try.
func (w *writer) giveUpSoon() { close(w.stopping) }
