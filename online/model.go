package online

import (
	"cmp"
	"fmt"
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
	upgraded    bool // from an earlier format, whose pages are still the stored ones
	dirty       bool // of the counts, which every point changes

	classes  classes
	positive int // the class on the positive side of a lone plane
	scaler   scaler
	mix      mix
	schedule schedule
	onDrift  func()
	memory   memory
	steady   bool
	members  []member
	scales   bool // whether any learner works in standard units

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
	watch            watch
	drifts           int64

	// For the point in hand.
	view    view
	lesson  lesson
	present []float64 // the columns of a replayed point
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
	m.setSteady()
	m.memory.whole, m.memory.dirty = true, true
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

// setSteady follows the preset.
func (m *Model) setSteady() {
	m.steady = m.scales && m.config.Preset != Tracking
	for i := range m.members {
		m.members[i].steady = m.steady && m.members[i].scales
	}
}

// SetPreset changes between [Default], [Linear] and [Tracking], and keeps what the model has learned.
func (m *Model) SetPreset(p Preset) error {
	p = cmp.Or(p, Default)
	if p == m.config.Preset {
		return nil
	}
	if p.Family() != m.config.Preset.Family() {
		return fmt.Errorf("a model cannot change from the preset %s to %s", m.config.Preset, p)
	}
	m.config.Preset, m.configDirty = p, true
	was := m.steady
	if m.setSteady(); m.steady != was {
		m.memory.clear()
	}
	return nil
}

// AddZeroColumns adds n columns that were zero in every earlier point, up to
// [MaxColumns]. A longer point adds columns too, but as missing until then.
func (m *Model) AddZeroColumns(n int) {
	if n = min(n, MaxColumns-m.Columns()); n > 0 {
		m.memory.addZeroColumns(m.Columns(), m.Columns()+n)
		m.scaler.addColumns(m.Columns()+n, zeroColumn(m.scaler.samples))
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
	m.memory.forget(slot)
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
		s.addColumns(columns, column{})
		s.attend()
	}
	if wider || longer {
		s.slotInverse.grow(1, s.slots)
		m.growLearners()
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
	m.mix.classes = append(m.mix.classes, share{})
	m.memory.classes = append(m.memory.classes, classMemory{})
	m.memory.dirty = true
	m.watch.classes = append(m.watch.classes, classWatch{})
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
			l.addPlane(m.scaler.steps)
		}
		l.scores = resize(l.scores, planesFor(class+1))
	}
	m.growLearners()
	return class
}

// Size returns about how many bytes the model's state takes.
func (m *Model) Size() int64 { return m.SizeFor(m.Columns(), m.Slots(), len(m.classes.labels)) }

// SizeFor returns what [Model.Size] would be with so many features and classes.
func (m *Model) SizeFor(columns, slots, classes int) int64 {
	const fixed, perColumn, perClass = 2048, 96, 128
	size := m.memory.size() + fixed + perColumn*int64(columns) + 8*int64(slots) + int64(classes)*int64(perClass+8*classes)
	for i := range m.members {
		size += m.members[i].size(shape{columns, slots, planesFor(classes)})
	}
	return size
}
