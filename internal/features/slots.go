package features

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/internal/mem"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/point"
)

// A piece is a word or a whole value of a cell, which gives one or more sparse features.
type piece struct {
	word    span    // in scratch.keys; empty for a number
	imprint imprint // of word, if it may be in a pair
	cell    int32
	// before is the piece of the word before, if the two make a pair.
	before int32
	// letters is the size of a word that is all ASCII letters, where [cutPlainWords] found it.
	letters int32
}

// A sought is a sparse feature whose slot is to be found: the number of a piece, above
// its form. Its key is spelled out only if it is to have a new slot.
type sought uint32

// The forms of a sought.
const (
	asWord sought = iota
	asShortPart
	asLongPart
	asPair
	asNumber
	// ifKnown is added for a feature that is never given a slot.
	ifKnown  = 8
	formBits = 4
)

func soughtIn(piece int) sought { return sought(piece) << formBits }

func (s sought) form() sought { return s & (ifKnown - 1) }

// derived reports whether it is a part or a pair.
func (s sought) derived() bool { return s.form() > asWord && s.form() < asNumber }

func (w *scratch) pieceOf(s sought) *piece { return &w.pieces[s>>formBits] }

// A span is a piece of scratch.keys.
type span struct{ from, to int32 }

func (s span) size() int { return int(s.to - s.from) }

func (w *scratch) text(s span) string { return view(w.keys[s.from:s.to]) }

// since returns the span of all that w.keys has gained after start.
func (w *scratch) since(start int) span { return span{int32(start), int32(len(w.keys))} }

// A newcomer is a sparse feature that has no slot.
type newcomer struct {
	key     string // it may be left out for a LIBSVM index
	code    code
	value   float64
	imprint imprint // of a pair, or else 0
	again   bool    // it is known to have come before
}

// longText is the least number of features of a text that keeps their order.
const longText = 16

// A stretch is the part of scratch.sought that one cell gave.
type stretch struct {
	cell     *cell
	from, to int
}

// listSlots lists the sparse features of an inspected point, and starts to fetch their slots.
func (b *Binder) listSlots(w *scratch, p *point.Point) {
	w.sought, w.pieces, w.texts = w.sought[:0], w.pieces[:0], w.texts[:0]
	if len(w.bag) > 0 {
		b.slots.table.locate(&w.search)
		return
	}
	if len(w.spare) > 0 {
		b.slots.prefetchIndices(&w.search, p.Index[w.spare[0]:])
	}
	w.search.codes = w.search.codes[:0]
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
		b.slots.table.locate(&w.search)
	}
}

// gatherSlots looks up the sparse features that were listed. Those with a slot go to
// w.slots. If they are to be learned, [Binder.listNewcomers] then leaves the others in w.fresh.
//
// The order of a point's fields must leave no trace in either. So LIBSVM indices
// come first, then other features sorted, and then the long texts by their keys,
// each with its features as they came.
func (b *Binder) gatherSlots(w *scratch, p *point.Point, learning bool) {
	w.slots.reset(len(w.bag)+len(w.spare)+len(w.sought), b.slots.count)
	w.fresh = w.fresh[:0]
	if len(w.bag) > 0 {
		b.findBag(w, learning)
		return
	}
	if len(w.spare) > 0 {
		b.findIndices(w, p, learning)
	}
	if len(w.sought) > 0 {
		if b.slots.findLocated(&w.search); learning {
			w.imprintAbsent(&b.slots.pairs)
		}
		w.takeShort(learning)
		w.takeTexts()
	}
}

func (b *Binder) findIndices(w *scratch, p *point.Point, learning bool) {
	w.notLow = vec.Resize(w.notLow, len(w.spare))
	l, others := &w.slots, w.notLow
	l.index, l.value = l.index[:len(w.spare)], vec.Resize(l.value, len(w.spare))
	found := findLow(l.index, l.value, others, w.spare, p, b.slots.low)
	l.index, l.value, others = l.index[:found], l.value[:found], others[:len(w.spare)-found]
	if b.slots.indices > 0 && slices.ContainsFunc(others, func(i int32) bool { return int(p.Index[i]) >= len(b.slots.low) }) {
		l.index, l.value, others = l.index[:0], l.value[:0], w.spare // so that they stay in order
	}
	for _, i := range others {
		x, c := p.Values[i], indexCode(p.Index[i])
		if x == 0 || math.IsNaN(x) {
			continue
		}
		if slot := b.slots.find(c); slot != none {
			l.push(slot, x)
		} else if learning {
			w.fresh = append(w.fresh, newcomer{code: c, value: x})
		}
	}
}

