package features

import (
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// maxFields bounds the fields whose kind a model remembers. Later ones still
// teach, through slots, with each value taken as the kind it shows. Every column
// is a field, so this bounds the columns too.
const maxFields = online.MaxColumns

const none = -1

// A field is a name that a model has met.
type field struct {
	key    string
	name   string // as first written
	id     int    // its place among the fields
	index  int    // i for the field x<i>, else none
	column int    // none where its features are slots
	code   code   // of key
	kind   kind
	// votes is zero unless the kind may still change, or the field holds numbers
	// and had text among its first values.
	votes Votes
	// lateColumn is set where the field began as text, so that its column is not
	// in the order of the fields.
	lateColumn bool
}

func (f *field) isSlotNumber() bool { return f.kind == number && f.column == none }

// isPlain reports whether f holds numbers for good, in the column of its position.
func (f *field) isPlain() bool { return f.kind == number && f.column == f.id && !f.votes.Open() }

// A shape is all that decides whether a point is acceptable: the fields, their
// kinds, and what a position means.
type shape struct {
	rules *rules
	outline
	fields   []*field
	byColumn []*field
	byKey    codeTable // each field's id, by its key and by that of a name that it adopted
	// notable is byKey without the fields that have only ever been numbers for slots.
	notable codeTable
	dirty   page.Dirty // pages of fields

	known     *point.Known   // for decoders; see publish
	positions []point.Column // the first positions, as known has them

	// A draft adds to the shape under it, and leaves that one as it is.
	under  *shape
	edited map[int]*field // by id, the draft's copies of fields under it
}

// An outline is the part of a shape that a draft copies.
type outline struct {
	form   wire.Form
	width  int  // the first width fields are the positions of a bare vector
	sparse bool // a LIBSVM index has taken a slot
	// afterLabel is how many positions stood after the label in the first row.
	afterLabel int

	// These follow from the fields, and are not stored.
	count       int // of fields
	columns     int
	keyBytes    int
	plain       int // the first plain fields hold numbers, in the column of their position
	origin      int // the LIBSVM index of the first position
	topStray    int // the highest i of a field x<i> that is not at position i
	slotNumbers int // how many fields of numbers have no column
	version     int // rises with every change
}

func newShape(spec wire.Spec) shape {
	return shape{rules: newRules(spec), outline: outline{origin: 1, topStray: none}}
}

func (s *shape) draft() *shape {
	return &shape{rules: s.rules, outline: s.outline, under: s, edited: map[int]*field{}}
}

func (s *shape) at(id int) *field {
	if s.under == nil {
		return s.fields[id]
	}
	if id >= s.under.count {
		return s.fields[id-s.under.count]
	}
	if f := s.edited[id]; f != nil {
		return f
	}
	return s.under.fields[id]
}

func (s *shape) find(key string) *field { return s.findCode(codeOf(key)) }

// owns reports whether key is a field's own, or its name in lower case. Format 1 may
// have stored several fields that fold alike, and each stays apart under such keys.
func (s *shape) owns(key string) bool {
	f := s.find(key)
	return f != nil && (f.key == key || lowerKeyOf(f.name) == key)
}

func (s *shape) findCode(c code) *field {
	id := s.byKey.find(c)
	if id == none && s.under != nil {
		id = s.under.byKey.find(c)
	}
	if id == none {
		return nil
	}
	return s.at(int(id))
}

// add makes a field that has no column. One that is placed becomes the next
// position of a bare vector, which it can only while all earlier fields are positions.
func (s *shape) add(key, name string, k kind, votes Votes, placed bool) *field {
	f := &field{key: strings.Clone(key), id: s.count, index: indexOf(key), column: none, code: codeOf(key), kind: k, votes: votes}
	f.name = f.key
	s.fields = append(s.fields, f)
	s.alias(f, f.code)
	s.count++
	s.keyBytes += len(key)
	if placed = placed && s.width == f.id; placed {
		s.width++
		if f.id == 0 && f.index == 0 {
			s.origin = 0
		}
	}
	if !placed || f.index != f.id+s.origin {
		s.topStray = max(s.topStray, f.index)
	}
	s.changed(f)
	s.rename(f, name)
	return f
}

// giveColumn gives f the next column.
func (s *shape) giveColumn(f *field) {
	s.edit(f, func(f *field) {
		f.column = s.columns
		s.byColumn = append(s.byColumn, f)
		s.columns++
	})
}

// rename makes name the one that f is shown by, and one more that finds it.
func (s *shape) rename(f *field, name string) {
	if name = strings.TrimSpace(name); len(name) > maxName {
		name = keyOf(name)
	}
	if !fold.IsASCII(name) && s.find(keyOf(name)) == nil {
		s.alias(f, codeOf(keyOf(name)))
	}
	if name == f.name {
		return
	}
	name = strings.Clone(name)
	s.alias(f, codeOf(lowerKeyOf(name)))
	s.edit(f, func(f *field) { f.name = name })
}

// alias makes c find f.
func (s *shape) alias(f *field, c code) {
	if s.byKey.set(c, int32(f.id)); c != f.code || s.notable.find(c) != none {
		s.notable.set(c, int32(f.id))
	}
}

// edit applies change to a field. A draft changes a copy of a field that is under it.
func (s *shape) edit(f *field, change func(*field)) {
	if f = s.at(f.id); s.under != nil && f.id < s.under.count {
		f = new(*f)
		s.edited[f.id] = f
	}
	if f.isSlotNumber() {
		s.slotNumbers--
	}
	change(f)
	s.changed(f)
}

// changed brings what follows from the fields up to date with a new or edited one.
func (s *shape) changed(f *field) {
	s.version++
	if f.isSlotNumber() {
		s.slotNumbers++
	}
	if s.under == nil && (!f.isSlotNumber() || f.votes.Open()) {
		s.notable.set(f.code, int32(f.id))
	}
	if f.id < len(s.positions) && s.positions[f.id] != f.asColumn() {
		s.positions = nil
	}
	s.dirty.Mark(f.id / fieldsPerPage)
	for s.plain < s.width && s.at(s.plain).isPlain() {
		s.plain++
	}
}

// takesAsIs reports whether n numbers by position are exactly the columns.
func (s *shape) takesAsIs(n int) bool {
	return n == s.width && s.plain == s.width && s.columns == s.width && s.form != wire.Indices
}
