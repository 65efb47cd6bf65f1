package engine

import (
	"fmt"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/page"
)

// The keys of the engine's own pages. Package model has the rest.
const (
	ownPrefix = "e/"
	orderKey  = ownPrefix + "order"
	aheadKey  = ownPrefix + "ahead"
	purgedKey = ownPrefix + "purged"
	// uploadsKey is a page that only format 1 has.
	uploadsKey = ownPrefix + "uploads"
)

// saves follows what lanes have changed until it is on disk. A lane has at most
// one save under way, so its saves are written in order.
type saves struct {
	lists [needs][]*lane // that may be asked for a save
	asked int            // lanes that have yet to make the save they were asked for

	whole  []*save     // that fit in one commit
	sliced fifo[*save] // too large for one
	slicing
	company company

	heldVerdicts int
}

// A Need is a set of the lanes that have something to save. Each includes those before it.
type Need int

const (
	// Idle lanes hold a verdict, and have no more to do.
	Idle Need = iota
	// Awaited lanes hold a verdict.
	Awaited
	// Unsaved lanes are all of them.
	Unsaved
	needs
)

// A save is what one lane changed, and what waits for that.
type save struct {
	lane    *lane
	changes model.Changes
	held    Held
	first   *flight // the first entry with an effect in it
	last    mark
	weight  int
	loans   []*loan

	begun   string   // the snapshot of which some pages are in a commit
	journal *journal // nil if the pages go straight to their keys
}

// list has a lane with something unsaved found by [Engine.AskSaves].
func (s *saves) list(l *lane) {
	if l.unsaved == nil || l.saving || l.asked {
		return
	}
	least := Unsaved
	if len(l.held.Verdicts) > 0 {
		if least = Awaited; l.jobs.len() == 0 {
			least = Idle
		}
	}
	for need := least; need < needs; need++ {
		if !l.listed[need] {
			l.listed[need], s.lists[need] = true, append(s.lists[need], l)
		}
	}
}

// Has reports whether any lane may have that need.
func (e *Engine) Has(need Need) bool { return len(e.lists[need]) > 0 }

// HeldVerdicts returns how many verdicts wait for a commit to begin.
func (e *Engine) HeldVerdicts() int { return e.heldVerdicts }

// AskSaves makes a save the next task of each lane with that need.
func (e *Engine) AskSaves(widest Need) {
	if len(e.lists[widest]) == len(e.lists[Unsaved]) { // they hold the same lanes
		widest = Unsaved
	}
	for need := range widest + 1 {
		for _, l := range e.lists[need] {
			l.listed[need] = false
			e.ask(l)
		}
		clear(e.lists[need])
		e.lists[need] = e.lists[need][:0]
	}
}

func (e *Engine) ask(l *lane) {
	if l.unsaved != nil && !l.saving && !l.asked {
		l.asked = true
		e.asked++
		e.enqueue(l)
	}
}

// saved takes the result of a lane's save.
func (e *Engine) saved(l *lane, t *Task) {
	s := &save{lane: l, changes: t.changes, weight: t.weight, held: l.held, first: l.unsaved, last: l.last}
	l.held, l.heldPlain, l.unsaved, l.asked, l.saving = Held{}, false, nil, false, true
	s.loans, l.loans = l.loans, nil
	e.asked--
	// A journal would be a second copy to erase, and would put the deleting off. A fleet
	// has one even alone, since a commit of all its models would hold them twice more in memory.
	if s.changes.Erase {
		s.changes.Drop = append(s.changes.Drop, journalPrefix+l.unit.Name()+"/")
	} else if s.weight > e.largeBytes && (l.hosts || e.company.beside(l)) {
		s.journal = &journal{folder: journalPrefix + l.unit.Name() + "/", rest: s.changes.Pages}
	}
	if len(s.changes.Snapshots) > 0 || s.journal != nil {
		e.sliced.push(s)
	} else {
		e.whole = append(e.whole, s)
	}
}

// Saves reports whether a commit has anything to gather, and whether more saves
// were asked for.
func (e *Engine) Saves() (ready, coming bool) { return len(e.whole)+e.sliced.len() > 0, e.asked > 0 }

// A Commit is one write to the store, and what may be said after it.
type Commit struct {
	// Covers is how many of the entries routed have all their effects in the store
	// after it, and Place is that of the last of them.
	Covers uint64
	Place  entry.Place
	// Trim, unless empty, is a key prefix of which some pages are to be deleted too.
	Trim string
	// Erase says that a model was purged, so nothing deleted may stay in the file.
	Erase bool

	own      model.Changes // the engine's pages, and slices
	whole    []*save       // whose changes it holds in full
	made     []*save       // that it makes true
	ended    []*save       // of which nothing is left to write
	trimming *save
	empty    bool
}

