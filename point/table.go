package point

import (
	"math"
	"slices"
	"strings"
)

// How many rows are looked at to settle a form. A message pays for them every time.
const (
	messageSample = 16
	fileSample    = 1000
	// Rows of more than wideRow cells say as much in fewer, down to wideSample.
	wideRow    = 256
	wideSample = 6
)

// settle works out how the rows of s are laid out.
func (t *table) settle(s string, format Format, o *Options, m *memory, rows int) *Error {
	t.columns, t.names, t.sample = t.columns[:0], t.names[:0], t.sample[:0]
	t.sep, t.mark, t.header, t.start, t.needed = 0, markUnknown, false, 0, 0
	t.labelName, t.headerRow, t.afterLabel, t.titled = "", "", 0, false
	t.eol, t.line = lineEnd(s), 1
	t.hasText = o.Known != nil && (len(o.Known.Columns) == 0 || o.Known.Has(Text))
	if width := plainWidth(s, t.eol); width > 0 && format == CSV && rows == messageSample && !o.needsSample() {
		t.sep = ','
		return t.unnamedColumns(width, o, m)
	}
	if err := otherFormat(s, o); err != nil {
		return err
	}
	width := t.findSeparator(s, format, o, rows)
	if len(t.sample) == 0 {
		return errorf("there are no points")
	}
	if width > MaxFeatures {
		return tooManyFeatures().at(t.lineOf(s, t.sample[0].start))
	}
	first, header := t.findStart(s, width, o, m)
	// A message's sender is told of no title, and counts on an answer for each row.
	if !header && o.Unlabelled && rows == messageSample {
		first = slices.IndexFunc(t.sample, func(r row) bool { return !r.comment || r == t.sample[first] })
	}
	top := t.sample[first]
	if !header && t.isLines(s, width, o, m) {
		t.takeSample(s, '\t', rows)
		t.columns, t.needed = append(t.columns, column{name: m.position(0), role: texts}), 1
		return nil
	}
	// A guess stands only in a model's first file, whose reader is told of it.
	if header && t.guessed && !o.Unlabelled && (len(o.columns()) > 0 || rows == messageSample && o.Known == nil) {
		return errorf(`this row could be a header or a point; in a header, name the label's column "label", or name it in the model's spec; a point can be sent first by itself`).at(t.lineOf(s, top.start))
	}
	if header && o.Unlabelled && top.width == 1 { // a column that is alone may hold any separator
		t.sep = '\t'
	}
	if t.header = header; header || first > 0 {
		t.start = top.start
	}
	t.line = t.lineOf(s, t.start)
	t.titled = slices.ContainsFunc(t.sample[:first], func(r row) bool { return !r.comment })
	t.sample = slices.Delete(t.sample, 0, first)
	if !header {
		t.findMark(s, m)
		if err := t.unnamedColumns(t.withoutTrailer(width, o), o, m); err != nil {
			return err
		}
		if err := t.checkLabelPlace(s, o, m); err != nil {
			return err.at(t.line)
		}
		return nil
	}
	last := top // of the header
	if t.sample = slices.Delete(t.sample, 0, 1); len(t.sample) > 0 && isRule(s[t.sample[0].start:t.sample[0].next]) {
		last = t.sample[0]
		t.sample = slices.Delete(t.sample, 0, 1)
	}
	t.findMark(s, m)
	if err := t.namedColumns(s, top, o, m); err != nil {
		return err.at(t.line)
	}
	if len(t.sample) == 0 {
		return ErrOnlyHeader
	}
	t.headerRow = s[top.start:top.next]
	t.start, t.line = last.next, t.lineOf(s, last.next)
	return nil
}

// isRule recognises the line that Markdown and database shells draw under a header.
func isRule(line string) bool {
	return len(line) > 2 && !isDigit(line[0]) && !isDigit(line[1]) && strings.Contains(line, "---") && strings.Trim(line, "-|:+ \t\r\n") == ""
}

func (t *table) lineOf(s string, i int) int { return 1 + strings.Count(s[:i], string(rune(t.eol))) }

// plainWidth counts the cells of a first row that needs no more thought: bare
// numbers and commas, and in a message of one row bare words after the first
// number too. It is 0 for any other, and for one that starts as the header 0,1,2 does.
func plainWidth(s string, eol byte) int {
	line, rest := cutLine(s, eol)
	line = strings.TrimSuffix(line, "\r")
	commas := 0
	for i := range len(line) {
		switch c := line[i]; {
		case c == ',':
			commas++
		case isDigit(c) || c == '.' || c == '-' || c == '+' || c == 'e' && i > 0:
		case rest != "" || commas == 0 || lower(c)-'a' >= 26 && c != '_':
			return 0
		}
	}
	if commas == 0 || commas > MaxFeatures || line[0] == ',' || line[len(line)-1] == ',' ||
		rest != "" && (strings.IndexByte(rest, '"') >= 0 || strings.HasPrefix(line, "0,1,2")) {
		return 0
	}
	return commas + 1
}

