// Package engine is the fold: an entry goes in, and verdicts, events and
// changed pages come out. It has no I/O, clock or goroutine, so the same
// entries always give the same models.
//
// One goroutine calls [Engine.Apply] and [Engine.Changes]. Any number of others
// may read through [Engine.Model], [Engine.Models] and the methods of [Model]
// that say so.
package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// An Engine holds every model.
type Engine struct {
	// Pause, unless nil, is called often during a long entry, when a classify could run.
	Pause func()

	// mu guards the maps below against readers. The fold, as the only writer,
	// reads them without it.
	mu        sync.RWMutex
	models    map[string]*Model
	histories map[string]*history
	sources   map[string]entry.Position

	order   order
	uploads []*upload
	shelf   shelf
	size    int64 // of all models
	due     int64 // no waiting point expires before this; 0 if none waits

	changed map[string]*Model
	deleted []string
	changes Changes

	// These belong to the entry being applied.
	entry  *entry.Entry
	result Result
	batch  point.Batch
	taught *Model // the model taught last, which may still be locked
}

// A Result is what the world must be told about an entry.
type Result struct {
	// Verdicts answer the messages that have a reply subject. They may be sent
	// only once the entry's changes are on disk.
	Verdicts []Verdict
	Events   []wire.Event
	// Answers are for the unlabelled points of models' sources.
	Answers []Answer
	// Learned counts the points learned.
	Learned int
	// Compare asks replicas to compare their digests as of this entry.
	Compare bool
}

// A Verdict is the answer to one message: a body, or an error.
type Verdict struct {
	// Verb, Model and Reply are those of the message.
	Verb         wire.Verb
	Model, Reply string
	Body         []byte
	Err          *wire.Error
}

// An Answer is a classification to publish.
type Answer struct {
	// ID is the same each time that one answer is made.
	ID, Subject string
	Body        []byte
}

// Apply folds one entry in. If ahead is not nil, it is asked once, in order,
// for each message that [Engine.Decode] may have read already.
func (e *Engine) Apply(en *entry.Entry, ahead func(message int) *Decoded) Result {
	e.entry, e.result = en, Result{}
	if e.order.admit(en) {
		e.expire()
		for i := range en.Messages {
			if pause := i%messagesPerPause == messagesPerPause-1; pause || !e.mayStayLocked(&en.Messages[i]) {
				if e.release(); pause && e.Pause != nil {
					e.Pause()
				}
			}
			var decoded *Decoded
			if ahead != nil {
				decoded = ahead(i)
			}
			e.judge(&en.Messages[i], decoded)
		}
	}
	e.release()
	result := e.result
	e.entry, e.result = nil, Result{}
	if cap(e.batch.Points) > keptPoints {
		e.batch = point.Batch{}
	}
	return result
}

const (
	// smallMessage is the largest that is decoded with its model locked.
	smallMessage     = 512
	messagesPerPause = 128
)

// mayStayLocked reports whether m is one more of a short run of small learns.
func (e *Engine) mayStayLocked(m *entry.Message) bool {
	return e.taught != nil && m.Verb == entry.Learn && len(m.Data) <= smallMessage && m.Model == e.taught.name && e.taught.worked <= stepWork
}

func (e *Engine) release() {
	if e.taught != nil {
		e.taught.unlock()
		e.taught = nil
	}
}

// keptPoints bounds the decoding memory that outlives an unusually large message.
const keptPoints = 1 << 16

// judge applies one message, and records its verdict.
func (e *Engine) judge(m *entry.Message, decoded *Decoded) {
	var body []byte
	err := wire.CheckName(m.Model)
	switch {
	case m.Verb == entry.Tick:
		return
	case m.Verb == wire.Compare:
		e.result.Compare, body, err = true, encode(wire.Changed{Result: wire.Unchanged, Position: e.position()}), nil
	case err != nil:
	case m.Verb == entry.Learn:
		body, err = e.learn(m, decoded)
	case m.Verb == entry.Observe:
		err = e.observe(m)
	case m.Verb == entry.Remember:
		e.remember(m)
	default:
		var changed wire.Changed
		if changed, err = e.change(m); err == nil {
			changed.Model, changed.Position = m.Model, e.position()
			body = encode(changed)
		}
	}
	var refusal *wire.Error
	if err != nil {
		refusal = Refusal(err)
		// A learn that is only out of turn will be sent again.
		if refusal.Code != wire.ErrBusy.Code {
			e.announce(wire.Event{Type: wire.Rejected, Model: m.Model, Error: refusal, MessageID: m.ID})
		}
	}
	if m.Awaited() {
		e.result.Verdicts = append(e.result.Verdicts, Verdict{m.Verb, m.Model, m.Reply, body, refusal})
	}
}

func (e *Engine) announce(event wire.Event) {
	event.ID = fmt.Sprintf("%d-e%d", e.entry.Time, len(e.result.Events))
	event.Time = time.Unix(0, e.entry.Time).UTC()
	e.result.Events = append(e.result.Events, event)
}

// position is what a client of replicas sends back to see this entry's effects.
func (e *Engine) position() string {
	if e.entry.Position == (entry.Position{}) {
		return ""
	}
	return e.order.place.Token()
}

// Model returns the model of that name. It is safe beside the fold.
func (e *Engine) Model(name string) (*Model, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.find(name)
}

func (e *Engine) find(name string) (*Model, error) {
	if m := e.models[name]; m != nil {
		return m, nil
	}
	if err := wire.CheckName(name); err != nil {
		return nil, err
	}
	return nil, wire.ErrNotFound.With("there is no model %q; `margin model list` shows those that exist, and a first point to learn creates one", name)
}

// Models returns all models, by name. It is safe beside the fold.
func (e *Engine) Models() []*Model {
	e.mu.RLock()
	defer e.mu.RUnlock()
	models := make([]*Model, 0, len(e.models))
	for _, name := range slices.Sorted(maps.Keys(e.models)) {
		models = append(models, e.models[name])
	}
	return models
}

// Count returns the number of models. It is safe beside the fold.
func (e *Engine) Count() int {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return len(e.models)
}

// checkRoom refuses a new model where there is no room for one.
func (e *Engine) checkRoom() error {
	if len(e.models) >= wire.MaxModels {
		return wire.ErrTooLarge.With("there are %d models, which is the limit; delete one first", len(e.models))
	}
	if e.size >= wire.MaxTotalSize {
		return errFull
	}
	return nil
}

var errFull = wire.ErrTooLarge.With("the models would take more than %d MiB together, which is the limit; delete one first", wire.MaxTotalSize>>20)

// add makes a new model known.
func (e *Engine) add(m *Model) {
	m.snapshotDue = e.entry.Time + int64(snapshotEvery)
	e.mu.Lock()
	e.models[m.name] = m
	e.mu.Unlock()
	e.touch(m)
}

// touch records that a model changed.
func (e *Engine) touch(m *Model) {
	if !m.unsaved {
		m.unsaved = true
		e.changed[m.name] = m
	}
	m.lastDigest = ""
	size := m.measure()
	e.size += size - m.size
	m.size = size
}

// encode returns a reply as JSON.
func encode[T wire.Changed | wire.Learned | wire.Spec](reply T) []byte {
	body, _ := json.Marshal(reply) // none of these types holds anything that can fail
	return body
}
