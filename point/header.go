package point

import (
	"slices"
	"strconv"
	"strings"
)

// maxTitleRows bounds the search for a header, comments aside.
const maxTitleRows = 20

// findStart returns the row of the sample at which the table starts, and whether
// it is a header. The rows above it are titles. A row is passed over only if it
// cannot be a point, so that a damaged first point is an error and is not lost.
func (t *table) findStart(s string, width int, o *Options, m *memory) (first int, header bool) {
	start := -1 // the first row that is not plainly a title
	for i, titles := 0, 0; i < len(t.sample) && titles < maxTitleRows; i++ {
		r := t.sample[i]
		full := r.width == width || r.width > width && r.used <= width || t.sameUse(i)
		if r.comment && t.sep == ' ' {
			full = r.width == width || r.width == width+1
		}
		if r.comment && i+1 < len(t.sample) && (!full || !o.startsWithText() && t.sample[i+1].comment && !t.sample[len(t.sample)-1].comment) {
			continue
		}
		titles++
		if t.isTitle(s, i, width, o, m) {
			continue
		}
		if full && t.isHeader(s, i, o, m) {
			if r.comment && i+1 < len(t.sample) && t.isHeader(s, i+1, o, m) {
				continue
			}
			return i, true
		}
		if start < 0 {
			start = i
		}
		if full {
			break
		}
	}
	start = max(start, 0)
	// A header of the wrong width is still the header, and the rows are refused against it.
	r := t.sample[start]
	return start, r.width != width && !t.sameUse(start) && t.isHeader(s, start, o, m)
}

// sameUse reports whether row i differs from the last only by separators at its end.
func (t *table) sameUse(i int) bool {
	last := len(t.sample) - 1
	return i < last && t.sample[i].used == t.sample[last].used
}

// isTitle recognises a lone cell of text above wider rows, and a few cells above
// a fuller row that is a header.
func (t *table) isTitle(s string, i, width int, o *Options, m *memory) bool {
	r := t.sample[i]
	if i+1 == len(t.sample) || width == 1 || r.filled == width {
		return false
	}
	if t.sep == ' ' {
		return r.width != width-1 && !r.comment && !t.mostlyNumbers(s, r)
	}
	cells := t.split(s, r, m)
	k := slices.IndexFunc(cells, func(text string) bool { return text != "" })
	if _, kind := valueOf(cells[k]); kind != Text || slices.ContainsFunc(cells, func(text string) bool { return o.meaning(text) >= classWord }) {
		return false
	}
	if r.width == 1 {
		return true
	}
	for next := i + 1; next < min(len(t.sample), i+maxTitleRows); next++ {
		if below := t.sample[next]; below.filled > max(r.filled, width/2) {
			_, kind, _ := m.cellValue(t.cell(s, below.start).text, markUnknown)
			return r.used == 1 && kind == Number && !o.startsWithText() || t.isHeader(s, next, o, m)
		}
	}
	return false
}

// evidence is what one row's cells say for and against its being a header.
type evidence struct {
	texts, numbers int
	counting       bool // its numbers count up by one, as a data frame's default names do
	reserved       bool // it has a name such as label
	sure           bool // it has a label's name that is not also a likely class, as target is
	overNumbers    int  // its text cells that stand over numbers only
	lastOverNumber bool
	recurs         bool // one of its text cells comes again in its column
	lastRecurs     bool
	prose          bool // it has a cell of several words
}

func (t *table) isHeader(s string, i int, o *Options, m *memory) bool {
	if t.guessed = false; len(o.columns()) > 0 {
		return t.namesColumns(s, i, o, m)
	}
	below := t.sample[i+1:]
	e := t.weigh(s, t.sample[i], below, o, m)
	switch {
	case e.numbers == 0 && e.texts == 0:
		return false
	case e.numbers == 0 && (e.sure || e.reserved && !e.recurs || e.overNumbers > 0):
		return true
	case len(below) == 0 || e.recurs:
		return false
	case e.numbers == 0:
		// Rows of text only: names do not come again, while categories and classes do.
		// Where the spec lists the classes, they tell.
		if classes, _ := t.classesAt(s, t.sample[i].used-1, o, m); classes > 0 {
			return !o.isClass(t.split(s, t.sample[i], m)[t.sample[i].used-1])
		}
		t.guessed = true
		// Names of several words take more rows than a message shows.
		return len(below) >= messageSample || !e.prose && (o.chosen() != "" && o.Unlabelled || len(below) > 2)
	case e.texts == 0:
		return e.counting && !e.lastRecurs && e.numbers > 2 && len(below) > 3
	}
	// Some names are numbers, such as years. With few rows to go by, that takes more to show.
	if len(below) > 3 && (e.reserved || e.counting && e.numbers > 2 || e.lastOverNumber && e.overNumbers == e.texts) {
		return true
	}
	return e.sure || e.reserved && e.lastOverNumber || e.overNumbers > e.numbers
}

func (t *table) weigh(s string, r row, below []row, o *Options, m *memory) evidence {
	e := evidence{counting: true}
	cells := t.split(s, r, m)
	// For each cell that holds text: 1 until a number is seen under it, then 2; 0 once text is.
	t.hashes = t.hashes[:0]
	for _, text := range cells {
		v, kind, _ := m.cellValue(text, markUnknown)
		state := uint64(0)
		switch kind {
		case Number, Bool:
			e.counting = e.counting && v == float64(e.numbers) && text == strconv.Itoa(e.numbers)
			e.numbers++
		case Missing:
			if text != "" { // a value, where an empty cell may stand above an index
				e.numbers, e.counting = e.numbers+1, false
			}
		case Text:
			w := o.meaning(text)
			if w == plainWord && IsPlaceholder(text) {
				e.counting = false
				break // as likely a value as a name
			}
			e.texts, state = e.texts+1, 1
			e.reserved = e.reserved || w >= idWord && w != yWord
			e.sure = e.sure || w >= labelWord
			e.prose = e.prose || strings.Count(text, " ") > 2
		}
		t.hashes = append(t.hashes, state)
	}
	if e.texts == 0 && !e.counting || e.numbers == 0 && e.sure {
		return e
	}
	for _, other := range below {
		c := cell{next: other.start}
		for k := 0; k < len(cells) && !c.last; k++ {
			c = t.cell(s, c.next)
			again := same(c.text, cells[k])
			e.lastRecurs = e.lastRecurs || again && k == r.used-1
			if t.hashes[k] == 0 && !again {
				continue
			}
			switch _, kind, _ := m.cellValue(c.text, markUnknown); {
			case kind == Text && !again && IsPlaceholder(c.text):
			case kind == Text:
				e.recurs, t.hashes[k] = e.recurs || again, 0
			case kind != Missing && t.hashes[k] == 1:
				t.hashes[k] = 2
			}
		}
	}
	for k, state := range t.hashes {
		if state == 2 {
			e.overNumbers++
			e.lastOverNumber = k == r.used-1
		}
	}
	return e
}
