package plot

import (
	"strings"
	"unicode"
)

// letterWidth is that of a usual letter, in units of the text's size.
const letterWidth = 0.635

// textWidth is a generous guess, since an SVG's font is the viewer's choice.
func textWidth(text string, size float64) (width float64) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width * size
}

func runeWidth(r rune) float64 {
	switch {
	case strings.ContainsRune(" .,:;'!|ijlrtf()", r):
		return 0.37
	case unicode.In(r, unicode.Cf, unicode.Mn): // joiners, marks of direction, accents
		return 0
	case r >= 0x2e80 || strings.ContainsRune("mwMW@%±−…", r):
		return 1
	case unicode.IsUpper(r):
		return 0.72
	}
	return letterWidth
}

// shorten cuts text to about that many letters' width, and makes it one visible line.
func shorten(text string, letters float64) string {
	runes, width := []rune(text), 0.0
	for i, r := range runes {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			runes[i] = unicode.ReplacementChar
		}
		if width += runeWidth(runes[i]); width > letterWidth*letters && i+1 < len(runes) {
			return string(runes[:i]) + "…"
		}
	}
	return string(runes)
}

// Abbreviate cuts names to about that many letters' width. Those that would then
// look alike lose the part that they share, and not their ends.
func Abbreviate(names []string, letters float64) []string {
	short, byStart := make([]string, len(names)), map[string][]int{}
	for i, name := range names {
		if short[i] = shorten(name, letters); short[i] != name {
			start := shorten(name, letters/4)
			byStart[start] = append(byStart[start], i)
		}
	}
	for _, group := range byStart {
		first, fullNames, shortNames := []rune(names[group[0]]), map[string]bool{}, map[string]bool{}
		shared := len(first)
		for _, i := range group {
			shared, fullNames[names[i]], shortNames[short[i]] = sharedStart(first[:shared], []rune(names[i])), true, true
		}
		// Go on from the word that differs, if its start is near.
		for at := shared; at > 0 && float64(shared-at) < letters/4; at-- {
			if !unicode.In(first[at-1], unicode.L, unicode.N, unicode.M) {
				shared = at
				break
			}
		}
		head := shorten(string(first[:shared]), letters/4)
		left := letters - textWidth(head, 1/letterWidth)
		if len(shortNames) == len(fullNames) || left <= 0 || left == letters {
			continue
		}
		ends := make([]string, len(group))
		for n, i := range group {
			ends[n] = string([]rune(names[i])[shared:])
		}
		for n, end := range Abbreviate(ends, left) {
			short[group[n]] = head + end
		}
	}
	return short
}

func sharedStart(a, b []rune) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// isolate keeps a name that may run from right to left in its place among other words.
func isolate(name string) string {
	const firstRightToLeft = 0x590
	if strings.ContainsFunc(name, func(r rune) bool { return r >= firstRightToLeft && r != '…' }) {
		return "\u2068" + name + "\u2069"
	}
	return name
}

// wrap breaks text into lines of at most a width.
func wrap(text string, size, width float64) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if n := len(lines) - 1; n >= 0 && textWidth(lines[n]+" "+word, size) <= width {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