// findSeparator picks the separator under which most rows have one width, takes
// the sample with it, and returns that width.
func (t *table) findSeparator(s string, format Format, o *Options, rows int) int {
	// The one column of a text model's points may hold any separator.
	if first, _ := cutLine(s, t.eol); format == TSV || o.Unlabelled && len(first) <= MaxName && o.isText(trim(first)) {
		width, _ := t.takeSample(s, '\t', rows)
		return width
	}
	// Commas stand in cells more often than tabs and semicolons do, so they lose a tie
	// to both, unless they make more numbers than semicolons do.
	best, bestRows, bestNumbers, width := byte(','), 0, 0, 0
	for _, sep := range []byte("\t;,| ") {
		if strings.IndexByte(s[:min(len(s), 64<<10)], sep) < 0 || sep == ' ' && 2*bestRows > len(t.sample) && !t.spacedDecimals(s, best) {
			continue
		}
		w, agree := t.takeSample(s, sep, rows)
		if sep == ' ' && w > 1 && t.mostlyNumbers(s, t.sample[len(t.sample)-1]) {
			agree++
		} else if sep == ' ' {
			continue
		}
		numbers := 0
		if sep == ';' || best == ';' {
			numbers = t.numbersInLastRow(s)
		}
		if w > 1 && (agree > bestRows || agree == bestRows && best == ';' && numbers > bestNumbers) {
			best, bestRows, bestNumbers, width = sep, agree, numbers, w
		}
	}
	if t.sep != best || width == 0 {
		width, _ = t.takeSample(s, best, rows)
	}
	return width
}

// spacedDecimals recognises -3,5 2,5 1, whose commas are no separators.
func (t *table) spacedDecimals(s string, best byte) bool {
	if best != ',' {
		return false
	}
	r := t.sample[len(t.sample)-1]
	words := 0
	for word := range strings.FieldsSeq(s[r.start:r.next]) {
		if _, ok := wholeNumber(word, ','); !ok || word[0] == ',' || word[len(word)-1] == ',' {
			return false
		}
		words++
	}
	return words > 1
}

// takeSample outlines the first rows that are not empty. It returns the width
// that most have, the greater of two as common, and how many have it.
func (t *table) takeSample(s string, sep byte, rows int) (width, agree int) {
	t.sep, t.sample = sep, t.sample[:0]
	for i, counted, cells := 0, 0, 0; i < len(s) && counted < rows && (counted < wideSample || cells < rows*wideRow); {
		r := t.row(s, i)
		if i, cells = r.next, cells+r.filled; r.filled > 0 {
			t.sample = append(t.sample, r)
			if !r.comment || len(t.sample) > fileSample {
				counted++
			}
		}
	}
	for _, r := range t.sample {
		if r.width == width {
			continue
		}
		n := 0
		for _, other := range t.sample {
			if other.width == r.width && (!other.comment || n == 0) {
				n++
			}
		}
		if n > agree || n == agree && r.width > width {
			width, agree = r.width, n
		}
	}
	return width, agree
}

// split returns the cells of r, which are valid until the next call.
func (t *table) split(s string, r row, m *memory) []string {
	t.cells = t.cells[:0]
	for c := (cell{next: r.start}); !c.last; {
		c = t.cell(s, c.next)
		t.cells = append(t.cells, m.unquote(&c))
	}
	return t.cells
}

func (t *table) mostlyNumbers(s string, r row) bool { return 2*t.numbers(s, r) >= r.width }

func (t *table) numbersInLastRow(s string) int {
	if len(t.sample) == 0 {
		return 0
	}
	return t.numbers(s, t.sample[len(t.sample)-1])
}

// numbers counts the cells of r that are not text.
func (t *table) numbers(s string, r row) (n int) {
	for c := (cell{next: r.start}); !c.last; {
		c = t.cell(s, c.next)
		_, comma := wholeNumber(c.text, ',')
		if _, kind := valueOf(c.text); kind != Text || comma {
			n++
		}
	}
	return n
}

// findMark learns the decimal mark from the cells that can be read only one way.
func (t *table) findMark(s string, m *memory) {
	dots, commas, either := 0, 0, 0
	for _, r := range t.sample {
		// Where no cell can hold a comma, one decimal dot says all that the row has to say.
		noCommas := t.sep == ',' && strings.IndexByte(s[r.start:r.next], '"') < 0
		for c := (cell{next: r.start}); !c.last && (!noCommas || dots == 0); {
			c = t.cell(s, c.next)
			text := c.text
			withDot, withComma := m.readings(text)
			switch dot, comma := !math.IsNaN(withDot), !math.IsNaN(withComma); {
			case dot && !comma:
				dots++
			case comma && !dot:
				commas++
			case dot && withDot != withComma && strings.IndexByte(text, ',') >= 0:
				either++
			}
		}
	}
	switch {
	case commas > dots, dots == 0 && either > 0 && t.sep == ';':
		t.mark = markComma
	case dots > 0:
		t.mark = markDot
	case t.sep == ';' && t.mayGroupByPoints(s, m):
		t.mark = markInDoubt
	}
}

// mayGroupByPoints reports whether a column has numbers like 1.708 among whole ones like 359, as where a point marks thousands.
func (t *table) mayGroupByPoints(s string, m *memory) bool {
	const enough = 3
	var columns []struct{ pointed, whole int }
	for _, r := range t.sample {
		for k, c := 0, (cell{next: r.start}); !c.last; k++ {
			if c = t.cell(s, c.next); k == len(columns) {
				columns = append(columns, struct{ pointed, whole int }{})
			}
			switch withDot, withComma := m.readings(c.text); {
			case withDot < withComma:
				columns[k].pointed++
			case withDot == withComma && withDot >= 10:
				columns[k].whole++
			}
			if min(columns[k].pointed, columns[k].whole) >= enough {
				return true
			}
		}
	}
	return false
}

// withoutTrailer leaves out the empty cells that a separator at the end of every
// row makes. In a point to classify, the one past the model's width is its label.
func (t *table) withoutTrailer(width int, o *Options) int {
	used := 0
	for _, r := range t.sample {
		used = max(used, r.used)
	}
	if o.startsSource() {
		return width
	}
	if o.Unlabelled {
		return min(width, max(used, o.Width))
	}
	// One row that ends in an empty cell more likely lacks its label, as do rows no wider than the model.
	if len(t.sample) == 1 && used != o.Width+1 || used == o.Width {
		return width
	}
	return min(width, used)
}
