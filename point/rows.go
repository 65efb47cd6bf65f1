package point

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/margin/margin/internal/avx2"
)

// A role is what a column's cells become.
type role uint8

const (
	undecided role = iota // a feature that has shown no value yet
	numbers
	texts
	labels
	ids
	importances
	dropped
)

type column struct {
	name     string
	role     role
	run      int  // how many columns from this one on are known to hold numbers
	verbatim bool // a word for a missing value, such as NA, is a value in it
	plain    bool // its name has no meaning, unless the options choose it as the label
}

// applyKind gives a feature's column the kind that the options have for name.
func (c *column) applyKind(name string, o *Options) {
	if o.isText(name) {
		c.role, c.verbatim = texts, o.Time == nil || !o.Time(name)
	}
}

// A table is the settled form of rows.
type table struct {
	dialect
	mark       decimalMark
	header     bool
	headerRow  string // as written, with its line end
	start      int    // where the first point starts
	line       int    // the line of the first point
	columns    []column
	needed     int      // a row may lack the columns after these, which have no name
	names      []string // of the features, where they are not x1, x2 and so on
	labelName  string
	afterLabel int  // features that stand after the label
	guessed    bool // all that speaks for the header is that its texts do not come again
	titled     bool // a row above the table was passed over, and was no comment
	// hasText is set once the rows or the model have text. Until then NA can only be
	// a missing number, and rows that have it stay plain vectors.
	hasText bool
	// joinsClasses is set where [Batch.Joined] is, if the lines that were taken in have labels that are classes.
	joinsClasses bool

	sample []row
	cells  []string
	hashes []uint64
}

// adopt copies what reading rows needs, and may change, from another table.
func (t *table) adopt(from *table) {
	t.dialect, t.mark, t.header, t.needed, t.labelName = from.dialect, from.mark, from.header, from.needed, from.labelName
	t.headerRow, t.afterLabel, t.hasText = from.headerRow, from.afterLabel, from.hasText
	t.columns, t.names = append(t.columns[:0], from.columns...), append(t.names[:0], from.names...)
}

// rows reads the rows of s, laid out as b.mem.table says.
func (b *Batch) rows(s string, line int, o *Options, skip func(*Error)) *Error {
	t := &b.mem.table
	b.Columns, b.LabelName, b.AfterLabel = t.names, t.labelName, t.afterLabel
	t.findRuns()
	end := 0 // of the stretch in which an empty row is a point
	if t.joinsClasses = false; o.Unlabelled {
		end = t.filledEnd(s)
	}
	for i := 0; i < len(s); line++ {
		// Blank lines and comments are passed over, as is the header of a file that was joined
		// on. So is an empty row, unless it holds the place of an answer among others.
		again := t.headerRow != "" && s[i] == t.headerRow[0] && len(t.columns) > 1 && strings.HasPrefix(s[i:], t.headerRow)
		if c := s[i]; c <= '#' || c == t.sep || again {
			if r := t.row(s, i); r.filled == 0 && (i >= end || trim(s[i:r.next]) == "" && r.width == 1) || r.comment && !t.fits(r) || again {
				i, line = r.next, line+r.lines
				continue
			}
		}
		next, lines, err := b.row(b.begin(line), s, i, o)
		if err != nil {
			r := t.row(s, i)
			next, lines = r.next, r.lines
			if err = b.refuse(t.explain(err, r), skip); err != nil {
				return err
			}
		} else if lines > 0 && b.Joined == 0 && t.joinsRows(s[i:next], o) {
			b.Joined = line
		}
		if len(b.Points) == 1 && next < len(s) { // the first row shows which columns hold numbers
			t.findRuns()
		}
		i, line = next, line+lines
	}
	return nil
}

// filledEnd returns where s ends, less any separators, quotes and space.
func (t *table) filledEnd(s string) int {
	end := len(s)
	for end > 0 && (s[end-1] <= ' ' || s[end-1] == t.sep || s[end-1] == '"') {
		end--
	}
	return end
}

