package page

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Put receives one page, and owns data from then on. Nil data deletes the page.
type Put = func(key string, data []byte)

// Under returns a Put that passes each page on with prefix before its key.
func Under(prefix string, put Put) Put {
	return func(key string, data []byte) { put(prefix+key, data) }
}

// A Set holds pages by key.
type Set map[string][]byte

// Put stores or, for nil data, deletes a page.
func (s Set) Put(key string, data []byte) {
	if data == nil {
		delete(s, key)
	} else {
		s[key] = data
	}
}

// Sub returns the pages whose keys start with prefix, without that prefix.
func (s Set) Sub(prefix string) Set {
	sub := Set{}
	for key, data := range s {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			sub[rest] = data
		}
	}
	return sub
}

// Each passes to put, in order of key, the pages of [Set.Sub]. It never fails.
func (s Set) Each(prefix string, put Put) error {
	sub := s.Sub(prefix)
	for _, key := range slices.Sorted(maps.Keys(sub)) {
		put(key, sub[key])
	}
	return nil
}

// Decode reads the page named key, which must exist.
func (s Set) Decode(key string, code func(*Coder)) error {
	data, ok := s[key]
	if !ok {
		return fmt.Errorf("%w: %q is missing", ErrDamaged, key)
	}
	if err := Decode(data, code); err != nil {
		return fmt.Errorf("%q: %w", key, err)
	}
	return nil
}

// Dirty records which of a run of numbered pages changed. Its zero value is ready.
type Dirty struct {
	marked []bool
	count  int
}

// Count returns how many pages are marked.
func (d *Dirty) Count() int { return d.count }

// Mark records that page n changed.
func (d *Dirty) Mark(n int) {
	for n >= len(d.marked) {
		d.marked = append(d.marked, false)
	}
	if !d.marked[n] {
		d.marked[n] = true
		d.count++
	}
}

// Select yields the pages to save, in order: with all, every one of count
// pages, leaving the marks alone; otherwise the marked ones, which it unmarks.
func (d *Dirty) Select(all bool, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if all {
			for n := range count {
				if !yield(n) {
					break
				}
			}
			return
		}
		for n, marked := range d.marked {
			if !marked {
				continue
			}
			d.marked[n] = false
			if d.count--; !yield(n) {
				return
			}
		}
	}
}
