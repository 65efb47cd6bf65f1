package point

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

// Decode reads the points of one message into b, whose memory it reuses. The
// error is an [*Error], and b then holds no points.
//
// Unless o.Unlabelled is set, a point needs a label, or else an id and no features.
func (b *Batch) Decode(data []byte, o Options) error {
	b.reset()
	b.mem.options = o // a pointer to o itself would move it to the heap
	err := b.decode(view(data), &b.mem.options)
	if err == nil && len(b.Points) == 0 {
		err = errorf("there are no points")
	}
	if err != nil {
		b.reset()
		return err
	}
	return nil
}

// DecodeRecords reads n messages that should each be one JSON record, and gives b a point for each.
// That point has no label if [Batch.Decode] would give an error, several points, or another LabelName.
func (b *Batch) DecodeRecords(n int, message func(i int) []byte, o Options) {
	b.reset()
	b.mem.options = o
	for i := range n {
		s, labelName := view(message(i)), b.LabelName
		b.LabelName, b.mem.unchecked, b.mem.isUTF8 = "", s, false
		d := jsonDecoder{b: b, o: &b.mem.options, s: s, line: 1}
		if d.peek() != '{' || d.point() != nil || d.peek() != 0 || d.i < len(s) || labelName != "" && b.LabelName != labelName {
			b.Points, b.LabelName, b.mem.absentLabel = b.Points[:i], labelName, ""
			b.begin(1)
		}
	}
}

func (b *Batch) decode(s string, o *Options) *Error {
	format := o.Format
	if format == "" {
		format = sniff(s)
	}
	s = strings.TrimPrefix(s, byteOrderMark)
	if format != Binary {
		b.mem.unchecked = s
	}
	switch format {
	case JSON:
		d := jsonDecoder{b: b, o: o, s: s, line: 1}
		return d.message()
	case CSV, TSV:
		t := &b.mem.table
		if err := t.settle(s, format, o, &b.mem, messageSample); err != nil {
			return err
		}
		b.Table = true
		err := b.rows(s[t.start:], t.line, o, nil)
		if b.Single = len(b.Points) == 1 && !t.header; err == nil && t.joinsClasses {
			err = errorf("a quoted cell takes in lines that look like rows; if its quotes are stray, double them and put quotes around each cell, " +
				"or else send the points as JSON").at(b.Joined)
		}
		return err
	case LIBSVM, FastText:
		err := b.lines(format, s, lineEnd(s), 1, o, nil)
		b.Single = len(b.Points) == 1
		return err
	case ARFF:
		a, err := settleARFF(s, o, &b.mem)
		if err != nil {
			return err
		}
		return b.arff(a, s[a.start:], a.line, o, nil)
	case Binary:
		return b.frame(s, o)
	}
	return errorf("unknown format %s", quote(string(format)))
}

func (b *Batch) reset() {
	b.Points, b.Columns, b.Single, b.LabelName, b.AfterLabel, b.Joined = b.Points[:0], nil, false, "", 0, 0
	b.Table = false
	m := &b.mem
	m.absentLabel, m.unchecked, m.isUTF8 = "", "", false
	m.values, m.index, m.fields, m.text = m.values[:0], m.index[:0], m.fields[:0], m.text[:0]
}

// begin adds a point for a decoder to fill in.
func (b *Batch) begin(line int) *Point {
	n := len(b.Points)
	if n == cap(b.Points) {
		// The point past the limit needs room too, but no doubling.
		room := max(2*n, 1)
		if room >= MaxPoints {
			room = max(MaxPoints, n) + 1
		}
		b.Points = append(make([]Point, 0, room), b.Points...)
	}
	b.Points = b.Points[:n+1]
	p := &b.Points[n]
	*p = Point{}
	p.Importance, p.Line = 1, line
	return p
}

// end applies the rules that every form shares to a point of size bytes.
func (b *Batch) end(p *Point, from mark, size int, o *Options) *Error {
	if len(b.Points) > MaxPoints {
		return tooManyPoints()
	}
	if b.mem.features(from) > MaxFeatures {
		return tooManyFeatures()
	}
	if size > MaxLine {
		return limitf("the point is longer than %d MiB", MaxLine>>20)
	}
	b.mem.give(p, from)
	if isShortNumber(p.Label) {
		return nil
	}
	return b.checkLabel(p, o)
}

func tooManyPoints() *Error {
	return limitf("the message has more than %d points; send them in several", MaxPoints)
}

func tooManyFeatures() *Error { return limitf("the point has more than %d features", MaxFeatures) }