func (c *Commit) take(s *save) {
	c.whole, c.made, c.ended = append(c.whole, s), append(c.made, s), append(c.ended, s)
	c.Erase = c.Erase || s.changes.Erase
}

// Commit gathers the saves that are ready. Call [Engine.Written] once it is on disk,
// and before asking for another. Unless forced, one that changes no model is empty.
func (e *Engine) Commit(force bool) *Commit {
	c := new(Commit)
	// Every reply waits for the whole commit, so it takes only so much that nobody awaits.
	unawaited := 0
	e.whole = slices.DeleteFunc(e.whole, func(s *save) bool {
		if len(s.held.Verdicts) == 0 {
			if unawaited > e.largeBytes {
				return false
			}
			unawaited += s.weight
		}
		c.take(s)
		return true
	})
	// Large saves take turns, so that a small snapshot does not wait for all of a large one.
	room := e.sliceBytes
	if l := e.company.latest; l != nil && l.hosts && !e.Shared() { // a fleet alone keeps nobody waiting
		room = max(room, e.largeBytes)
	}
	for turns := e.sliced.len(); room > 0 && turns > 0; turns-- {
		s, ended := e.sliced.pop(), false
		if room, ended = s.slice(c, room); !ended {
			e.sliced.push(s)
		}
	}
	c.empty = !force && len(c.own.Pages)+len(c.own.Drop)+len(c.Trim) == 0 && !slices.ContainsFunc(c.whole, (*save).changed)
	for _, s := range c.made {
		if s.first.unsaved--; s.changed() && s.last.reach.Sequence > 0 {
			e.ahead[s.lane.unit.Name()] = s.last
		}
		e.heldVerdicts -= len(s.held.Verdicts)
	}
	if e.advance(); !c.empty {
		e.savePlace(c.own.Add)
		if c.own.Add(uploadsKey, nil); c.Erase {
			c.own.Add(purgedKey, page.Encode(e.codePurged))
		}
		c.Covers, c.Place = e.storedNumber(), e.stored.place
	}
	return c
}

// changed reports whether the save needs a commit. A borrower needs its mark even if it
// refused the copy, or after a crash it would ask a lender that has gone on.
func (s *save) changed() bool { return len(s.changes.Pages)+len(s.changes.Drop)+len(s.loans) > 0 }

// Empty reports whether there is nothing to write, so that what was held can be said at once.
func (c *Commit) Empty() bool { return c.empty }

// Changes returns the key prefixes whose pages are all deleted, first, and the
// pages that are then written. Nil data deletes a page. It is safe beside the engine.
func (c *Commit) Changes() (drop []string, pages map[string][]byte) {
	count := len(c.own.Pages)
	for _, s := range c.whole {
		count += len(s.changes.Pages)
	}
	pages = make(map[string][]byte, count)
	add := func(changes *model.Changes) {
		drop = append(drop, changes.Drop...)
		for _, p := range changes.Pages {
			pages[p.Key] = p.Data
		}
	}
	add(&c.own)
	for _, s := range c.whole {
		add(&s.changes)
	}
	return drop, pages
}

// Held yields what waited for the commit, a model at a time. It is safe beside the engine.
func (c *Commit) Held(yield func(Held) bool) {
	for _, s := range c.made {
		if !yield(s.held) {
			return
		}
	}
}

// Written says that a commit is on disk, and whether no page is left under its Trim.
func (e *Engine) Written(c *Commit, trimmed bool) {
	if s := c.trimming; s != nil && trimmed {
		s.changes.Drop = s.changes.Drop[1:]
	}
	for _, s := range c.made {
		e.repay(s.loans...)
	}
	for _, s := range c.ended {
		l := s.lane
		l.saving, l.written = false, true
		e.list(l)
		e.rest(l)
	}
}

// Load returns the engine whose commits were stored.
func Load(read model.Reader) (*Engine, error) {
	e := New()
	own, err := read.All(ownPrefix)
	if err != nil {
		return nil, err
	}
	for key, code := range map[string]func(*page.Coder){orderKey: e.stored.code, aheadKey: e.codeAhead, purgedKey: e.codePurged} {
		if data, ok := own[key[len(ownPrefix):]]; ok {
			if err := page.Decode(data, code); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	e.routed = order{e.stored.place, slices.Clone(e.stored.origins)}
	if len(e.ahead) == 0 && e.stored.place.Time != 0 {
		e.furthest = e.stored.place.Position
	}
	e.reach = e.stored.place.Position
	units, err := model.Load(read)
	if err != nil {
		return nil, err
	}
	for _, u := range model.Gather(units) {
		e.addLane(u)
	}
	return e, nil
}
