package point

import (
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// IDText returns the point's id as plain text, without JSON's quotes and escapes.
func (p *Point) IDText() string {
	if len(p.ID) < 2 || p.ID[0] != '"' {
		return p.ID
	}
	if strings.IndexByte(p.ID, '\\') >= 0 {
		var text string
		if json.Unmarshal([]byte(p.ID), &text) == nil {
			return text
		}
	}
	return p.ID[1 : len(p.ID)-1]
}

// idCell takes a cell as the id. The column "id" yields to the one that the options name.
func (m *memory) idCell(p *Point, column, text string, o *Options) *Error {
	if p.ID != "" && o.ID != "" && (text == "" || !o.namesID(column)) {
		return nil
	}
	return m.setID(p, column, text, true)
}

// setID keeps text as a JSON number, where it may be one and spells one, else as a JSON string.
func (m *memory) setID(p *Point, field, text string, mayBeNumber bool) *Error {
	switch {
	case len(text) > MaxID:
		return limitf("is longer than %d bytes", MaxID).in(field)
	case !utf8.ValidString(text):
		return notUTF8("id", text)
	case text == "" || mayBeNumber && isJSONNumber(text):
		p.ID = text
		// A data frame writes 3 as 3.0 once the column has a missing value.
		if dot := strings.IndexByte(text, '.'); dot > 0 && strings.Trim(text[dot+1:], "0") == "" {
			p.ID = text[:dot]
		}
	default:
		start := len(m.text)
		m.text = appendJSONString(m.text, text)
		p.ID = m.textFrom(start)
	}
	return nil
}

func appendJSONString(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always marshals
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// isJSONNumber reports whether s may be echoed in JSON as it is: 007, +1, .5 and 5. may not.
func isJSONNumber(s string) bool {
	if _, end := scanNumber(s, 0, '.'); end == 0 || end < len(s) {
		return false
	}
	s = strings.TrimPrefix(s, "-")
	dot := strings.IndexByte(s, '.')
	return isDigit(s[0]) && (s[0] != '0' || len(s) == 1 || !isDigit(s[1])) &&
		(dot < 0 || dot+1 < len(s) && isDigit(s[dot+1]))
}
