package point

import (
	"math"
	"strings"
)

// A decimalMark is how rows write fractions, as far as they have shown it.
type decimalMark uint8

const (
	markUnknown decimalMark = iota
	markDot
	markComma
	// markInDoubt is for rows whose points may well mark thousands.
	markInDoubt
)

// readings returns what a cell is worth with a decimal dot and with a decimal
// comma, thousands marks allowed. Each is NaN where the cell is no such number.
func (m *memory) readings(text string) (withDot, withComma float64) {
	if text == "" || len(text) > 64 || lower(text[0])-'a' < 26 {
		return math.NaN(), math.NaN()
	}
	text, negative, percent := undress(text)
	return m.grouped(text, '.', negative, percent), m.grouped(text, ',', negative, percent)
}

// undress takes off what a spreadsheet puts around a number: a currency sign, a
// percent sign, and a minus written as −3, (3) or 3-.
func undress(text string) (bare string, negative, percent bool) {
	const dress = "$€£¥ \u00a0\u202f"
	text = strings.Trim(text, dress)
	for _, minus := range [...][2]string{{"-", ""}, {"−", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(text, minus[0]); ok && strings.HasSuffix(rest, minus[1]) {
			text, negative = rest[:len(rest)-len(minus[1])], true
			break
		}
	}
	text, percent = strings.CutSuffix(text, "%")
	return strings.Trim(text, dress), negative, percent
}

// grouped reads a bare number that may have thousands marks, as 1,234.5 and 1 234,5 do.
func (m *memory) grouped(text string, dot byte, negative, percent bool) float64 {
	if m.scratch = m.scratch[:0]; negative {
		m.scratch = append(m.scratch, '-')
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
	if m.scratch = append(m.scratch, text...); percent {
		m.scratch = append(m.scratch, "e-2"...)
	}
	if v, ok := wholeNumber(view(m.scratch), dot); ok {
		return v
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
	if kind == Missing || kind == Bool || kind == Number && mark < markComma {
		return v, kind, true
	}
	withDot, withComma := m.readings(text)
	dot, comma := !math.IsNaN(withDot), !math.IsNaN(withComma)
	switch {
	case dot && comma && withDot != withComma && (mark == markUnknown || mark == markInDoubt):
		return withDot, Number, false
	case comma && mark != markDot:
		return withComma, Number, true
	case dot:
		return withDot, Number, true
	}
	return v, kind, true
}

// plainLabel respells a label such as 1,0 or −1, so that it names the class that 1.0 or -1 does.
func (m *memory) plainLabel(text string, mark decimalMark) string {
	if mark == markComma && strings.IndexByte(text, ',') > 0 || strings.HasPrefix(text, "−") {
		if v, kind, ok := m.cellValue(text, mark); ok && kind == Number && finite(v) && isDigit(text[len(text)-1]) {
			if v != math.Trunc(v) && strings.IndexByte(text, '.') < 0 { // 2,10 is not 2,1
				return strings.Replace(strings.Replace(text, ",", ".", 1), "−", "-", 1)
			}
			return m.spell(v)
		}
	}
	return text
}