// findLow writes the slots and values of those entries of p that [dictionary.low] has and are neither zero
// nor missing, and returns how many they are. It lists the others. It has no branch on which is which.
func findLow(slots []int32, values []float64, others, entries []int32, p *point.Point, low []int32) (n int) {
	index, given := p.Index, p.Values[:len(p.Index)]
	for k, i := range entries {
		slot, x := int32(0), given[i]
		if at := int(index[i]); uint(at) < uint(len(low)) {
			slot = low[at]
		}
		slots[n], values[n], others[k-n] = slot-1, x, i
		n += vec.Count(slot != 0) & vec.Count(math.Float64bits(x)<<1-1 < 0x7FF<<53)
	}
	return n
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
			w.addNewcomer(i, false)
		}
	}
	if w.hits = hits; len(hits)+len(w.fresh) == indices {
		return
	}
	sortHits(hits)
	for _, h := range hits {
		w.slots.add(h.slot(), w.valueOf(w.sought[uint32(h)]))
	}
	sortNewcomers(w.fresh[indices:])
}

func (w *scratch) takeTexts() {
	if len(w.texts) > 1 {
		slices.SortFunc(w.texts, func(a, b stretch) int {
			return cmp.Or(strings.Compare(a.cell.key, b.cell.key), strings.Compare(a.cell.text, b.cell.text))
		})
	}
	for _, t := range w.texts {
		w.slots.addOnes(w.search.numbers[t.from:t.to])
	}
}

// imprintAbsent finds the imprint of each pair that has no slot, and starts to fetch its sighting.
func (w *scratch) imprintAbsent(pairs *sightings) {
	find := &w.search
	w.imprints, find.addresses = vec.Resize(w.imprints, len(w.sought)), vec.Resize(find.addresses, len(find.absent))
	cell, field := int32(none), imprint(0)
	for n, i := range find.absent {
		p := w.pieceOf(w.sought[i])
		if p.cell != cell {
			cell, field = p.cell, imprintOf(w.cells[p.cell].key)
		}
		w.imprints[i] = pairImprint(field, w.pieces[p.before].imprint, p.imprint) * imprint(vec.Count(w.sought[i].form() == asPair))
		find.addresses[n] = pairs.address(w.imprints[i])
	}
	mem.PrefetchAll(find.addresses)
}

// listNewcomers completes w.fresh with those of the long texts, and leaves out the pairs that must first come again.
func (b *Binder) listNewcomers(w *scratch) {
	pairs := &b.slots.pairs
	if pairs.inUse() {
		kept := w.fresh[:0]
		for _, n := range w.fresh {
			if n.again = n.imprint != 0 && pairs.again(n.imprint); n.again || n.imprint == 0 {
				kept = append(kept, n)
			}
		}
		clear(w.fresh[len(kept):])
		w.fresh = kept
	}
	for _, t := range w.texts {
		first, _ := slices.BinarySearch(w.search.absent, int32(t.from))
		for _, i := range w.search.absent[first:] {
			if int(i) >= t.to {
				break
			}
			if waits := w.imprints[i] != 0 && pairs.inUse(); !waits || pairs.again(w.imprints[i]) {
				w.addNewcomer(int(i), waits)
			}
		}
	}
}

func (w *scratch) addNewcomer(i int, again bool) {
	if s := w.sought[i]; s&ifKnown == 0 {
		w.fresh = append(w.fresh, newcomer{w.spell(s), w.search.codes[i], w.valueOf(s), w.imprints[i], again})
	}
}

func (w *scratch) valueOf(s sought) float64 {
	if s.form() == asNumber {
		return w.cells[w.pieceOf(s).cell].number
	}
	return 1
}

func (w *scratch) spell(s sought) string {
	p := w.pieceOf(s)
	key, word, start := w.cells[p.cell].key, w.text(p.word), len(w.keys)
	if s.form() == asNumber {
		return key
	}
	keys := append(append(w.keys, key...), '=')
	switch s.form() {
	case asWord:
		keys = append(keys, word...)
	case asPair:
		keys = append(append(append(keys, w.text(w.pieces[p.before].word)...), ' '), word...)
	default:
		keys = append(append(keys, word[:partSizes(word)[s.form()-asShortPart]]...), '*')
	}
	w.keys = keys
	return view(keys[start:])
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
			w.list(c.code, w.addPiece(i, span{})|asNumber)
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
	word := w.since(start)
	s := w.addPiece(cell, word)
	if value := w.text(word); strings.IndexByte(value, '=') < 0 {
		w.list(w.cells[cell].code.stem().with(valueCode(value)), s)
	} else {
		w.list(codeOf(w.spell(s)), s)
	}
}

// addPiece returns a new piece as its word.
func (w *scratch) addPiece(cell int32, word span) sought {
	w.pieces = append(w.pieces, piece{cell: cell, word: word})
	return soughtIn(len(w.pieces) - 1)
}

func (w *scratch) list(c code, s sought) {
	w.sought, w.search.codes = append(w.sought, s), append(w.search.codes, c)
}

// unlist drops all but the first n of w.sought.
func (w *scratch) unlist(n int) { w.sought, w.search.codes = w.sought[:n], w.search.codes[:n] }
