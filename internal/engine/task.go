package engine

import (
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// A Task is a piece of one unit's work: its turn in an entry, or a save. It touches
// only that unit, so it may run beside other tasks and beside the engine's calls.
// Its zero value is ready for [Engine.Next], and it can be used again.
type Task struct {
	Unit *model.Group
	// Save says that the task is a save, whose Turn is empty.
	Save bool
	model.Turn
	// OnSave, unless nil, is told of each unit that a save holds, and whether that was purged.
	OnSave func(u *model.Unit, purged bool)

	lane      *lane
	lends     *loan // unless nil, the task only makes its copy
	digesting bool
	digest    string
	changes   model.Changes
	weight    int // of the changes
}

// Held is what may be said only once a commit is on disk.
type Held struct {
	Verdicts []model.Verdict
	Events   []wire.Event
}

// These bound the events of one lane that wait for a disk that has failed.
const (
	maxHeldEvents      = 10_000
	heldEventsPerModel = 8
)

// Next makes t the next task, and reports whether there is one.
func (e *Engine) Next(t *Task) bool {
	l := e.dequeue()
	if l == nil {
		return false
	}
	l.running = true
	if t.lane, t.Unit, t.Save = l, l.unit, l.asked; t.Save {
		return true
	}
	if l.founds() {
		e.takeLeavers(l)
	}
	j := l.jobs.at(0)
	if t.lends = j.lends; t.lends != nil {
		return true
	} else if j.borrows != nil {
		t.Copy = j.borrows.copy
	}
	f := j.flight
	t.Messages, t.Time, t.Origin, t.Position, t.Usage, t.digesting = j.messages, f.header.Time, f.header.Origin, f.position, e.usage, f.digesting
	if f.header.Usage != nil {
		t.Usage = *f.header.Usage
	}
	return true
}

// Steps does the task, as a loop. It yields the number of each message, and the
// body must apply it with [model.Unit.Apply].
func (t *Task) Steps(yield func(message int) bool) {
	if t.Save {
		t.changes = t.Unit.Save(t.OnSave)
		t.weight = weight(&t.changes)
		return
	}
	if t.lends != nil {
		t.Copy = t.Unit.Lend(t.lends.from)
		return
	}
	t.Unit.Begin(&t.Turn)
	for i := range t.Messages {
		if !yield(i) {
			return
		}
	}
	if t.Unit.End(); t.digesting {
		t.digest = t.Unit.Digest()
	}
}

// Done takes back a task that has run. What it is given to hold comes back in
// the [Commit] that makes it true.
func (e *Engine) Done(t *Task, hold Held) {
	l := t.lane
	switch {
	case t.Save:
		e.saved(l, t)
	case t.lends != nil:
		e.lent(l, t)
	default:
		e.applied(l, t, hold)
	}
	l.running, t.lends, t.Copy = false, nil, nil
	e.rest(l)
	t.lane, t.Unit, t.Messages, t.Result, t.digest, t.changes = nil, nil, nil, model.Result{}, "", model.Changes{}
}

func (e *Engine) applied(l *lane, t *Task, hold Held) {
	j := l.jobs.pop()
	f := j.flight
	if f.number <= e.aged {
		j.size.Recent = 0
	}
	e.pending.add(j.size, -1)
	l.bytes -= j.size.Bytes
	l.heldPlain = l.heldPlain || len(hold.Verdicts) > 0 && l.isPlain(&j)
	e.survey(l)

	l.last = mark{f.reach, f.number}
	l.held.Verdicts = append(l.held.Verdicts, hold.Verdicts...)
	room := max(0, maxHeldEvents+heldEventsPerModel*l.usage.Models-len(l.held.Events))
	l.held.Events = append(l.held.Events, hold.Events[:min(len(hold.Events), room)]...)
	e.heldVerdicts += len(hold.Verdicts)
	if l.unsaved == nil && (l.unit.Changed() || j.borrows != nil || len(hold.Verdicts)+len(hold.Events) > 0) {
		l.unsaved = f
		f.unsaved++
	}
	if e.list(l); j.borrows != nil {
		e.used(j.borrows)
	}

	f.merge(l.unit.Name(), t)
	if j.borrowed {
		e.release(f)
	}
	e.land(f)
}
