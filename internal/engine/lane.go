package engine

import (
	"slices"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// A lane is the work that waits for one unit with its group, and what the engine knows
// of them. The unit itself may be looked at only while no task of it runs.
type lane struct {
	unit *model.Group
	hosting

	jobs    fifo[job] // the first stays until its task is done
	bytes   int       // of their messages
	running bool
	queue   *fifo[*lane] // where the lane waits for a task, or nil

	// These are the unit's, as of its last task.
	usage            entry.Usage
	spare            model.Spare
	snapshotBytes    int64
	due, snapshotDue int64

	// unsaved is the first entry whose effects or verdicts no save holds yet, or nil.
	unsaved   *flight
	last      mark        // of the last job applied
	held      Held        // what waits for the next save
	heldPlain bool        // it has the verdict of a plain job
	listed    [needs]bool // which lists of saves hold the lane
	asked     bool        // its next task is a save
	saving    bool        // a save of it is not yet on disk
	written   bool        // one has reached the disk, and the unit has not been told

	loans   []*loan // that it has used since its last save
	lending bool    // its next job waits until another lane's save is on disk
}

// A job is a lane's share of an entry. One with no message only tells the time.
type job struct {
	flight   *flight
	messages []entry.Message
	size     Pending
	borrowed bool // messages is part of the entry's own list

	lends, borrows *loan
}

// lane returns the lane of a valid name, or of "", and makes it if need be.
func (e *Engine) lane(name string) *lane {
	if l := e.lanes[name]; l != nil {
		return l
	}
	return e.addLane(model.NewGroup(model.NewUnit(strings.Clone(name))))
}

func (e *Engine) addLane(u *model.Group) *lane {
	l := &lane{unit: u, hosting: hosting{hosts: u.IsHost()}}
	e.anyHost = e.anyHost || l.hosts
	e.mu.Lock()
	e.lanes[u.Name()] = l
	e.mu.Unlock()
	e.survey(l)
	return l
}

// survey brings what the engine knows of an idle unit up to date.
func (e *Engine) survey(l *lane) {
	u := l.unit
	if usage := u.Usage(); usage != l.usage {
		e.mu.Lock()
		e.usage, l.usage = e.usage.Moved(l.usage, usage), usage
		e.mu.Unlock()
	}
	e.snapshotBytes += u.SnapshotBytes() - l.snapshotBytes
	l.snapshotBytes, l.due, l.snapshotDue = u.SnapshotBytes(), u.Due(), u.SnapshotDue()
	l.spare = u.Spare()
	u.Successions(e.noteSuccession)
	e.expect(l.due)
}

// rest is for a lane whose task or save has just ended. It queues the lane if it
// has more to do, and forgets it if it holds nothing.
func (e *Engine) rest(l *lane) {
	if l.running {
		return
	}
	if l.written {
		l.unit.Saved()
		l.written = false
	}
	if l.jobs.len() > 0 || l.asked {
		e.enqueue(l)
	} else if l.usage.Models == 0 && l.unsaved == nil && !l.saving && l.unit.Empty() {
		e.mu.Lock()
		delete(e.lanes, l.unit.Name())
		e.mu.Unlock()
	}
	if l.heir != nil && l.heir.founds() {
		e.enqueue(l.heir)
	}
}

// queues holds the lanes that wait for a task. Work that comes to thousands of
// lanes at once (snapshots, digests, saves that nobody awaits) has a queue of its
// own, so that a plain learn is never behind all of it.
type queues struct {
	plain, bulk fifo[*lane]
	runnable    int
	bulkNext    bool
}

// enqueue has an idle lane that has work wait in the queue that suits it.
func (e *Engine) enqueue(l *lane) {
	if l.running || l.queue == &e.plain || !l.ready() || l.awaitsLeavers() {
		return
	}
	queue := &e.bulk
	if l.urgent() {
		queue = &e.plain
	}
	if l.queue == nil {
		e.runnable++
	}
	if l.queue != queue {
		l.queue = queue
		queue.push(l)
	}
}

// urgent reports whether the lane's work is for the plain queue.
func (l *lane) urgent() bool {
	return l.asked && l.heldPlain || l.jobs.len() > 0 && l.isPlain(l.jobs.last())
}

// isPlain reports whether a job brings points, and takes no hourly snapshot first.
func (l *lane) isPlain(j *job) bool {
	return len(j.messages) > 0 && slices.Contains([]wire.Verb{entry.Learn, entry.Observe, entry.Remember, entry.Ensure}, j.messages[0].Verb) &&
		(l.snapshotDue == 0 || j.flight.header.Time < l.snapshotDue)
}

// dequeue takes a lane from each queue in turn, or returns nil if none waits.
func (q *queues) dequeue() *lane {
	for q.runnable > 0 {
		queue := &q.plain
		if q.bulk.len() > 0 && (q.bulkNext || q.plain.len() == 0) {
			queue = &q.bulk
		}
		// A lane that moved to the other queue has left its old place behind.
		if l := queue.pop(); l.queue == queue {
			l.queue, q.bulkNext = nil, queue == &q.plain
			q.runnable--
			return l
		}
	}
	return nil
}

// Runnable reports whether [Engine.Next] has a task to give.
func (e *Engine) Runnable() bool { return e.runnable > 0 }
