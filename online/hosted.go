package online

import (
	"github.com/margin/margin/internal/host"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

// Hosted is for margin's own daemon, and no part of the API.
func (m *Model) Hosted() host.Model { return hosted{m} }

type hosted struct{ *Model }

func (m hosted) SaveLearned(put page.Put) {
	w := &learner.Walker{Put: put, All: true, Format: format}
	m.walkConfig(w)
	m.walk(w)
}

func (m hosted) SizeFor(columns, slots, classes int) int64 {
	const fixed, perColumn, perClass = 2048, 96, 128
	size := m.memory.size() + fixed + perColumn*int64(columns) + 8*int64(slots) + int64(classes)*int64(perClass+8*classes)
	for i := range m.members {
		size += m.members[i].history.Size() + m.members[i].Size(learner.Shape{Columns: columns, Slots: slots, Classes: classes})
	}
	if m.novelty != nil {
		size += m.novelty.Size(columns, slots)
	}
	return size
}

func (m hosted) SetLabelRule(rule LabelRule, classes []Label) {
	m.config.Labels, m.config.Classes, m.classes.rule = rule, classes, rule
	m.config, m.configDirty = m.config.Resolved(), true
}

func (m hosted) Expect(slots []int32) { m.scaler.SlotInverse.Table.Prefetch(slots) }

func (m hosted) OnDrift(f func()) { m.onDrift = f }

func (m hosted) Calm() int {
	if !m.steady {
		return 0
	}
	return int(m.watch.calm())
}

func (hosted) Format1Keys(pages page.Set) []string {
	w := &learner.Walker{Pages: pages}
	_, _ = loadWith(w)
	return w.Keys
}
