// Package fold gives one spelling to the names and words that differ only in
// letter case or in Unicode form.
//
// Folding has four steps:
//
//  1. Put the text in lower case, and decompose it (NFKD).
//  2. Turn a zero-width space into a space. Drop the characters of the category Cf, and
//     those with the property Variation_Selector or Other_Default_Ignorable_Code_Point.
//  3. Apply Unicode's full case folding, and lower case again. Drop a U+0307 that follows i.
//  4. Compose it (NFKC), and trim the space around it.
package fold

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// AppendLower appends s in lower case, without surrounding space.
func AppendLower(dst []byte, s string) []byte {
	dst, rest := appendLowerASCII(dst, strings.TrimSpace(s))
	for _, r := range rest {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}

// appendLowerASCII appends s in lower case as far as it is ASCII, and returns the rest.
func appendLowerASCII(dst []byte, s string) (out []byte, rest string) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; len(s) >= 8; s = s[8:] {
		x := binary.LittleEndian.Uint64([]byte(s[:8]))
		if x&tops != 0 {
			break
		}
		capitals := (x + (0x80-'A')*ones) &^ (x + (0x7F-'Z')*ones) & tops
		dst = binary.LittleEndian.AppendUint64(dst, x|capitals>>2)
	}
	for ; s != "" && s[0] < utf8.RuneSelf; s = s[1:] {
		c := s[0]
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst, s
}

// Append appends [String] of s, without surrounding space. It allocates only
// for a character that has no simple folding.
func Append(dst []byte, s string) []byte {
	start := len(dst)
	dst, rest := appendLowerASCII(dst, s)
	for _, r := range rest {
		if r = simpleFoldings.At(r); r == none {
			dst = append(dst[:start], String(s)...)
			break
		}
		dst = utf8.AppendRune(dst, r)
	}
	if folded := bytes.TrimSpace(dst[start:]); len(folded) < len(dst)-start {
		return append(dst[:start], folded...)
	}
	return dst
}

const none = -1

var caseFolder = cases.Fold()

// String returns the one spelling of all texts that differ only in case, in Unicode
// compatibility form or in invisible characters. It is Unicode's NFKC_Casefold,
// but that İ is i, and a zero-width space divides words as a space does.
func String(s string) string {
	s = strings.Map(visible, norm.NFKD.String(strings.ToLower(s)))
	// The folder swaps the two cases of Cherokee, so lowering has the last word.
	s = strings.ToLower(caseFolder.String(s))
	return norm.NFKC.String(strings.ReplaceAll(s, "i\u0307", "i"))
}

func visible(r rune) rune {
	switch {
	case r == '\u200B':
		return ' '
	case r >= '\u00AD' && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	return r
}

var simpleFoldings = RuneTable[rune]{Of: simpleFolding}

// simpleFolding returns the rune that r folds to wherever it stands, or none.
func simpleFolding(r rune) rune {
	folded := String(string(r))
	if utf8.RuneCountInString(folded) != 1 || !norm.NFKC.PropertiesString(folded).BoundaryBefore() {
		return none
	}
	r, _ = utf8.DecodeRuneInString(folded)
	return r
}

// IsASCII reports whether s is ASCII, which folding only puts in lower case.
func IsASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