// joinsRows reports whether each line of a row would be a row by itself, were its quotes text.
func (t *table) joinsRows(text string, o *Options) bool {
	label, sep := t.labelColumn(), string(rune(t.sep))
	first, exact, repeats, classes := "", true, false, label >= 0
	for line := range strings.SplitSeq(text, string(rune(t.eol))) {
		if trim(line) == "" {
			continue
		}
		more := strings.Count(line, sep) + 1 - len(t.columns)
		if exact = exact && more == 0; more < 0 {
			return false
		}
		if label >= 0 {
			cells := strings.Split(line, sep)
			if label == len(t.columns)-1 {
				cells = cells[more:]
			}
			cell := trim(cells[label])
			if cell == "" {
				return false
			}
			first, repeats, classes = cmp.Or(first, cell), repeats || cell == first, classes && o.isClass(cell)
		}
	}
	t.joinsClasses = repeats || classes
	return exact || t.joinsClasses
}

func (t *table) fits(r row) bool { return r.width >= t.needed && r.used <= len(t.columns) }

// explain puts a wrong width before other faults, which it often causes.
func (t *table) explain(err *Error, r row) *Error {
	model := "the rows around it have"
	if t.header {
		model = "the header has"
	}
	switch {
	case r.broken:
		return errorf("a cell's opening quote is never closed; close it, or remove it")
	case r.width == 1 && t.needed > 1:
		return errorf("the row has 1 cell, but %s %d; remove it, or give it every cell", model, t.needed)
	case r.width < t.needed:
		return errorf("the row has %d cells, but %s %d; give it every cell", r.width, model, t.needed)
	case r.used > len(t.columns):
		return errorf("the row has %d cells, but %s %d; put quotes around a cell that holds %s",
			r.used, model, t.needed, quote(string(rune(t.sep))))
	}
	return err
}

// misshapen stands for an error that explain words.
var misshapen = &Error{}

func (b *Batch) row(p *Point, s string, start int, o *Options) (next, lines int, err *Error) {
	m, t := &b.mem, &b.mem.table
	from := m.mark()
	p.Untyped = true
	dot, sep := byte('.'), t.sep
	if t.mark == markComma && sep != ',' {
		dot = ','
	}
	// A quoted 1,5 in other rows says that a bare 1.234 here is over a thousand.
	plain := t.mark < markComma || t.mark == markComma && sep != ','
	i, k, last := start, 0, false
	for ; k < len(t.columns) && !last; k++ {
		if plain && t.columns[k].role <= numbers {
			var n int
			n, i = m.numberRun(t.columns[k:], s, i, dot, sep)
			if k += n; k == len(t.columns) {
				break
			}
		}
		col := &t.columns[k]
		if col.role == labels && k == len(t.columns)-1 {
			if label, rest := cutShort(s[i:], t.eol); isShortNumber(label) && label[0] != sep {
				p.Label = label
				return len(s) - len(rest), lines, b.end(p, from, i-start, o)
			}
		}
		c := t.cell(s, i)
		if c.broken {
			return 0, 0, misshapen
		}
		i, lines, last = c.next, lines+c.lines, c.last
		if col.role == labels {
			b.setLabel(p, m.plainLabel(m.unquote(&c), t.mark), o)
		} else if err = m.takeCell(p, col, m.unquote(&c), o); err != nil {
			return 0, 0, err
		}
	}
	if !last {
		rest := t.row(s, i)
		if rest.filled > 0 {
			return 0, 0, misshapen
		}
		i, lines = rest.next, lines+rest.lines
	}
	if k < t.needed {
		return 0, 0, misshapen
	}
	if isMarks(p.Label) && (!o.Unlabelled || o.Foreign) && isRuler(t.split(s, t.row(s, start), m)[:t.needed], p.Label) && !b.vouchesFor(p.Label, o) {
		return 0, 0, errorf("the row holds only marks such as %s; remove it, or if that is a class, list the classes in the model's spec", quote(p.Label))
	}
	return i, lines, b.end(p, from, i-start, o)
}

