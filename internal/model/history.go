package model

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// The bounds on snapshots. Each reason has its own count, so that a run of
// slips cannot push out yesterday's model, nor a day of learning the way back
// from a slip.
const (
	snapshotEvery = time.Hour
	keptHourly    = 24
	keptDrift     = 8
	keptBefore    = 10
	keptManual    = 32
	// leastSnapshot is the least room that a snapshot counts as taking, so that a
	// bound on their bytes bounds their number too.
	leastSnapshot = 16 << 10

	manual      = "manual"
	hourly      = "hourly"
	beforeDrift = "before drift"
)

// history lists a model's snapshots, oldest first. It outlives the model.
type history struct {
	last      int // the id given most recently
	snapshots []wire.Snapshot
	bytes     int64 // the room that they take
}

func (h *history) code(c *page.Coder) {
	page.Int(c, &h.last)
	page.List(c, &h.snapshots, func(c *page.Coder, s *wire.Snapshot) {
		at := s.Time.UnixNano()
		page.Int(c, &s.ID)
		c.Text(&s.Name)
		c.Text(&s.Reason)
		page.Int(c, &at)
		page.Int(c, &s.Seen)
		page.Int(c, &s.Bytes)
		if c.Reading() {
			s.Time = time.Unix(0, at).UTC()
		}
	})
}

// kept returns how many snapshots like s a model keeps. No two kinds share a count.
func kept(s wire.Snapshot) int {
	switch s.Reason {
	case manual:
		return keptManual
	case hourly:
		return keptHourly
	case beforeDrift:
		return keptDrift
	}
	return keptBefore
}

// Room returns how much of the room for all snapshots s takes.
func Room(s wire.Snapshot) int64 { return max(s.Bytes, leastSnapshot) }

// Automatic reports whether s was taken unasked.
func Automatic(s wire.Snapshot) bool { return s.Reason != manual }

// Snapshots lists the unit's snapshots, oldest first. It is safe beside the writer.
func (u *Unit) Snapshots() []wire.Snapshot {
	u.mu.Lock()
	defer u.mu.Unlock()
	return append([]wire.Snapshot{}, u.history.snapshots...)
}

// SnapshotBytes returns the room that the unit's snapshots take.
func (u *Unit) SnapshotBytes() int64 { return u.history.bytes }

// SnapshotDue returns the time from which a learn takes an hourly snapshot first, or 0.
func (u *Unit) SnapshotDue() int64 {
	if u.model == nil {
		return 0
	}
	return u.model.snapshotDue
}

func (u *Unit) snapshotIfDue(model *Model) {
	if !model.isSnapshotDue(u.turn.Time) {
		return
	}
	if !model.blank() {
		u.snapshot(model, hourly, "")
	}
	model.snapshotDue, model.headUnsaved = u.turn.Time+int64(snapshotEvery), true
}

func (m *Model) isSnapshotDue(now int64) bool { return m.snapshotDue != 0 && now >= m.snapshotDue }

// snapshotBefore keeps a model that a verb is about to discard, and returns the
// snapshot's id. A model that has learned nothing gets none, so a slip made
// twice is still undone by going back to the latest.
func (u *Unit) snapshotBefore(verb wire.Verb) int {
	if u.model.blank() {
		return 0
	}
	return u.snapshot(u.model, "before "+string(verb), "")
}

func (u *Unit) snapshotByHand(m *entry.Message) (wire.Changed, error) {
	var request wire.SnapshotRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Changed{}, err
	}
	name := request.Snapshot
	if _, err := strconv.Atoi(name); err == nil || name != "" && !wire.ValidName(name) {
		return wire.Changed{}, wire.ErrBadInput.With("%q cannot name a snapshot: use 1 to %d letters, digits, _ or -, and not just a number", name, wire.MaxName)
	}
	model := u.model
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	changed := wire.Changed{Result: wire.Saved, Seen: model.learner.Seen()}
	if byHand := slices.DeleteFunc(u.Snapshots(), Automatic); len(byHand) == keptManual {
		changed.Displaced = byHand[0].ID
	}
	changed.Snapshot = u.snapshot(model, manual, name)
	return changed, nil
}

