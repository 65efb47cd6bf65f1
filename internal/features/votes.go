package features

import (
	"cmp"
	"slices"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// voters is how many of a field's first values decide between numbers and text.
const voters = 20

// fewRows is how many numbers in rows that come together outweigh one text, or none.
const fewRows = 4

// Votes counts the first values of a field that the spec gives no kind. Missing
// values and placeholders do not count.
type Votes wire.Votes

// Open reports whether the count has begun, and later values could still change its result.
func (v *Votes) Open() bool { return v.begun() && v.Numbers <= voters/2 && v.Texts < voters/2 }

func (v *Votes) begun() bool { return v.Numbers|v.Texts != 0 }

// admits reports whether a field of numbers takes a text. While the count is open
// it takes any. After that, one text that was outvoted is its way to write a
// missing value, and several show that it mixes numbers and words, as codes do.
func (v *Votes) admits(text string) bool {
	return v.Open() || v.Texts > 0 && (v.Only == "" || isKeyOf(v.Only, text))
}

// Count adds one more value, unless the count is over.
func (v *Votes) Count(isText bool) {
	switch {
	case v.begun() && !v.Open():
	case isText:
		v.Texts++
	default:
		v.Numbers++
	}
}

// leader returns the kind that is ahead. Text wins a tie, since it takes any value.
func (v *Votes) leader() kind {
	if v.Numbers > v.Texts {
		return number
	}
	return text
}

// votes reports whether a cell of a known field has a say in its kind.
func (c *cell) votes() bool {
	return (c.kind == undecided || c.field.votes.Open()) && c.value != point.Missing
}

// vote returns the kind and the votes of a cell's field, once the cell is counted.
func (c *cell) vote(p *point.Point) (kind, Votes) {
	var v Votes
	if c.field != nil {
		v = c.field.votes
	}
	// A list, and a first number that was written as one, leave no doubt.
	typed := c.value != point.Text && !c.untyped && !p.Untyped
	if c.value == point.Missing || c.value == point.Item || !v.Open() && (c.kind != undecided || typed) {
		return c.readAs(), Votes{}
	}
	v.Count(c.value == point.Text)
	if c.value == point.Text && v.Texts == 1 {
		v.Only = keyOf(c.text)
	} else if c.value == point.Text && !isKeyOf(v.Only, c.text) {
		v.Only = ""
	}
	if k := v.leader(); !v.Open() && (k == text || v.Texts == 0) {
		return k, Votes{}
	}
	return v.leader(), v
}

// countVotes counts the cells of the known fields whose kind is not final. A field
// that began as text gets a column when numbers take the lead.
func (s *shape) countVotes(w *scratch, p *point.Point) {
	var turned []*field
	for i := range w.cells {
		c := &w.cells[i]
		if c.field == nil || !c.votes() {
			continue
		}
		k, votes := c.vote(p)
		s.edit(c.field, func(f *field) { f.kind, f.votes = k, votes })
		if c.kind == text && k == number && c.field.column == none {
			turned = append(turned, c.field)
		}
	}
	if len(turned) == 0 {
		return
	}
	// By id, so that the order in which the fields were written leaves no trace.
	slices.SortFunc(turned, func(a, b *field) int { return cmp.Compare(a.id, b.id) })
	budget := w.columnBudget()
	for _, f := range turned {
		if f.id < s.width || s.columns < budget {
			s.giveColumn(f)
			s.edit(f, func(f *field) { f.lateColumn = true })
		}
	}
}

// A stray is the first text in a field that had only numbers.
type stray struct {
	id    int
	fault *point.Error
}

// appendStrays adds those of the inspected point.
func (w *scratch) appendStrays(strays []stray, line int) []stray {
	for i := range w.cells {
		if c := &w.cells[i]; c.value == point.Text && c.kind == number && c.field.votes.Texts == 0 {
			fault := NotNumber(c.name, c.text)
			fault.Line, strays = line, append(strays, stray{c.field.id, fault})
		}
	}
	return strays
}

// strayFault refuses the first of a table's strays that the whole table shows to be junk.
func (s *shape) strayFault(strays []stray) *point.Error {
	for _, stray := range strays {
		if f := s.at(stray.id); f.kind == number && f.votes.Numbers >= fewRows*f.votes.Texts {
			return stray.fault
		}
	}
	return nil
}

// closeVotes ends the count for the fields that have had only numbers, after a batch
// of rows that is too short to end it. A longer one may be any stretch of a file.
func (b *Binder) closeVotes(batch *point.Batch) {
	s := &b.shape
	if n := len(batch.Points); n < fewRows || n > voters {
		return
	}
	for _, f := range s.fields {
		if f.votes.Texts == 0 && f.votes.Numbers >= fewRows {
			s.edit(f, func(f *field) { f.votes = Votes{} })
		}
	}
	s.publish()
}
