package point

import "strings"

// A Form is how one long text, such as a file, writes its points. It is settled
// once from the start of the text. The rest is then cut into parts, which may be
// decoded in any order and at the same time.
type Form struct {
	Format Format
	// Start is the offset of the first point, past any title and header, and
	// Line is its line.
	Start, Line int
	// List is set for one JSON array of points. Start is then inside the array.
	List bool
	// LineEnd is the byte that ends a line.
	LineEnd byte

	// Only rows have a separator. They and ARFF have a header and columns.

	Separator    byte // ' ' for runs of spaces and tabs
	DecimalComma bool
	Header       bool
	// Columns names every column that has a name: x1, x2 and so on without a header.
	Columns []string
	// Label is the one of Columns that holds the label, if any does.
	Label string
	// Weight is the one that holds importances, if any does.
	Weight string
	// Trailer is set where rows without a header end in empty cells that are taken for no column.
	Trailer bool
	// Titled is set where a line above the table is neither a comment nor empty.
	Titled bool

	options Options
	table   table
	arff    *arff
}

// Settle finds the form of the text that starts with head, which should end at
// the end of a line. The error is an [*Error].
func Settle(head []byte, o Options) (*Form, error) {
	whole := string(head) // the form keeps parts of it
	s := strings.TrimPrefix(whole, byteOrderMark)
	f := &Form{Format: o.Format, Start: len(whole) - len(s), Line: 1, LineEnd: lineEnd(s), options: o}
	if f.Format == "" {
		f.Format = sniff(s)
	}
	if f.Format != Binary {
		if err := binaryFormat(s, &o); err != nil {
			return nil, err
		}
	}
	switch f.Format {
	case JSON:
		f.LineEnd = '\n'
		d := jsonDecoder{s: s, line: 1}
		if d.peek() == '[' && opensList(s[d.i:]) {
			f.List, f.Start, f.Line = true, f.Start+d.i+1, d.line
		}
	case LIBSVM, FastText:
	case ARFF:
		a, err := settleARFF(s, &f.options, new(memory))
		if err != nil {
			return nil, err
		}
		f.arff, f.Header, f.Start, f.Line = a, true, f.Start+a.start, a.line
		for _, at := range a.attributes {
			f.name(at.column)
		}
	case CSV, TSV:
		if err := f.settleRows(s); err != nil {
			return nil, err
		}
	default:
		return nil, errorf("this is not text; give %s", readable)
	}
	return f, nil
}

func (f *Form) settleRows(s string) *Error {
	var b Batch
	t := &b.mem.table
	if err := t.settle(s, f.Format, &f.options, &b.mem, fileSample); err != nil {
		return err
	}
	// Reading the sample shows which columns hold text, so that all parts agree.
	_ = b.rows(s[t.start:t.sample[len(t.sample)-1].next], t.line, &f.options, func(*Error) {})
	f.table.adopt(t)
	f.Start, f.Line = f.Start+t.start, t.line
	f.Separator, f.DecimalComma, f.Header, f.Titled = t.sep, t.mark == markComma, t.header, t.titled
	f.Trailer = !t.header && !f.options.Unlabelled && t.sample[0].width > len(t.columns)
	for k, col := range t.columns {
		if !t.header {
			col.name = b.mem.position(k)
		}
		f.name(col)
	}
	return nil
}

// name adds a column to those that the form lists.
func (f *Form) name(col column) {
	switch {
	case col.name == "":
		return
	case col.role == labels:
		f.Label = col.name
	case col.role == importances:
		f.Weight = col.name
	}
	f.Columns = append(f.Columns, col.name)
}

// Cut returns the length of the whole points at the start of data, which begins
// where a point may. More text is taken to follow.
func (f *Form) Cut(data []byte) int {
	s := view(data)
	if f.Format == JSON {
		return f.cutJSON(s)
	}
	s = s[:strings.LastIndexByte(s, f.LineEnd)+1]
	if f.Format != CSV && f.Format != TSV {
		return len(s)
	}
	// Whether empty rows are points depends on whether another follows them. A
	// spreadsheet may end in more of them than can be held.
	if end := f.table.filledEnd(s); f.options.Unlabelled && len(s)-end < MaxLine/2 {
		if end == 0 {
			return 0
		}
		s = s[:end+strings.IndexByte(s[end:], f.LineEnd)+1]
	}
	// Only a row with a quote in it can go on past the end of its line.
	for i := 0; ; {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return len(s)
		}
		i += strings.LastIndexByte(s[i:i+n], f.LineEnd) + 1
		r := f.table.row(s, i)
		if r.open {
			return i
		}
		i = r.next
	}
}

// Bound returns the length of as many of a part's points as should be decoded at
// once. That is all of them, unless they take far more memory than their text.
func (f *Form) Bound(part []byte) int {
	if f.arff == nil || f.arff.wide {
		return len(part)
	}
	rest := view(part)
	for rows := 1 + partFilled/len(f.arff.attributes); rows > 0 && rest != ""; rows-- {
		_, rest = cutLine(rest, f.LineEnd)
	}
	return len(part) - len(rest)
}

// DecodePart reads into b a part that [Form.Cut] measured, or the last part,
// which starts on the given line. If skip is not nil, it gets the error of each
// bad point, which is left out. Otherwise the first ends the decode, and b keeps
// the points before it.
func (b *Batch) DecodePart(f *Form, data []byte, line int, skip func(*Error)) error {
	b.reset()
	b.mem.unchecked = view(data)
	switch s := view(data); f.Format {
	case JSON:
		d := jsonDecoder{b: b, o: &f.options, s: s, line: line}
		return asError(d.part(f.List, skip))
	case LIBSVM, FastText:
		return asError(b.lines(f.Format, s, f.LineEnd, line, &f.options, skip))
	case ARFF:
		return asError(b.arff(f.arff, s, line, &f.options, skip))
	default:
		b.mem.table.adopt(&f.table)
		return asError(b.rows(s, line, &f.options, skip))
	}
}
