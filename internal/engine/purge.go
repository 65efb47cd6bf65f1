package engine

import (
	"slices"

	"github.com/margin/margin/internal/page"
)

// purges is what the engine keeps for purges. The engine's lock guards it against readers.
type purges struct {
	purged string // the token of the last entry with a purge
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

// Copies returns the other names that hold a copy of a model, or of such a copy.
// It is safe for readers.
func (e *Engine) Copies(name string) []string {
	copies := map[string][]string{} // by original
	for _, u := range e.units() {
		for _, original := range u.Originals() {
			copies[original] = append(copies[original], u.Name())
		}
	}
	found, known := []string{name}, map[string]bool{name: true}
	for i := 0; i < len(found); i++ {
		for _, other := range copies[found[i]] {
			if !known[other] {
				found, known[other] = append(found, other), true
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
