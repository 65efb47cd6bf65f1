package online

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
)

const windowHeadKey = "head"

func windowBlockKey(n int64) string { return strconv.FormatInt(n, 10) }

// Save hands the window's pages to put: all of them, or only those that
// changed since the last such call, with nil data for a page to delete.
func (w *Window) Save(put func(key string, data []byte), all bool) {
	if !all && w.saved {
		return
	}
	count := len(w.blocks)
	end := w.first + int64(count)
	if all || w.first != w.savedFirst || end != w.savedEnd || count == 0 {
		put(windowHeadKey, page.Encode(func(c *page.Coder) { w.codeHead(c, &count) }))
	}
	for i, b := range w.blocks {
		if all || !b.saved {
			put(windowBlockKey(w.first+int64(i)), page.Append(make([]byte, 0, b.bytes), b.code))
		}
	}
	if all {
		return
	}
	for n := w.savedFirst; n < min(w.first, w.savedEnd); n++ {
		put(windowBlockKey(n), nil)
	}
	w.markSaved()
}

func (w *Window) markSaved() {
	for _, b := range w.blocks {
		b.saved = true
	}
	w.savedFirst, w.savedEnd, w.saved = w.first, w.first+int64(len(w.blocks)), true
}

// LoadWindow returns the window that [Window.Save] wrote.
func LoadWindow(pages map[string][]byte) (*Window, error) {
	w, count := new(Window), 0
	if err := page.Set(pages).Decode(windowHeadKey, func(c *page.Coder) { w.codeHead(c, &count) }); err != nil {
		return nil, fmt.Errorf("window: %w", err)
	}
	for i := range int64(count) {
		b := new(windowBlock)
		if err := page.Set(pages).Decode(windowBlockKey(w.first+i), b.code); err != nil {
			return nil, fmt.Errorf("window: %w", err)
		}
		w.blocks = append(w.blocks, b)
		w.rows += len(b.rows)
		w.bytes += b.bytes
	}
	w.markSaved()
	return w, nil
}

func (w *Window) codeHead(c *page.Coder, blocks *int) {
	c.Count(&w.points, math.MaxInt32)
	page.Int(c, &w.first)
	c.Count(blocks, math.MaxInt32)
	c.Check(w.first >= 0 && w.first < 1<<62, "a bad block number")
}

func (b *windowBlock) code(c *page.Coder) {
	page.List(c, &b.rows, func(c *page.Coder, r *windowRow) {
		text := r.label.String()
		c.Text(&text)
		page.Int(c, &r.dense)
		page.Int(c, &r.sparse)
		if c.Reading() && c.Check(len(text) <= MaxLabel && r.dense >= 0 && r.dense <= MaxColumns && r.sparse >= 0, "a bad point") {
			r.label = ParseLabel(text)
		}
	})
	page.Resize(c, &b.values, 8)
	c.RawArray(b.values)
	page.List(c, &b.index, func(c *page.Coder, slot *int32) {
		page.Int(c, slot)
		c.Check(*slot >= 0 && *slot < MaxSlots, "a bad slot")
	})
	page.List(c, &b.notes, func(c *page.Coder, n *windowNote) {
		page.Int(c, &n.row)
		page.Int(c, &n.first)
		page.Int(c, &n.zeros)
		c.Check(n.first >= 0 && (n.zeros == 0 || n.zeros > 0 && int64(n.first)+int64(n.zeros) <= MaxColumns), "a bad note")
	})
	if c.Reading() {
		c.Check(b.measure(), "points that do not match their values")
	}
}

// measure works out the bytes of a block just read, and reports whether its
// rows account for its values.
func (b *windowBlock) measure() bool {
	values, slots := b.values, 0
	b.bytes = windowNoteBytes * len(b.notes)
	for _, r := range b.rows {
		dense, sparse := int(r.dense), int(r.sparse)
		if dense < 0 || sparse < 0 || sparse > len(values)-dense || slices.ContainsFunc(values[dense:dense+sparse], math.IsNaN) {
			return false
		}
		values, slots = values[dense+sparse:], slots+sparse
		b.bytes += windowBytes(dense, sparse)
	}
	return len(values) == 0 && slots == len(b.index) &&
		!slices.ContainsFunc(b.values, func(x float64) bool { return math.IsInf(x, 0) })
}
