package engine

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// A harness drives an engine as a daemon would, one step at a time.
type harness struct {
	*Engine
	t         *testing.T
	disk      page.Set
	recovered int // how many crashes left a journal

	verdicts map[string]model.Verdict // by reply subject, as soon as they are made
	released map[string]bool          // the reply subjects of those that were committed
	events   map[string]wire.Event    // by id
	digests  map[uint64]string        // by sequence number
}

func newHarness(t *testing.T) *harness {
	return &harness{
		Engine: New(), t: t, disk: page.Set{},
		verdicts: map[string]model.Verdict{}, released: map[string]bool{}, events: map[string]wire.Event{}, digests: map[uint64]string{},
	}
}

// run does a task. Tasks may run at once while nothing is written.
func (h *harness) run(t *Task) {
	for i := range t.Steps {
		var in model.Input
		if prefix := t.Unit.Needs(&t.Messages[i]); prefix != "" {
			in.Stored = h.disk.Sub(prefix)
		}
		t.Unit.Apply(i, in)
	}
}

func (h *harness) done(t *Task) {
	for _, v := range t.Result.Verdicts {
		if h.released[v.Reply] && v.Err == nil && strings.Contains(string(v.Body), `"learned"`) && !strings.Contains(string(v.Body), "duplicate") {
			h.t.Fatalf("%s was learned again after it was acknowledged", v.Reply)
		}
		h.verdicts[v.Reply] = v
	}
	h.Done(t, Held{Verdicts: t.Result.Verdicts})
	h.collect()
}

// collect takes what the engine has merged, and wipes the entries that it has released.
func (h *harness) collect() {
	for _, f := range h.Finished() {
		for _, event := range f.Events {
			h.events[event.ID] = event
		}
		if f.Digest != "" {
			h.digests[f.Place.Sequence] = f.Digest
		}
	}
	for _, en := range h.Released() {
		clear(en.Messages)
	}
}

func (h *harness) route(en entry.Entry) {
	en.Messages = append([]entry.Message(nil), en.Messages...)
	h.Route(&en, true)
	h.collect()
}

// drain runs every task that can run, in turn.
func (h *harness) drain() {
	for t := new(Task); h.Next(t); h.done(t) {
		h.run(t)
	}
}

// finish applies all that is routed, with the commits that a new fleet waits for.
func (h *harness) finish() {
	for h.drain(); h.Applied() < h.Routed(); h.drain() {
		h.commitOnce()
	}
}

// store puts a commit on the disk, and returns the bytes of its pages.
func (h *harness) store(c *Commit) (bytes int) {
	if !c.Empty() {
		drop, pages := c.Changes()
		for _, prefix := range drop {
			maps.DeleteFunc(h.disk, func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
		}
		if left := slices.Sorted(maps.Keys(h.disk.Sub(c.Trim))); c.Trim != "" {
			for _, key := range left[:min(len(left), 10)] {
				delete(h.disk, c.Trim+key)
			}
		}
		for key, data := range pages {
			h.disk.Put(key, data)
			bytes += len(data)
		}
	}
	for held := range c.Held {
		for _, v := range held.Verdicts {
			h.released[v.Reply] = true
		}
	}
	return bytes
}

func (h *harness) written(c *Commit) { h.Written(c, c.Trim == "" || len(h.disk.Sub(c.Trim)) == 0) }

// commitOnce saves the lanes that can be saved, and writes one commit.
func (h *harness) commitOnce() (bytes int) {
	h.AskSaves(Unsaved)
	h.drain()
	c := h.Commit(true)
	defer h.written(c)
	return h.store(c)
}

func (h *harness) commitAll() {
	for h.commitOnce(); h.Stored() < h.Routed() || h.sliced.len() > 0; {
		h.commitOnce()
	}
}

// crash forgets all but the disk.
func (h *harness) crash() {
	h.t.Helper()
	sizes := h.slicing
	rest, err := Recover(h.disk.Each)
	if rest != nil {
		h.store(rest)
		h.recovered++
	}
	if err == nil {
		h.Engine, err = Load(h.disk.Each)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	h.slicing = sizes
}

func (h *harness) seen(name string) int64 {
	m, err := h.Model(name)
	if err != nil {
		return 0
	}
	return m.Summary().Seen
}

func message(verb wire.Verb, name, data, reply string) entry.Message {
	return entry.Message{Verb: verb, Model: name, Data: []byte(data), Reply: reply}
}

// streamed returns entry n of a replicas' stream.
func streamed(n uint64, messages ...entry.Message) entry.Entry {
	return entry.Entry{Position: entry.Position{Sequence: n, Time: int64(n)}, Origin: "a", Number: n, Time: int64(n), Usage: new(entry.Usage), Messages: messages}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
