package features

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/point"
)

// Words returns the sparse features of the point that was last bound, each with its
// field, if the spec asks for novelty. They are valid until the next [Binder.Bind].
func (b *Binder) Words() []novelty.Word { return b.words }

// Words is [Binder.Words] for the point that was last read. It includes those that the model does not know.
func (r *Reader) Words() []novelty.Word { return r.words }

// appendWords lists the sparse features of a gathered point. Numbers all belong to the field with no name.
func (b *Binder) appendWords(words []novelty.Word, w *scratch, p *point.Point) []novelty.Word {
	if !b.shape.rules.novelty {
		return words
	}
	for _, i := range w.spare {
		if x := p.Values[i]; math.Abs(x) > 0 {
			word := novelty.Word{Slot: b.slots.find(indexCode(p.Index[i])), Value: x}
			if word.Slot == none {
				word.Name = string(appendIndexKey(nil, int(p.Index[i])))
			}
			words = append(words, word)
		}
	}
	// Taken in the order of their slots, a text's words leave the sort below nothing to do.
	w.hits = w.hits[:0]
	for i, slot := range w.search.numbers[:len(w.sought)] {
		if slot == none { // it may just have been given one
			slot = b.slots.find(w.search.codes[i])
		}
		w.hits = append(w.hits, hitOf(slot, i))
	}
	sortHits(w.hits)
	for _, h := range w.hits {
		s := w.sought[uint32(h)]
		word := novelty.Word{Slot: h.slot(), Value: w.valueOf(s), Derived: s.derived()}
		if word.Slot == none {
			if s&ifKnown != 0 {
				continue
			}
			word.Name = w.spell(s)
		}
		if s.form() != asNumber {
			word.Field = w.cells[w.pieceOf(s).cell].key
		}
		words = append(words, word)
	}
	return inOrder(words)
}

// WordsOf is [Binder.Words] for a point that was bound earlier. It goes by the names of the slots.
func (b *Binder) WordsOf(p online.Point) (words []novelty.Word) {
	for i, slot := range p.Index {
		word, name := novelty.Word{Slot: slot, Value: p.Value[i]}, b.Name(len(b.columns)+int(slot))
		for at := strings.LastIndexByte(name, '='); at >= 0 && word.Field == ""; at = strings.LastIndexByte(name[:at], '=') {
			if f, value := b.shape.find(name[:at]), name[at+1:]; f != nil {
				word.Field, word.Derived = f.key, f.kind == text && len(value) > 1 && strings.ContainsAny(value, " *")
			}
		}
		words = append(words, word)
	}
	return inOrder(words)
}

// inOrder leaves each word once, in an order that the order of fields does not decide.
func inOrder(words []novelty.Word) []novelty.Word {
	slices.SortFunc(words, func(a, b novelty.Word) int {
		switch {
		case a.Field != b.Field:
			return strings.Compare(a.Field, b.Field)
		case a.Slot != b.Slot:
			return cmp.Compare(a.Slot, b.Slot)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return slices.Compact(words)
}
