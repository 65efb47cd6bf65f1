package features

import (
	"slices"
	"strings"
	"unicode"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Renamed is the fault of points that lack a field which the model counts on, and
// have one that it does not know. Filling in the one and passing over the other
// would give answers that look sound.
func Renamed(noun, absent, unknown string) *point.Error {
	fault := faultf("the model's %s %q is absent, and %s %q is unknown to it; if they are the same, give it the old name, "+
		"and if not, add %q with no value", noun, absent, noun, unknown, absent)
	fault.OfForm = true
	return fault
}

// isPosition reports whether f is one of the columns that the model's rows have.
func (s *shape) isPosition(f *field) bool {
	return f.id < s.width && f.kind != ignored && f.kind != undecided
}

// hasRows reports whether the model's first point was a row or a vector.
func (s *shape) hasRows() bool { return s.form == wire.Header || s.form == wire.Vectors }

// isUsual reports whether the model counts on points to have f. Where fields
// are words or indices, it counts on none.
func (b *Binder) isUsual(f *field) bool {
	switch s := &b.shape; {
	case s.hasRows():
		return s.isPosition(f)
	case s.form != wire.Records || s.slotNumbers > 0:
		return false
	case f.column == none: // its absence is not counted, so it must be one of few
		return f.kind == text && s.count-s.columns <= 2
	}
	return b.absent(&b.columns[f.column]) == 0 && b.columns[f.column].shown == varied
}

// usual lists the fields that the model counts on.
func (b *Binder) usual() (names []string) {
	for _, f := range b.shape.fields {
		if b.isUsual(f) {
			names = append(names, f.name)
		}
	}
	return names
}

// Usual lists the fields that the model counts on. For a new model, those are the
// fields that the first point had.
func (c *Checker) Usual() []string { return c.usual }

// Knows reports whether the model has the field, or its spec speaks of it.
func (c *Checker) Knows(name string) bool {
	return c.shape.find(keyOf(name)) != nil || c.shape.rules.kindOfName(name) != undecided
}

// noteUsual takes the fields of a new model's first point for its usual ones.
func (c *Checker) noteUsual() {
	for _, f := range c.shape.fields {
		if f.kind != ignored && f.kind != undecided && c.shape.form != wire.Indices {
			c.usual = append(c.usual, f.name)
		}
	}
}

// fewPoints is how many records it takes to tell which fields come and go.
const fewPoints = 10

// steady follows the fields that every record of a file has had.
type steady struct {
	points int
	ids    []int
	listed bool
}

// check finds an inspected record in which one of them has another name, or else counts it.
func (t *steady) check(s *shape, w *scratch) *point.Error {
	if s.form != wire.Records || s.slotNumbers > 0 {
		return nil
	}
	if t.points >= fewPoints && w.strange {
		if fault := s.renamedFault(w, false, func(f *field) bool { return slices.Contains(t.ids, f.id) }); fault != nil {
			return fault
		}
	}
	for id := 0; !t.listed && id < s.count; id++ {
		if s.at(id).kind != ignored {
			t.ids = append(t.ids, id)
		}
	}
	t.listed = true
	t.points, t.ids = t.points+1, slices.DeleteFunc(t.ids, func(id int) bool { return !w.has(s.at(id)) })
	return nil
}

// renamedField finds a renamed field in a point for a model of records.
func (b *Binder) renamedField(w *scratch, p *point.Point) *point.Error {
	if s := &b.shape; s.form != wire.Records || s.slotNumbers > 0 || b.points < fewPoints {
		return nil
	}
	fault := b.shape.renamedFault(w, false, b.isUsual)
	if fault != nil {
		fault.Line = p.Line
	}
	return fault
}

// renamedFault finds a usual field that the inspected point lacks, and an unknown one
// that it has. The fields of records come and go, so there the two names must be alike.
func (s *shape) renamedFault(w *scratch, isRow bool, isUsual func(*field) bool) (fault *point.Error) {
	const mostCompared = 8
	unknown := make([]string, 0, mostCompared)
	for i := 0; i < len(w.cells) && len(unknown) < mostCompared && s.count < maxFields; i++ {
		if c := &w.cells[i]; c.field == nil && c.kind == undecided {
			unknown = append(unknown, c.name)
		}
	}
	noun := "field"
	if isRow {
		noun = "column"
	}
	for id, compared := 0, 0; id < s.count && len(unknown) > 0 && compared < mostCompared; id++ {
		f := s.at(id)
		if w.has(f) || !isUsual(f) {
			continue
		}
		compared++
		if k := slices.IndexFunc(unknown, func(name string) bool { return areAlike(f.name, name) }); k >= 0 {
			return Renamed(noun, f.name, unknown[k])
		}
		if isRow && fault == nil {
			fault = Renamed(noun, f.name, unknown[0])
		}
	}
	return fault
}

// areAlike reports whether the letters of one name are within the other's, as with
// price and Price_EUR. Names that differ only in their digits are a series.
func areAlike(a, b string) bool {
	only := func(s string, keep func(rune) bool) string {
		return strings.Map(func(r rune) rune {
			if keep(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, s)
	}
	if only(a, unicode.IsDigit) != only(b, unicode.IsDigit) {
		return false
	}
	a, b = only(a, unicode.IsLetter), only(b, unicode.IsLetter)
	return a == b || min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a))
}
