package point

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A few bytes of a sparse row may be filled out to hundreds of values. These bound
// the values of a message, and those of a part of a file.
const (
	maxFilled  = 1 << 22
	partFilled = 1 << 17
)

// arffWords splits a line as Weka does: at commas, spaces and braces, up to a % comment.
type arffWords struct {
	s    string
	open bool // a quote was never closed
}

// more skips to the next word or brace, and reports whether there is one.
func (w *arffWords) more() bool {
	for w.s != "" && (w.s[0] <= ' ' || w.s[0] == ',') {
		w.s = w.s[1:]
	}
	return w.s != "" && w.s[0] != '%'
}

func (w *arffWords) take(brace byte) bool {
	if !w.more() || w.s[0] != brace {
		return false
	}
	w.s = w.s[1:]
	return true
}

var arffEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\`, `\`, "")

// next returns the next word. It takes nothing at a brace or at the end of the line.
func (w *arffWords) next() (word string, quoted bool) {
	if !w.more() {
		return "", false
	}
	s, end := w.s, 0
	if s[0] != '\'' && s[0] != '"' {
		for end < len(s) && s[end] > ' ' && s[end] != ',' && s[end] != '%' && s[end] != '{' && s[end] != '}' {
			end++
		}
		w.s = s[end:]
		return s[:end], false
	}
	escaped := false
	for end = 1; ; end += 2 {
		if end = indexAny(s, min(end, len(s)), s[0], '\\', '\\'); end == len(s) {
			w.s, w.open = "", true
			return "", false
		}
		if s[end] == s[0] {
			break
		}
		escaped = true
	}
	if word, w.s = s[1:end], s[end+1:]; escaped {
		word = arffEscapes.Replace(word)
	}
	return trim(word), true
}

// value is next for a value, which is empty where it is missing.
func (w *arffWords) value() (text string, ok bool) {
	text, quoted := w.next()
	if text == "?" && !quoted {
		return "", true
	}
	return text, text != "" || quoted
}

// An arffValue is the text that a row gives an attribute.
type arffValue struct {
	attribute int
	text      string
}

func (b *Batch) arff(a *arff, s string, line int, o *Options, skip func(*Error)) *Error {
	b.Columns, b.LabelName, b.AfterLabel = a.names, a.labelName, a.afterLabel
	return b.eachLine(s, a.eol, line, '%', skip, func(p *Point, line string) *Error {
		m := &b.mem
		from := m.mark()
		if from.values > maxFilled && from.values > len(s) {
			return limitf("the rows come to more than %d values; send them in several messages", maxFilled)
		}
		if err := a.split(p, line, m); err != nil {
			return err
		}
		p.Sparse = a.wide
		for _, v := range m.given {
			if err := b.arffValue(p, &a.attributes[v.attribute], v.text, o); err != nil {
				return err
			}
		}
		return b.end(p, from, len(line), o)
	})
}

// split puts a row's values in m.given, in order, and gives p the row's weight.
func (a *arff) split(p *Point, line string, m *memory) (err *Error) {
	words := arffWords{s: line}
	if m.given = m.given[:0]; words.take('{') {
		err = a.splitSparse(&words, m)
	} else {
		for text, ok := words.value(); ok && len(m.given) <= MaxFeatures; text, ok = words.value() {
			m.given = append(m.given, arffValue{len(m.given), text})
		}
		if len(m.given) != len(a.attributes) {
			err = errorf("the row has %d values, but the header has %d attributes; write a missing value as ?, and put quotes around one with a space",
				len(m.given), len(a.attributes))
		}
	}
	if err == nil && words.take('{') {
		weight, _ := words.next()
		v, kind := valueOf(weight)
		if err = p.setImportance(weight, v, kind); err == nil && !words.take('}') {
			err = errorf("the row's weight has no closing }")
		}
	}
	switch {
	case words.open:
		return errorf("a value's opening quote is never closed; close it, or remove it")
	case err == nil && words.more():
		return errorf("expected the end of the row, but found %s", quote(trim(words.s)))
	}
	return err
}

func (a *arff) splitSparse(words *arffWords, m *memory) *Error {
	for !words.take('}') {
		rest := words.s
		number, _ := words.next()
		k, err := strconv.Atoi(number)
		text, ok := words.value()
		if err != nil || !ok || k < 0 || k >= len(a.attributes) {
			return errorf("expected an index from 0 to %d and a value, or }, but found %s", len(a.attributes)-1, quote(trim(rest)))
		}
		m.given = append(m.given, arffValue{k, text})
	}
	byAttribute := func(x, y arffValue) int { return x.attribute - y.attribute }
	slices.SortFunc(m.given, byAttribute)
	written := len(m.given)
	for i := 1; i < written; i++ {
		if k := m.given[i].attribute; k == m.given[i-1].attribute {
			return errorf("the index %d comes twice; give it once", k)
		}
	}
	for _, k := range a.filled {
		if _, found := slices.BinarySearchFunc(m.given[:written], arffValue{attribute: k}, byAttribute); !found {
			m.given = append(m.given, arffValue{k, a.attributes[k].first})
		}
	}
	slices.SortFunc(m.given, byAttribute)
	return nil
}

func (b *Batch) arffValue(p *Point, at *attribute, text string, o *Options) *Error {
	m := &b.mem
	switch {
	case at.role == dropped:
		return nil
	case at.kind == nominalAttribute && text != "" && !at.values[text]:
		return errorf("column %s has %s, which is not among the values that its @attribute lists; add it there", quote(at.name), quote(text)).in(at.name)
	case at.role == labels:
		b.setLabel(p, text, o)
		return nil
	case at.role == ids:
		return m.idCell(p, at.name, text, o)
	}
	v, kind := valueOf(text)
	switch {
	case at.role == importances:
		return p.setImportance(text, v, kind)
	case at.asNumber && kind == Text:
		return errorf("column %s holds numbers, but found %s", quote(at.name), quote(text)).in(at.name)
	case at.asNumber && !finite(v):
		return infiniteColumn(at.name)
	case !at.asNumber || kind == Missing:
		v = math.NaN()
	}
	if !p.Sparse {
		m.values = push(m.values, v)
	} else if at.asNumber && v != 0 {
		m.index, m.values = push(m.index, at.index), push(m.values, v)
	}
	// Among sparse features, a first value is what having none of the others means.
	if at.asNumber || text == "" || p.Sparse && text == at.first {
		return nil
	}
	f := Field{Name: at.name, Kind: Text, Text: text}
	switch {
	case at.kind == dateAttribute && o.Time != nil && o.Time(at.name):
		if t, err := time.Parse(at.layout, text); err == nil && strings.Contains(at.layout, "04") {
			f.Text = t.Format(time.RFC3339)
		} else if err == nil {
			f.Text = t.Format(time.DateOnly)
		}
	case at.kind == nominalAttribute:
		f.Kind = Item
	}
	return m.addField(&f, o)
}
