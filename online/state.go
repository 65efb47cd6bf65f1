package online

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

// format is the version of the pages' layout.
const format = 2

// Save passes the model's pages to put, which owns their data from then on. Nil
// data deletes a page. To keep a model in one piece, use [Model.MarshalBinary].
//
// With all, it passes every page, in a fixed order, and only reads the model;
// models that learned the same give the same bytes. Otherwise it passes the
// pages that changed since the last such call, and may run beside readers but
// not beside another such call.
func (m *Model) Save(put func(key string, data []byte), all bool) {
	if !all {
		for _, key := range m.disowned {
			put(key, nil)
		}
		if m.disowned = nil; m.outdated {
			m.outdated = false
			m.Save(put, true)
		}
	}
	w := &learner.Walker{Put: put, All: all, Format: format}
	m.walkConfig(w)
	m.walk(w)
	m.walkPoints(w)
}

// rewrite is for a change that renames pages. The next save deletes those of now, and writes all that there are then.
func (m *Model) rewrite() {
	keys := m.disowned
	m.disowned, m.outdated = nil, false
	for _, all := range []bool{false, true} {
		m.Save(func(key string, _ []byte) { keys = append(keys, key) }, all)
	}
	slices.Sort(keys)
	m.disowned, m.outdated = slices.Compact(keys), true
}

// disown notes the pages of learners that are about to be dropped, for the next save to delete.
func (m *Model) disown(dropped []member) {
	for _, all := range []bool{false, true} { // the first walk names the pages that they had outgrown
		w := &learner.Walker{Put: func(key string, _ []byte) { m.disowned = append(m.disowned, key) }, All: all, Format: format}
		for i := range dropped {
			l := &dropped[i]
			if l.walk(w, m.shape()); l.WalkPoints != nil {
				l.WalkPoints(w, string(l.name))
			}
		}
	}
}

// walkPoints visits the pages that hold raw points.
func (m *Model) walkPoints(w *learner.Walker) {
	m.memory.walk(w, len(m.classes.labels), m.shape())
	for i := range m.members {
		if l := &m.members[i]; l.WalkPoints != nil && w.Err == nil {
			l.WalkPoints(w, string(l.name))
		}
	}
}

func (m *Model) walkConfig(w *learner.Walker) {
	if w.All || m.configDirty {
		w.Visit("format", func(p *page.Coder) { p.Count(&w.Format, format) })
	}
	w.VisitIf(&m.configDirty, "config", func(p *page.Coder) { codeConfig(p, &m.config) })
}

// Load returns the model that [Model.Save] gave these pages, in this version or an earlier one.
func Load(pages map[string][]byte) (*Model, error) {
	return loadWith(&learner.Walker{Pages: pages})
}

// LoadUpTo is [Load] for pages that may be hostile. It refuses those whose
// weights unpack to more than so many bytes, and to more than the pages take.
func LoadUpTo(pages map[string][]byte, bytes int64) (*Model, error) {
	return loadWith(&learner.Walker{Pages: pages, Most: bytes})
}

func loadWith(w *learner.Walker) (*Model, error) {
	var config Config
	if w.Format = 1; w.Pages["format"] != nil {
		w.Visit("format", func(p *page.Coder) { p.Count(&w.Format, format) })
	}
	if w.Visit("config", func(p *page.Coder) { codeConfig(p, &config) }); w.Err != nil {
		return nil, w.Err
	}
	m, err := New(config)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", page.ErrDamaged, err)
	}
	m.walk(w)
	if m.walkPoints(w); w.Err != nil {
		return nil, w.Err
	}
	if m.configDirty = false; w.Format == 1 {
		m.upgrade()
	}
	for class, label := range m.classes.labels {
		m.classes.remember(label.String(), class)
	}
	for i := range m.members {
		m.members[i].scores = make([]float64, learner.ScoresFor(len(m.classes.labels)))
		m.members[i].history.Resume(m.config.Decide, m.watchedClass())
	}
	return m, nil
}

func codeConfig(p *page.Coder, c *Config) {
	stored := struct {
		*Config
		Rule LabelRule `json:"labels,omitempty"`
	}{c, c.Labels}
	data, _ := json.Marshal(stored) // a valid config always marshals
	if p.Bytes(&data); p.Reading() {
		p.Check(json.Unmarshal(data, &stored) == nil, "a config that is not JSON")
		c.Labels = stored.Rule
	}
}

func (m *Model) shape() learner.Shape {
	return learner.Shape{Columns: m.Columns(), Slots: m.Slots(), Classes: len(m.classes.labels), Positive: m.positive}
}

// walk visits every page but those of the config and the memory, each after those that give its size.
func (m *Model) walk(w *learner.Walker) {
	w.VisitIf(&m.classes.dirty, "classes", m.classes.code)
	if w.Loading() && len(m.classes.labels) > 0 {
		m.positive = m.classes.positive()
	}
	w.VisitIf(&m.dirty, "counts", func(p *page.Coder) { m.codeCounts(p, w.Format) })
	m.confusion.walk(w, len(m.classes.labels))
	m.scaler.Walk(w)
	size := m.shape()
	w.NeedPacked(8 * int64(size.Slots) * int64(size.Scores()) * int64(m.scaler.SlotInverse.Table.Bands-1))
	m.scaler.SlotInverse.Walk(w, "slots/", 0, size, 0, learner.Constant)
	for class := 0; w.Format == 1 && class < len(m.classes.labels); class++ {
		w.Keys = append(w.Keys, prototypeKey(class))
	}
	for i := range m.members {
		m.members[i].walk(w, size)
	}
	m.watch.walk(w)
	m.progress.walk(w)
	m.walkNovelty(w)
}

func (m *Model) codeCounts(p *page.Coder, format int) {
	learner.CodeCounts(p, &m.seen, &m.repeats, &m.sameLabel, &m.drifts)
	page.Int(p, &m.lastScored)
	page.Int(p, &m.lastTrained)
	p.Count(&m.leader, max(0, len(m.members)-1))
	m.scored.code(p)
	m.answered.code(p)
	if format == 1 {
		skipDetector(p)
		m.scaler.CodeCounts(p)
		skipCounts(p, 4*len(m.classes.labels))
	} else {
		m.scaler.CodeCounts(p)
		m.watch.code(p, len(m.classes.labels))
		m.mix.code(p, len(m.classes.labels))
		m.schedule.code(p)
		for i := range m.members {
			learner.CodeCounts(p, &m.members[i].challenge.clearAt)
			m.members[i].history.CodeCounts(p, len(m.classes.labels))
		}
	}
	for i := range m.members {
		m.members[i].code(p)
	}
}
