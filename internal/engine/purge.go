package engine

import (
	"slices"

	"github.com/margin/margin/internal/page"
)

// purges is what the engine keeps for purges. The engine's lock guards it against readers.
type purges struct {
	purged    string              // the token of the last entry with a purge
	originals map[string][]string // of each unit that has any
}

func (p *purges) codePurged(c *page.Coder) { c.Text(&p.purged) }

func (e *Engine) notePurge(f *flight) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.purged = max(e.purged, f.Place.Token())
}

// Purged returns the token of the last entry routed that has a purge, or "". It is
// stored with the purge, so replicas still clear their stream after a crash. It is
// safe for readers.
func (e *Engine) Purged() string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.purged
}

func (e *Engine) surveyOriginals(l *lane) {
	if slices.Equal(l.unit.Originals(), l.originals) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if l.originals = l.unit.Originals(); l.originals == nil {
		delete(e.originals, l.unit.Name())
	} else {
		e.originals[l.unit.Name()] = l.originals
	}
}

// Copies returns the other names that hold a copy of a model, or of such a copy.
// It is safe for readers.
func (e *Engine) Copies(name string) []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	found := []string{name}
	for i := 0; i < len(found); i++ {
		for other, originals := range e.originals {
			if slices.Contains(originals, found[i]) && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	slices.Sort(found[1:])
	return found[1:]
}

// Streams returns the source streams that a model has read. It is safe for readers.
func (e *Engine) Streams(name string) []string {
	if u := e.unit(name); u != nil {
		return u.Streams()
	}
	return nil
}
