package model

import (
	"slices"

	"github.com/margin/margin/point"
)

// refreshOptions replaces the model's options if what they follow from has changed. They
// must follow from its state alone, or a restart would read a message differently.
func (m *Model) refreshOptions() {
	old := m.options.Load()
	if !m.newClass && m.binder.Gave(old) {
		return
	}
	options := m.binder.Options("", false)
	if m.newClass {
		options.IsClass = newLabelCheck(&m.spec, m.learner.Classes()).isClass()
	} else {
		options.IsClass = old.IsClass
	}
	m.options.Store(&options)
	m.newClass = false
}

// asking returns how to decode points to classify. It is safe beside the writer.
func (m *Model) asking() point.Options {
	options := *m.options.Load()
	options.Unlabelled = true
	return options
}

// settleLabelRule lets the name that a model's first labels come under choose their rule.
func (m *Model) settleLabelRule(batch *point.Batch) {
	if m.learner.Seen() > 0 || len(m.learner.Classes()) > 0 {
		return
	}
	if rule := m.spec.LabelRule(batch.LabelName); rule != m.spec.Labels {
		m.lock()
		m.spec.Labels = rule
		m.learner.Hosted().SetLabelRule(rule, m.spec.Classes)
	}
}

// split parts the points that have a label from those that have none. Both parts last until it is called again.
func (t *Turn) split(batch *point.Batch) (labelled, unlabelled *point.Batch) {
	labelled, unlabelled = &t.labelled, &t.unlabelled
	*labelled = point.Batch{Columns: batch.Columns, Single: batch.Single, LabelName: batch.LabelName, AfterLabel: batch.AfterLabel}
	*unlabelled = point.Batch{Columns: batch.Columns, Single: batch.Single}
	for _, p := range batch.Points {
		if p.Label == "" {
			unlabelled.Points = append(unlabelled.Points, p)
		}
	}
	labelled.Points = slices.DeleteFunc(batch.Points, func(p point.Point) bool { return p.Label == "" })
	return labelled, unlabelled
}
