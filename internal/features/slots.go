package features

import (
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/point"
)

// A sought is a sparse feature of a cell, whose slot is to be found. Its key is
// spelled out only if it proves to have no slot.
type sought struct {
	code code
	cell int32
	// ifKnown is set for a feature that is never given a slot.
	ifKnown bool
	// word is where its value lies in scratch.keys. For a number it is noWord.
	word span
	// second is the other word of a pair, or partMark, or else empty.
	second span
}

// A span is a piece of scratch.keys.
type span struct{ from, to int32 }

var noWord, partMark = span{none, none}, span{none, none}

func (w *scratch) text(s span) string { return view(w.keys[s.from:s.to]) }

// since returns the span of all that w.keys has gained after start.
func (w *scratch) since(start int) span { return span{int32(start), int32(len(w.keys))} }

// A newcomer is a sparse feature that has no slot.
type newcomer struct {
	key    string
	code   code
	amount int // its place in scratch.amounts
}

// gatherSlots looks up the sparse features of an inspected point. Those with a
// slot go to w.found, and the others, if they are to be learned, to w.fresh.
func (b *Binder) gatherSlots(w *scratch, p *point.Point, learning bool) {
	w.found, w.amounts, w.sought, w.fresh = w.found[:0], w.amounts[:0], w.sought[:0], w.fresh[:0]
	if len(w.spare) > 0 {
		b.findIndices(w, p, learning)
	}
	for i := range w.cells {
		c := &w.cells[i]
		if c.value == point.Missing && (c.kind == text || c.kind == category) && point.MayBeCode(c.text) {
			c.value = point.Text
		}
		if c.value != point.Missing && (c.kind != number || c.value == point.Text || c.field == nil || c.field.column == none) {
			b.seekCell(w, int32(i))
		}
	}
	if len(w.sought) > 0 {
		b.findSought(w, learning)
	}
}

func (b *Binder) findIndices(w *scratch, p *point.Point, learning bool) {
	var fetched int32
	for _, i := range w.spare {
		fetched += b.slots.fetch(indexCode(p.Index[i]))
	}
	w.fetched = fetched
	found, amounts := w.found, w.amounts
	for _, i := range w.spare {
		c, x := indexCode(p.Index[i]), p.Values[i]
		if x == 0 || math.IsNaN(x) {
			continue
		}
		if slot := b.slots.find(c); slot != none {
			found = append(found, hitOf(slot, len(amounts)))
		} else if learning {
			start := len(w.keys)
			w.keys = appendIndexKey(w.keys, int(p.Index[i]))
			w.fresh = append(w.fresh, newcomer{view(w.keys[start:]), c, len(amounts)})
		}
		amounts = append(amounts, x)
	}
	w.found, w.amounts = found, amounts
}

func (b *Binder) findSought(w *scratch, learning bool) {
	var fetched int32
	for i := range w.sought {
		fetched += b.slots.fetch(w.sought[i].code)
	}
	w.fetched = fetched
	found, first := w.found, len(w.amounts)-len(w.sought)
	for i := range w.sought {
		s := &w.sought[i]
		slot := b.slots.find(s.code)
		if slot == none && b.slots.unfolded > 0 {
			slot = b.slots.findAlias(s.code)
		}
		if slot != none {
			found = append(found, hitOf(slot, first+i))
		} else if learning && !s.ifKnown {
			w.fresh = append(w.fresh, newcomer{w.spell(s), s.code, first + i})
		}
	}
	w.found = found
}

func (w *scratch) spell(s *sought) string {
	key, start := w.cells[s.cell].key, len(w.keys)
	if s.word == noWord {
		return key
	}
	w.keys = append(append(append(w.keys, key...), '='), w.text(s.word)...)
	if s.second == partMark {
		w.keys = append(w.keys, '*')
	} else if s.second.to > 0 {
		w.keys = append(append(w.keys, ' '), w.text(s.second)...)
	}
	return view(w.keys[start:])
}

// seekCell lists the sparse features of a cell in w.sought, and their values in w.amounts.
func (b *Binder) seekCell(w *scratch, i int32) {
	c := &w.cells[i]
	switch k := c.readAs(); {
	case k == ignored:
	case k == timed:
		w.seekTime(i)
	case k == number:
		if c.number != 0 {
			w.sought, w.amounts = append(w.sought, sought{code: c.code, cell: i, word: noWord}), append(w.amounts, c.number)
		}
	case c.value < point.Text && !b.shape.rules.verbatim(c):
		start := len(w.keys)
		w.keys = appendNumber(w.keys, c.number)
		w.seekSpelled(i, start)
	case k == text && (c.value == point.Text || b.shape.rules.kindOfName(c.key) == text):
		b.seekText(w, i)
	default:
		b.seekValue(w, i)
	}
}

// seekValue takes the whole text of a cell as one feature.
func (b *Binder) seekValue(w *scratch, cell int32) {
	text, before := w.cells[cell].text, len(w.sought)
	if b.shape.rules.textbook || b.slots.unfolded > 0 {
		if w.seekLower(cell, text); b.shape.rules.textbook || b.keepIfStored(w, before) {
			return
		}
	}
	start := len(w.keys)
	w.keys = clip(fold.Append(w.keys, text), start, maxWord)
	w.seekSpelled(cell, start)
}

func (w *scratch) seekLower(cell int32, value string) {
	start := len(w.keys)
	w.keys = clip(fold.AppendLower(w.keys, value), start, maxWord)
	w.seekSpelled(cell, start)
}

// seekSpelled takes w.keys[start:] as a value of the cell.
func (w *scratch) seekSpelled(cell int32, start int) {
	s := w.list(code{}, cell, w.since(start), span{})
	if value := w.text(s.word); strings.IndexByte(value, '=') < 0 {
		s.code = w.cells[cell].code.stem().with(valueCode(value))
	} else {
		s.code = codeOf(w.spell(s))
	}
}

// list adds a feature whose value is 1. It is filled in place, which is much quicker than a copy.
func (w *scratch) list(c code, cell int32, word, second span) *sought {
	w.sought, w.amounts = append(w.sought, sought{}), append(w.amounts, 1)
	s := &w.sought[len(w.sought)-1]
	s.code, s.cell, s.word, s.second = c, cell, word, second
	return s
}

// unlist drops all but the first n of w.sought.
func (w *scratch) unlist(n int) {
	w.sought, w.amounts = w.sought[:n], w.amounts[:len(w.amounts)-len(w.sought)+n]
}

// admit marks the point's slots as seen again, and gives slots to its newcomers.
func (b *Binder) admit(w *scratch, to Target) {
	for _, h := range w.found {
		if slot := int(h.slot()); !b.slots.again.has(slot) {
			b.slots.flipAgain(slot)
		}
	}
	if len(w.fresh) == 0 {
		return
	}
	if len(w.cells) > 0 {
		// By key, so that the order of fields does not decide the slots.
		slices.SortFunc(w.fresh, func(a, b newcomer) int { return strings.Compare(a.key, b.key) })
		w.fresh = slices.CompactFunc(w.fresh, func(a, b newcomer) bool { return a.code == b.code })
	}
	w.found = b.slots.admit(w.fresh, w.found, to)
	clear(w.fresh) // a key may lie in the message
}
