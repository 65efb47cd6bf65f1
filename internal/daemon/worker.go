package daemon

import (
	"runtime"
	"time"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// pausesPerTurn is about half a millisecond of learning.
const pausesPerTurn = 16

// A worker runs one task at a time, and owns the memory for that.
type worker struct {
	s       *scheduler
	task    engine.Task
	decoder decoder
	yielder cpuYielder
	pauses  int

	// The scheduler's lock guards these.
	moved bool      // it has begun a task since the scheduler last looked
	since time.Time // when the scheduler first saw its task
}

func newWorker(s *scheduler) *worker {
	w := &worker{s: s, yielder: cpuYielder{asked: &s.d.lastClassify}}
	w.task.Pause, w.task.Overlap, w.task.OnSave = w.pause, w.mayOverlap, w.saved
	return w
}

// run does the worker's task, sends what need not wait for a commit, and returns the rest.
func (w *worker) run() (hold engine.Held) {
	d, t := w.s.d, &w.task
	w.decoder.begin(t.Unit, t.Messages)
	for i := range t.Steps {
		in := model.Input{Decoded: w.decoder.ahead(i)}
		if prefix := t.Unit.Needs(&t.Messages[i]); prefix != "" {
			in.Stored, in.Err = d.store().Read(prefix)
		}
		t.Unit.Apply(i, in)
	}
	w.decoder.end()
	if t.Save {
		return hold
	}
	w.s.learned.Add(uint64(t.Result.Learned))
	if t.Result.NoRoom != nil {
		d.refusal.Store(&roomRefusal{t.Result.NoRoom, time.Now(), d.engine().Usage()})
	}
	if t.Result.Unread {
		d.sources.readAgain(t.Unit.Name(), t.Result.Obstacle)
	}
	for name, stall := range t.Result.Guests {
		d.sources.readAgain(name, stall.Obstacle)
	}
	result := w.s.feed.Applied(t.Origin, t.Result)

	// Answers, rejections and losses say nothing about what is on disk. Sent before the
	// commit, an answer to a stream's message goes out at least once.
	d.reports.answers(result.Answers)
	for _, event := range result.Events {
		if event.Type == wire.Rejected || event.Type == wire.Dropped || event.Type == wire.Missed {
			d.reports.event(event)
		} else {
			hold.Events = append(hold.Events, event)
		}
	}
	hold.Verdicts = result.Verdicts
	return hold
}

func (w *worker) saved(u *model.Unit, purged bool) {
	if purged {
		w.s.d.purged(u.Name())
	}
}

// mayOverlap reports whether a core is free of workers, and no classify is expected.
func (w *worker) mayOverlap() bool {
	return !w.s.everyCore.Load() && !w.yielder.expects(time.Now())
}

// pause lets others run during a long task. With a worker on every core, Go would
// leave each step of another model's request waiting for 10 ms.
func (w *worker) pause() {
	w.yielder.pause()
	if w.pauses++; w.pauses%pausesPerTurn == 0 && w.s.everyCore.Load() {
		runtime.Gosched()
	}
}
