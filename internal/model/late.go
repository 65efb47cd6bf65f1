package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// This file teaches labels that come after their points were classified.

const remembersNothing = `the model remembers no classified point; give its spec a "remember" setting`

// IsLateLabel reports whether p is only an id and a label.
func IsLateLabel(p *point.Point) bool {
	return p.ID != "" && !p.Sparse && len(p.Values) == 0 && len(p.Fields) == 0
}

// remember keeps the points of a classify that have an id. The classify has had
// its answer, so there is nobody to refuse.
func (u *Unit) remember(m *entry.Message) {
	model := u.model
	if model != nil && decode(&u.turn.batch, m.Data, m.ContentType, model.asking()) == nil {
		u.keep(&u.turn.batch, m.Served, u.turn.Time, false)
	}
}

// keep makes the points that have an id wait for their labels, from that time on.
func (u *Unit) keep(batch *point.Batch, served []string, since int64, streamed bool) {
	model := u.model
	rule := model.spec.Remember
	if rule == nil {
		return
	}
	for i := range batch.Points {
		p := byName(batch, i)
		if p.ID == "" || IsLateLabel(&p) {
			continue
		}
		if u.used().Bytes >= learningStopsAt {
			u.noteRoom(errFull)
			u.countDropped()
			continue
		}
		w := waiter{id: strings.Clone(p.IDText()), since: since, streamed: streamed}
		if i < len(served) {
			w.served = served[i]
		}
		p.Label = ""
		w.frame = (&point.Batch{Points: []point.Point{p}}).AppendFrame(nil)
		model.Notice(batch, i)
		model.write(func() { model.waiting.add(w) })
		u.touch()
		u.pushOut()
	}
}

// Notice counts point i of a batch, which was answered and waits for its label, toward the threshold.
func (m *Model) Notice(batch *point.Batch, i int) {
	if m.spec.Decide.Class == nil || m.spec.Frozen {
		return
	}
	if p, err := m.binder.Read(&m.reader, batch, i); err == nil { // or else it had no answer
		m.write(func() { m.learner.Notice(p) })
	}
}

// byName returns point i in a form that needs no header.
func byName(batch *point.Batch, i int) point.Point {
	p := batch.Points[i]
	if len(batch.Columns) == 0 || p.Sparse {
		return p
	}
	fields := make([]point.Field, 0, len(p.Values)+len(p.Fields))
	for column, value := range p.Values {
		name := batch.Columns[column]
		if !math.IsNaN(value) || !slices.ContainsFunc(p.Fields, func(f point.Field) bool { return f.Name == name }) {
			fields = append(fields, point.NumberField(name, value))
		}
	}
	p.Values, p.Fields = nil, append(fields, p.Fields...)
	return p
}

// recall returns a waiting point with its label.
func (w *waiter) recall(label string) (point.Point, error) {
	var batch point.Batch
	if err := batch.Decode(w.frame, point.Options{Format: point.Binary, Unlabelled: true, Stored: true}); err != nil {
		return point.Point{}, err
	}
	if len(batch.Points) != 1 {
		return point.Point{}, fmt.Errorf("the point kept for the id %q is damaged", w.id)
	}
	return byName(&batch, 0).Labelled(label), nil
}

// teachLabelled learns a batch in which any point may be the label of a waiting one.
func (u *Unit) teachLabelled(model *Model, batch *point.Batch, repeat bool) error {
	anyWaited := false
	for i := range batch.Points {
		p := &batch.Points[i]
		anyWaited = anyWaited || p.ID != "" && (IsLateLabel(p) || model.waiting.find(p.IDText()) != nil)
	}
	if !anyWaited || model.spec.Preset == online.Novelty {
		return u.teach(model, batch, Lesson{Repeat: repeat})
	}
	whole := point.Batch{Points: make([]point.Point, len(batch.Points)), LabelName: batch.LabelName}
	served, labelled := make([]string, len(batch.Points)), map[string]bool{}
	asked := false
	for i := range batch.Points {
		given := &batch.Points[i]
		id := given.IDText()
		whole.Points[i] = byName(batch, i)
		w := model.waiting.find(id)
		if w == nil || labelled[id] {
			if IsLateLabel(given) {
				return notWaiting(model.spec.Remember, given)
			}
			continue
		}
		served[i], labelled[id] = w.served, true
		p, err := w.recall(given.Label)
		if err != nil {
			return err
		}
		if !restates(&whole.Points[i], &p) {
			p.Line, p.Importance = given.Line, p.Importance*given.Importance
			whole.Points[i], asked = p, asked || !w.streamed
		}
	}
	if err := u.teach(model, &whole, Lesson{Repeat: repeat, Served: served}); err != nil {
		return err
	}
	model.write(func() {
		for id := range labelled {
			model.waiting.remove(id)
		}
	})
	if asked {
		u.noteAskedLearned()
	}
	return nil
}

// endWaits forgets the waiting points whose labels a frozen model has refused. Once
// it is thawed, `otherwise` would teach them a label that is known to be wrong.
func (u *Unit) endWaits(labelled *point.Batch) {
	for i := range labelled.Points {
		if id := labelled.Points[i].IDText(); u.model.waiting.find(id) != nil {
			u.model.write(func() { u.model.waiting.remove(id) })
			u.touch()
		}
	}
}

// restates reports whether a labelled point gives any feature of the one that
// waited. If not, what else it has, such as who labelled it, is about the label.
func restates(given, waited *point.Point) bool {
	if given.Sparse || slices.ContainsFunc(given.Values, func(v float64) bool { return !math.IsNaN(v) }) {
		return true
	}
	names := map[string]bool{}
	for _, f := range waited.Fields {
		names[point.Fold(f.Name)] = true
	}
	for i := range waited.Values {
		names[fmt.Sprint("x", i+1)] = true
	}
	return slices.ContainsFunc(given.Fields, func(f point.Field) bool { return f.Kind != point.Missing && names[point.Fold(f.Name)] })
}

// Waiting reports, for each id, whether its point waits for a label. It is safe beside the writer.
func (m *Model) Waiting(ids []string) []bool {
	m.turn.RLock()
	defer m.turn.RUnlock()
	waits := make([]bool, len(ids))
	for i, id := range ids {
		waits[i] = m.waiting.find(id) != nil
	}
	return waits
}

func notWaiting(rule *wire.Remember, p *point.Point) error {
	why := remembersNothing
	if rule != nil {
		why = fmt.Sprintf("it was never classified, or has had its label, or is older than %s, or was pushed out by %d later points", wire.Duration(rule.Wait()), rule.Limit())
	}
	return wire.ErrNotFound.With("line %d: no point with the id %q waits for a label: %s", p.Line, p.IDText(), why)
}
