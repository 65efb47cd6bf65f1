package features

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
)

// A sought is a sparse feature of a cell, whose slot is to be found. Its key is
// spelled out only if it proves to have no slot.
type sought struct {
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
	key   string
	code  code
	value float64
}

// longText is the least number of features of a text that keeps their order.
const longText = 16

// A stretch is the part of scratch.sought that one cell gave.
type stretch struct {
	cell     *cell
	from, to int
}

// gatherSlots looks up the sparse features of an inspected point. Those with a
// slot go to w.slots, and the others, if they are to be learned, to w.fresh.
//
// The order of a point's fields must leave no trace in either. So LIBSVM indices
// come first, then other features sorted, and then the long texts by their keys,
// each with its features as they came.
func (b *Binder) gatherSlots(w *scratch, p *point.Point, learning bool) {
	w.slots.reset()
	if w.fresh = w.fresh[:0]; len(w.bag) > 0 {
		b.findBag(w, learning)
		return
	}
	w.sought, w.search.codes, w.texts = w.sought[:0], w.search.codes[:0], w.texts[:0]
	if len(w.spare) > 0 {
		b.findIndices(w, p, learning)
	}
	for i := range w.cells {
		c, from := &w.cells[i], len(w.sought)
		if c.value == point.Missing && (c.kind == text || c.kind == category) && point.MayBeCode(c.text) {
			c.value = point.Text
		}
		if c.value != point.Missing && (c.kind != number || c.value == point.Text || c.field == nil || c.field.column == none) {
			b.seekCell(w, int32(i))
		}
		if len(w.sought)-from >= longText {
			w.texts = append(w.texts, stretch{c, from, len(w.sought)})
		}
	}
	if len(w.sought) > 0 {
		b.slots.findAll(&w.search)
		w.slots.reserve(len(w.sought), b.slots.count)
		w.takeShort(learning)
		w.takeTexts(learning)
	}
}

func (b *Binder) findIndices(w *scratch, p *point.Point, learning bool) {
	slots := vec.Resize(w.search.numbers, len(w.spare))
	w.search.numbers = slots
	// This loop is short enough for its cache misses to overlap.
	for k, i := range w.spare {
		if index := int(p.Index[i]); uint(index) < uint(len(b.slots.low)) {
			slots[k] = b.slots.low[index] - 1
		} else {
			slots[k] = b.slots.table.find(indexCode(p.Index[i]))
		}
	}
	w.slots.reserve(len(slots), b.slots.count)
	for k, i := range w.spare {
		switch x := p.Values[i]; {
		case x == 0 || math.IsNaN(x):
		case slots[k] != none:
			w.slots.add(slots[k], x)
		case learning:
			start := len(w.keys)
			w.keys = appendIndexKey(w.keys, int(p.Index[i]))
			w.fresh = append(w.fresh, newcomer{view(w.keys[start:]), indexCode(p.Index[i]), x})
		}
	}
}

// takeShort takes what was sought outside the long texts.
func (w *scratch) takeShort(learning bool) {
	hits, texts, indices := w.hits[:0], w.texts, len(w.fresh)
	for i := 0; i < len(w.sought); i++ {
		if len(texts) > 0 && i == texts[0].from {
			i, texts = texts[0].to-1, texts[1:]
		} else if slot := w.search.numbers[i]; slot != none {
			hits = append(hits, hitOf(slot, i))
		} else if learning {
			w.addNewcomer(i)
		}
	}
	sortHits(hits)
	for _, h := range hits {
		w.slots.add(h.slot(), w.valueOf(&w.sought[uint32(h)]))
	}
	w.hits = hits
	sortNewcomers(w.fresh[indices:])
}

func (w *scratch) takeTexts(learning bool) {
	slices.SortFunc(w.texts, func(a, b stretch) int {
		return cmp.Or(strings.Compare(a.cell.key, b.cell.key), strings.Compare(a.cell.text, b.cell.text))
	})
	for _, t := range w.texts {
		slots := w.search.numbers[t.from:t.to]
		w.slots.addOnes(slots)
		for i := 0; learning && i < len(slots); i++ {
			if slots[i] == none {
				w.addNewcomer(t.from + i)
			}
		}
	}
}

func (w *scratch) addNewcomer(i int) {
	if s := &w.sought[i]; !s.ifKnown {
		w.fresh = append(w.fresh, newcomer{w.spell(s), w.search.codes[i], w.valueOf(s)})
	}
}

func (w *scratch) valueOf(s *sought) float64 {
	if s.word == noWord {
		return w.cells[s.cell].number
	}
	return 1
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

// seekCell lists the sparse features of a cell in w.sought.
func (b *Binder) seekCell(w *scratch, i int32) {
	c := &w.cells[i]
	switch k := c.readAs(); {
	case k == ignored:
	case k == timed:
		w.seekTime(i)
	case k == number:
		if c.number != 0 {
			w.list(c.code, i, noWord, span{})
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
	c := &w.search.codes[len(w.sought)-1]
	if value := w.text(s.word); strings.IndexByte(value, '=') < 0 {
		*c = w.cells[cell].code.stem().with(valueCode(value))
	} else {
		*c = codeOf(w.spell(s))
	}
}

// list adds a feature. It is filled in place, which is much quicker than a copy.
func (w *scratch) list(c code, cell int32, word, second span) *sought {
	w.sought, w.search.codes = append(w.sought, sought{}), append(w.search.codes, c)
	s := &w.sought[len(w.sought)-1]
	s.cell, s.word, s.second = cell, word, second
	return s
}

// unlist drops all but the first n of w.sought.
func (w *scratch) unlist(n int) { w.sought, w.search.codes = w.sought[:n], w.search.codes[:n] }
