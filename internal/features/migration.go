package features

import (
	"slices"
	"strings"

	"github.com/margin/margin/internal/fold"
)

// A migration lets the slots of format 1 serve folded text. Their keys are only in
// lower case, and stay so: a digest covers them, and several that fold alike each
// have a weight. A spelling that has such a slot finds it, and any other finds the
// slot of its folded key, or else the first whose key folds to that.
type migration struct {
	unfolded int // how many of the first slots came from format 1
	// For those of them whose keys folding changes, until they are reused:
	foldedCodes map[int32]code
	aliases     map[code][]int32
}

// migrate finds the folded keys of the first n slots, once the fields are known.
func (b *Binder) migrate(n int) {
	m := &b.slots.migration
	*m = migration{n, map[int32]code{}, map[code][]int32{}}
	for slot := range int32(n) {
		key := view(b.slots.name(int(slot)))
		if fold.IsASCII(key) {
			continue
		}
		if folded := b.shape.foldKey(key); folded != key {
			c := codeOf(folded)
			m.foldedCodes[slot], m.aliases[c] = c, append(m.aliases[c], slot)
		}
	}
}

// foldKey returns the key by which a slot's feature is sought. A field that the
// model remembers keeps its own key.
func (s *shape) foldKey(key string) string {
	for at := range len(key) + 1 {
		if at < len(key) && key[at] != '=' || !s.owns(key[:at]) {
			continue
		}
		if at == len(key) {
			return key
		}
		return string(clip(fold.Append([]byte(key[:at+1]), key[at+1:]), at+1, maxWord))
	}
	return string(fold.Append(nil, key))
}

func (m *migration) findAlias(c code) int32 {
	if slots := m.aliases[c]; len(slots) > 0 {
		return slots[0]
	}
	return none
}

func (m *migration) dropAlias(slot int32) {
	if c, ok := m.foldedCodes[slot]; ok {
		m.aliases[c] = slices.DeleteFunc(m.aliases[c], func(s int32) bool { return s == slot })
		delete(m.foldedCodes, slot)
	}
}

// seekMigratedText is seekWords for a model with unfolded slots. Folding can also
// move the ends of words, so each run between spaces gives the words that format 1
// made of it if all of them are stored, and else its folded words.
func (b *Binder) seekMigratedText(w *scratch, cell int32) {
	text, before := w.cells[cell].text, len(w.sought)
	if from, to := nextWord(text, 0); from == to {
		if w.seekLower(cell, text); b.keepIfStored(w, before) {
			return
		}
	}
	b.seekWords(w, cell, text, richWords)
	kept := before // only the pairs and parts
	for i := before; i < len(w.sought); i++ {
		if w.sought[i].derived() {
			w.sought[kept], w.search.codes[kept] = w.sought[i], w.search.codes[i]
			kept++
		}
	}
	w.unlist(kept)
	for run := range strings.SplitSeq(text, " ") {
		before = len(w.sought)
		if w.seekLowerWords(cell, run); !b.keepIfStored(w, before) {
			b.seekWords(w, cell, run, 0)
		}
	}
}

// keepIfStored reports whether all of w.sought[from:] have unfolded slots, and drops them if not.
func (b *Binder) keepIfStored(w *scratch, from int) bool {
	for _, c := range w.search.codes[from:] {
		if slot := b.slots.find(c); slot == none || int(slot) >= b.slots.unfolded {
			w.unlist(from)
			return false
		}
	}
	return true
}
