package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/window"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// The keys of stored pages. Changing one, or what is under it, needs a new
// store.Format and a migration.
const (
	modelPrefix     = "m/" // a folder for each model
	waitingPrefix   = "w/" // a folder for each model
	uploadPrefix    = "u/" // a folder for each model
	snapshotPrefix  = "s/" // a folder for each snapshot, laid out like a model's
	historyPrefix   = "h/" // a page for each model
	successorPrefix = "n/" // a folder for each model that is being rebuilt or promoted to
	originalsPrefix = "c/" // a page for each model that is a copy
	sourcePrefix    = "p/" // a folder for each model, with a page for each stream
	fleetPrefix     = "g/" // a folder for each fleet
	memberPrefix    = "k/" // a page for each model that a fleet made

	// Within a model's folder:
	headKey       = "head"
	specKey       = "spec"
	learnerPrefix = "o/"
	binderPrefix  = "f/"
	windowPrefix  = "w/"
	idsPrefix     = "i/"
)

func folder(prefix, model string) string { return prefix + model + "/" }

func snapshotFolder(model string, id int) string {
	return folder(snapshotPrefix, model) + strconv.Itoa(id) + "/"
}

// Changes is what must be written for the store to match a unit.
type Changes struct {
	// Snapshots holds the pages of new snapshots, by folder. Nothing that is stored
	// refers to them yet, so they may be written first, in any number of commits.
	Snapshots map[string][]Page
	// Drop lists key prefixes whose pages are all deleted. That and the writing of
	// Pages, in order, must be one commit.
	Drop  []string
	Pages []Page
	// Dropped is about how many bytes are stored under Drop.
	Dropped int64
	// Erase asks that nothing deleted be left in the file's free room either.
	Erase bool

	latest map[string]int // where put has each key in Pages
}

// A Page is a key and what to store under it. Nil data deletes the page.
type Page struct {
	Key  string
	Data []byte
}

// put sets a page that may be set many times before it is saved.
func (c *Changes) put(key string, data []byte) {
	if i, ok := c.latest[key]; ok {
		c.Pages[i].Data = data
		return
	}
	if c.latest == nil {
		c.latest = map[string]int{}
	}
	c.latest[key] = len(c.Pages)
	c.Add(key, data)
}

// Add appends a page.
func (c *Changes) Add(key string, data []byte) { c.Pages = append(c.Pages, Page{key, data}) }

func (c *Changes) drop(prefix string, bytes int64) {
	for i, p := range c.Pages {
		if strings.HasPrefix(p.Key, prefix) {
			c.Pages[i].Data = nil
		}
	}
	c.Drop, c.Dropped = append(c.Drop, prefix), c.Dropped+bytes
}

// Changed reports whether anything needs to be written.
func (u *Unit) Changed() bool {
	return u.touched || u.successor.changed() || len(u.unsaved.Pages)+len(u.unsaved.Drop) > 0
}

// Save returns all that changed since the last call. Call it between turns, and
// call [Unit.Saved] once that is on disk, before asking for more.
func (u *Unit) Save() Changes {
	c := u.unsaved
	u.saving = maps.Clone(c.Snapshots)
	for folder, pages := range c.Snapshots {
		// An id is used again once a deleted model has lost its last snapshot. The
		// stored history still lists the old one, so the new one cannot go first.
		if slices.ContainsFunc(c.Drop, func(prefix string) bool { return strings.HasPrefix(folder, prefix) }) {
			for _, p := range pages {
				c.Add(folder+p.Key, p.Data)
			}
			delete(c.Snapshots, folder)
		}
	}
	if m := u.model; u.touched {
		put := page.Under(folder(modelPrefix, u.name), c.Add)
		if m.rewrite {
			if u.storedSize > 0 {
				c.Drop, c.Dropped = append(c.Drop, folder(modelPrefix, u.name)), c.Dropped+u.storedSize
			}
			m.save(func(string, []byte) {}, false)
		}
		if m.rewrite || m.headUnsaved {
			put(headKey, page.Encode(m.codeHead))
		}
		m.save(put, m.rewrite)
		m.waiting.save(page.Under(folder(waitingPrefix, u.name), c.Add))
		m.headUnsaved, m.rewrite = false, false
	}
	if u.successor.changed() {
		u.successor.save(&c)
	}
	u.unsaved, u.touched, u.storedSize = Changes{}, false, u.Usage().Bytes+u.Usage().Windows
	return c
}

// Saved says that the last changes are on disk.
func (u *Unit) Saved() { u.saving = nil }

func (m *Model) codeHead(c *page.Coder) { page.Int(c, &m.snapshotDue) }

// saveLearned saves what an export holds.
func (s *state) saveLearned(put page.Put) {
	put(specKey, encode(s.spec))
	s.learner.Hosted().SaveLearned(page.Under(learnerPrefix, put))
	s.binder.Save(page.Under(binderPrefix, put), true)
}

func (s *state) save(put page.Put, all bool) {
	if all {
		put(specKey, encode(s.spec))
	}
	s.learner.Save(page.Under(learnerPrefix, put), all)
	s.binder.Save(page.Under(binderPrefix, put), all)
	s.window.Save(page.Under(windowPrefix, put), all)
	s.ids.save(page.Under(idsPrefix, put), all)
	s.savePast(put, all)
}

// loadState reads what save or saveLearned wrote.
func loadState(pages page.Set) (s *state, err error) {
	s = &state{}
	if s.spec, err = wire.ParseSpec(pages[specKey]); err != nil {
		return nil, fmt.Errorf("%w: %s", page.ErrDamaged, err.Error())
	}
	if s.learner, err = online.LoadUpTo(pages.Sub(learnerPrefix), 2*wire.MaxModelSize); err != nil {
		return nil, err
	}
	s.spec.Labels = s.learner.Config().Labels
	// A model that was stored before its preset had a forest gains one.
	if err := s.learner.SetConfig(s.spec.Config); err != nil {
		return nil, fmt.Errorf("%w: %w", page.ErrDamaged, err)
	}
	if s.binder, err = features.Load(s.spec, pages.Sub(binderPrefix)); err != nil {
		return nil, err
	}
	if s.ids, err = loadRecentIDs(pages.Sub(idsPrefix)); err != nil {
		return nil, err
	}
	if err := s.loadPast(pages); err != nil {
		return nil, err
	}
	if s.binder.Columns() != s.learner.Columns() || s.binder.Slots() != s.learner.Slots() {
		return nil, fmt.Errorf("%w: its features and its weights differ in number", page.ErrDamaged)
	}
	s.window = window.New(s.spec.WindowPoints())
	if kept := pages.Sub(windowPrefix); len(kept) > 0 {
		s.window, err = window.Load(kept, s.spec.Labels)
	}
	return s, err
}
