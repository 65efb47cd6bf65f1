package online

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/margin/margin/internal/host"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A Model is a stream of points and the learners that train on it.
//
// Methods that only read, and the model's classifiers, may run at the same time
// as each other, but not while one that changes the model runs, such as Learn,
// Train, Fit, Forget or a setter.
type Model struct {
	config      Config // resolved
	configDirty bool
	outdated    bool     // every stored page is to be written anew
	disowned    []string // the keys of pages that the next save deletes
	dirty       bool     // of the counts, which every point changes

	classes  classes
	positive int // the class on the positive side of a lone plane
	scaler   learner.Scaler
	mix      mix
	schedule schedule
	onDrift  func()
	memory   memory
	steady   bool
	members  []member
	scales   bool // whether any learner works in standard units

	novelty *noveltyState // nil unless the config asks for it
	watcher host.NoveltyWatcher

	alone *member // the model's only learner, if it has a short way to repeat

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
	progress         progress

	// For the point in hand.
	view     learner.View
	lesson   learner.Lesson
	oneLabel [1]string // for the short way
	present  []float64 // the columns of a replayed point
}

// New returns a model that has seen nothing.
func New(c Config) (*Model, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c = c.Resolved()
	m := &Model{config: c, configDirty: true, dirty: true, lastScored: learner.NoClass, lastTrained: learner.NoClass}
	m.classes.dirty, m.scaler.Dirty, m.classes.rule = true, true, c.Labels
	table := new(learner.SlotTable)
	m.setMembers(table)
	m.memory.whole, m.memory.dirty, m.progress.dirty = true, true, true
	m.setNovelty()
	m.scaler.SlotInverse = table.AddBand()
	m.scaler.SlotInverse.Usual = float64(vec.Count(m.scales)) // that of a word
	m.leader = slices.Index(c.Learners, SVM)
	if m.leader < 0 {
		m.leader = max(0, len(m.members)-1)
	}
	m.pinned = slices.Index(c.Learners, c.Champion)
	return m, nil
}

// Config returns the model's config, resolved.
func (m *Model) Config() Config { return m.config.Resolved() }

// Columns returns the number of dense features.
func (m *Model) Columns() int { return len(m.scaler.Centre) }

// Slots returns the number of sparse features.
func (m *Model) Slots() int { return m.scaler.Slots }

// Seen returns the number of points learned, without the repeats.
func (m *Model) Seen() int64 { return m.seen }

// Classes returns the classes seen so far, in the order of [Compare].
func (m *Model) Classes() []Label { return m.classes.inOrder() }

// Class returns the class that a label's text names, in its first spelling.
func (m *Model) Class(label string) (Label, bool) {
	if class := m.classes.find(label); class != learner.NoClass {
		return m.classes.labels[class], true
	}
	return Label{}, false
}

// Learners returns the names of the model's learners.
func (m *Model) Learners() []Learner { return slices.Clone(m.config.Learners) }

// Champion returns the learner that answers unless another is named.
func (m *Model) Champion() Learner {
	if len(m.members) == 0 {
		return ""
	}
	return m.champion().name
}

func (m *Model) champion() *member {
	if m.pinned >= 0 {
		return &m.members[m.pinned]
	}
	return m.members[m.leader].speaker()
}

// member returns the learner of that name, or the champion for no name.
func (m *Model) member(name Learner) (*member, error) {
	if len(m.members) == 0 {
		return nil, errOnlyNovelty
	}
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

// SetConfig gives the model another config with the same [Config.Core], and keeps what it has learned.
// If the config lists classes, the model's own must be among them.
func (m *Model) SetConfig(c Config) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if c = c.Resolved(); reflect.DeepEqual(c, m.config) {
		return nil
	}
	if !reflect.DeepEqual(c.Core(), m.config.Core()) {
		return errors.New("the config differs in more than the champion, the classes, the decision, novelty, the forest, or the choice among default, linear and tracking")
	}
	if class, found := m.Unlisted(c.Classes); found {
		return fmt.Errorf("classes: the model has learned %q, which is not listed; retire it first", class)
	}
	m.disown(m.members[min(len(c.Learners), len(m.members)):])
	wasSteady := m.steady
	m.config, m.configDirty, m.dirty, m.pinned = c, true, true, slices.Index(c.Learners, c.Champion)
	if m.setMembers(m.scaler.SlotInverse.Table); m.steady != wasSteady {
		m.memory.clear()
	}
	m.configureMembers()
	m.watchClass()
	m.setNovelty()
	return nil
}

// Unlisted returns a class of the model that a config with this list of classes would not allow.
func (m *Model) Unlisted(list []Label) (class Label, found bool) {
	list = m.classes.rule.Apply(list)
	for _, class := range m.classes.labels {
		if len(list) > 0 && !slices.ContainsFunc(list, func(l Label) bool { return Compare(l, class) == 0 }) {
			return class, true
		}
	}
	return Label{}, false
}

func (m *Model) configureMembers() {
	m.reshape(learner.Change{Kind: learner.Configured, Tracks: !m.steady, KeepsPoints: !m.memory.off})
}

// AddZeroColumns adds n columns that were zero in every earlier point, up to
// [MaxColumns]. A longer point adds columns too, but as missing until then.
func (m *Model) AddZeroColumns(n int) {
	if n = min(n, MaxColumns-m.Columns()); n > 0 {
		if m.novelty != nil {
			m.novelty.AddZeroColumns(m.Columns(), m.Columns()+n)
		}
		m.memory.addZeroColumns(m.Columns(), m.Columns()+n)
		m.scaler.AddZeroColumns(m.Columns() + n)
		m.reshape(learner.Change{Kind: learner.Grown, ZeroColumns: true})
	}
}

// Forget returns a slot to its state before any point had it, so that it can
// stand for another feature.
func (m *Model) Forget(slot int32) {
	if slot < 0 || int(slot) >= m.Slots() {
		return
	}
	m.scaler.SlotInverse.Forget(slot)
	m.memory.forget(slot)
	if m.novelty != nil {
		m.novelty.Forget(slot)
	}
	m.reshape(learner.Change{Kind: learner.SlotForgotten, Slot: slot})
}

// grow makes room for at least so many columns and slots.
func (m *Model) grow(columns, slots int) {
	s := &m.scaler
	wider, longer := columns > m.Columns(), slots > s.SlotInverse.Slots
	s.Slots = max(s.Slots, slots)
	if wider {
		s.AddMissingColumns(columns)
	}
	if wider || longer {
		s.SlotInverse.Grow(1, s.Slots)
		m.reshape(learner.Change{Kind: learner.Grown})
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
	m.reshape(learner.Change{Kind: learner.ClassAdded, WasPositive: before, Taught: m.scaler.Steps})
	m.reshape(learner.Change{Kind: learner.Grown})
	for i := range m.members {
		m.members[i].scores = vec.Resize(m.members[i].scores, learner.ScoresFor(class+1))
		m.members[i].history.Grow(class + 1)
	}
	if m.watchedClass() == class {
		m.watchClass()
	}
	return class
}

// Size returns about how many bytes the model's state takes.
func (m *Model) Size() int64 { return hosted{m}.SizeFor(m.Columns(), m.Slots(), len(m.classes.labels)) }
