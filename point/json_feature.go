package point

import (
	"math"
	"strconv"
	"unicode/utf8"
)

func tooDeep() *Error { return limitf("the JSON is nested more than %d levels deep", MaxDepth) }

// vector reads an array as the point's Values. Arrays within it, such as the
// rows of an image, follow one another.
func (d *jsonDecoder) vector(depth int) (err *Error) {
	if depth > MaxDepth {
		return tooDeep()
	}
	m, short := &d.b.mem, sprint{}
	for more := d.open(']'); more; {
		for n := len(m.values); len(d.s)-d.i >= atOnce && short.due(n) && d.o.Text == nil; n = len(m.values) {
			values, read := grow(m.values, atOnce), 0
			read, d.i = short.scan(values[n:n+atOnce], n, d.s, d.i, '.', ',')
			m.values = values[:n+read]
		}
		d.peek()
		v, end := scanNumber(d.s, d.i, '.')
		if end > d.i && finite(v) && (d.o.Text == nil || !d.o.Text(m.position(len(m.values)-d.from.values))) {
			m.values, d.i = push(m.values, v), end
			if end < len(d.s) && d.s[end] == ',' {
				d.i++
				continue
			}
		} else if err = d.element(depth); err != nil {
			return err
		}
		if more, err = d.more(']'); err != nil {
			return err
		}
	}
	return nil
}

// element reads an element of a vector that is not a plain number, as a row's cell is read.
func (d *jsonDecoder) element(depth int) *Error {
	m := &d.b.mem
	n := len(m.values) - d.from.values
	switch d.peek() {
	case '[':
		return d.vector(depth + 1)
	case '{':
		return errorf("is an object, but a vector holds numbers; send a list of points as a bare array").in("x." + strconv.Itoa(n))
	}
	f := Field{Name: m.position(n)}
	if err := d.scalar(&f); err != nil {
		return err
	}
	v, kind := valueOf(trim(f.Text))
	switch {
	case kind == Text && n == 0 && isWrappedJSON(f.Text):
		return wrappedJSON(f.Text)
	case kind == Missing && !MayBeCode(f.Text) && !d.o.keepsWord(f.Name, f.Text):
		v = math.NaN()
	case kind == Text || kind == Missing || d.o.isText(f.Name):
		cell := TextField(f.Name, f.Text)
		if err := m.addField(&cell, d.o); err != nil {
			return err
		}
		v = math.NaN()
	case !finite(v):
		return infiniteField("x." + strconv.Itoa(n))
	}
	m.values = push(m.values, v)
	if f.Untyped {
		d.b.Points[len(d.b.Points)-1].Untyped = true
	}
	return nil
}

// member reads a field of the point itself.
func (d *jsonDecoder) member(name string) *Error {
	if c := d.peek(); c != '{' && c != '[' {
		return d.leaf(name, false)
	}
	d.b.mem.path = append(d.b.mem.path[:0], name...)
	return d.nested(2, 0)
}

// nested reads the value at the current path. Where it is an element of an
// array, list is the length of the array's own path.
func (d *jsonDecoder) nested(depth, list int) *Error {
	m := &d.b.mem
	// A path is copied for every value under it, so a small message could ask for a lot.
	if len(m.text) > 32*len(d.s)+16<<20 {
		return limitf("the dotted names are more than 32 times as long as the JSON; shorten them")
	}
	switch c, label := d.peek(), d.o.nestedLabel(); {
	case label != "" && same(view(m.path), label):
		d.labelled = true
		return d.label(label)
	case d.o.namesID(view(m.path)):
		return d.chosenID()
	case c != '{' && c != '[':
		name := m.keep(m.path)
		if list > 0 && c == '"' {
			return d.item(name, name[:list])
		}
		return d.leaf(name, false)
	case depth <= MaxDepth && len(m.path) <= MaxName && c == '{':
		return d.object(depth)
	case depth <= MaxDepth && len(m.path) <= MaxName:
		return d.array(depth)
	case !d.o.keeps(view(m.path)):
		return d.skip()
	case depth > MaxDepth:
		return tooDeep()
	}
	return longName(view(m.path))
}

func (d *jsonDecoder) object(depth int) (err *Error) {
	m := &d.b.mem
	parent := len(m.path)
	for more := d.open('}'); more && err == nil; {
		if parent == 0 {
			d.plainNumbers()
		}
		var name string
		if name, err = d.key(); err != nil {
			return err
		}
		switch c := d.peek(); {
		case parent > 0:
			m.path = append(append(m.path[:parent], '.'), name...)
			err = d.nested(depth+1, 0)
		case wordOf(name) == idWord && d.o.meaning(name) == idWord:
			err = d.id()
		case c != '{' && c != '[' && d.o.nestedLabel() == "" && d.o.ID == "":
			err = d.leaf(name, false) // its name is its whole path
		default:
			m.path = append(m.path[:0], name...)
			err = d.nested(depth+1, 0)
		}
		if err == nil {
			more, err = d.more('}')
		}
	}
	return err
}

