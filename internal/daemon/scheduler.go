package daemon

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/wire"
)

const (
	// watchEvery is how often the scheduler looks for work that waits while its workers are busy.
	watchEvery = 2 * time.Millisecond
	// No entry is routed while maxRecent bytes, routed in the last
	// recentFor, wait in lanes. So a flood stays in the backlog, where it slows its
	// senders, and what waits for a slow model soon stops counting.
	maxRecent = 2 << 20
	recentFor = 20 * time.Millisecond
	// maxPending bounds the bytes that wait in all lanes. Past it, all models wait.
	maxPending = 64 << 20
	// maxQueued is the bytes that may wait for one model before its requests are refused,
	// once a task has run for longTask. Retries of a heavy message then cannot fill the lanes.
	maxQueued = 24 << 20
	longTask  = time.Second
	// maxHeldVerdicts bounds the replies that wait for a slow disk. Past it the
	// backlog grows, which slows the senders.
	maxHeldVerdicts = 50_000
)

// A scheduler runs the engine's tasks on the cores, and has their changes committed.
//
// One worker does everything while it keeps up: it routes an entry, runs its
// tasks, and only then takes the next, so that under load bundles grow. A timer
// adds workers for whatever waits meanwhile: up to one for each core, and beyond
// that when all are in long tasks. So no task waits for another model's.
type scheduler struct {
	d     *Daemon
	feed  feed
	cores int

	mu      sync.Mutex
	engine  *engine.Engine
	changed chan struct{} // closed at the next change, if anyone awaits one

	workers []*worker
	spare   []*worker
	parked  bool // the only worker waits for wake or for the feed
	wake    chan struct{}
	running sync.WaitGroup

	watchdog *time.Timer
	watching bool
	aged     time.Time // when the engine last aged what was routed

	paused  bool // no entry is routed
	drained bool // the feed has ended
	stopped bool

	commits
	chores

	// These are for readers that must not wait.
	position  atomic.Uint64
	learned   atomic.Uint64
	pending   atomic.Int64 // bytes in lanes
	busySince atomic.Int64 // of the longest task under way, or 0
	everyCore atomic.Bool  // each core has a worker
}

func newScheduler(d *Daemon, source feed) *scheduler {
	s := &scheduler{d: d, feed: source, cores: runtime.GOMAXPROCS(0), engine: d.engine(), wake: make(chan struct{}, 1)}
	s.writer, s.toWrite, s.snapshotLimit = newWriter(d), make(chan *engine.Commit, 1), maxSnapshotBytes
	s.watchdog, s.flushTimer, s.tickTimer = s.timer(s.watch), s.timer(s.flushDue), s.timer(s.tick)
	s.stored = s.engine.Place()
	s.position.Store(s.stored.Sequence)
	return s
}

// timer returns a stopped timer that calls fire with the lock held.
func (s *scheduler) timer(fire func()) *time.Timer {
	t := time.AfterFunc(time.Hour, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.stopped {
			fire()
		}
	})
	t.Stop()
	return t
}

func (s *scheduler) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running.Go(s.writeAll)
	s.addWorker()
	s.review()
}

// The methods below need the lock, unless they take it.

func (s *scheduler) addWorker() {
	var w *worker
	if last := len(s.spare) - 1; last >= 0 {
		w, s.spare = s.spare[last], s.spare[:last]
	} else {
		w = newWorker(s)
	}
	w.moved, s.workers = true, append(s.workers, w)
	s.everyCore.Store(len(s.workers) >= s.cores)
	s.running.Go(func() { s.work(w) })
}

// work runs tasks until there is none. The last worker stays, and waits for more.
func (s *scheduler) work(w *worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.stopped && (s.engine.Runnable() || len(s.workers) == 1) {
		if s.engine.Next(&w.task) {
			s.run(w)
		} else if !s.routeNext() {
			s.park()
		}
	}
	s.workers = slices.DeleteFunc(s.workers, func(other *worker) bool { return other == w })
	s.everyCore.Store(len(s.workers) >= s.cores)
	if len(s.spare) < s.cores {
		s.spare = append(s.spare, w)
	}
}

func (s *scheduler) run(w *worker) {
	if w.moved = true; !s.watching {
		s.watching = true
		s.watchdog.Reset(watchEvery)
	}
	s.mu.Unlock()
	hold := w.run()
	s.mu.Lock()
	s.engine.Done(&w.task, hold)
	s.review()
}

func (s *scheduler) park() {
	var filled <-chan struct{}
	if s.mayRoute() {
		filled = s.feed.Filled()
	}
	s.parked = true
	s.mu.Unlock()
	select {
	case <-filled:
		s.mu.Lock()
		s.parked = false
		s.route()
	case <-s.wake:
		s.mu.Lock()
		s.parked = false
	}
}

