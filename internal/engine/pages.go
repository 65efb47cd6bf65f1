package engine

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// The keys of stored pages. Changing one, or what is under it, needs a new
// store.Format and a migration.
const (
	ownPrefix      = "e/"
	orderKey       = ownPrefix + "order"
	uploadsKey     = ownPrefix + "uploads"
	modelPrefix    = "m/" // a folder for each model
	waitingPrefix  = "w/" // a folder for each model
	uploadPrefix   = "u/" // a folder for each model
	snapshotPrefix = "s/" // a folder for each snapshot, laid out like a model's
	historyPrefix  = "h/" // a page for each model
	sourcePrefix   = "p/" // a page for each model and stream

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

// Changes is what must be written for the store to match the engine.
type Changes struct {
	// Drop lists key prefixes whose pages are all deleted, first.
	Drop []string
	// Pages are then written. Nil data deletes a page.
	Pages map[string][]byte
}

func (c *Changes) put(key string, data []byte) {
	if c.Pages == nil {
		c.Pages = map[string][]byte{}
	}
	c.Pages[key] = data
}

func (c *Changes) drop(prefix string) {
	maps.DeleteFunc(c.Pages, func(key string, _ []byte) bool { return strings.HasPrefix(key, prefix) })
	c.Drop = append(c.Drop, prefix)
}

// Changed reports whether anything needs to be written.
func (e *Engine) Changed() bool {
	return len(e.changed)+len(e.changes.Pages)+len(e.changes.Drop) > 0
}

// Changes returns all that changed since the last call. Call [Engine.Saved] once
// it is on disk, and before asking for more. Seen is shown each
// model that changed, and nil for one that was deleted.
func (e *Engine) Changes(seen func(name string, model *online.Model)) Changes {
	for _, name := range e.deleted {
		seen(name, nil)
	}
	c := e.changes
	c.put(orderKey, page.Encode(e.order.code))
	for name, m := range e.changed {
		seen(name, m.learner)
		put := page.Under(folder(modelPrefix, name), c.put)
		if m.rewrite {
			c.Drop = append(c.Drop, folder(modelPrefix, name))
			m.save(func(string, []byte) {}, false)
		}
		if m.rewrite || m.headUnsaved {
			put(headKey, page.Encode(m.codeHead))
		}
		m.save(put, m.rewrite)
		m.waiting.save(page.Under(folder(waitingPrefix, name), c.put), false)
		m.unsaved, m.headUnsaved, m.rewrite = false, false, false
	}
	for folder, pages := range e.shelf.unsaved {
		for key, data := range pages {
			c.put(folder+key, data)
		}
	}
	e.shelf.saving, e.shelf.unsaved = e.shelf.unsaved, nil
	e.changes, e.changed, e.deleted = Changes{}, map[string]*Model{}, nil
	return c
}

// Saved says that the last changes are on disk.
func (e *Engine) Saved() { e.shelf.saving = nil }

func (m *Model) codeHead(c *page.Coder) { page.Int(c, &m.snapshotDue) }

// saveLearned saves what an export holds.
func (s *state) saveLearned(put page.Put, all bool) {
	if all {
		put(specKey, encode(s.spec))
	}
	s.learner.Save(page.Under(learnerPrefix, put), all)
	s.binder.Save(page.Under(binderPrefix, put), all)
}

func (s *state) save(put page.Put, all bool) {
	s.saveLearned(put, all)
	s.window.Save(page.Under(windowPrefix, put), all)
	s.ids.save(page.Under(idsPrefix, put), all)
}

// loadState reads what save or saveLearned wrote.
func loadState(pages page.Set) (s *state, err error) {
	s = &state{}
	if s.spec, err = wire.ParseSpec(pages[specKey]); err != nil {
		return nil, fmt.Errorf("%w: %s", page.ErrDamaged, err.Error())
	}
	if s.learner, err = online.Load(pages.Sub(learnerPrefix)); err != nil {
		return nil, err
	}
	if s.binder, err = features.Load(s.spec, pages.Sub(binderPrefix)); err != nil {
		return nil, err
	}
	if s.ids, err = loadRecentIDs(pages.Sub(idsPrefix)); err != nil {
		return nil, err
	}
	if s.binder.Columns() != s.learner.Columns() || s.binder.Slots() != s.learner.Slots() {
		return nil, fmt.Errorf("%w: its features and its weights differ in number", page.ErrDamaged)
	}
	s.window = online.NewWindow(s.spec.WindowPoints())
	if kept := pages.Sub(windowPrefix); len(kept) > 0 {
		s.window, err = online.LoadWindow(kept)
	}
	return s, err
}
