package point

import "strings"

// endOfFile is the Ctrl-Z with which some Windows programs end a file.
const endOfFile = "\x1a"

// A dialect says how text splits into rows and cells. It is ours, not
// encoding/csv's, because a stray quote must not swallow the rows after it and
// because cells are read in place.
type dialect struct {
	sep byte // ' ' stands for any run of spaces and tabs
	eol byte
}

// A cell is one value of a row.
type cell struct {
	text    string // without surrounding space and quotes
	next    int    // where the next cell, or the next row, starts
	lines   int    // line breaks within it
	last    bool   // it ends its row
	doubled bool   // text still has its quotes doubled
	open    bool   // it starts with a quote, and the input ends before any could close it
	broken  bool   // its opening quote is closed neither on its line nor properly later
}

func (d dialect) skipPadding(s string, i int) int {
	for i < len(s) && isBlank(s[i]) && s[i] != d.eol && (s[i] != d.sep || d.sep == ' ') {
		i++
	}
	return i
}

// cell reads the cell that starts at s[i].
func (d dialect) cell(s string, i int) (c cell) {
	i = d.skipPadding(s, i)
	end := 0
	if i < len(s) && s[i] == '"' {
		end = d.quoted(s, i, &c)
	}
	if end == 0 {
		end = d.bareEnd(s, i)
		c.text = trim(s[i:end])
		if n := len(c.text); n > 1 && c.text[0] == '\'' && c.text[n-1] == '\'' {
			c.text = trim(c.text[1 : n-1])
		}
	}
	end = d.skipPadding(s, end)
	c.next, c.last = min(end+1, len(s)), end == len(s) || s[end] == d.eol
	if d.sep == ' ' && !c.last {
		c.next = end
	}
	return c
}

func (d dialect) bareEnd(s string, i int) int {
	if d.sep == ' ' {
		for i < len(s) && !isBlank(s[i]) && s[i] != d.eol {
			i++
		}
		return i
	}
	return indexAny(s, i, d.sep, d.eol, d.eol)
}

// quoted reads the cell whose opening quote is s[i] and returns its end, or 0 if
// the quote is a stray one: if the next lone quote does not end a cell or, with
// tabs, if the cell would take in what looks like another row.
func (d dialect) quoted(s string, i int, c *cell) int {
	end, doubled := i+1, false
	for {
		n := strings.IndexByte(s[end:], '"')
		if n < 0 {
			c.open, c.broken = !d.spansRows(s[i:]), d.sep != '\t'
			return 0
		}
		if end += n + 1; end == len(s) || s[end] != '"' {
			break
		}
		end, doubled = end+1, true
	}
	text := s[i+1 : end-1]
	after := d.skipPadding(s, end)
	closes := after == len(s) || s[after] == d.sep || s[after] == d.eol || d.sep == ' ' && after > end
	if !closes || d.spansRows(text) {
		c.broken = d.sep != '\t' && strings.IndexByte(text, d.eol) >= 0
		return 0
	}
	c.text, c.doubled, c.lines = trim(text), doubled, strings.Count(text, string(rune(d.eol)))
	return end
}

func (d dialect) spansRows(text string) bool {
	return d.sep == '\t' && strings.IndexByte(text, d.eol) >= 0 && strings.IndexByte(text, '\t') >= 0
}

// A row is the outline of one row.
type row struct {
	start, next  int
	lines        int  // line breaks within its cells
	width        int  // its cells
	used         int  // its cells up to the last that is not empty
	filled       int  // its cells that are not empty
	comment      bool // it starts with #
	open, broken bool // one of its cells is open, or broken
}

// row outlines the row that starts at s[i].
func (d dialect) row(s string, i int) row {
	r := row{start: i, next: i}
	for {
		c := d.cell(s, r.next)
		if r.width == 0 {
			r.comment = strings.HasPrefix(s[d.skipPadding(s, i):], "#")
		}
		r.next, r.lines, r.width = c.next, r.lines+c.lines, r.width+1
		r.open, r.broken = r.open || c.open, r.broken || c.broken
		if c.text != "" && c.text != endOfFile {
			r.used, r.filled = r.width, r.filled+1
		}
		if c.last {
			return r
		}
	}
}

// unquote returns the cell's text with doubled quotes made single.
func (m *memory) unquote(c *cell) string {
	if !c.doubled {
		return c.text
	}
	start := len(m.text)
	for i := 0; i < len(c.text); i++ {
		m.text = append(m.text, c.text[i])
		if c.text[i] == '"' {
			i++
		}
	}
	return m.textFrom(start)
}