func (b *Batch) checkLabel(p *Point, o *Options) *Error {
	absent := b.mem.absentLabel
	b.mem.absentLabel = ""
	switch {
	case o.Unlabelled && (!o.Foreign || p.Label == ""), o.Stored:
		return nil
	case p.Untyped && isPieceOfJSON(p.Label):
		return wrappedJSON(p.Label)
	case !utf8.ValidString(p.Label):
		return notUTF8("label", p.Label)
	case p.Label != "", p.ID != "" && len(p.Values)+len(p.Fields) == 0 && !p.Sparse:
		return nil
	case absent != "":
		return errorf("the point has no label, since %s stands for a missing value; if it is a class, list the classes in the model's spec", quote(absent))
	case len(p.Values) > 0 && !p.Untyped && !p.Sparse && len(b.Columns) == 0 && b.LabelName == "":
		return errorf(`the point has no label; write a labelled vector as {"x":[1,2],"%s":…}`, cmp.Or(o.Label, "label"))
	case b.LabelName != "":
		return errorf("the point has no label in %s; give it one", quote(b.LabelName)).in(b.LabelName)
	case o.Label != "":
		return errorf("the point has no label in %s; give it one", quote(o.Label)).in(o.Label)
	case savedByColumns(p.Fields):
		return errorf("the point has no label, and %s", saveAsRecords)
	}
	return errorf(`the point has no label; give it one (in JSON, the field "label")`)
}

// isPieceOfJSON recognises the end of an object, which is a row's last cell where
// JSON has something before it on its line.
func isPieceOfJSON(label string) bool {
	return len(label) > len(`":1}`) && strings.IndexByte(label, '}') >= 0 && (strings.Contains(label, `":`) || strings.Contains(label, `':`))
}

// lines reads a format that has no header, and a point to a line.
func (b *Batch) lines(format Format, s string, eol byte, number int, o *Options, skip func(*Error)) *Error {
	if format == FastText {
		return b.fastText(s, eol, number, o, skip)
	}
	return b.eachLine(s, eol, number, '#', skip, func(p *Point, line string) *Error { return b.sparsePoint(p, line, o) })
}

// eachLine reads a point from each line that is neither blank nor starts with comment.
func (b *Batch) eachLine(s string, eol byte, number int, comment byte, skip func(*Error), read func(p *Point, line string) *Error) *Error {
	for ; s != ""; number++ {
		var line string
		line, s = cutLine(s, eol)
		i := skipBlanks(line, 0)
		if i == len(line) || line[i] == comment || line == endOfFile {
			continue
		}
		if err := read(b.begin(number), line[i:]); err != nil {
			if err = b.refuse(err, skip); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuse drops the point being read. It returns err unless skip takes it.
func (b *Batch) refuse(err *Error, skip func(*Error)) *Error {
	last := len(b.Points) - 1
	err.Line = b.Points[last].Line
	b.Points, b.mem.absentLabel = b.Points[:last], ""
	if skip == nil {
		return err
	}
	skip(err)
	return nil
}

// isShortNumber recognises the most common labels, such as 0, 1 and -1, which
// need no trimming or checking. It takes the same branches for each of them.
func isShortNumber(s string) bool {
	return uint(len(s)-1) < 2 && s[0]-'+' <= '9'-'+' && isDigit(s[len(s)-1])
}

// setLabel gives p a label, unless text stands for a missing value and is no class.
func (b *Batch) setLabel(p *Point, text string, o *Options) {
	if isShortNumber(text) {
		p.Label = text
	} else if text = trim(text); !isMissing(text) || b.vouchesFor(text, o) {
		p.Label = text
	} else {
		b.mem.absentLabel = text
	}
}

// vouchesFor reports whether a label that looks like none is known to be one.
func (b *Batch) vouchesFor(text string, o *Options) bool {
	return o.Stored || o.isClass(text) || o.keepsWord(cmp.Or(b.LabelName, o.Label, "label"), text)
}

func (p *Point) setImportance(text string, v float64, kind Kind) *Error {
	switch {
	case kind == Missing:
		return nil
	case kind != Number || !(v >= 0 && v <= math.MaxFloat64):
		return errorf("must be a number, 0 or more, but found %s; if it is a feature and no weight, give it a kind in the model's spec", quote(text)).in("importance")
	}
	p.Importance = v
	return nil
}

// lineEnd is the byte that ends the lines of s. A CR before LF counts as space.
func lineEnd(s string) byte {
	if strings.IndexByte(s, '\n') < 0 && strings.IndexByte(s, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}
