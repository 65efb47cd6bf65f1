package features

import (
	"strings"
	"unicode/utf8"

	"github.com/margin/margin/internal/fold"
)

// richWords is how many of a text's words give pairs and parts. Later ones give
// only themselves, so that a long text costs little more than its words.
const richWords = 256

// seekText lists the features of a cell's text.
func (b *Binder) seekText(w *scratch, cell int32) {
	text, before := w.cells[cell].text, len(w.sought)
	switch {
	case b.shape.rules.textbook:
		w.seekLowerWords(cell, text)
	case b.slots.unfolded > 0 && !fold.IsASCII(text):
		b.seekMigratedText(w, cell)
	default:
		b.seekWords(w, cell, text, richWords)
	}
	if len(w.sought) == before && text != "" {
		b.seekValue(w, cell) // "-" and ":)" are values too
	}
}

// seekWords lists the words of text once it is folded, and the pairs and parts of
// the first rich of them. It spells no key, but for a word that is = or too long.
func (b *Binder) seekWords(w *scratch, cell int32, text string, rich int) {
	start := len(w.keys)
	w.keys = fold.Append(w.keys, text)
	end := len(w.keys)
	w.keys = append(w.keys, padding[:]...)
	s := view(w.keys[:end])
	r := wordReader{cell: cell, stem: w.cells[cell].code.stem(), at: start, rich: rich}
	for ; r.at < len(s); r.rich-- {
		// A text of one word is left to the rules below.
		if s[min(r.at+1, len(s)-1)] < utf8.RuneSelf && (r.at > start || strings.IndexByte(s[start:], ' ') >= 0) {
			w.seekPlainWords(&r, end)
		}
		from, to := nextWord(s, r.at)
		if from >= to {
			return
		}
		to = marksEnd(s, to)
		if r.at = to; to-from > maxWord || s[from] == '=' {
			w.seekOddWord(cell, s[from:to])
			r.pairRoom = 0
			continue
		}
		w.seekMask(cell, s[from:to])
		c, word := textCode(s[from:to]), w.addPiece(cell, span{int32(from), int32(to)})
		w.list(r.stem.with(c), word)
		if r.rich <= 0 {
			continue
		}
		part := word + asShortPart
		if from == start && to == len(s) { // most likely a category
			part |= ifKnown
		}
		for k, n := range partSizes(s[from:to]) {
			if n > 0 {
				w.list(r.stem.with(w.partCode(s[from:from+n])), part+sought(k))
			}
		}
		p := w.pieceOf(word)
		if p.imprint, p.before = imprintOf(s[from:to]), r.last; to-from <= r.pairRoom {
			w.list(r.pairStem.with(c), word|asPair)
		}
		r.last, r.pairRoom, r.pairStem = int32(len(w.pieces)-1), maxWord-len(" ")-(to-from), r.stem.with(c.pairStem())
	}
}

// A wordReader is how far the words of a cell have been listed.
type wordReader struct {
	cell int32
	stem code
	at   int // in the folded text
	rich int // how many more words give pairs and parts
	// The word before: its piece, the most bytes of a word that makes a pair with it, and what that word's code is added to.
	last     int32
	pairRoom int
	pairStem code
}

// shortPartCode is the code of the first n of up to eight bytes, with a * after them.
func shortPartCode(bytes uint64, n int) code {
	return shortCode(bytes&(1<<(8*n&63)-1)|'*'<<(8*n&63), n+1)
}

// partCode is the code of part with a * after it.
func (w *scratch) partCode(part string) code {
	if n := len(part); n < 8 {
		return shortPartCode(firstBytes(part), n)
	}
	start := len(w.keys)
	w.keys = append(append(w.keys, part...), '*')
	return textCode(view(w.keys[start:]))
}

// seekOddWord lists a folded word that gives no part and is in no pair.
func (w *scratch) seekOddWord(cell int32, word string) {
	start := len(w.keys)
	w.keys = clip(append(w.keys, word...), start, maxWord)
	w.seekSpelled(cell, start)
	w.seekMask(cell, word)
}

func (w *scratch) seekMask(cell int32, word string) {
	if mask := digitMask(word); mask != "" {
		w.seekLower(cell, mask)
	}
}

// seekLowerWords lists the words of text as it is written, in lower case.
func (w *scratch) seekLowerWords(cell int32, text string) {
	for from, to := nextWord(text, 0); from < to; from, to = nextWord(text, to) {
		w.seekLower(cell, text[from:to])
		w.seekMask(cell, text[from:to])
	}
}
