package window

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire/plain"
)

const headKey = "head"

func blockKey(n int64) string { return strconv.FormatInt(n, 10) }

// Save hands the window's pages to put: all of them, or only those that
// changed since the last such call, with nil data for a page to delete.
func (w *Window) Save(put func(key string, data []byte), all bool) {
	if !all && w.saved {
		return
	}
	count := len(w.blocks)
	end := w.first + int64(count)
	if all || w.first != w.savedFirst || end != w.savedEnd || count == 0 {
		put(headKey, page.Encode(func(c *page.Coder) { w.codeHead(c, &count) }))
	}
	for i, b := range w.blocks {
		if all || !b.saved {
			put(blockKey(w.first+int64(i)), page.Append(make([]byte, 0, b.bytes), b.code))
		}
	}
	if all {
		return
	}
	for n := w.savedFirst; n < min(w.first, w.savedEnd); n++ {
		put(blockKey(n), nil)
	}
	w.markSaved()
}

func (w *Window) markSaved() {
	for _, b := range w.blocks {
		b.saved = true
	}
	w.savedFirst, w.savedEnd, w.saved = w.first, w.first+int64(len(w.blocks)), true
}

// Load returns the window that [Window.Save] wrote, with its labels read by rule.
func Load(pages map[string][]byte, rule plain.LabelRule) (*Window, error) {
	w, count := new(Window), 0
	if err := page.Set(pages).Decode(headKey, func(c *page.Coder) { w.codeHead(c, &count) }); err != nil {
		return nil, fmt.Errorf("window: %w", err)
	}
	for i := range int64(count) {
		b := new(block)
		if err := page.Set(pages).Decode(blockKey(w.first+i), b.code); err != nil {
			return nil, fmt.Errorf("window: %w", err)
		}
		b.labels = rule.Apply(b.labels)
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

func (b *block) code(c *page.Coder) {
	page.List(c, &b.rows, func(c *page.Coder, r *blockRow) {
		var text string
		if !c.Reading() {
			text = b.labels[r.label].String()
		}
		c.Text(&text)
		page.Int(c, &r.dense)
		page.Int(c, &r.sparse)
		if c.Reading() && c.Check(len(text) <= plain.MaxLabel && r.dense >= 0 && r.dense <= plain.MaxColumns && r.sparse >= 0 && len(b.rows) <= blockRows, "a bad point") {
			r.label = b.placeOf(plain.AsWritten.Parse(text))
		}
	})
	values := b.allValues()
	page.Resize(c, &values, 8)
	if c.RawArray(values); c.Reading() {
		b.values = values
	}
	page.List(c, &b.index, func(c *page.Coder, slot *int32) {
		page.Int(c, slot)
		c.Check(*slot >= 0 && *slot < plain.MaxSlots, "a bad slot")
	})
	page.List(c, &b.notes, func(c *page.Coder, n *note) {
		page.Int(c, &n.row)
		page.Int(c, &n.first)
		page.Int(c, &n.zeros)
		c.Check(n.first >= 0 && (n.zeros == 0 || n.zeros > 0 && int64(n.first)+int64(n.zeros) <= plain.MaxColumns), "a bad note")
	})
	if c.Reading() {
		c.Check(b.measure(), "points that do not match their values")
	}
}

// measure works out the bytes of a block just read, and reports whether its
// rows account for its values.
func (b *block) measure() bool {
	values, slots := b.values, 0
	b.bytes = noteBytes * len(b.notes)
	for _, r := range b.rows {
		dense, sparse := int(r.dense), int(r.sparse)
		if dense < 0 || sparse < 0 || sparse > len(values)-dense || slices.ContainsFunc(values[dense:dense+sparse], math.IsNaN) {
			return false
		}
		values, slots = values[dense+sparse:], slots+sparse
		b.bytes += bytesOf(dense, sparse)
	}
	return len(values) == 0 && slots == len(b.index) &&
		!slices.ContainsFunc(b.values, func(x float64) bool { return math.IsInf(x, 0) })
}
