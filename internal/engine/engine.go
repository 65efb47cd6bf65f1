// Package engine routes the messages of each entry to their models, and merges
// what comes back. It has no I/O, clock or goroutine: it hands out work as values.
//
// Each name has a lane, in which its shares of entries wait in order. Lanes do
// not wait for each other, so one model may be many entries behind the rest.
//
//	Route      puts an entry's messages in their lanes
//	Next, Done hand out a lane's next [Task], and take it back
//	AskSaves   has lanes say what they changed, also as tasks
//	Commit     gathers those changes for the store, and Written ends that
//	Finished   returns, in order, the entries that every lane has passed
//
// The caller makes these calls one at a time, and may run any number of tasks
// at once. In whatever order it does, a model meets its messages in the order of
// the entries and sees nothing of the others but [entry.Usage], so the same
// entries give the same models, events and verdicts. Methods that may be called
// at any time say that they are safe for readers.
package engine

import (
	"slices"
	"strings"
	"sync"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

// An Engine holds every model.
type Engine struct {
	// mu guards lanes and usage against readers. All other calls read them without it.
	mu    sync.RWMutex
	lanes map[string]*lane
	usage entry.Usage

	anyHost       bool // some lane has taken other names' messages
	snapshotBytes int64
	due           int64 // no lane needs a tick before this; 0 if none does

	successions map[string]model.Succession

	progress
	purges
	queues
	saves
}

// New returns an engine with no model.
func New() *Engine {
	return &Engine{
		lanes:    map[string]*lane{},
		progress: progress{ahead: map[string]mark{}}, saves: saves{slicing: usualSlicing},
		successions: map[string]model.Succession{},
	}
}

func (e *Engine) unit(name string) *model.Unit {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if l := e.lanes[name]; l != nil {
		return l.unit.Unit
	}
	for host := range model.Hosts(name) {
		if l := e.lanes[host]; l != nil && l.unit.IsHost() {
			if u := l.unit.Find(name); u != nil {
				return u
			}
		}
	}
	return nil
}

// units returns every unit, by name.
func (e *Engine) units() []*model.Unit {
	e.mu.RLock()
	units := make([]*model.Unit, 0, e.usage.Models)
	for _, l := range e.lanes {
		units = l.unit.AppendUnits(units)
	}
	e.mu.RUnlock()
	slices.SortFunc(units, func(a, b *model.Unit) int { return strings.Compare(a.Name(), b.Name()) })
	return units
}

// Model returns the model of that name. It is safe for readers.
func (e *Engine) Model(name string) (*model.Model, error) {
	if u := e.unit(name); u != nil {
		if m := u.Model(); m != nil {
			return m, nil
		}
	}
	return nil, model.Missing(name)
}

// Models returns all models, by name. It is safe for readers.
func (e *Engine) Models() (models []*model.Model) {
	for _, u := range e.units() {
		if m := u.Model(); m != nil {
			models = append(models, m)
		}
	}
	return models
}

// Usage returns what all models take, each as of its last task. It is safe for readers.
func (e *Engine) Usage() entry.Usage {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.usage
}

// History returns a model's snapshots, which outlive it. It is safe for readers.
func (e *Engine) History(name string) (wire.History, error) {
	if u := e.unit(name); u != nil {
		if list := u.Snapshots(); len(list) > 0 || u.Model() != nil {
			return wire.History{Model: name, Snapshots: list}, nil
		}
	}
	return wire.History{}, model.Missing(name)
}

// SourcePosition returns how far a model has read a user's stream. It is safe for readers.
func (e *Engine) SourcePosition(name, stream string) entry.Position {
	if u := e.unit(name); u != nil {
		return u.SourcePosition(stream)
	}
	return entry.Position{}
}

// StreamFollowers names the models that go by a source stream's time. It is safe for readers.
func (e *Engine) StreamFollowers() (names []string) {
	for _, u := range e.units() {
		if u.FollowsStream() {
			names = append(names, u.Name())
		}
	}
	return names
}

// Due returns the time by which an [entry.Tick] must come for waiting points to
// expire on time, or 0 if none waits.
func (e *Engine) Due() int64 { return e.due }

func (e *Engine) expect(due int64) {
	if due != 0 && (e.due == 0 || due < e.due) {
		e.due = due
	}
}
