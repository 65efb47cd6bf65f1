package point

import (
	"math"
	"strings"
)

// valueOf says what trimmed text spells. A Number may be infinite.
func valueOf(text string) (float64, Kind) {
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

func finite(v float64) bool { return v-v == 0 }

// A decimalMark is how rows write fractions, as far as they have shown it.
type decimalMark uint8

const (
	markUnknown decimalMark = iota
	markDot
	markComma
)

// readings returns what a cell is worth with a decimal dot and with a decimal
// comma, thousands marks allowed. Each is NaN where the cell is no such number.
func (m *memory) readings(text string) (withDot, withComma float64) {
	return m.grouped(text, '.'), m.grouped(text, ',')
}

// grouped reads a number as a spreadsheet shows it, such as 1,234.5, 1 234,5 or −3.
func (m *memory) grouped(text string, dot byte) float64 {
	m.scratch = m.scratch[:0]
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			m.scratch, text = append(m.scratch, '-'), rest
			break
		}
	}
	n := countDigits(text)
	if n > 0 && n <= 3 && text[0] != '0' {
		m.scratch, text = append(m.scratch, text[:n]...), text[n:]
		mark := thousandsMark(text, dot)
		for mark != "" && strings.HasPrefix(text, mark) && countDigits(text[len(mark):]) == 3 {
			text = text[len(mark):]
			m.scratch, text = append(m.scratch, text[:3]...), text[3:]
		}
	}
	if len(text) < 64 {
		m.scratch = append(m.scratch, text...)
		if v, ok := wholeNumber(view(m.scratch), dot); ok {
			return v
		}
	}
	return math.NaN()
}

func thousandsMark(text string, dot byte) string {
	for _, mark := range [...]string{",", ".", " ", "'", "’", "\u00a0", "\u202f"} {
		if mark[0] != dot && strings.HasPrefix(text, mark) {
			return mark
		}
	}
	return ""
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// cellValue is valueOf for a cell of rows that write numbers with mark. It is
// not ok where the cell, like 1,234, could be either of two numbers.
func (m *memory) cellValue(text string, mark decimalMark) (v float64, kind Kind, ok bool) {
	v, kind = valueOf(text)
	if kind == Missing || kind == Bool || kind == Number && mark != markComma {
		return v, kind, true
	}
	withDot, withComma := m.readings(text)
	dot, comma := !math.IsNaN(withDot), !math.IsNaN(withComma)
	switch {
	case dot && comma && withDot != withComma && mark == markUnknown:
		return withDot, Number, false
	case comma && mark != markDot:
		return withComma, Number, true
	case dot:
		return withDot, Number, true
	}
	return v, kind, true
}
