package point

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/margin/margin/internal/fold"
)

// Fold gives a name in lower case, without surrounding space.
// It allocates only for a name with a capital in it.
func Fold(name string) string { return strings.ToLower(trim(name)) }

// same reports whether a and b are one name, in any letter case and Unicode form.
func same(a, b string) bool {
	a, b = trim(a), trim(b)
	for i := range min(len(a), len(b)) {
		if a[i]|b[i] >= utf8.RuneSelf {
			return foldAlike(a, b)
		}
		if lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	n := min(len(a), len(b))
	return len(a) == len(b) || !fold.IsASCII(a[n:]+b[n:]) && foldAlike(a, b)
}

func foldAlike(a, b string) bool {
	var room [2][64]byte
	return string(fold.Append(room[0][:0], a)) == string(fold.Append(room[1][:0], b))
}

// mayBeSame rules out most pairs of names by their first letters, without a call.
func mayBeSame(a, b string) bool {
	return a == "" || b == "" || a[0]-'!' >= 94 || b[0]-'!' >= 94 || a[0]|0x20 == b[0]|0x20
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// trim is strings.TrimSpace with the common case decided first.
func trim(s string) string {
	if len(s) > 0 && s[0]-'!' < 94 && s[len(s)-1]-'!' < 94 {
		return s
	}
	return strings.TrimSpace(s)
}

// Covers reports whether the field name is parent or is nested under it.
func Covers(parent, name string) bool {
	for ; !same(parent, name); name = name[:strings.LastIndexByte(name, '.')] {
		if !strings.Contains(name, ".") {
			return false
		}
	}
	return true
}

// A word is a name with a meaning of its own.
type word uint8

const (
	plainWord word = iota
	xWord
	idWord
	chosenIDWord // the name that the options give the id
	importanceWord
	// The names of a label, from the weakest claim to the strongest.
	targetWord
	classWord
	yWord
	labelWord
	chosenWord // the name that the options give
)

func wordOf(name string) word {
	name = trim(name)
	var w word
	var spelling string
	switch n := len(name); {
	case n == 1 && name[0]|0x20 == 'x':
		return xWord
	case n == 1 && name[0]|0x20 == 'y':
		return yWord
	case n == 2:
		w, spelling = idWord, "id"
	case n == 5 && name[0]|0x20 == 'l':
		w, spelling = labelWord, "label"
	case n == 5:
		w, spelling = classWord, "class"
	case n == 6:
		w, spelling = targetWord, "target"
	case n == 10:
		w, spelling = importanceWord, "importance"
	default:
		return plainWord
	}
	if name == spelling || strings.EqualFold(name, spelling) {
		return w
	}
	return plainWord
}

// positions holds the first names of unnamed columns, so that narrow rows need not spell them.
var positions = func() (names [128]string) {
	for i := range names {
		names[i] = "x" + strconv.Itoa(i+1)
	}
	return names
}()

// position names the unnamed column i: x1, x2 and so on.
func (m *memory) position(i int) string {
	if i < len(positions) {
		return positions[i]
	}
	start := len(m.text)
	m.text = strconv.AppendInt(append(m.text, 'x'), int64(i+1), 10)
	return m.textFrom(start)
}
