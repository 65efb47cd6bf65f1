package point

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonDecoder reads JSON as people's programs write it. It is ours because
// Python writes NaN bare, which JSON libraries refuse, and because a point's
// numbers, lines and dotted names come out of a single pass.
type jsonDecoder struct {
	b    *Batch
	o    *Options
	s    string
	i    int
	line int

	p        *Point // the point being read
	from     mark   // where its features start
	labelled bool   // the field that the options name as the label was found nested
	named    bool   // the field that they name as the id has given one
}

// peek skips space and returns the next byte, or 0 at the end.
func (d *jsonDecoder) peek() byte {
	if d.i < len(d.s) && d.s[d.i] > ' ' {
		return d.s[d.i]
	}
	return d.skipSpace()
}

func (d *jsonDecoder) skipSpace() byte {
	for ; d.i < len(d.s); d.i++ {
		switch c := d.s[d.i]; c {
		case '\n':
			d.line++
		case ' ', '\t', '\r', endOfFile[0]:
		default:
			return c
		}
	}
	return 0
}

func (d *jsonDecoder) expected(what string) *Error {
	if d.i >= len(d.s) {
		return errorf("the JSON is cut short: expected %s", what)
	}
	found, _ := cutLine(d.s[d.i:min(d.i+24, len(d.s))], '\n')
	return errorf("invalid JSON: expected %s, but found %s", what, quote(found))
}

// open steps into the object or array at hand, and reports whether it holds anything.
func (d *jsonDecoder) open(closer byte) bool {
	d.i++
	if d.peek() == closer {
		d.i++
		return false
	}
	return true
}

// more steps past what follows an element, and reports whether another comes.
func (d *jsonDecoder) more(closer byte) (bool, *Error) {
	switch d.peek() {
	case ',':
		d.i++
		return true, nil
	case closer:
		d.i++
		return false, nil
	}
	return false, d.expected("a comma or " + string(closer))
}

func (d *jsonDecoder) key() (string, *Error) {
	if c := d.peek(); c == '\\' {
		return "", wrappedJSON(firstLine(d.s[d.i:]))
	} else if c != '"' {
		return "", d.expected("a name in double quotes")
	}
	name, err := d.str()
	if err != nil {
		return "", err
	}
	if d.peek() != ':' {
		return "", d.expected("a colon")
	}
	d.i++
	return name, nil
}

// str reads the string at hand.
func (d *jsonDecoder) str() (string, *Error) {
	s, start := d.s, d.i+1
	end := indexAny(s, start, '"', '\\', '\n')
	if end == len(s) || s[end] != '"' {
		return d.escaped(start)
	}
	d.i = end + 1
	return s[start:end], nil
}

func (d *jsonDecoder) escaped(start int) (string, *Error) {
	m := &d.b.mem
	from := len(m.text)
	for d.i = start; d.i < len(d.s) && d.s[d.i] != '\n'; {
		switch c := d.s[d.i]; c {
		case '"':
			d.i++
			return m.textFrom(from), nil
		case '\\':
			r, size := unescape(d.s[d.i:])
			if size == 0 {
				return "", d.expected(`an escape such as \n or \u00e9`)
			}
			m.text = utf8.AppendRune(m.text, r)
			d.i += size
		default:
			m.text = append(m.text, c)
			d.i++
		}
	}
	return "", errorf("invalid JSON: a string has no closing quote on its line")
}

// unescape reads the escape that starts s. Its size is 0 if it is none.
func unescape(s string) (r rune, size int) {
	if len(s) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(s[6:]); ok {
		if both := utf16.DecodeRune(r, low); both != utf8.RuneError {
			return both, 12
		}
	}
	return r, 6
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}

// scalar reads a value that is neither an object nor an array into f, leaving
// its name. Only a bare Number may be infinite.
func (d *jsonDecoder) scalar(f *Field) *Error {
	if d.peek() == '"' {
		text, err := d.str()
		*f = TextField(f.Name, text)
		return err
	}
	start := d.i
	if v, end := scanNumber(d.s, start, '.'); end > start {
		f.Kind, f.Number, f.Text, d.i = Number, v, d.s[start:end], end
		return nil
	}
	for _, word := range [...]string{"true", "false", "null", "NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(d.s[start:], word) {
			f.Number, f.Kind = valueOf(word)
			if d.i = start + len(word); f.Kind != Missing {
				f.Text = word
			}
			return nil
		}
	}
	return d.expected("a value")
}

// skip steps past one value, checking only that its strings and brackets close.
func (d *jsonDecoder) skip() *Error {
	if c := d.peek(); c != '{' && c != '[' {
		var f Field
		return d.scalar(&f)
	}
	size := valueSize(d.s[d.i:])
	if size == 0 {
		return errorf("invalid JSON: a string or a bracket is not closed")
	}
	d.line += strings.Count(d.s[d.i:d.i+size], "\n")
	d.i += size
	return nil
}

// valueSize is the length of the object or array that starts s, or 0 if it does not end.
func valueSize(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				switch s[i] {
				case '\\':
					i++
				case '\n':
					return 0
				}
			}
		}
	}
	return 0
}
