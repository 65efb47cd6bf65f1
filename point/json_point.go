package point

import (
	"slices"
	"strings"
)

// message reads points and lists of points, one after another.
func (d *jsonDecoder) message() *Error {
	lists := false
	for d.peek(); d.i < len(d.s); d.peek() {
		if !opensList(d.s[d.i:]) {
			if err := d.point(); err != nil {
				return d.b.refuse(err, nil)
			}
			continue
		}
		lists = true
		if err := d.list(); err != nil {
			return err
		}
	}
	d.b.Single = !lists && len(d.b.Points) == 1
	return nil
}

// opensList tells a list of points from a bare vector.
func opensList(s string) bool {
	if s[0] != '[' {
		return false
	}
	s = strings.TrimLeft(s[1:], " \t\r\n")
	return s != "" && (s[0] == '{' || s[0] == '[' || s[0] == ']')
}

func (d *jsonDecoder) list() (err *Error) {
	for more := d.open(']'); more; {
		if err = d.point(); err != nil {
			return d.b.refuse(err, nil)
		}
		if more, err = d.more(']'); err != nil {
			return err.at(d.line)
		}
	}
	return nil
}

func (d *jsonDecoder) point() (err *Error) {
	c := d.peek()
	start := d.i
	d.p, d.from, d.labelled, d.named = d.b.begin(d.line), d.b.mem.mark(), false, false
	switch c {
	case '{':
		err = d.record()
	case '[':
		err = d.vector(1)
	default:
		if err = otherFormat(d.s[d.i:], d.o); err == nil {
			err = d.expected("a point, which starts with { or [")
		}
	}
	if err != nil {
		return err
	}
	return d.b.end(d.p, d.from, d.i-start, d.o)
}

// A claim is a field that is the label unless a later one has a better right.
type claim struct {
	word    word
	name    string
	i, line int // where its value starts
	field   int // where in the pool it belongs as a feature
}

// claims holds at most one claim for each name of a label.
type claims struct {
	list [chosenWord - targetWord]claim
	n    int
}

func (d *jsonDecoder) record() (err *Error) {
	var waiting claims
	best := labelWord // the name that needs no waiting
	if d.o.chosen() != "" {
		best = chosenWord
	}
	structured := false // x is an array or an object
	for more := d.open('}'); more && err == nil; {
		if len(d.b.mem.fields) > d.from.fields && d.b.mem.fields[len(d.b.mem.fields)-1].Kind == Number {
			d.plainNumbers()
		}
		var name string
		if name, err = d.key(); err != nil {
			return err
		}
		w, c := d.o.meaning(name), d.peek()
		if w == chosenWord && (c == '[' || c == '{') && d.o.Label == "" && wordOf(name) == xWord {
			w = xWord // whatever a file called its label
		}
		switch {
		case w == best:
			d.labelled = true
			err = d.label(name)
		case w == xWord && c == '[' && (d.o.Label == "" && !d.o.Foreign || d.isVector(name)):
			structured = true
			err = d.vector(2)
		case w == xWord && c == '{':
			structured = true
			d.b.mem.path = d.b.mem.path[:0]
			err = d.object(2)
		case w == idWord:
			err = d.id()
		case w == chosenIDWord:
			err = d.chosenID()
		case w == importanceWord:
			err = d.importance()
		case w == labelWord && !d.labelled && waiting.n == 0 && d.lastLabel(name):
		case w >= targetWord && waiting.n < len(waiting.list):
			waiting.list[waiting.n] = claim{w, name, d.i, d.line, len(d.b.mem.fields)}
			waiting.n++
			err = d.skip()
		default:
			err = d.member(name)
		}
		if err == nil {
			more, err = d.more('}')
		}
	}
	if err != nil || waiting.n == 0 {
		return err
	}
	return d.readClaims(waiting.list[:waiting.n], structured)
}

// lastLabel reads a label that ends its record, so that none with a better right
// can follow. That saves reading it twice. It takes nothing unless it succeeds.
func (d *jsonDecoder) lastLabel(name string) bool {
	i, line, labelName := d.i, d.line, d.b.LabelName
	if d.label(name) == nil && d.peek() == '}' {
		return true
	}
	d.i, d.line, d.b.LabelName, d.p.Label = i, line, labelName, ""
	return false
}