// rouse has a worker look for work, if one is free or a core is.
func (s *scheduler) rouse() {
	if s.parked {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	} else if !s.stopped && s.engine.Runnable() && len(s.workers) < s.cores {
		s.addWorker()
	}
}

// watch does, while any worker is busy, what a free one would.
func (s *scheduler) watch() {
	if s.parked {
		s.watching = false
		s.busySince.Store(0)
		return
	}
	s.watchdog.Reset(watchEvery)
	now := time.Now()
	oldest, stuck := now, true
	for _, w := range s.workers {
		if w.moved {
			w.moved, w.since, stuck = false, now, false
		} else if w.since.Before(oldest) {
			oldest = w.since
		}
	}
	s.busySince.Store(oldest.UnixNano())
	// A lone model that keeps moving holds nobody up, so its flood can stay in the backlog,
	// however slowly it moves. Room is made once, for what may be behind a heavy message.
	patience := recentFor
	if pending := s.engine.Pending(); pending.Bytes > pending.Recent {
		patience = longTask
	}
	if now.Sub(s.aged) >= recentFor && (s.engine.Shared() || now.Sub(oldest) >= patience) {
		s.engine.Age()
		s.aged = now
	}
	for s.routeNext() {
	}
	s.commitIfDue(true)
	if s.engine.Runnable() && (stuck || len(s.workers) < s.cores) {
		s.addWorker()
	}
}

func (s *scheduler) mayRoute() bool {
	pending := s.engine.Pending()
	return !s.paused && !s.drained && pending.Recent < maxRecent && pending.Bytes < maxPending &&
		(!s.writing || s.engine.HeldVerdicts() < maxHeldVerdicts)
}

// routeNext routes an entry if one waits and there is room, and reports whether it looked.
func (s *scheduler) routeNext() bool {
	if !s.mayRoute() {
		return false
	}
	select {
	case <-s.feed.Filled():
		s.route()
		return true
	default:
		return false
	}
}

func (s *scheduler) route() {
	e, more := s.feed.Take()
	if s.drained = !more; e != nil {
		s.engine.Route(e, s.feed.WantsDigest())
		s.feed.Routed(s.engine.Place())
	}
	s.review()
}

// review acts on whatever has changed in the engine.
func (s *scheduler) review() {
	for _, e := range s.engine.Released() {
		s.feed.Done(e)
	}
	for _, f := range s.engine.Finished() {
		s.position.Store(f.Place.Sequence)
		if verdicts := s.feed.Finished(f); len(verdicts) > 0 {
			s.running.Go(func() { s.d.reports.release(engine.Held{Verdicts: verdicts}) })
		}
	}
	s.pending.Store(int64(s.engine.Pending().Bytes))
	s.planChores()
	s.commitIfDue(false)
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// holds tests a condition. It takes the lock.
func (s *scheduler) holds(condition func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return condition()
}

// await returns once a condition holds. It takes the lock, and tests the condition under it.
func (s *scheduler) await(ctx context.Context, condition func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !condition() {
		if s.stopped {
			return wire.ErrBusy.With("the daemon is stopping")
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if s.mu.Lock(); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// awaitApplied returns once all that a single daemon has queued now is applied. It takes the lock.
func (s *scheduler) awaitApplied(ctx context.Context) error {
	taken := s.d.intake.Mark()
	var last uint64 // fixed once, or a steady flow of entries would keep it ahead
	return s.await(ctx, func() bool {
		if last == 0 && taken() {
			last = s.engine.Routed()
		}
		return taken() && s.engine.Applied() >= last
	})
}

// longest returns for how long the oldest task under way has run. It needs no lock.
func (s *scheduler) longest() time.Duration {
	if since := s.busySince.Load(); since != 0 {
		return time.Since(time.Unix(0, since))
	}
	return 0
}

// crowded returns the refusal of a request for a model that is too far behind, or
// nil. It takes the lock.
func (s *scheduler) crowded(name string) error {
	if s.pending.Load() <= maxQueued || s.longest() < longTask {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine.Queued(name) <= maxQueued {
		return nil
	}
	return wire.ErrBusy.With("model %q is too far behind; nothing was applied, so try again", name)
}

// stop returns once the feed has ended and all is committed. It takes the lock.
func (s *scheduler) stop() error {
	_ = s.await(context.Background(), func() bool { return s.drained && s.engine.Applied() == s.engine.Routed() })
	s.quiesce()
	s.mu.Lock()
	s.stopped = true
	close(s.toWrite)
	for _, t := range []*time.Timer{s.watchdog, s.flushTimer, s.tickTimer} {
		t.Stop()
	}
	s.review()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	s.mu.Unlock()
	s.running.Wait()
	return s.writer.lost()
}
