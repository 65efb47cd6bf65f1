package features

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

// A sought is a sparse feature of a cell, whose slot is to be found. Its key is
// spelled out only if it proves to have no slot.
type sought struct {
	code code
	cell int32
	// from and to are where its word lies in scratch.keys. For a number, from is none.
	from, to int32
}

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
		if c := &w.cells[i]; c.value != point.Missing && (c.kind != number || c.value == point.Text || c.field == nil || c.field.column == none) {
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
		if slot := b.slots.find(s.code); slot != none {
			found = append(found, hitOf(slot, first+i))
		} else if learning {
			w.fresh = append(w.fresh, newcomer{w.spell(s), s.code, first + i})
		}
	}
	w.found = found
}

func (w *scratch) spell(s *sought) string {
	key, start := w.cells[s.cell].key, len(w.keys)
	if s.from == none {
		return key
	}
	w.keys = append(append(append(w.keys, key...), '='), w.keys[s.from:s.to]...)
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
			w.sought, w.amounts = append(w.sought, sought{c.code, i, none, none}), append(w.amounts, c.number)
		}
	case c.value < point.Text && !b.shape.rules.verbatim(c):
		start := len(w.keys)
		w.keys = appendNumber(w.keys, c.number)
		w.seekSpelled(i, start)
	case k == text && (c.value == point.Text || b.shape.rules.kind(c.key) == text):
		w.seekWords(i)
	default:
		w.seekWord(i, c.text)
	}
}

func (w *scratch) seekWords(cell int32) {
	c, before := &w.cells[cell], len(w.sought)
	for rest := c.text; ; {
		if rest = w.seekPlainWords(cell, rest); rest == "" {
			break
		}
		var word string
		if word, rest = nextWord(rest); word == "" {
			break
		}
		w.seekWord(cell, word)
		if mask := digitMask(word); mask != "" {
			w.seekWord(cell, mask)
		}
	}
	if len(w.sought) == before && c.text != "" {
		w.seekWord(cell, c.text) // "-" and ":)" are values too
	}
}

// seekPlainWords takes words from s for as long as [plainWord] finds them, and returns the rest.
func (w *scratch) seekPlainWords(cell int32, s string) string {
	stem, list, amounts, keys := w.cells[cell].code.stem(), w.sought, w.amounts, w.keys
	for s != "" {
		word, n := plainWord(firstBytes(s))
		if n == 0 && s[0] == ' ' {
			s = s[1:]
			continue
		} else if n == 0 {
			break
		}
		list = append(list, sought{stem.with(shortCode(word, n)), cell, int32(len(keys)), int32(len(keys) + n)})
		amounts, keys = append(amounts, 1), binary.LittleEndian.AppendUint64(keys, word)
		s = s[min(n+1, len(s)):]
	}
	w.sought, w.amounts, w.keys = list, amounts, keys
	return s
}

func (w *scratch) seekWord(cell int32, word string) {
	start := len(w.keys)
	w.keys = clip(appendFolded(w.keys, word), start, maxWord)
	w.seekSpelled(cell, start)
}

// seekSpelled takes w.keys[start:] as a word of the cell.
func (w *scratch) seekSpelled(cell int32, start int) {
	s := sought{cell: cell, from: int32(start), to: int32(len(w.keys))}
	if word := view(w.keys[start:]); strings.IndexByte(word, '=') < 0 {
		s.code = w.cells[cell].code.stem().with(textCode(word))
	} else {
		s.code = codeOf(w.spell(&s))
	}
	w.sought, w.amounts = append(w.sought, s), append(w.amounts, 1)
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