// isMarks reports whether text is only marks with which lines are drawn.
func isMarks(text string) bool {
	return text != "" && lower(text[0])-'a' >= 26 && strings.Trim(text, "-–—.=_*:~─━═") == ""
}

// isRuler reports whether a row's cells all repeat the marks of its label, as a line under a header does.
// A dash beside values or empty cells may be a class, and so may stars.
func isRuler(cells []string, label string) bool {
	mayBeAlone := utf8.RuneCountInString(label) > 2 && label[0] != '*'
	for _, text := range cells {
		if text = trim(text); text == "" && !mayBeAlone || strings.Trim(text, label) != "" {
			return false
		}
	}
	return len(cells) > 1
}

// numberRun reads cells from s[i] on, for as long as each is a bare number that
// a separator follows. It returns how many it read, and where the next starts.
func (m *memory) numberRun(columns []column, s string, i int, dot, sep byte) (n, next int) {
	start := len(m.values)
	room := grow(m.values, len(columns))[:start+len(columns)]
	var short sprint
	for values := room[start:]; n < len(columns) && columns[n].role <= numbers; n++ {
		if run := columns[n].run; run >= avx2.Lanes && sep != ' ' && short.due(n) {
			var read int
			read, i = short.scan(values[n:n+run], n, s, i, dot, sep)
			if n += read; n == len(columns) || columns[n].role > numbers {
				break
			}
		}
		v, end := scanNumber(s, i, dot)
		if end == i || end+1 >= len(s) || s[end] != sep || !finite(v) || sep == ' ' && s[end+1] <= ' ' {
			break
		}
		values[n], i, columns[n].role = v, end+1, numbers
	}
	m.values = room[:start+n]
	return n, i
}

// findRuns sets each column's run. A column of numbers stays one, so a run holds for good.
func (t *table) findRuns() {
	run := 0
	for k := len(t.columns) - 1; k >= 0; k-- {
		if run++; t.columns[k].role != numbers {
			run = 0
		}
		t.columns[k].run = run
	}
}

func (m *memory) takeCell(p *Point, col *column, text string, o *Options) *Error {
	switch col.role {
	case dropped:
		return nil
	case ids:
		return m.idCell(p, col.name, text, o)
	case texts:
		return m.textCell(col, text, o)
	}
	v, kind, ok := m.cellValue(text, m.table.mark)
	switch {
	case !ok && m.table.mark == markInDoubt:
		return errorf("column %s has %s, whose point could mark decimals or thousands; leave out thousands marks, or write decimals with a comma",
			quote(col.name), quote(text)).in(col.name)
	case !ok:
		return errorf("column %s has %s, whose comma could mark decimals or thousands; write numbers with a decimal point and no thousands marks",
			quote(col.name), quote(text)).in(col.name)
	case col.role == importances:
		return p.setImportance(text, v, kind)
	case kind == Missing || kind == Text:
		if kind == Text && col.role == undecided && !IsPlaceholder(text) {
			col.role = texts
		}
		return m.textCell(col, text, o)
	case !finite(v):
		return infiniteColumn(col.name)
	default:
		m.values, col.role = push(m.values, v), numbers
	}
	return nil
}

func (m *memory) textCell(col *column, text string, o *Options) *Error {
	m.values = push(m.values, math.NaN())
	f := Field{Name: col.name, Kind: Text, Text: text}
	switch v, kind, ok := m.cellValue(text, m.table.mark); {
	case kind == Text:
		m.table.hasText = true
	case kind == Missing && (!col.verbatim || text == ""):
		if f.Kind = Missing; !m.table.hasText || !MayBeCode(text) {
			return nil
		}
	case kind != Missing && ok && finite(v):
		f.Kind, f.Number = kind, v
	}
	return m.addField(&f, o)
}

// cutShort is cutLine for a line of one or two bytes. Any other comes back empty.
func cutShort(s string, eol byte) (line, rest string) {
	if len(s) < 3 {
		return "", s
	}
	n := 2
	if s[1] == eol {
		n = 1
	}
	if s[n] != eol {
		return "", s
	}
	return s[:n], s[n+1:]
}