// plainNumbers is the quick way through members such as "a":1, each with its comma, whose
// names are their whole paths and have no meaning. It stops before any other.
func (d *jsonDecoder) plainNumbers() {
	m, o, s := &d.b.mem, d.o, d.s
	if o.Keep != nil || len(o.Ignore) > 0 || o.ID != "" || !m.allUTF8() {
		return
	}
	chosen, room := o.chosen(), MaxFeatures-m.features(d.from)
	for i := d.i; room > 0 && i+2 < len(s); room-- {
		if i += count(s[i] == ' '); s[i] != '"' {
			return
		}
		end := indexAny(s, i+1, '"', '\\', '\n')
		if end+2 >= len(s) || s[end:end+2] != `":` || end == i+1 || end-i > MaxName {
			return
		}
		// No name with a meaning of its own ends in a digit.
		name, start := s[i+1:end], end+2+count(s[end+2] == ' ')
		if !isDigit(s[end-1]) && wordOf(name) != plainWord || chosen != "" && mayBeSame(name, chosen) && same(name, chosen) {
			return
		}
		v, end := scanNumber(s, start, '.')
		if end == start || end == len(s) || s[end] != ',' || !finite(v) {
			return
		}
		m.fields = grow(m.fields, 1)[:len(m.fields)+1]
		f := &m.fields[len(m.fields)-1]
		f.Name, f.Kind, f.Untyped, f.Number, f.Text = name, Number, false, v, s[start:end]
		i = end + 1
		d.i = i
	}
}

func (d *jsonDecoder) array(depth int) (err *Error) {
	m := &d.b.mem
	parent := len(m.path)
	for n, more := 0, d.open(']'); more && err == nil; n++ {
		m.path = strconv.AppendInt(append(m.path[:parent], '.'), int64(n), 10)
		if err = d.nested(depth+1, parent); err == nil {
			more, err = d.more(']')
		}
	}
	return err
}

// item reads a string in a list. One that spells a number or a missing value
// keeps its position, unless the list is known to hold text.
func (d *jsonDecoder) item(name, list string) *Error {
	start := d.i
	var f Field
	if err := d.scalar(&f); err != nil {
		return err
	}
	if f.Kind == Text || f.Kind == Bool || d.o.isText(list) {
		name = list
	}
	d.i = start
	return d.leaf(name, len(name) == len(list))
}

func (d *jsonDecoder) leaf(name string, item bool) *Error {
	m := &d.b.mem
	f := Field{Name: name}
	if err := d.scalar(&f); err != nil || !d.o.keeps(name) {
		return err
	}
	if item {
		f = ItemField(name, f.Text)
	}
	if m.features(d.from) >= MaxFeatures {
		return tooManyFeatures()
	}
	return m.addField(&f, d.o)
}

// addField applies the options to a field, checks it, and adds it to the point being read.
func (m *memory) addField(f *Field, o *Options) *Error {
	if f.Kind == Missing && o.keepsWord(f.Name, f.Text) {
		f.Kind = Text
	}
	switch {
	case !finite(f.Number):
		return infiniteField(f.Name)
	case len(f.Name) > MaxName:
		return longName(f.Name)
	case m.allUTF8():
	case !utf8.ValidString(f.Name):
		return notUTF8("name", f.Name)
	case !o.Stored && !utf8.ValidString(f.Text):
		return errorf("has the text %+q, which is not UTF-8; save the text as UTF-8", aroundBadByte(f.Text)).in(f.Name)
	}
	// A copy of the whole would wait for the narrower writes that have just filled it.
	m.fields = grow(m.fields, 1)[:len(m.fields)+1]
	to := &m.fields[len(m.fields)-1]
	to.Name, to.Kind, to.Untyped, to.Number, to.Text = f.Name, f.Kind, f.Untyped, f.Number, f.Text
	return nil
}

// aroundBadByte returns the stretch of text in which it first fails to be UTF-8.
func aroundBadByte(text string) string {
	i := 0
	for r, size := utf8.DecodeRuneInString(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRuneInString(text[i:]) {
		i += size
	}
	return text[max(i-20, 0):min(i+20, len(text))]
}

func checkName(name string) *Error {
	switch {
	case len(name) > MaxName:
		return longName(name)
	case !utf8.ValidString(name):
		return notUTF8("name", name)
	}
	return nil
}
