package features

import (
	"slices"
	"unicode/utf8"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/online/vec"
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
	s := view(w.keys)
	r := wordReader{cell: cell, stem: w.cells[cell].code.stem(), at: start, rich: rich}
	for ; r.at < len(s); r.rich-- {
		if r.last.to > 0 && s[min(r.at+1, len(s)-1)] < utf8.RuneSelf {
			w.seekPlainWords(&r, s, &b.slots.table)
		}
		from, to := nextWord(s, r.at)
		if from == to {
			return
		}
		to = marksEnd(s, to)
		if r.at = to; to-from > maxWord || s[from] == '=' {
			w.seekOddWord(cell, s[from:to])
			r.last = span{}
			continue
		}
		w.seekMask(cell, s[from:to])
		word, c := span{int32(from), int32(to)}, textCode(s[from:to])
		w.list(r.stem.with(c), cell, word, span{})
		if r.rich <= 0 {
			continue
		}
		alone := from == start && to == len(s) // most likely a category
		for _, n := range partSizes(s[from:to]) {
			if n > 0 {
				w.list(r.stem.with(w.partCode(s[from:from+n])), cell, span{word.from, int32(from + n)}, partMark).ifKnown = alone
			}
		}
		if size := int(r.last.to - r.last.from); size > 0 && size+len(" ")+to-from <= maxWord {
			w.list(r.stem.with(pairCode(r.lastCode, c)), cell, r.last, word)
		}
		r.last, r.lastCode = word, c
	}
}

// A wordReader is how far the words of a cell have been listed.
type wordReader struct {
	cell     int32
	stem     code
	at       int  // in the folded text
	rich     int  // how many more words give pairs and parts
	last     span // the word before, if it can be in a pair
	lastCode code
}

// seekPlainWords is the quick way through the words after r.last that [plainWord] reads. It has
// no branch on their lengths: a part that a word is too short for is written, and then overwritten.
func (w *scratch) seekPlainWords(r *wordReader, s string, table *codeTable) {
	const mostPerWord, longestPlain = 4, 7
	if size := r.last.to - r.last.from; size > maxWord-1-longestPlain {
		return
	}
	n, at, last, lastCode, stem := len(w.sought), r.at, r.last, r.lastCode, r.stem
	room := n + mostPerWord*max(0, min(r.rich, (len(s)-at+1)/2))
	list, codes := slices.Grow(w.sought, room-n)[:room], slices.Grow(w.search.codes, room-n)[:room]
	for ; r.rich > 0 && at < len(s); r.rich-- {
		for s[at] == ' ' { // a folded text does not end with one
			at++
		}
		bytes, size, hasDigit := plainWord(firstBytes(s[at:]))
		if size == 0 {
			break
		}
		word, c, letters := span{int32(at), int32(at + size)}, shortCode(bytes, size), size*vec.Count(!hasDigit)
		list[n], codes[n] = sought{cell: r.cell, word: word}, stem.with(c)
		n++
		list[n], codes[n] = sought{cell: r.cell, word: span{word.from, word.from + shortPart}, second: partMark}, stem.with(shortPartCode(bytes, shortPart))
		n += vec.Count(letters >= shortPart)
		list[n], codes[n] = sought{cell: r.cell, word: span{word.from, word.from + longPart}, second: partMark}, stem.with(shortPartCode(bytes, longPart))
		n += vec.Count(letters >= longPart)
		list[n], codes[n] = sought{cell: r.cell, word: last, second: word}, stem.with(pairCode(lastCode, c))
		table.prefetch(codes[n])
		table.prefetch(stem.with(c))
		n++
		at, last, lastCode = at+size+1, word, c
	}
	w.sought, w.search.codes = list[:n], codes[:n]
	r.at, r.last, r.lastCode = at, last, lastCode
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
