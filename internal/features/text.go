package features

import (
	"strings"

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
		w.seekWords(cell, text, richWords)
	}
	if len(w.sought) == before && text != "" {
		b.seekValue(w, cell) // "-" and ":)" are values too
	}
}

// seekWords lists the words of text once it is folded, and the pairs and parts of
// the first rich of them. It spells no key, but for a word that is = or too long.
func (w *scratch) seekWords(cell int32, text string, rich int) {
	start := len(w.keys)
	w.keys = fold.Append(w.keys, text)
	s, stem := view(w.keys), w.cells[cell].code.stem()
	var last span // the word before, if it can be in a pair
	var lastCode code
	for at := start; at < len(s); rich-- {
		for s[at] == ' ' { // a folded text does not end with one
			at++
		}
		var c code
		var parts [2]int
		from, to := at, 0
		if bytes, n, hasDigit := plainWord(firstBytes(s[at:])); n > 0 {
			to, c = at+n, shortCode(bytes, n)
			if at = to + 1; !hasDigit {
				parts = asciiPartSizes[n]
			}
		} else {
			if from, to = nextWord(s, at); from == to {
				return
			}
			to = marksEnd(s, to)
			if at = to; to-from > maxWord || s[from] == '=' {
				w.seekOddWord(cell, s[from:to])
				last = span{}
				continue
			}
			c, parts = textCode(s[from:to]), partSizes(s[from:to])
			w.seekMask(cell, s[from:to])
		}
		word := span{int32(from), int32(to)}
		w.list(stem.with(c), cell, word, span{})
		if rich <= 0 {
			continue
		}
		alone := from == start && to == len(s) // most likely a category
		for _, n := range parts {
			if n > 0 {
				w.list(stem.with(w.partCode(s[from:from+n])), cell, span{word.from, int32(from + n)}, partMark).ifKnown = alone
			}
		}
		if size := int(last.to - last.from); size > 0 && size+len(" ")+to-from <= maxWord {
			w.list(stem.with(pairCode(lastCode, c)), cell, last, word)
		}
		last, lastCode = word, c
	}
}

// asciiPartSizes is [partSizes] for each length of a plain word of letters.
var asciiPartSizes = func() (sizes [8][2]int) {
	for n := range sizes {
		sizes[n] = partSizes(strings.Repeat("a", n))
	}
	return sizes
}()

// partCode is the code of part with a * after it.
func (w *scratch) partCode(part string) code {
	if n := len(part); n < 8 {
		return shortCode(firstBytes(part)|'*'<<(8*n&63), n+1)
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
