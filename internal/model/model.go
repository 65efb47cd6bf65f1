package model

import (
	"sync"
	"sync/atomic"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/window"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Model is a named stream of points and the learners that train on it.
type Model struct {
	name string

	// The writer holds turn for a whole message, and step for a few points at a
	// time. A classify takes only step, so it waits neither for a large message
	// nor behind a writer that waits for a long read. Long reads take only turn,
	// and so see whole messages.
	turn, step sync.RWMutex
	*state
	waiting    *waiting
	novel      novelPoints
	membership wire.Membership

	// options is how a learn is decoded. Others read it beside the writer, so it is
	// replaced and never changed.
	options atomic.Pointer[point.Options]

	progress atomic.Pointer[wire.Progress] // of a rebuild, if any

	// Only the writer uses the rest.
	locked      bool
	beforeDrift func() // takes a snapshot; nil where the model has no history
	newClass    bool   // since options was made
	worked      int    // since readers last had a chance
	example     online.Example
	lastSlots   int // of the last point
	reader      features.Reader
	limit       slotLimit
	size        int64 // without the window
	windowSize  int64
	snapshotDue int64
	lastDigest  string // empty if the model has changed since
	headUnsaved bool
	rewrite     bool // no stored page is of use
}

// state is what a snapshot keeps, and what a reset replaces.
type state struct {
	spec    wire.Spec
	learner *online.Model
	binder  *features.Binder
	window  *window.Window
	ids     *recentIDs
	past
}

// New returns a model that has seen nothing.
func New(name string, spec wire.Spec) (*Model, error) {
	s, err := newState(spec)
	if err != nil {
		return nil, err
	}
	return newModel(name, s), nil
}

func newState(spec wire.Spec) (*state, error) {
	spec.Labels = spec.LabelRule("")
	learner, err := online.New(spec.Config)
	if err != nil {
		return nil, wire.ErrBadInput.With("spec: %s", err)
	}
	return &state{spec: spec, learner: learner, binder: features.New(spec), window: window.New(spec.WindowPoints()), ids: newRecentIDs()}, nil
}

// blank reports whether nothing was learned. Later passes are not counted as
// seen, but leave features.
func (s *state) blank() bool {
	return s.learner.Seen() == 0 && s.learner.Columns()+s.learner.Slots() == 0
}

func newModel(name string, s *state) *Model {
	m := &Model{name: name, waiting: newWaiting()}
	m.adopt(s)
	return m
}

// adopt gives the model a new state. A classify under way finishes on the old one.
func (m *Model) adopt(s *state) {
	m.write(func() {
		m.state = s
		s.learner.KeepPoints(s.spec.WindowPoints() > 0)
	})
	m.watchNovelty()
	s.learner.Hosted().OnDrift(func() {
		if m.beforeDrift != nil {
			m.beforeDrift()
		}
	})
	m.limit, m.rewrite, m.newClass = slotLimit{}, true, true
	m.refreshOptions()
}

// write makes a quick change with all readers shut out.
func (m *Model) write(change func()) {
	m.lock()
	defer m.unlock()
	change()
}

// lock shuts readers out, unless they are already. Locking costs as much as
// learning a narrow point, so a run of small messages shares one lock.
func (m *Model) lock() {
	if !m.locked {
		m.turn.Lock()
		m.step.Lock()
		m.locked, m.worked = true, 0
	}
}

func (m *Model) unlock() {
	if m.locked {
		m.locked = false
		m.step.Unlock()
		m.turn.Unlock()
	}
}

// admitClassifies calls read, which must change nothing, with classifies let in
// even if the model is locked.
func (m *Model) admitClassifies(read func()) {
	if m.locked {
		m.step.Unlock()
		defer m.step.Lock()
	}
	read()
}

// Name returns the model's name.
func (m *Model) Name() string { return m.name }

// decode reads a message's points into batch.
func decode(batch *point.Batch, data []byte, contentType string, options point.Options) (err error) {
	if options.Format, err = point.FormatOf(contentType, data); err != nil {
		return wire.ErrBadInput.With("%s", err)
	}
	return batch.Decode(data, options)
}
