package features

import (
	"encoding/binary"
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
	end := len(w.keys)
	w.keys = append(w.keys, padding...)
	s := view(w.keys[:end])
	r := wordReader{cell: cell, stem: w.cells[cell].code.stem(), at: start, rich: rich, last: none}
	for ; r.at < len(s); r.rich-- {
		if s[min(r.at+1, len(s)-1)] < utf8.RuneSelf && len(s)-start > longestPlain { // so that no word is alone
			w.seekPlainWords(&r, w.keys[:end+len(padding)])
		}
		from, to := nextWord(s, r.at)
		if from >= to {
			return
		}
		to = marksEnd(s, to)
		if r.at = to; to-from > maxWord || s[from] == '=' {
			w.seekOddWord(cell, s[from:to])
			r.last = none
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
		if p.print = printOf(s[from:to]); r.last != none && w.pieces[r.last].word.size()+len(" ")+to-from <= maxWord {
			p.before = r.last
			w.list(r.stem.with(pairCode(r.lastCode, c)), word|asPair)
		}
		r.last, r.lastCode = int32(len(w.pieces)-1), c
	}
}

// padding follows a folded text, so that eight bytes can be read from any place in it.
const padding = "\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// longestPlain is the most bytes in a word that [plainWord] reads.
const longestPlain = 7

// A wordReader is how far the words of a cell have been listed.
type wordReader struct {
	cell     int32
	stem     code
	at       int   // in the folded text
	rich     int   // how many more words give pairs and parts
	last     int32 // the piece of the word before, if it can be in a pair, or none
	lastCode code
}

// seekPlainWords is the quick way through the words after r.last that [plainWord] reads.
func (w *scratch) seekPlainWords(r *wordReader, padded []byte) {
	if r.last != none && w.pieces[r.last].word.size() > maxWord-1-longestPlain || r.rich <= 0 {
		return
	}
	first, room := len(w.pieces), min(r.rich, (len(padded)-r.at)/2)
	w.pieces = slices.Grow(w.pieces, room)
	n, at := cutPlainWords(w.pieces[first:first+room], padded, r.at)
	if n == 0 {
		return
	}
	w.pieces, r.at, r.rich = w.pieces[:first+n], at, r.rich-n
	w.listPlainWords(r, first)
}

// cutPlainWords gives pieces the place and print of the plain words from text[at] on. It returns how many there are, and their end.
func cutPlainWords(pieces []piece, text []byte, at int) (n, end int) {
	for n = range pieces {
		for text[at] == ' ' { // a folded text does not end with one
			at++
		}
		bytes, size := plainWord(binary.LittleEndian.Uint64(text[at:]))
		if size == 0 {
			return n, at
		}
		pieces[n].word, pieces[n].print = span{int32(at), int32(at + size)}, print(bytes)
		at += size + 1
	}
	return len(pieces), at
}

// listPlainWords lists the features of the pieces from first on. It has no branch on their
// lengths: a part that a word is too short for is written, and then overwritten.
func (w *scratch) listPlainWords(r *wordReader, first int) {
	const mostPerWord = 4
	pieces, n := w.pieces[first:], len(w.sought)
	room := n + mostPerWord*len(pieces)
	list, codes := slices.Grow(w.sought, room-n)[:room], slices.Grow(w.search.codes, room-n)[:room]
	for i := range pieces {
		p, word := &pieces[i], soughtIn(first+i)
		bytes, size := uint64(p.print), p.word.size()
		c, letters := shortCode(bytes, size), size*vec.Count(!hasDigit(bytes))
		l, cs := (*[mostPerWord]sought)(list[n:]), (*[mostPerWord]code)(codes[n:])
		l[0], cs[0] = word, r.stem.with(c)
		l[1], cs[1] = word|asShortPart, r.stem.with(shortPartCode(bytes, shortPart))
		l[2], cs[2] = word|asLongPart, r.stem.with(shortPartCode(bytes, longPart))
		k := (1 + vec.Count(letters >= shortPart) + vec.Count(letters >= longPart)) & 3
		l[k], cs[k] = word|asPair, r.stem.with(pairCode(r.lastCode, c))
		n += k + vec.Count(r.last != none)
		p.cell, p.before = r.cell, max(r.last, 0)
		r.last, r.lastCode = int32(first+i), c
	}
	w.sought, w.search.codes = list[:n], codes[:n]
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
