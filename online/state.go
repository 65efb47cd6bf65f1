package online

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/page"
)

// format is the version of the pages' layout.
const format = 2

// Save passes the model's pages to put, which owns their data from then on. Nil
// data deletes a page.
//
// With all, it passes every page, in a fixed order, and only reads the model;
// models that learned the same give the same bytes. Otherwise it passes the
// pages that changed since the last such call, and may run beside readers but
// not beside another such call.
func (m *Model) Save(put func(key string, data []byte), all bool) {
	if m.upgraded && !all {
		m.upgraded = false
		for class := range m.classes.labels {
			put(prototypeKey(class), nil)
		}
		m.Save(put, true)
	}
	w := &walker{put: put, all: all, format: format}
	m.walkConfig(w)
	m.walk(w)
	m.memory.walk(w, len(m.classes.labels), m.shape())
}

// SaveLearned is [Model.Save] of every page but those of the raw points that are
// kept for replay. A model that is loaded from them answers alike.
func (m *Model) SaveLearned(put func(key string, data []byte)) {
	w := &walker{put: put, all: true, format: format}
	m.walkConfig(w)
	m.walk(w)
}

func (m *Model) walkConfig(w *walker) {
	if w.all || m.configDirty {
		w.visit("format", func(p *page.Coder) { p.Count(&w.format, format) })
	}
	w.visitIf(&m.configDirty, "config", m.config.code)
}

// Load returns the model that [Model.Save] gave these pages, in this version or an earlier one.
func Load(pages map[string][]byte) (*Model, error) {
	return loadWith(&walker{pages: pages})
}

func loadWith(w *walker) (*Model, error) {
	var config Config
	if w.format = 1; w.pages["format"] != nil {
		w.visit("format", func(p *page.Coder) { p.Count(&w.format, format) })
	}
	if w.visit("config", config.code); w.err != nil {
		return nil, w.err
	}
	m, err := New(config)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", page.ErrDamaged, err)
	}
	m.walk(w)
	if m.memory.walk(w, len(m.classes.labels), m.shape()); w.err != nil {
		return nil, w.err
	}
	if m.configDirty = false; w.format == 1 {
		m.upgrade()
	}
	for class, label := range m.classes.labels {
		m.classes.remember(label.String(), class)
		m.positive = m.classes.positive()
	}
	for i := range m.members {
		m.members[i].scores = make([]float64, planesFor(len(m.classes.labels)))
	}
	return m, nil
}

func (c *Config) code(p *page.Coder) {
	data, _ := json.Marshal(c) // a valid config always marshals
	if p.Bytes(&data); p.Reading() {
		p.Check(json.Unmarshal(data, c) == nil, "a config that is not JSON")
	}
}

func (m *Model) shape() shape { return shape{m.Columns(), m.Slots(), planesFor(len(m.classes.labels))} }

// walk visits every page but those of the config and the memory, each after those that give its size.
func (m *Model) walk(w *walker) {
	w.visitIf(&m.classes.dirty, "classes", m.classes.code)
	w.visitIf(&m.dirty, "counts", func(p *page.Coder) { m.codeCounts(p, w.format) })
	m.confusion.walk(w, len(m.classes.labels))
	m.scaler.walk(w)
	size := m.shape()
	w.need(8 * int64(size.slots) * int64(size.planes) * int64(m.scaler.slotInverse.table.bands-1))
	m.scaler.slotInverse.walk(w, "slots/", 0, size, 0, constant)
	for class := 0; w.format == 1 && class < len(m.classes.labels); class++ {
		w.keys = append(w.keys, prototypeKey(class))
	}
	for i := range m.members {
		m.members[i].walk(w, string(m.members[i].name), size)
	}
	m.watch.walk(w)
}

func (m *Model) codeCounts(p *page.Coder, format int) {
	codeCounts(p, &m.seen, &m.repeats, &m.sameLabel, &m.drifts)
	page.Int(p, &m.lastScored)
	page.Int(p, &m.lastTrained)
	p.Count(&m.leader, len(m.members)-1)
	m.scored.code(p)
	m.answered.code(p)
	if format == 1 {
		skipDetector(p)
		m.scaler.codeCounts(p)
		skipCounts(p, 4*len(m.classes.labels))
	} else {
		m.scaler.codeCounts(p)
		m.watch.code(p, len(m.classes.labels))
		m.mix.code(p, len(m.classes.labels))
		m.schedule.code(p)
	}
	for i := range m.members {
		m.members[i].code(p)
	}
}

// A walker goes through a model's pages, to save them or to load them, so that
// each part of the model lists its pages once.
type walker struct {
	put page.Put // nil when loading
	all bool

	format int

	pages page.Set
	keys  []string // of the pages loaded
	err   error

	lane []float64 // scratch for a page of slots
}

func (w *walker) loading() bool { return w.put == nil }

func (w *walker) visit(key string, code func(*page.Coder)) {
	if !w.loading() {
		w.put(key, page.Encode(code))
	} else if w.err == nil {
		w.keys, w.err = append(w.keys, key), w.pages.Decode(key, code)
	}
}

// need ends a load unless the pages come to so many bytes, so that no room is
// made for slots that are only claimed.
func (w *walker) need(bytes int64) {
	for _, data := range w.pages {
		bytes -= int64(len(data))
	}
	w.check(bytes <= 0, "pages of slots are missing")
}

// check ends a load unless ok.
func (w *walker) check(ok bool, reason string) {
	if !ok && w.loading() && w.err == nil {
		w.err = fmt.Errorf("%w: %s", page.ErrDamaged, reason)
	}
}

// walkQueue visits the pages of a queue.
func walkQueue[T any](w *walker, prefix string, q *page.Queue[T], l page.Layout[T]) {
	if !w.loading() {
		q.Save(prefix, l, w.put, w.all)
	} else if w.err == nil {
		w.err = q.Load(prefix, l, w.pages)
	}
}

// visitIf visits a page that has a dirty mark.
func (w *walker) visitIf(dirty *bool, key string, code func(*page.Coder)) {
	if w.all {
		w.visit(key, code)
	} else if w.loading() || *dirty {
		w.visit(key, code)
		*dirty = false
	}
}

// The functions below code numbers, and refuse to read one that is out of range.

func codeCounts(p *page.Coder, counts ...*int64) {
	for _, n := range counts {
		page.Int(p, n)
		p.Check(*n >= 0 && *n < 1<<60, "a count out of range")
	}
}

func codeFloats(p *page.Coder, low, high float64, values ...*float64) {
	for _, x := range values {
		p.Float(x)
		p.Check(*x >= low && *x <= high, "a number out of range")
	}
}

func codeArray(p *page.Coder, values []float64, low, high float64) {
	if p.Array(values); p.Reading() {
		p.Check(!slices.ContainsFunc(values, func(x float64) bool { return x < low || x > high }), "a number out of range")
	}
}

// codeVector codes a list that must have n numbers.
func codeVector(p *page.Coder, values *[]float64, n int, low, high float64) {
	page.Resize(p, values, 8)
	p.Check(len(*values) == n, "a list of the wrong length")
	codeArray(p, *values, low, high)
}
