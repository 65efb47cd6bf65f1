package point

import (
	"math"
	"slices"
	"strings"
)

// valueOf says what trimmed text spells. A Number may be infinite.
func valueOf(text string) (float64, Kind) {
	if text != "" && startsOnlyText(text[0]) {
		return 0, Text
	}
	if v, ok := wholeNumber(text, '.'); ok {
		return v, Number
	}
	switch {
	case len(text) > len("-infinity"):
		return 0, Text
	case isMissing(text):
		return 0, Missing
	case strings.EqualFold(text, "true"):
		return 1, Bool
	case strings.EqualFold(text, "false"):
		return 0, Bool
	}
	if text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") {
		return math.Inf(1), Number
	}
	return 0, Text
}

// startsOnlyText reports whether c is a letter that starts none of true, false, inf, null and the like.
func startsOnlyText(c byte) bool {
	const starts = 1<<('f'-'a') | 1<<('i'-'a') | 1<<('n'-'a') | 1<<('t'-'a')
	letter := c | 0x20 - 'a'
	return letter < 26 && starts>>letter&uint32(1) == 0
}

func wholeNumber(text string, dot byte) (float64, bool) {
	v, end := scanNumber(text, 0, dot)
	return v, end > 0 && end == len(text)
}

// isMissing lists spellings rather than ignoring case, because Na and Nan are names.
func isMissing(text string) bool {
	switch text {
	case "", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "Null", "NULL":
		return true
	}
	return false
}

// MayBeCode reports whether a text that spells a missing value is also in use as a
// code, as NA is for Namibia and North America. In a field of text it is a value.
func MayBeCode(text string) bool { return len(text) >= 2 && strings.EqualFold(trim(text), "NA") }

// placeholders are the words that people write in place of a number that they lack.
var placeholders = []string{
	"none", "nil", "null", "na", "n/a", "n.a.", "nan", "nat", "unknown", "missing", "undefined",
	"blank", "empty", "unavailable", "not available", "not applicable", "no data", `\n`,
}

// IsPlaceholder reports whether text stands for a missing value where a number or
// a time belongs, as None, unknown and a dash do. In a field of text it is a word.
func IsPlaceholder(text string) bool {
	if text = trim(text); len(text) > len("(not applicable)") {
		return false
	}
	if isMissing(text) {
		return true
	}
	if lower(text[0])-'a' >= 26 {
		if strings.Trim(text, "-–—.?") == "" {
			return true
		}
		text = strings.Trim(text, "()<>")
	}
	return slices.ContainsFunc(placeholders, func(p string) bool { return len(p) == len(text) && strings.EqualFold(p, text) })
}

func finite(v float64) bool { return v-v == 0 }
