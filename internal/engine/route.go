package engine

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// longLane is how many jobs a lane may have before later ones get messages of their own.
const longLane = 8

// Route puts an entry's messages in their lanes. The entry is in use until
// [Engine.Released] returns it. With digest, a comparison in it gets a digest.
func (e *Engine) Route(en *entry.Entry, digest bool) {
	f, fresh := e.launch(en)
	tick := false
	e.company.now = en.Time
	if fresh {
		e.foundFleets(f, en.Messages)
		e.arrangeLoans(f)
	}
	for messages := en.Messages; fresh && len(messages) > 0; {
		m, run := &messages[0], 1
		switch m.Verb {
		case wire.Compare:
			tick, f.Compare, f.digesting = true, true, digest && e.level(en.Position)
			if m.Awaited() {
				f.Verdicts = append(f.Verdicts, model.Unchanged(m, f.position))
			}
		case entry.Tick:
			tick = true
		default:
			for run < len(messages) && messages[run].Model == m.Model && !forAll(messages[run].Verb) {
				run++
			}
			e.assign(f, m.Model, messages[:run:run])
		}
		messages = messages[run:]
	}
	if tick {
		e.tick(f)
	}
	e.release(f)
	e.land(f)
}

func forAll(verb wire.Verb) bool { return verb == entry.Tick || verb == wire.Compare }

// assign adds a run of messages to a lane's job of that entry.
func (e *Engine) assign(f *flight, name string, run []entry.Message) {
	l := e.host(name)
	if l != nil {
		name = l.unit.Name()
	} else if l = e.lanes[name]; l == nil && !wire.ValidName(name) {
		name = ""
	}
	if len(e.ahead) > 0 && e.passed(name, f) {
		return
	}
	if l == nil {
		l = e.lane(name)
	}
	j := e.job(l, f)
	switch {
	case l.jobs.len() > longLane && len(run) < len(f.entry.Messages):
		// A lane that is far behind must not keep others' messages in memory.
		for _, m := range run {
			m.Data = bytes.Clone(m.Data)
			j.messages = append(j.messages, m)
		}
	case j.messages == nil:
		j.messages, j.borrowed = run, true
		f.borrowers++
	default:
		j.messages = append(j.messages, run...)
	}
	e.company.note(l, f.header.Time)
	var added Pending
	shared := e.Shared()
	for i := range run {
		if run[i].Verb == entry.Purge {
			e.notePurge(f)
		}
		size := run[i].Size()
		if added.Bytes += size; !shared || !run[i].Awaited() {
			added.Recent += size
		}
	}
	j.size.add(added, 1)
	e.pending.add(added, 1)
	l.bytes += added.Bytes
	e.enqueue(l)
}

// job returns a lane's job of the latest entry, and makes it if need be.
func (e *Engine) job(l *lane, f *flight) *job {
	if l.jobs.len() == 0 || l.jobs.last().flight != f {
		l.jobs.push(job{flight: f})
		f.jobs++
	}
	return l.jobs.last()
}

// tick gives every unit a turn in the entry. One that is idle and has nothing due
// would do nothing in it, so it is left out unless its digest is wanted.
func (e *Engine) tick(f *flight) {
	e.due = 0
	for name, l := range e.lanes {
		wanted := f.digesting || l.jobs.len() > 0 || l.due != 0 && l.due <= f.header.Time
		if wanted && l.heir == nil && !e.passed(name, f) {
			e.job(l, f)
			e.enqueue(l)
		} else {
			e.expect(l.due)
		}
	}
}

// release ends one use of an entry's own messages.
func (e *Engine) release(f *flight) {
	if f.borrowers--; f.borrowers == 0 {
		e.released, f.entry = append(e.released, f.entry), nil
	}
}

// Released returns the entries that have gone out of use since the last call, in any order.
func (e *Engine) Released() []*entry.Entry {
	released := slices.Clone(e.released)
	clear(e.released)
	e.released = e.released[:0]
	return released
}

// Pending is the work that was routed and is not yet applied.
type Pending struct {
	Bytes int
	// Recent is the part of Bytes that was routed since [Engine.Age]. While the engine
	// is [Engine.Shared] it leaves out requests, which their senders bound.
	Recent int
}

func (p *Pending) add(other Pending, sign int) {
	p.Bytes, p.Recent = p.Bytes+sign*other.Bytes, p.Recent+sign*other.Recent
}

// Pending returns the work that waits in all lanes.
func (e *Engine) Pending() Pending { return e.pending }

// Age has all that was routed so far no longer count as recent.
func (e *Engine) Age() { e.aged, e.pending.Recent = e.launched, 0 }

// Shared reports whether more than one model has had messages lately.
func (e *Engine) Shared() bool { return e.company.beside(e.company.latest) }

// Queued returns the bytes of the messages that wait in one model's lane.
func (e *Engine) Queued(name string) int {
	if l := cmp.Or(e.host(name), e.lanes[name]); l != nil {
		return l.bytes
	}
	return 0
}

// Behind reports whether a model has yet to apply a message of a routed entry up
// to the place with that token. For the name "", it reports whether any has.
func (e *Engine) Behind(name, token string) bool {
	if name == "" {
		return e.finished < e.flights.len() && (*e.flights.at(e.finished)).position <= token
	}
	return e.lanes[name].behind(token) || e.host(name).behind(token)
}

func (l *lane) behind(token string) bool {
	for i := 0; l != nil && i < l.jobs.len(); i++ {
		if j := l.jobs.at(i); len(j.messages) > 0 {
			return j.flight.position <= token
		}
	}
	return false
}
