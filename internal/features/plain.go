package features

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/margin/margin/internal/avx2"
	"github.com/margin/margin/online/vec"
)

// This file is the quick way through ASCII text. It finds the words of 64 bytes at
// once, and lists their features with next to no branch on their lengths.

const stretchBytes = 64

// padding follows a folded text, so that a stretch can be read from any place in it.
var padding [stretchBytes + 8]byte

// roleSets holds the ASCII characters of five sets, each as a byte for the low half of a
// character, with a bit for the high half. The last has all but =, which no quick way takes.
var roleSets = func() (sets [5][16]byte) {
	for c, r := range asciiRoles {
		for set, in := range [...]bool{r == letter, r == digit, r == joiner, r == sign, c != '='} {
			sets[set][c%16] |= byte(vec.Count(in)) << (c / 16)
		}
	}
	return sets
}()

// classify returns, for each of roleSets, a bit for each byte that is in it.
func classify(text *[stretchBytes]byte) (masks [len(roleSets)]uint64) {
	if avx2.Present {
		avx2.Classify(&masks, text, &roleSets)
		return masks
	}
	for i, c := range text {
		for set := range masks {
			masks[set] |= uint64(roleSets[set][c%16]>>(c/16)&1) << i
		}
	}
	return masks
}

// cutStretch returns the first and the last byte of each word that [nextWord] would find in a
// stretch of text, and the bytes that are letters. It stops short of what it cannot be sure of.
func cutStretch(text *[stretchBytes]byte) (firsts, lasts, letters uint64) {
	masks := classify(text)
	letters, digits, joiners, signs, plain := masks[0], masks[1], masks[2], masks[3], masks[4]
	words := letters | digits
	words |= joiners & (words << 1) & (digits>>1 | letters>>1&(digits<<1))
	// A word's end depends on the two bytes after it.
	sure := uint64(1)<<bits.TrailingZeros64(^plain|1<<63) - 1
	sure = sure>>2 | sure>>1&^(joiners>>1)
	return words&^(words<<1) | signs, (words&^(words>>1) | signs) & sure, letters
}

// seekPlainWords lists the features of the words from r.at on, for as long as they are ASCII, rich and no number.
func (w *scratch) seekPlainWords(r *wordReader, end int) {
	const mostWords = stretchBytes
	for first := none; first != len(w.pieces) && r.at < end; {
		first = len(w.pieces)
		w.pieces = slices.Grow(w.pieces, mostWords)
		w.pieces = w.pieces[:first+cutPlainWords(w.pieces[first:first+min(mostWords, max(r.rich, 0))], w.keys, r.at)]
		if len(w.pieces) > first {
			w.listPlainWords(r, first)
		}
	}
}

// cutPlainWords gives pieces the places of the words in the stretch from text[at] on, their
// letters, and their first bytes for an imprint. It returns how many they are.
func cutPlainWords(pieces []piece, text []byte, at int) int {
	stretch := (*[stretchBytes + 8]byte)(text[at:])
	firsts, lasts, letters := cutStretch((*[stretchBytes]byte)(stretch[:]))
	pieces = pieces[:min(len(pieces), bits.OnesCount64(lasts))]
	for i := range pieces {
		from, last := bits.TrailingZeros64(firsts)&63, bits.TrailingZeros64(lasts)&63
		firsts, lasts = firsts&(firsts-1), lasts&(lasts-1)
		size := last - from + 1
		bytes := binary.LittleEndian.Uint64(stretch[from:]) & firstOfEight[min(size, 8)&15]
		allLetters := bits.TrailingZeros64(^letters>>from) >= size
		if !allLetters && digitMask(view(stretch[from:last+1])) != "" {
			return i
		}
		p := &pieces[i]
		p.word, p.imprint, p.letters = span{int32(at + from), int32(at + last + 1)}, imprint(bytes), int32(size*vec.Count(allLetters))
	}
	return len(pieces)
}

var firstOfEight = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// listPlainWords lists the features of the pieces from first on, and completes them.
// A part that a word is too short for is written, and then overwritten.
func (w *scratch) listPlainWords(r *wordReader, first int) {
	const mostPerWord = 4
	pieces, n := w.pieces[first:], len(w.sought)
	room := n + mostPerWord*len(pieces)
	list, codes := slices.Grow(w.sought, room-n)[:room], slices.Grow(w.search.codes, room-n)[:room]
	for i := range pieces {
		p, word := &pieces[i], soughtIn(first+i)
		bytes, size, letters := uint64(p.imprint), p.word.size(), p.letters
		c := shortCode(bytes, size)
		if size > 8 {
			c, p.imprint = textCode(w.text(p.word)), imprintOf(w.text(p.word))
		}
		l, cs := (*[mostPerWord]sought)(list[n:]), (*[mostPerWord]code)(codes[n:])
		l[0], cs[0] = word, r.stem.with(c)
		l[1], cs[1] = word|asShortPart, r.stem.with(shortPartCode(bytes, shortPart))
		l[2], cs[2] = word|asLongPart, r.stem.with(shortPartCode(bytes, longPart))
		k := (1 + vec.Count(letters >= shortPart) + vec.Count(letters >= longPart)) & 3
		l[k], cs[k] = word|asPair, r.pairStem.with(c)
		n += k + vec.Count(size <= r.pairRoom)
		p.cell, p.before = r.cell, r.last
		r.last, r.pairRoom, r.pairStem = int32(first+i), maxWord-len(" ")-size, r.stem.with(c.pairStem())
	}
	w.sought, w.search.codes = list[:n], codes[:n]
	r.at, r.rich = int(pieces[len(pieces)-1].word.to), r.rich-len(pieces)
}