// isVector reports whether the array called x is the point's vector: it neither
// holds the label nor is a field of an event that the options leave out.
func (d *jsonDecoder) isVector(x string) bool {
	return (d.o.Label == "" || !Covers(x, d.o.Label)) && (!d.o.Foreign || d.o.keeps(x) || d.o.keeps("x1"))
}

// readClaims goes back to read the best claim as the label and the others as features.
func (d *jsonDecoder) readClaims(waiting []claim, structured bool) (err *Error) {
	winner := -1
	for i, c := range waiting {
		if !d.labelled && (c.word != yWord || structured) && (winner < 0 || c.word > waiting[winner].word) {
			winner = i
		}
	}
	end, endLine, m := d.i, d.line, &d.b.mem
	for i := len(waiting) - 1; i >= 0 && err == nil; i-- {
		c := waiting[i]
		d.i, d.line = c.i, c.line
		if i == winner {
			err = d.label(c.name)
			continue
		}
		// One at a time, these points would be read otherwise, since a model keeps to its first label's field.
		if c.name == d.b.LabelName && len(d.b.Points) > 1 && d.o.chosen() == "" && !d.o.Unlabelled && c.word != yWord {
			return errorf("is the label of an earlier point, but this one has another; name the label's field in the model's spec, or with --label").in(c.name)
		}
		last := len(m.fields)
		err = d.member(c.name)
		// Rotate the new fields to where they were written, as in a row.
		slices.Reverse(m.fields[c.field:last])
		slices.Reverse(m.fields[last:])
		slices.Reverse(m.fields[c.field:])
	}
	d.i, d.line = end, endLine
	return err
}

const saveAsRecords = `this looks like a whole table in one object; save it as records, one object a point (in pandas, orient="records")`

// savedByColumns recognises the flattened names of a data frame's JSON, or of a wrapped list.
func savedByColumns(fields []Field) bool {
	for _, f := range fields {
		if strings.IndexByte(f.Name, '.') < 0 && f.Kind != Item {
			return false
		}
	}
	return slices.ContainsFunc(fields, func(f Field) bool { return strings.HasSuffix(f.Name, ".0") || strings.Contains(f.Name, ".0.") })
}

func (d *jsonDecoder) label(name string) *Error {
	if d.b.LabelName == "" {
		d.b.LabelName = name
	}
	// An event is learned if it has a label, so there a bad one is a fault.
	unused := d.o.Unlabelled && (!d.o.Foreign || d.o.meaning(name) < labelWord)
	switch c := d.peek(); {
	case c == '"':
		text, err := d.str()
		d.b.setLabel(d.p, text, d.o)
		return err
	case (c == '{' || c == '[') && unused:
		return d.skip()
	case (c == '{' || c == '[') && d.o.Foreign:
		return errorf("holds many values, but a label is one number, boolean or string").in(name)
	case c == '{' || c == '[':
		return errorf("holds many values, but a label is one number, boolean or string; %s", saveAsRecords).in(name)
	}
	var f Field
	if err := d.scalar(&f); err != nil {
		return err
	}
	if !finite(f.Number) && !unused {
		return errorf("is infinite, which names no class").in(name)
	}
	if f.Kind != Missing {
		d.p.Label = f.Text
	}
	return nil
}

// id reads the field "id", which yields to the one that the options name.
func (d *jsonDecoder) id() *Error {
	if d.named {
		return d.skip()
	}
	return d.readID("id")
}

func (d *jsonDecoder) chosenID() *Error {
	other := d.p.ID
	d.p.ID = ""
	err := d.readID(d.o.ID)
	if d.named = d.p.ID != ""; !d.named {
		d.p.ID = other
	}
	return err
}

func (d *jsonDecoder) readID(name string) *Error {
	c := d.peek()
	if c == '{' || c == '[' {
		if d.o.Foreign {
			return d.skip()
		}
		return errorf("must be a string or a number").in(name)
	}
	var f Field
	if err := d.scalar(&f); err != nil || f.Kind == Missing && c != '"' {
		return err
	}
	return d.b.mem.setID(d.p, name, f.Text, c != '"')
}

func (d *jsonDecoder) importance() *Error {
	if c := d.peek(); c == '{' || c == '[' {
		return d.p.setImportance(string(c), 0, Text)
	}
	var f Field
	if err := d.scalar(&f); err != nil {
		return err
	}
	return d.p.setImportance(f.Text, f.Number, f.Kind)
}
