package learner

import (
	"fmt"

	"github.com/margin/margin/internal/page"
)

// A Walker goes through a model's pages, to save them or to load them, so that
// each part of the model lists its pages once.
type Walker struct {
	Put page.Put // nil when loading
	All bool

	Format int

	Pages page.Set
	Most  int64    // unless 0, the most bytes that packed pages may come to
	Keys  []string // of the pages loaded
	Err   error

	lane []float64 // scratch for a page of slots
}

// Loading reports whether the walk reads pages.
func (w *Walker) Loading() bool { return w.Put == nil }

// Visit saves or loads one page.
func (w *Walker) Visit(key string, code func(*page.Coder)) {
	if !w.Loading() {
		w.Put(key, page.Encode(code))
	} else if w.Err == nil {
		w.Keys, w.Err = append(w.Keys, key), w.Pages.Decode(key, code)
	}
}

// Need ends a load unless the pages come to so many bytes, so that no room is
// made for slots that are only claimed.
func (w *Walker) Need(bytes int64) { w.Check(bytes <= w.size(), "pages of slots are missing") }

// NeedPacked is Need for numbers that may be packed.
func (w *Walker) NeedPacked(bytes int64) {
	w.Need(bytes / page.MostPacking)
	w.Check(w.Most == 0 || bytes <= w.Most || bytes <= w.size(), "more weights than a model may have")
}

func (w *Walker) size() (bytes int64) {
	for _, data := range w.Pages {
		bytes += int64(len(data))
	}
	return bytes
}

// Check ends a load unless ok.
func (w *Walker) Check(ok bool, reason string) {
	if !ok && w.Loading() && w.Err == nil {
		w.Err = fmt.Errorf("%w: %s", page.ErrDamaged, reason)
	}
}

// WalkQueue visits the pages of a queue.
func WalkQueue[T any](w *Walker, prefix string, q *page.Queue[T], l page.Layout[T]) {
	if !w.Loading() {
		q.Save(prefix, l, w.Put, w.All)
	} else if w.Err == nil {
		w.Err = q.Load(prefix, l, w.Pages)
	}
}

// VisitIf visits a page that has a dirty mark.
func (w *Walker) VisitIf(dirty *bool, key string, code func(*page.Coder)) {
	if w.All {
		w.Visit(key, code)
	} else if w.Loading() || *dirty {
		w.Visit(key, code)
		*dirty = false
	}
}

// Drop deletes the stored pages of the items of a list that has shrunk to n. Stored
// counts the items that have pages in the store, and each key names one of an item's.
func (w *Walker) Drop(stored *int, n int, keys ...func(item int) string) {
	if w.All {
		return
	}
	for item := n; item < *stored; item++ {
		for _, key := range keys {
			w.Put(key(item), nil)
		}
	}
	*stored = n
}
