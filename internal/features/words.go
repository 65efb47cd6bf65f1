package features

import (
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/margin/margin/internal/fold"
)

// A role is the part that a character plays in cutting text into words.
type role uint8

const (
	gap    role = iota // space and most punctuation
	letter             // runs of letters and digits are words
	digit
	joiner // stays inside a number, a date or an address
	sign   // a word by itself: a symbol, or a character of a script without spaces
	accent // stays with the letter before it
)

var asciiRoles = func() (roles [utf8.RuneSelf]role) {
	for c := range roles {
		roles[c] = roleOf(rune(c))
	}
	for _, c := range "-.,:/_@" {
		roles[c] = joiner
	}
	// These say something, where other punctuation only divides.
	for _, c := range "!?%#&*" {
		roles[c] = sign
	}
	return roles
}()

var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

var runeRoles = fold.RuneTable[role]{Of: roleOf}

func roleOf(r rune) role {
	switch {
	case unicode.IsLetter(r):
		if r >= 0xE00 && unicode.In(r, unspaced...) {
			return sign
		}
		return letter
	case unicode.IsNumber(r):
		return digit
	case unicode.IsMark(r):
		return accent
	case unicode.IsSymbol(r):
		return sign
	}
	return gap
}

// roleAt returns the role and the length of the character at s[i].
func roleAt(s string, i int) (role, int) {
	if c := s[i]; c < utf8.RuneSelf {
		return asciiRoles[c], 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	return runeRoles.At(r), size
}

// nextWord returns where the first word of s[i:] lies. If there is none, both are len(s).
func nextWord(s string, i int) (from, to int) {
	for i < len(s) {
		switch r, size := roleAt(s, i); r {
		case sign:
			return i, i + size
		case letter, digit:
			return i, wordEnd(s, i)
		default:
			i += size
		}
	}
	return len(s), len(s)
}

// marksEnd returns the end of the marks that start at s[i], such as Thai vowels.
func marksEnd(s string, i int) int {
	for i < len(s) {
		r, size := roleAt(s, i)
		if r != accent {
			break
		}
		i += size
	}
	return i
}

// The lengths of a word's parts, in characters. A Hangul syllable holds two or three letters.
const shortPart, longPart = 3, 5

var partLengths, hangulPartLengths = [2]int{shortPart, longPart}, [2]int{1, 2}

// partSizes returns the bytes in each of the beginnings of word that are features,
// or 0. A word with a digit has none, since those of codes would recur by chance.
func partSizes(word string) (sizes [2]int) {
	lengths, n := &partLengths, 0
	for i, r := range word {
		if i == 0 && r >= '가' && r <= '힣' {
			lengths = &hangulPartLengths
		}
		if role := runeRoles.At(r); role != letter && role != accent {
			return [2]int{}
		}
		n++
		for k := range lengths {
			if n == lengths[k] {
				sizes[k] = i + utf8.RuneLen(r)
			}
		}
	}
	return sizes
}

// wordEnd returns the end of the word that starts at s[i]. A word runs on
// through a joiner beside a digit, so that a time or an address is one word
// that never comes again, not several that recur by chance and teach noise.
func wordEnd(s string, i int) int {
	for last := gap; i < len(s); {
		if c := s[i]; (c|0x20)-'a' < 26 {
			i, last = i+1, letter
			continue
		}
		r, size := roleAt(s, i)
		if r == gap || r == sign || r == joiner && !joins(last, s[i+1:]) {
			break
		}
		i, last = i+size, r
	}
	return i
}

func joins(before role, after string) bool {
	if after == "" {
		return false
	}
	next, _ := roleAt(after, 0)
	return next == digit || next == letter && before == digit
}

// digitMask returns a # for each digit of a long whole number, and otherwise
// nothing. Such a number seldom recurs, but its length tells a year from an
// amount, a code or a telephone number.
func digitMask(word string) string {
	const longest = "####################"
	if len(word) < 3 || leadingDigits(word) < len(word) {
		return ""
	}
	return longest[:min(len(word), len(longest))]
}

// appendNumber appends a number as a word, the same for 3, 3.0 and 3e0.
func appendNumber(dst []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	}
	if x == 0 {
		return append(dst, '0') // never -0
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}
