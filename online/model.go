package online

import (
	"fmt"
	"math"
	"slices"
)

// A Model is a stream of points and the learners that train on it.
//
// Methods that only read, and the model's classifiers, may run at the same time
// as each other, but not while Learn, Train, Fit, AddZeroColumns, Forget or
// SetChampion runs.
type Model struct {
	config      Config // resolved
	configDirty bool
	dirty       bool // of the counts, which every point changes

	classes    classes
	positive   int // the class on the positive side of a lone plane
	scaler     scaler
	prototypes []prototype // one for each class
	imagined   Point       // scratch for a rehearsal
	members    []member
	scales     bool // whether any learner works in standard units

	alone *textbook // the model's only learner, if it is such a one

	leader int // the member that has earned the title
	pinned int // the member that the config names, or -1

	seen, repeats int64
	// Of the points that were scored: all of them, those that the champion got
	// right, and those with the label of the point before.
	scored, answered record
	sameLabel        int64
	lastScored       int
	lastTrained      int
	confusion        confusion
	detector         detector
	drifts           int64

	// For the point in hand.
	view   view
	lesson lesson
}

// New returns a model that has seen nothing.
func New(c Config) (*Model, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c = c.Resolved()
	m := &Model{config: c, configDirty: true, dirty: true, lastScored: noClass, lastTrained: noClass}
	m.classes.dirty, m.scaler.dirty = true, true
	table := new(slotTable)
	for _, name := range c.Learners {
		l := newLearner(name, c, table)
		_, raw := l.(*textbook)
		m.scales = m.scales || !raw
		m.members = append(m.members, member{learner: l, name: name, scales: !raw, set: setOf(name), scores: []float64{0}})
	}
	m.scaler.slotInverse = table.addBand()
	if len(m.members) == 1 {
		m.alone, _ = m.members[0].learner.(*textbook)
	}
	m.leader = slices.Index(c.Learners, SVM)
	if m.leader < 0 {
		m.leader = len(m.members) - 1
	}
	m.pinned = slices.Index(c.Learners, c.Champion)
	return m, nil
}

// Config returns the model's config, resolved.
func (m *Model) Config() Config { return m.config.Resolved() }

// Columns returns the number of dense features.
func (m *Model) Columns() int { return len(m.scaler.columns) }

// Slots returns the number of sparse features.
func (m *Model) Slots() int { return m.scaler.slots }

// Seen returns the number of points learned, without the repeats.
func (m *Model) Seen() int64 { return m.seen }

// Classes returns the classes seen so far, in the order of [Compare].
func (m *Model) Classes() []Label { return m.classes.inOrder() }

// Class returns the class that a label's text names, in its first spelling.
func (m *Model) Class(label string) (Label, bool) {
	if class := m.classes.find(label); class != noClass {
		return m.classes.labels[class], true
	}
	return Label{}, false
}

// Learners returns the names of the model's learners.
func (m *Model) Learners() []Learner { return slices.Clone(m.config.Learners) }

// Champion returns the learner that answers unless another is named.
func (m *Model) Champion() Learner { return m.champion().name }

func (m *Model) champion() *member {
	if m.pinned >= 0 {
		return &m.members[m.pinned]
	}
	return &m.members[m.leader]
}

// member returns the learner of that name, or the champion for no name.
func (m *Model) member(name Learner) (*member, error) {
	if name == "" {
		return m.champion(), nil
	}
	if at := slices.Index(m.config.Learners, name); at >= 0 {
		return &m.members[at], nil
	}
	return nil, fmt.Errorf("%w: %q is not among the model's learners, %v", ErrNoLearner, name, m.config.Learners)
}

// SetChampion pins the champion, or with no name lets accuracy choose it again.
func (m *Model) SetChampion(name Learner) error {
	if _, err := m.member(name); err != nil {
		return err
	}
	m.pinned, m.config.Champion, m.configDirty = slices.Index(m.config.Learners, name), "", true
	if m.pinned >= 0 {
		m.config.Champion = m.config.Learners[m.pinned]
	}
	return nil
}

// AddZeroColumns adds n columns that were zero in every earlier point, up to
// [MaxColumns]. A longer point adds columns too, but as missing until then.
func (m *Model) AddZeroColumns(n int) {
	if n = min(n, MaxColumns-m.Columns()); n > 0 {
		m.addColumns(m.Columns()+n, zeroColumn(m.scaler.samples), 0)
		m.growLearners()
	}
}

// Forget returns a slot to its state before any point had it, so that it can
// stand for another feature.
func (m *Model) Forget(slot int32) {
	if slot < 0 || int(slot) >= m.Slots() {
		return
	}
	m.scaler.slotInverse.forget(slot)
	for i := range m.members {
		m.members[i].forget(slot)
	}
}

// grow makes room for at least so many columns and slots.
func (m *Model) grow(columns, slots int) {
	s := &m.scaler
	wider, longer := columns > m.Columns(), slots > s.slotInverse.slots
	s.slots = max(s.slots, slots)
	if wider {
		m.addColumns(columns, column{}, math.NaN())
		s.attend()
	}
	if wider || longer {
		s.slotInverse.grow(1, s.slots)
		m.growLearners()
	}
}

// addColumns adds columns up to a width. They start as c, and had this value so far.
func (m *Model) addColumns(width int, c column, value float64) {
	m.scaler.addColumns(width, c)
	for k := range m.prototypes {
		m.prototypes[k].grow(width, value)
	}
}

func (m *Model) growLearners() {
	for i := range m.members {
		m.members[i].grow(m.Columns(), m.Slots())
	}
}

// addClass makes room for a new class in every learner.
func (m *Model) addClass(label Label) int {
	class := m.classes.add(label)
	m.confusion.addClass()
	m.prototypes = append(m.prototypes, prototype{dirty: true})
	m.prototypes[class].grow(m.Columns(), math.NaN())
	before := m.positive
	m.positive = m.classes.positive()
	for i := range m.members {
		l := &m.members[i]
		switch {
		case class == 1 && (before == 0) != (m.positive == 0):
			l.reverse()
		case class == 2:
			l.split(before)
			fallthrough
		case class > 2:
			l.addPlane()
		}
		l.scores = resize(l.scores, planesFor(class+1))
	}
	m.growLearners()
	// The errors that a new class brings are no drift.
	m.detector = detector{}
	return class
}

// Size returns about how many bytes the model's state takes.
func (m *Model) Size() int64 { return m.SizeFor(m.Columns(), m.Slots(), len(m.classes.labels)) }

// SizeFor returns what [Model.Size] would be with so many features and classes.
func (m *Model) SizeFor(columns, slots, classes int) int64 {
	const fixed, perColumn, perClass = 2048, 96, 128
	size := fixed + perColumn*int64(columns) + 8*int64(slots) + int64(classes)*int64(perClass+8*classes+16*columns+16*min(slots, 1)*bagShare*prototypeMemory)
	for i := range m.members {
		size += m.members[i].size(shape{columns, slots, planesFor(classes)})
	}
	return size
}
