package features

import (
	"maps"
	"slices"
	"strings"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Growth is what a batch would make of a model.
type Growth struct {
	// Columns is how many columns the model has after the batch.
	Columns int
}

// Check reports whether [Binder.Bind] can take every point of batch, in order.
// Its error is a [*point.Error]. A batch that passes must then be bound, or given
// up with [Binder.Abandon].
func (b *Binder) Check(batch *point.Batch) (Growth, error) {
	s, w := &b.shape, &b.work
	w.forgetAhead()
	var strays []stray
	for i := range batch.Points {
		p := &batch.Points[i]
		if s.isDirect(&w.header, batch, i) || w.order.fits(s, p) {
			continue
		}
		fault := s.inspect(w, batch, i, true)
		if fault == nil && w.strange {
			fault = b.renamedField(w, p)
		}
		if fault != nil {
			w.release()
			return Growth{}, fault
		}
		if len(batch.Points) == 1 {
			w.checked = p
		}
		if w.extends && teaches(p) {
			if s.under == nil {
				s = s.draft()
			}
			if batch.Table && len(batch.Points) >= fewRows {
				strays = w.appendStrays(strays, p.Line)
			}
			s.extend(w, batch, i)
		}
	}
	if fault := s.strayFault(strays); fault != nil {
		w.release()
		return Growth{}, fault
	}
	return Growth{Columns: s.columns}, nil
}

// Abandon lets go of a batch that passed [Binder.Check] and will not be bound.
func (b *Binder) Abandon() { b.work.release() }

// teaches reports whether a point may leave a trace.
func teaches(p *point.Point) bool { return p.Importance != 0 }

// Schema returns what a [Checker] needs to know of the model.
func (b *Binder) Schema() wire.Schema {
	s := &b.shape
	schema := wire.Schema{Form: s.form, LabelColumn: b.label, AfterLabel: s.afterLabel, Sparse: s.sparse, Usual: b.usual()}
	if s.count > 0 {
		schema.Kinds = make(map[string]wire.FieldKind, s.count)
	}
	describe := func(key string, f *field) {
		if schema.Kinds[key] = kindNames[f.kind]; f.votes.begun() {
			if schema.Votes == nil {
				schema.Votes = map[string]wire.Votes{}
			}
			schema.Votes[key] = wire.Votes(f.votes)
		}
	}
	for _, f := range s.fields {
		if f.id < s.width {
			schema.Columns = append(schema.Columns, f.name)
		}
		describe(f.key, f)
		if f.index != none && f.name != f.key {
			describe(keyOf(f.name), f)
		}
	}
	return schema
}

// A Checker applies the rules of [Binder.Check] away from the model, to the
// points of a file, one after another.
type Checker struct {
	shape  shape
	label  string
	usual  []string
	steady steady
	work   scratch
}

// NewChecker returns a Checker that starts from what a model knows.
func NewChecker(spec wire.Spec, schema wire.Schema) *Checker {
	c := &Checker{shape: newShape(spec), label: schema.LabelColumn, usual: schema.Usual}
	s := &c.shape
	s.form, s.sparse = schema.Form, schema.Sparse
	s.afterLabel = min(max(schema.AfterLabel, 0), len(schema.Columns))
	if s.form == "" && len(schema.Columns) > 0 {
		s.form = wire.Header
	}
	others := slices.SortedFunc(maps.Keys(schema.Kinds), compareKeys)
	for i, name := range slices.Concat(schema.Columns, others) {
		key := lowerKeyOf(name)
		if _, stored := schema.Kinds[key]; !stored {
			key = keyOf(name)
		}
		if !s.owns(key) {
			k := kindNamed(schema.Kinds[key])
			if f := s.add(key, name, k, Votes(schema.Votes[key]), i < len(schema.Columns)); k <= number {
				s.giveColumn(f)
			}
		}
	}
	return c
}

// Options says how to decode a file for the model, after the points that passed.
func (c *Checker) Options(format point.Format, unlabelled bool) point.Options {
	c.shape.publish()
	return c.shape.options(format, unlabelled, c.label)
}

// Check reports whether the model can learn point i after those that passed
// before it. A point that fails is forgotten. The error is a [*point.Error].
func (c *Checker) Check(batch *point.Batch, i int) error {
	s, w := &c.shape, &c.work
	if s.isDirect(&w.header, batch, i) || w.order.fits(s, &batch.Points[i]) {
		c.steady.points++
		return nil
	}
	if fault := s.inspect(w, batch, i, true); fault != nil {
		return fault
	}
	if fault := c.steady.check(s, w); fault != nil {
		fault.Line = batch.Points[i].Line
		return fault
	}
	if w.extends && teaches(&batch.Points[i]) {
		first := s.form == ""
		if s.extend(w, batch, i); first {
			c.noteUsual()
		}
		if c.label == "" && isLabelName(batch) {
			c.label = strings.Clone(batch.LabelName)
		}
	}
	return nil
}
