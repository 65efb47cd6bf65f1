package engine

import (
	"cmp"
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
	keptBefore    = 10
	keptManual    = 32
	// maxHistoryBytes bounds all snapshots together. Each counts as at least
	// leastSnapshot, which bounds their number too.
	maxHistoryBytes = 8 << 30
	leastSnapshot   = 16 << 10

	manual = "manual"
	hourly = "hourly"
)

// history lists a model's snapshots, oldest first. It outlives the model.
type history struct {
	last      int // the id given most recently
	snapshots []wire.Snapshot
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
	}
	return keptBefore
}

// History returns a model's snapshots. It is safe beside the fold.
func (e *Engine) History(name string) (wire.History, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	list := wire.History{Model: name, Snapshots: []wire.Snapshot{}}
	if h := e.histories[name]; h != nil {
		list.Snapshots = append(list.Snapshots, h.snapshots...)
		return list, nil
	}
	_, err := e.find(name)
	return list, err
}

func (e *Engine) snapshotIfDue(model *Model) {
	if model.snapshotDue == 0 || e.entry.Time < model.snapshotDue {
		return
	}
	if !model.blank() {
		e.snapshot(model, hourly, "")
	}
	model.snapshotDue, model.headUnsaved = e.entry.Time+int64(snapshotEvery), true
}

// snapshotBefore keeps a model that a verb is about to discard, and returns the
// snapshot's id. A model that has learned nothing gets none, so a slip made
// twice is still undone by going back to the latest.
func (e *Engine) snapshotBefore(model *Model, verb wire.Verb) int {
	if model.blank() {
		return 0
	}
	return e.snapshot(model, "before "+string(verb), "")
}

func (e *Engine) snapshotByHand(m *entry.Message) (wire.Changed, error) {
	var request wire.SnapshotRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Changed{}, err
	}
	name := request.Snapshot
	if _, err := strconv.Atoi(name); err == nil || name != "" && !wire.ValidName(name) {
		return wire.Changed{}, wire.ErrBadInput.With("%q cannot name a snapshot: use 1 to %d letters, digits, _ or -, and not just a number", name, wire.MaxName)
	}
	model, err := e.find(m.Model)
	if err != nil {
		return wire.Changed{}, err
	}
	return wire.Changed{Result: wire.Saved, Seen: model.learner.Seen(), Snapshot: e.snapshot(model, manual, name)}, nil
}

// snapshot keeps a copy of a model, and returns its id.
func (e *Engine) snapshot(model *Model, reason, name string) int {
	e.release()
	pages := page.Set{}
	model.save(pages.Put, true)
	s := wire.Snapshot{Name: name, Reason: reason, Time: time.Unix(0, e.entry.Time).UTC(), Seen: model.learner.Seen()}
	for _, data := range pages {
		s.Bytes += int64(len(data))
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	h := cmp.Or(e.histories[model.name], &history{})
	e.histories[model.name] = h
	h.last++
	s.ID = h.last
	h.snapshots = append(h.snapshots, s)
	e.shelf.put(snapshotFolder(model.name, s.ID), pages)
	e.shelf.bytes += max(s.Bytes, leastSnapshot)
	e.changes.put(historyPrefix+model.name, page.Encode(h.code))

	alike := slices.DeleteFunc(slices.Clone(h.snapshots), func(other wire.Snapshot) bool { return kept(other) != kept(s) })
	if len(alike) > kept(s) {
		e.discard(model.name, alike[0])
	}
	for e.shelf.bytes > maxHistoryBytes {
		e.discard(e.leastWanted(model.name, s.ID))
	}
	return s.ID
}

// leastWanted picks a snapshot to make room, other than the one just taken: the
// oldest automatic one, or failing that the oldest.
func (e *Engine) leastWanted(newModel string, newID int) (model string, pick wire.Snapshot) {
	rank := func(s wire.Snapshot) int {
		if s.Reason == manual {
			return 1
		}
		return 0
	}
	for name, h := range e.histories {
		for _, s := range h.snapshots {
			if name == newModel && s.ID == newID {
				continue
			}
			if model == "" || cmp.Or(rank(s)-rank(pick), s.Time.Compare(pick.Time), cmp.Compare(name, model), s.ID-pick.ID) < 0 {
				model, pick = name, s
			}
		}
	}
	return model, pick
}

// discard deletes a snapshot. The caller holds e.mu.
func (e *Engine) discard(model string, s wire.Snapshot) {
	h := e.histories[model]
	h.snapshots = slices.DeleteFunc(h.snapshots, func(other wire.Snapshot) bool { return other.ID == s.ID })
	e.shelf.bytes -= max(s.Bytes, leastSnapshot)
	delete(e.shelf.unsaved, snapshotFolder(model, s.ID))
	e.changes.drop(snapshotFolder(model, s.ID))
	if len(h.snapshots) == 0 && e.models[model] == nil {
		delete(e.histories, model)
		e.changes.put(historyPrefix+model, nil)
	} else {
		e.changes.put(historyPrefix+model, page.Encode(h.code))
	}
}

func (e *Engine) rollback(m *entry.Message) (wire.Changed, error) {
	var request wire.SnapshotRequest
	if err := wire.ParseRequest(m.Data, &request); err != nil {
		return wire.Changed{}, err
	}
	list, err := e.History(m.Model)
	if err != nil {
		return wire.Changed{}, err
	}
	for _, s := range slices.Backward(list.Snapshots) {
		if want := request.Snapshot; want != "" && want != s.Name && want != strconv.Itoa(s.ID) {
			continue
		}
		pages, err := e.shelf.get(snapshotFolder(m.Model, s.ID))
		if err != nil {
			return wire.Changed{}, fmt.Errorf("cannot read snapshot %d: %w", s.ID, err)
		}
		kept, err := loadState(pages)
		if err != nil {
			return wire.Changed{}, fmt.Errorf("cannot read snapshot %d: %w", s.ID, err)
		}
		return e.install(m.Model, kept, wire.Rollback, wire.RolledBack)
	}
	if len(list.Snapshots) == 0 {
		return wire.Changed{}, wire.ErrNotFound.With("model %q has no snapshot yet", m.Model)
	}
	return wire.Changed{}, wire.ErrNotFound.With("model %q has no snapshot %q; `margin model snapshots %[1]s` lists them", m.Model, request.Snapshot)
}

// A shelf holds the pages of snapshots, which stay in memory only until they
// are known to be on disk.
type shelf struct {
	read    Reader
	unsaved map[string]page.Set // by folder
	saving  map[string]page.Set
	bytes   int64
}

func (s *shelf) put(folder string, pages page.Set) {
	if s.unsaved == nil {
		s.unsaved = map[string]page.Set{}
	}
	s.unsaved[folder] = pages
}

func (s *shelf) get(folder string) (page.Set, error) {
	for _, held := range []page.Set{s.unsaved[folder], s.saving[folder]} {
		if held != nil {
			return held, nil
		}
	}
	return s.read(folder)
}
