// Package plain holds the values that both a model and a message are made of:
// labels, configs, descriptions and the exact SVM's result. It has no learning
// in it, so a client links none. Package online has each under the same name.
package plain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unique"

	"golang.org/x/text/unicode/norm"
)

// A Label names a class: a number, a boolean or a string. It keeps its
// spelling, so two labels name one class when their keys are equal, which ==
// does not tell. The zero Label is the empty text and names no class.
type Label struct{ h unique.Handle[labelParts] }

// labelKind orders labels of different kinds.
type labelKind uint8

const (
	noLabel labelKind = iota
	numberLabel
	booleanLabel
	stringLabel
)

type labelParts struct {
	kind            labelKind
	text, key, json string
	number          decimal
}

// ParseLabel reads a label from its text, without the surrounding space. A
// decimal number or a boolean takes its canonical form: "+1.0" is 1, and
// "True" is true. One that is padded with zeros, as 01 and 2.10 are, may be a
// code: it keeps its spelling, and is a string in JSON.
func ParseLabel(text string) Label {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
	if text == "" {
		return Label{}
	}
	if number, ok := parseDecimal(text); ok {
		if isPadded(text) {
			return Label{unique.Make(labelParts{numberLabel, text, text, `"` + text + `"`, number})}
		}
		s := number.String()
		return Label{unique.Make(labelParts{numberLabel, s, s, s, number})}
	}
	// Upper case first, so that letters with two lower cases meet in one. NFC
	// joins an accent that a Mac wrote apart from its letter.
	key := norm.NFC.String(strings.ToLower(strings.ToUpper(text)))
	if key == "true" || key == "false" {
		return Label{unique.Make(labelParts{kind: booleanLabel, text: key, key: key, json: key})}
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return Label{unique.Make(labelParts{kind: stringLabel, text: text, key: key, json: string(quoted)})}
}

// isPadded reports whether a number without an exponent has a zero before its
// first digit, or after the last of a fraction that is not all zeros.
func isPadded(number string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(number, "+-"), ".")
	return !strings.ContainsAny(number, "eE") &&
		(len(whole) > 1 && whole[0] == '0' || strings.HasSuffix(fraction, "0") && strings.Trim(fraction, "0") != "")
}

// Unpadded returns the key that the label would have without zeros that pad a number.
func (l Label) Unpadded() string {
	if p := l.parts(); p.kind == numberLabel {
		return p.number.String()
	}
	return l.Key()
}

func (l Label) parts() labelParts {
	if l == (Label{}) {
		return labelParts{json: "null"}
	}
	return l.h.Value()
}

// String returns the label as answers spell it.
func (l Label) String() string { return l.parts().text }

// Key returns a text that is equal for all the labels of one class.
func (l Label) Key() string { return l.parts().key }

// AppendJSON appends the label as a JSON number, boolean or string.
func (l Label) AppendJSON(dst []byte) []byte { return append(dst, l.parts().json...) }

// MarshalJSON implements [json.Marshaler].
func (l Label) MarshalJSON() ([]byte, error) { return l.AppendJSON(nil), nil }

// UnmarshalJSON implements [json.Unmarshaler]. A string stays one, and keeps its spelling.
func (l *Label) UnmarshalJSON(data []byte) error {
	text := string(data)
	switch {
	case text == "null":
		text = ""
	case strings.HasPrefix(text, `"`):
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	case strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{"):
		return fmt.Errorf("a label is a number, a boolean or a string, but found %.40s", text)
	}
	if *l = ParseLabel(text); len(data) > 0 && data[0] == '"' && l.parts().json[0] != '"' {
		*l = AsWritten.Parse(text)
	}
	return nil
}

// MarshalText implements [encoding.TextMarshaler].
func (l Label) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It keeps the spelling.
func (l *Label) UnmarshalText(text []byte) error {
	if *l = ParseLabel(string(text)); l.String() != strings.TrimSpace(string(text)) {
		*l = AsWritten.Parse(string(text))
	}
	return nil
}

// Compare orders labels: numbers by value, then false and true, then strings
// without regard to case. It returns 0 for two labels of one class.
func Compare(a, b Label) int {
	x, y := a.parts(), b.parts()
	if x.kind == numberLabel && y.kind == numberLabel {
		return cmp.Or(x.number.compare(y.number), cmp.Compare(x.key, y.key))
	}
	return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.key, y.key))
}

// A decimal is the exact number sign × 0.digits × 10^point. A float64 would
// merge large integers, such as two ids that differ in the last digit.
type decimal struct {
	sign   int
	digits string // with no zero at either end
	point  int
}

// maxPoint keeps a number's canonical form within the length of a label. Text
// such as "12e4567" is more likely a code than a number, and stays a string.
const maxPoint = 100

func parseDecimal(text string) (decimal, bool) {
	d := decimal{sign: 1}
	if text[0] == '-' {
		d.sign = -1
	}
	if text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 16)
		if err != nil {
			return d, false
		}
		text, d.point = text[:at], int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return d, false
	}
	digits = strings.TrimLeft(digits, "0")
	d.point += len(digits) - len(fraction)
	if d.digits = strings.TrimRight(digits, "0"); d.digits == "" {
		return decimal{}, true
	}
	return d, -maxPoint <= d.point && d.point <= maxPoint
}

func (d decimal) String() string {
	sign := ""
	if d.sign < 0 {
		sign = "-"
	}
	switch {
	case d.sign == 0:
		return "0"
	case d.point <= 0:
		return sign + "0." + strings.Repeat("0", -d.point) + d.digits
	case d.point < len(d.digits):
		return sign + d.digits[:d.point] + "." + d.digits[d.point:]
	}
	return sign + d.digits + strings.Repeat("0", d.point-len(d.digits))
}

func (d decimal) compare(e decimal) int {
	return cmp.Or(cmp.Compare(d.sign, e.sign),
		d.sign*cmp.Or(cmp.Compare(d.point, e.point), cmp.Compare(d.digits, e.digits)))
}
