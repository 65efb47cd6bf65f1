package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
)

// A Reader returns the stored pages whose keys start with prefix, without it.
type Reader func(prefix string) (map[string][]byte, error)

// New returns an engine with no model. It keeps read, to fetch a snapshot for a rollback.
func New(read Reader) *Engine {
	return &Engine{
		models: map[string]*Model{}, histories: map[string]*history{}, sources: map[string]entry.Position{},
		changed: map[string]*Model{}, shelf: shelf{read: read},
	}
}

// Load returns the engine whose changes were stored.
func Load(read Reader) (*Engine, error) {
	e := New(read)
	parts := []struct {
		prefix string
		load   func(page.Set) error
	}{
		{ownPrefix, e.loadOwn}, {modelPrefix, e.loadModels}, {waitingPrefix, e.loadWaiting},
		{uploadPrefix, e.loadUploads}, {historyPrefix, e.loadHistories}, {sourcePrefix, e.loadSources},
	}
	for _, part := range parts {
		pages, err := read(part.prefix)
		if err == nil {
			err = part.load(pages)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, m := range e.models {
		m.size, m.rewrite = m.measure(), false
		e.size += m.size
	}
	return e, nil
}

func (e *Engine) loadOwn(pages page.Set) error {
	for key, code := range map[string]func(*page.Coder){orderKey: e.order.code, uploadsKey: e.codeUploads} {
		if data, ok := pages[strings.TrimPrefix(key, ownPrefix)]; ok {
			if err := page.Decode(data, code); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}

// eachFolder calls load with the pages of each model, in order of name.
func eachFolder(pages page.Set, load func(name string, pages page.Set) error) error {
	folders := map[string]page.Set{}
	for key, data := range pages {
		name, rest, _ := strings.Cut(key, "/")
		if folders[name] == nil {
			folders[name] = page.Set{}
		}
		folders[name][rest] = data
	}
	clear(pages) // so that each model's pages are freed once it is loaded
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if err := load(name, folders[name]); err != nil {
			return fmt.Errorf("model %q: %w", name, err)
		}
		delete(folders, name)
	}
	return nil
}

func (e *Engine) loadModels(pages page.Set) error {
	return eachFolder(pages, func(name string, pages page.Set) error {
		s, err := loadState(pages)
		if err != nil {
			return err
		}
		e.models[name] = newModel(name, s)
		return pages.Decode(headKey, e.models[name].codeHead)
	})
}

func (e *Engine) loadWaiting(pages page.Set) error {
	return eachFolder(pages, func(name string, pages page.Set) (err error) {
		m := e.models[name]
		if m == nil {
			return fmt.Errorf("%w: points wait for a model that does not exist", page.ErrDamaged)
		}
		if m.waiting, err = loadWaiting(pages); err == nil && m.waiting.oldest() != nil && m.spec.Remember != nil {
			e.expect(m.waiting.oldest().since + int64(m.spec.Remember.Wait()))
		}
		return err
	})
}

func (e *Engine) loadUploads(pages page.Set) error {
	for _, u := range e.uploads {
		parts := pages.Sub(u.model + "/")
		for n := range len(parts) {
			u.parts = append(u.parts, parts[strconv.Itoa(n+1)])
		}
	}
	return nil
}

func (e *Engine) loadHistories(pages page.Set) error {
	for name := range pages {
		h := &history{}
		if err := pages.Decode(name, h.code); err != nil {
			return err
		}
		e.histories[name] = h
		for _, s := range h.snapshots {
			e.shelf.bytes += max(s.Bytes, leastSnapshot)
		}
	}
	return nil
}

func (e *Engine) loadSources(pages page.Set) error {
	for key := range pages {
		var position entry.Position
		if err := pages.Decode(key, position.Code); err != nil {
			return err
		}
		e.sources[key] = position
	}
	return nil
}
