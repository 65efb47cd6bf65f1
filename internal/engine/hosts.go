package engine

import (
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// From the entry that founds a fleet, its table's lane takes the messages of every
// name that the fleet could use; see [model.Group]. The lanes that those names had
// are its leavers. They finish and are saved first, and their units then move over.
// So a store that has the fleet has all that they did, and only the host's mark counts.

// hosting is a lane's part in that.
type hosting struct {
	hosts bool
	heir  *lane // that the lane's units move to, or nil

	founding *flight // the entry whose job takes the units in, until it has
	leavers  []*lane
	settled  int // how many leavers are known to have nothing left to do
}

// host returns the lane that takes a name's messages in place of its own, or nil.
func (e *Engine) host(name string) *lane {
	if e.anyHost {
		for host := range model.Hosts(name) {
			if l := e.lanes[host]; l != nil && l.hosts && wire.ValidName(name) {
				return l
			}
		}
	}
	return nil
}

// laneName returns the name of the lane that takes a name's messages.
func (e *Engine) laneName(name string) string {
	if l := e.host(name); l != nil {
		return l.unit.Name()
	}
	return name
}

// foundFleets makes hosts of the tables that an entry is the first to enlist. It
// comes before any of the entry's messages, since a mark cannot stand within one.
func (e *Engine) foundFleets(f *flight, messages []entry.Message) {
	for i := range messages {
		m := &messages[i]
		if m.Verb != entry.Enlist || !wire.ValidName(m.Model) || e.host(m.Model) != nil || e.passed(m.Model, f) {
			continue
		}
		l := e.lane(m.Model)
		if l.hosts {
			continue
		}
		l.hosts, l.founding, e.anyHost = true, f, true
		for name, other := range e.lanes {
			if other.heir == nil && strings.HasPrefix(name, m.Model+"-") {
				other.heir, l.leavers = l, append(l.leavers, other)
			}
		}
	}
}

// founds reports whether the lane's next job is the one that takes its leavers in.
func (l *lane) founds() bool {
	return l.founding != nil && l.jobs.len() > 0 && l.jobs.at(0).flight == l.founding
}

// awaitsLeavers reports whether the lane's next task cannot start yet.
func (l *lane) awaitsLeavers() bool {
	if l.asked || !l.founds() {
		return false
	}
	for ; l.settled < len(l.leavers); l.settled++ {
		if other := l.leavers[l.settled]; other.jobs.len() > 0 || other.running || other.unsaved != nil || other.saving {
			return true
		}
	}
	return false
}

// takeLeavers moves the units of a lane's leavers to it.
func (e *Engine) takeLeavers(l *lane) {
	e.mu.Lock()
	defer e.mu.Unlock()
	l.unit.Host()
	for _, other := range l.leavers {
		if name := other.unit.Name(); e.lanes[name] == other {
			l.unit.Host(other.unit)
			l.usage, l.snapshotBytes = l.usage.Moved(entry.Usage{}, other.usage), l.snapshotBytes+other.snapshotBytes
			delete(e.lanes, name)
		}
	}
	l.founding, l.leavers = nil, nil
}

// Fleets names the tables that are or were fleets. It is safe for readers.
func (e *Engine) Fleets() (names []string) {
	for _, u := range e.units() {
		if u.IsFleet() {
			names = append(names, u.Name())
		}
	}
	return names
}

// SourceDue returns the time of its source stream by which something of a model's
// or of its fleet's expires, or 0. It is safe for readers.
func (e *Engine) SourceDue(name string) int64 {
	if u := e.unit(name); u != nil {
		return u.SourceDue()
	}
	return 0
}
