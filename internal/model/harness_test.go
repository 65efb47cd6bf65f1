package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

// A disk keeps units' changes.
type disk interface {
	Read(prefix string) (map[string][]byte, error)
	Each(prefix string, put page.Put) error
	Write(store.Commit) error
}

// memory is a disk for the tests that make thousands of models.
type memory page.Set

func (m memory) Read(prefix string) (map[string][]byte, error) { return page.Set(m).Sub(prefix), nil }

func (m memory) Each(prefix string, put page.Put) error { return page.Set(m).Each(prefix, put) }

func (m memory) Write(c store.Commit) error {
	for _, prefix := range c.Drop {
		maps.DeleteFunc(m, func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
	}
	for key, data := range c.Pages {
		page.Set(m).Put(key, data)
	}
	return nil
}

// A harness drives units as the engine would, one after another, with a clock of its own.
type harness struct {
	units   map[string]*Unit
	t       testing.TB
	disk    disk
	now     time.Time
	others  entry.Usage // what models elsewhere take
	events  []wire.Event
	answers []Answer
	result  Result // of the last turn
	overlap func() bool
}

// onFile returns a harness over a real data file.
func onFile(t *testing.T) *harness {
	t.Helper()
	file, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return on(t, file)
}

func on(t testing.TB, d disk) *harness {
	return &harness{units: map[string]*Unit{}, t: t, disk: d, now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (h *harness) unit(name string) *Unit {
	if !wire.ValidName(name) {
		name = ""
	}
	if h.units[name] == nil {
		h.units[name] = NewUnit(name)
	}
	return h.units[name]
}

func (h *harness) usage() (total entry.Usage) {
	for _, u := range h.units {
		total = total.Moved(entry.Usage{}, u.Usage())
	}
	return total
}

// turn gives a unit a turn, with the messages that were decoded ahead.
func (h *harness) turn(u *Unit, messages []entry.Message, decoded map[int]*Decoded) []Verdict {
	h.now = h.now.Add(time.Millisecond)
	t := &Turn{Messages: messages, Time: h.now.UnixNano(), Usage: h.usage().Moved(entry.Usage{}, h.others), Overlap: h.overlap}
	if len(messages) > 0 && Lender(&messages[0]) != "" {
		t.Copy = h.unit(Lender(&messages[0])).Lend()
	}
	u.Begin(t)
	for i := range messages {
		in := Input{Decoded: decoded[i]}
		if prefix := u.Needs(&messages[i]); prefix != "" {
			in.Stored, in.Err = h.disk.Read(prefix)
		}
		u.Apply(i, in)
	}
	u.End()
	h.events, h.answers = append(h.events, t.Result.Events...), append(h.answers, t.Result.Answers...)
	h.result = t.Result
	return t.Result.Verdicts
}

func (h *harness) apply(m entry.Message) []Verdict {
	return h.turn(h.unit(m.Model), []entry.Message{m}, nil)
}

// tick tells every unit the time.
func (h *harness) tick() {
	for _, name := range slices.Sorted(maps.Keys(h.units)) {
		h.turn(h.units[name], nil, nil)
	}
}

func (h *harness) models() (models []*Model) {
	for _, name := range slices.Sorted(maps.Keys(h.units)) {
		if m := h.units[name].Model(); m != nil {
			models = append(models, m)
		}
	}
	return models
}

// digest stands for all that every model has learned.
func (h *harness) digest() (all string) {
	for _, m := range h.models() {
		all += m.name + " " + m.digest() + "\n"
	}
	return all
}

func (h *harness) changed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.units)), (*Unit).Changed)
}

func (h *harness) send(m entry.Message) Verdict {
	m.Reply = "inbox"
	return h.apply(m)[0]
}

func message(verb wire.Verb, model, data string) entry.Message {
	return entry.Message{Verb: verb, Model: model, Data: []byte(data)}
}

// do sends a message that must be taken.
func (h *harness) do(verb wire.Verb, model, data string) []byte {
	h.t.Helper()
	v := h.send(message(verb, model, data))
	if v.Err != nil {
		h.t.Fatalf("%s %s %.200s: %d %s", verb, model, data, v.Err.Code, v.Err)
	}
	return v.Body
}

func (h *harness) learn(model, data string) {
	h.t.Helper()
	h.do(entry.Learn, model, data)
}

// refuse sends a message that must be refused, with each phrase, and change no model.
func (h *harness) refuse(m entry.Message, code int, phrases ...string) {
	h.t.Helper()
	before := h.digest()
	v := h.send(m)
	if v.Err == nil || v.Err.Code != code {
		h.t.Fatalf("%.200s: got %s %v, want a %d", m.Data, v.Body, v.Err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(v.Err.Description, phrase) {
			h.t.Fatalf("%q is not in %q", phrase, v.Err.Description)
		}
	}
	if h.digest() != before {
		h.t.Fatalf("%.200s was refused, and changed a model", m.Data)
	}
}

func (h *harness) commit() store.Commit {
	h.t.Helper()
	c := store.Commit{Pages: map[string][]byte{}}
	for _, u := range h.units {
		changes := u.Save()
		c.Drop = append(c.Drop, changes.Drop...)
		for folder, pages := range changes.Snapshots {
			for _, p := range pages {
				c.Pages[folder+p.Key] = p.Data
			}
		}
		for _, p := range changes.Pages {
			c.Pages[p.Key] = p.Data
		}
		defer u.Saved()
	}
	if err := h.disk.Write(c); err != nil {
		h.t.Fatalf("commit: %v", err)
	}
	return c
}

func (h *harness) restart() {
	h.t.Helper()
	h.commit()
	var err error
	if h.units, err = Load(h.disk.Each); err != nil {
		h.t.Fatalf("load: %v", err)
	}
}

func (h *harness) model(name string) *Model {
	h.t.Helper()
	m := h.unit(name).Model()
	if m == nil {
		h.t.Fatalf("there is no model %q", name)
	}
	return m
}

func (h *harness) info(name string) wire.Info { return h.model(name).Info(false) }

// classify answers a message, and has its points remembered as the daemon does.
func (h *harness) classify(model, data string) ([]wire.Answer, *wire.Error) {
	h.t.Helper()
	reply, err := new(Asker).Classify(h.model(model), []byte(data), "", Question{})
	if reply.Remember {
		m := message(entry.Remember, model, data)
		m.Served = reply.Served
		h.apply(m)
	}
	if err != nil {
		return nil, Refusal(err)
	}
	answers, err := wire.ParseAnswers(reply.Body)
	if err != nil || !json.Valid(reply.Body) {
		h.t.Fatalf("%v in %s", err, reply.Body)
	}
	return answers, nil
}

// ask returns the answer for one point.
func (h *harness) ask(model, data string) wire.Answer {
	h.t.Helper()
	answers, err := h.classify(model, data)
	if err != nil {
		h.t.Fatalf("classify %s: %v", data, err)
	}
	return answers[0]
}

func (h *harness) count(kind wire.EventType) (n int) {
	for _, e := range h.events {
		if e.Type == kind {
			n++
		}
	}
	return n
}

func parse[T any](t testing.TB, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.200s", err, data)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