// snapshot keeps a copy of the model, and returns its id. It may be called in the
// middle of a message, wherever the learners can be saved. Classifies go on meanwhile.
func (u *Unit) snapshot(model *Model, reason, name string) int {
	if u.standby {
		return 0
	}
	var pages []Page
	s := wire.Snapshot{ID: u.history.last + 1, Name: name, Reason: reason, Time: time.Unix(0, u.turn.Time).UTC(), Seen: model.learner.Seen()}
	model.admitClassifies(func() {
		model.save(func(key string, data []byte) {
			if data != nil {
				pages, s.Bytes = append(pages, Page{key, data}), s.Bytes+int64(len(data))
			}
		}, true)
	})
	if u.unsaved.Snapshots == nil {
		u.unsaved.Snapshots = map[string][]Page{}
	}
	u.unsaved.Snapshots[snapshotFolder(u.name, s.ID)] = pages
	u.changeHistory(func(h *history) { h.last, h.snapshots, h.bytes = s.ID, append(h.snapshots, s), h.bytes+Room(s) })

	alike := slices.DeleteFunc(u.Snapshots(), func(other wire.Snapshot) bool { return kept(other) != kept(s) })
	if len(alike) > kept(s) {
		u.discard(alike[0])
	}
	return s.ID
}

func (u *Unit) changeHistory(change func(*history)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	change(&u.history)
	var data []byte
	if len(u.history.snapshots) > 0 || u.model != nil {
		data = page.Encode(u.history.code)
	} else {
		u.history = history{}
		u.forgetCopies()
	}
	u.unsaved.put(historyPrefix+u.name, data)
}

// discard deletes a snapshot.
func (u *Unit) discard(s wire.Snapshot) {
	delete(u.unsaved.Snapshots, snapshotFolder(u.name, s.ID))
	u.unsaved.drop(snapshotFolder(u.name, s.ID), s.Bytes)
	u.changeHistory(func(h *history) {
		h.snapshots, h.bytes = slices.DeleteFunc(h.snapshots, func(other wire.Snapshot) bool { return other.ID == s.ID }), h.bytes-Room(s)
	})
}

// Eviction returns the message that deletes a snapshot of the model name.
func Eviction(name string, s wire.Snapshot) entry.Message {
	return entry.Message{Verb: entry.Evict, Model: name, Data: []byte(strconv.Itoa(s.ID))}
}

// evict applies an [Eviction]. Every replica may send one, so the snapshot may be gone.
func (u *Unit) evict(m *entry.Message) {
	if s, ok := u.history.find(string(m.Data)); ok {
		u.discard(s)
	}
}

// find returns the latest snapshot with that name or id, or with "" the latest of all.
func (h *history) find(want string) (wire.Snapshot, bool) {
	for _, s := range slices.Backward(h.snapshots) {
		if want == "" || want == s.Name || want == strconv.Itoa(s.ID) {
			return s, true
		}
	}
	return wire.Snapshot{}, false
}

// rollbackTarget returns the snapshot that a rollback asks for.
func (u *Unit) rollbackTarget(m *entry.Message) (wire.Snapshot, error) {
	var request wire.SnapshotRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Snapshot{}, err
	}
	switch s, ok := u.history.find(request.Snapshot); {
	case ok:
		return s, nil
	case len(u.history.snapshots) > 0:
		return s, wire.ErrNotFound.With("model %q has no snapshot %q; `margin model snapshots %[1]s` lists them", u.name, request.Snapshot)
	case u.model == nil:
		return s, Missing(u.name)
	default:
		return s, wire.ErrNotFound.With("model %q has no snapshot yet", u.name)
	}
}

// inMemory returns the pages of a snapshot that is not yet known to be on disk, or nil.
func (u *Unit) inMemory(s wire.Snapshot) []Page {
	folder := snapshotFolder(u.name, s.ID)
	if pages := u.unsaved.Snapshots[folder]; pages != nil {
		return pages
	}
	return u.saving[folder]
}

// Needs returns the key prefix of the stored pages that m needs as its [Input],
// or "" if it needs none. Ask just before m is applied.
func (u *Unit) Needs(m *entry.Message) string {
	if m.Verb != wire.Rollback {
		return ""
	}
	if s, err := u.rollbackTarget(m); err == nil && u.inMemory(s) == nil {
		return snapshotFolder(u.name, s.ID)
	}
	return ""
}

func (u *Unit) rollback(m *entry.Message, in Input) (wire.Changed, error) {
	s, err := u.rollbackTarget(m)
	if err != nil {
		return wire.Changed{}, err
	}
	pages, err := in.Stored, in.Err
	if held := u.inMemory(s); held != nil {
		pages = page.Set{}
		for _, p := range held {
			pages[p.Key] = p.Data
		}
	}
	var kept *state
	if err == nil {
		kept, err = loadState(pages)
	}
	if err != nil {
		return wire.Changed{}, fmt.Errorf("cannot read snapshot %d: %w", s.ID, err)
	}
	return u.install(kept, wire.Rollback, wire.RolledBack)
}
