package features

import (
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

// A hit is a slot, above the place of its value in scratch.amounts, so that
// hits sort as plain integers.
type hit uint64

func (h hit) slot() int32 { return int32(h >> 32) }

// A newcomer is a sparse feature whose slot has not been found.
type newcomer struct {
	key    string
	code   uint32
	amount float64
}

func (w *scratch) addHit(slot int32, amount float64) {
	w.found = append(w.found, hit(slot)<<32|hit(len(w.amounts)))
	w.amounts = append(w.amounts, amount)
}

// gatherSlots looks up the sparse features of an inspected point. Those with a
// slot go to w.found, and the others to w.fresh.
func (b *Binder) gatherSlots(w *scratch, p *point.Point) {
	w.found, w.amounts, w.fresh = w.found[:0], w.amounts[:0], w.fresh[:0]
	// Fetching every entry first lets the cache misses overlap.
	for _, i := range w.spare {
		w.fetched += b.slots.fetch(p.Index[i])
	}
	for _, i := range w.spare {
		index, x := p.Index[i], p.Values[i]
		if x == 0 || math.IsNaN(x) {
			continue
		}
		if slot := b.slots.findIndex(index); slot != none {
			w.addHit(slot, x)
			continue
		}
		start := len(w.keys)
		w.keys = appendIndexKey(w.keys, int(index))
		w.addKey(start, x)
	}
	indices := len(w.fresh)
	for i := range w.cells {
		if c := &w.cells[i]; c.value != point.Missing && (c.kind != number || c.field == nil || c.field.column == none) {
			b.gatherCell(w, c)
		}
	}
	w.fresh = w.fresh[:indices+b.lookUp(w, w.fresh[indices:])]
}

// lookUp turns the keys that have a slot into hits, and leaves the others at
// the front of keys. It returns how many those are.
func (b *Binder) lookUp(w *scratch, keys []newcomer) (left int) {
	for i := range keys {
		keys[i].code = codeOf(keys[i].key)
	}
	w.fetched += b.slots.fetchNames(keys)
	for _, k := range keys {
		if slot := b.slots.search(k.code, k.key); slot != none {
			w.addHit(slot, k.amount)
		} else {
			keys[left] = k
			left++
		}
	}
	return left
}

func (b *Binder) gatherCell(w *scratch, c *cell) {
	switch k := c.settledKind(); {
	case k == ignored:
	case k == number:
		if c.number != 0 {
			start := len(w.keys)
			w.keys = append(w.keys, c.key...)
			w.addKey(start, c.number)
		}
	case c.value < point.Text && !b.shape.rules.verbatim(c):
		start := w.startKey(c)
		w.keys = appendNumber(w.keys, c.number)
		w.addKey(start, 1)
	case k == text && (c.value == point.Text || b.shape.rules.kind(c.key) == text):
		b.gatherWords(w, c)
	default:
		b.gatherWord(w, c, c.text)
	}
}

func (b *Binder) gatherWords(w *scratch, c *cell) {
	word, rest := nextWord(c.text)
	if word == "" {
		word = c.text // "-" and ":)" are values too
	}
	for ; word != ""; word, rest = nextWord(rest) {
		b.gatherWord(w, c, word)
		if mask := digitMask(word); mask != "" {
			b.gatherWord(w, c, mask)
		}
	}
}

func (b *Binder) gatherWord(w *scratch, c *cell, word string) {
	start := w.startKey(c)
	w.keys = clip(appendFolded(w.keys, word), len(w.keys), maxWord)
	w.addKey(start, 1)
}

// startKey begins the key field=… in w.keys, and returns where.
func (w *scratch) startKey(c *cell) int {
	start := len(w.keys)
	w.keys = append(append(w.keys, c.key...), '=')
	return start
}

// addKey takes the key at w.keys[start:] as a feature of the point.
func (w *scratch) addKey(start int, amount float64) {
	w.fresh = append(w.fresh, newcomer{key: view(w.keys[start:]), amount: amount})
}

// admit marks the point's slots as seen again, and gives slots to its newcomers.
func (b *Binder) admit(w *scratch, to Target) {
	for _, h := range w.found {
		b.slots.setAgain(int(h.slot()), true)
	}
	if len(w.fresh) == 0 {
		return
	}
	if len(w.cells) > 0 {
		// By key, so that the order of fields does not decide the slots.
		slices.SortFunc(w.fresh, func(a, b newcomer) int { return strings.Compare(a.key, b.key) })
		w.fresh = slices.CompactFunc(w.fresh, func(a, b newcomer) bool { return a.key == b.key })
	}
	for _, h := range w.found {
		b.slots.hold(int(h.slot()))
	}
	limit := to.SlotLimit()
	for _, n := range w.fresh {
		if slot := b.slots.admit(n.key, limit, to); slot != none {
			w.addHit(int32(slot), n.amount)
		}
	}
	b.slots.letGo(w.found)
}

// listSlots turns w.found into w.index and w.value, with each slot once.
func (w *scratch) listSlots() {
	// LIBSVM indices alone are already distinct, and in one order.
	if len(w.cells) > 0 {
		sortHits(w.found)
	}
	w.index, w.value = w.index[:0], w.value[:0]
	last := int32(none)
	for _, h := range w.found {
		if h.slot() != last {
			last = h.slot()
			w.index, w.value = append(w.index, last), append(w.value, w.amounts[uint32(h)])
		}
	}
}

// sortHits sorts the few hits of a short text without a branch on their
// order, which the processor could not predict.
func sortHits(hits []hit) {
	if len(hits) > 48 {
		slices.Sort(hits)
		return
	}
	for i, greatest := range hits {
		for j, h := range hits[:i] {
			hits[j], greatest = min(h, greatest), max(h, greatest)
		}
		hits[i] = greatest
	}
}
