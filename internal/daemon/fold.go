package daemon

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/store"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

const (
	// commitEvery is how long changes that nobody waits for may stay unwritten.
	commitEvery = 100 * time.Millisecond
	// While more entries wait, a commit is put off for restFactor times as long as
	// the last one took. A commit of a large model rewrites most of it, and back to
	// back such commits would take a core from learning.
	restFactor = 3
	// maxHeldEvents bounds the events that wait for a disk that has failed.
	maxHeldEvents = 10_000
	// maxHeldVerdicts bounds the replies that wait for a slow disk. Past it the
	// backlog grows, which slows the senders.
	maxHeldVerdicts = 50_000
)

// A feed gives the fold its entries.
type feed interface {
	Filled() <-chan struct{}
	Take() (e *entry.Entry, more bool)
	// Applied takes an entry's result, and returns what is left for the fold to send.
	Applied(*entry.Entry, engine.Result) engine.Result
}

// single feeds the fold of a single daemon, straight from intake.
type single struct {
	*transport.Backlog
	applied chan struct{} // holds one token, for await
}

func (s single) Applied(e *entry.Entry, result engine.Result) engine.Result {
	s.Done(e)
	select {
	case s.applied <- struct{}{}:
	default:
	}
	return result
}

// await returns once all that is queued now is applied. It serves one caller at a time.
func (s single) await(ctx context.Context) error {
	for passed := s.Mark(); !passed(); {
		select {
		case <-s.applied:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// fold is the one loop that changes models. It goes on applying entries while
// a commit is written, so one commit serves all that came during the one before.
type fold struct {
	d       *Daemon
	feed    feed
	decoder decoder
	writer  *writer

	held    held // what waits for the next commit
	writing bool
	rested  time.Time // before this, a commit yields to entries that wait
	flush   *time.Timer
	timed   bool // flush is running
	overdue bool
	expiry  *time.Timer
	due     int64 // what expiry is set for

	position  atomic.Uint64
	learned   atomic.Uint64
	busySince atomic.Int64 // of the entry being applied, or 0
	calls     chan func()
	ended     chan struct{}
	err       error // why it ended badly
}

// held is what may be said only once a commit is on disk.
type held struct {
	verdicts []engine.Verdict
	events   []wire.Event
}

func newFold(d *Daemon, source feed) *fold {
	f := &fold{d: d, feed: source, writer: newWriter(d), flush: time.NewTimer(0), expiry: time.NewTimer(0), calls: make(chan func()), ended: make(chan struct{})}
	f.flush.Stop()
	f.expiry.Stop()
	f.position.Store(d.engine().Place().Sequence)
	return f
}

// run folds until the feed ends, and then commits what is left.
func (f *fold) run() {
	for more := true; more; {
		f.setExpiry()
		filled := f.feed.Filled()
		if f.writing && len(f.held.verdicts) >= maxHeldVerdicts {
			filled = nil
		}
		select {
		case <-filled:
			var e *entry.Entry
			if e, more = f.feed.Take(); e != nil {
				f.apply(e)
			}
		case <-f.writer.written:
			f.written()
		case call := <-f.calls:
			call()
		case <-f.flush.C:
			f.timed, f.overdue = false, true
		case <-f.expiry.C:
			f.due = 0
			_ = f.d.intake.Add(&entry.Message{Verb: entry.Tick}) // if it is refused, any other entry serves
		}
		f.commitIfDue()
	}
	f.err = f.finish()
	close(f.ended)
}

func (f *fold) apply(e *entry.Entry) {
	f.busySince.Store(time.Now().UnixNano())
	result := f.decoder.apply(f.d.engine(), e)
	f.busySince.Store(0)
	f.position.Store(f.d.engine().Place().Sequence)
	f.learned.Add(uint64(result.Learned))
	result = f.feed.Applied(e, result)

	// Answers and rejections say nothing about what is on disk. Sent before the
	// commit, an answer to a stream's message goes out at least once.
	f.d.reports.answers(result.Answers)
	for _, event := range result.Events {
		if event.Type == wire.Rejected {
			f.d.reports.event(event)
		} else if len(f.held.events) < maxHeldEvents {
			f.held.events = append(f.held.events, event)
		}
	}
	f.held.verdicts = append(f.held.verdicts, result.Verdicts...)
}

func (f *fold) commitIfDue() {
	changed := f.d.engine().Changed()
	if changed && !f.timed && !f.overdue {
		f.flush.Reset(commitEvery)
		f.timed = true
	}
	switch {
	case f.writing:
	case !changed && f.writer.abandoned == nil:
		f.d.reports.release(f.held)
		f.held = held{}
	case f.overdue || len(f.held.verdicts) > 0 && !f.resting():
		f.commit()
	}
}

// resting reports whether a reply may wait for one more entry, which is there already.
func (f *fold) resting() bool {
	return len(f.feed.Filled()) > 0 && len(f.held.verdicts) < maxHeldVerdicts && time.Now().Before(f.rested)
}

func (f *fold) commit() {
	changes := f.d.engine().Changes(f.d.monitor.Changed)
	go f.writer.write(store.Commit(changes), f.held)
	f.flush.Stop()
	f.held, f.writing, f.timed, f.overdue = held{}, true, false, false
}

// settle returns once the data file holds all that was applied, or the writer gives up.
func (f *fold) settle() error {
	if f.writing {
		<-f.writer.written
		f.written()
	}
	f.commit()
	<-f.writer.written
	f.written()
	return f.writer.abandoned
}

// between runs work between two entries, with all that was applied on disk.
func (f *fold) between(work func() error) error {
	if fault := f.writer.fault.Load(); fault != nil {
		return *fault
	}
	done := make(chan error)
	call := func() {
		err := f.settle()
		if err == nil {
			err = work()
		}
		done <- err
	}
	select {
	case f.calls <- call:
		return <-done
	case <-f.ended:
		return wire.ErrBusy.With("the daemon is stopping")
	}
}

func (f *fold) written() {
	f.writing, f.rested = false, time.Now().Add(restFactor*f.writer.took)
	f.d.engine().Saved()
}

// setExpiry sees to it that an entry comes when the next waiting point is due.
// Points that are due close together share one.
func (f *fold) setExpiry() {
	if due := f.d.engine().Due(); due != f.due && due != 0 {
		f.due = due
		f.expiry.Reset(max(time.Until(time.Unix(0, due)), commitEvery))
	}
}

func (f *fold) finish() error {
	if !f.writing && !f.d.engine().Changed() && f.writer.abandoned == nil {
		return nil
	}
	if err := f.settle(); err != nil {
		return fmt.Errorf("stopped with points that were learned, but never stored or acknowledged: %w", err)
	}
	return nil
}

// wait returns once the feed has ended and all is committed.
func (f *fold) wait() error {
	<-f.ended
	return f.err
}
