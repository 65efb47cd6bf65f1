package point

import (
	"math"
	"slices"
	"strconv"
)

// frameColumns reads the names of a frame's columns and gives each the role it
// would have in a header. It reports whether the options change any point's values.
func (b *Batch) frameColumns(r *frameReader, o *Options) (sieve bool, err *Error) {
	t := &b.mem.table
	t.columns, t.names = t.columns[:0], t.names[:0]
	n := r.count(1)
	if n > MaxFeatures {
		return false, tooManyFeatures()
	}
	for range n {
		col := column{name: r.string()}
		switch {
		case b.isFrameLabel(col.name, o):
			col.role = labels
		case !o.keeps(col.name) && !isPosition(col.name):
			col.role = dropped
		case o.isText(col.name):
			col.role = texts
		}
		if col.role <= texts {
			t.names = append(t.names, col.name)
		}
		t.columns, sieve = append(t.columns, col), sieve || col.role != undecided
	}
	if r.damaged {
		return false, damagedFrame()
	}
	b.Columns = t.names
	return sieve || n == 0 && o.Text != nil, t.checkNames(&b.mem)
}

// isFrameLabel reports whether a feature is the label that the options name.
// The writer's choice stands, where it made one.
func (b *Batch) isFrameLabel(name string, o *Options) bool {
	chosen := o.chosen()
	return chosen != "" && same(name, chosen) && (o.Unlabelled || b.LabelName == "" || same(b.LabelName, chosen))
}

// sift applies the options to a point of a frame, as they apply to text.
func (b *Batch) sift(p *Point, from mark, o *Options) *Error {
	m := &b.mem
	named := len(m.table.columns) > 0
	// Fields beside values may be the text cells of positions, which the model leaves out itself.
	positional := len(m.values) > from.values
	read := m.fields[from.fields:]
	m.fields = m.fields[:from.fields]
	for _, f := range read {
		switch cell := positional && isPosition(f.Name); {
		case !cell && b.isFrameLabel(f.Name, o):
			b.takeLabel(p, f.Name, f.Text, o)
		case cell || o.keeps(f.Name):
			if err := m.addField(&f, o); err != nil {
				return err
			}
		}
	}
	if !p.Sparse && (named || o.Text != nil) {
		b.siftValues(p, from, o)
	}
	return nil
}

func isPosition(name string) bool {
	return len(name) > 1 && name[0] == 'x' && countDigits(name[1:]) == len(name)-1
}

func (b *Batch) takeLabel(p *Point, name, text string, o *Options) {
	if p.Label == "" {
		b.LabelName = name
		b.setLabel(p, text, o)
	}
}

func (b *Batch) siftValues(p *Point, from mark, o *Options) {
	m := &b.mem
	kept, field := m.values[:from.values], from.fields
	for k, v := range m.values[from.values:] {
		var col column
		if len(m.table.columns) > 0 {
			col = m.table.columns[k]
		} else if col.name = m.position(k); o.Text(col.name) {
			col.role = texts
		}
		if field < len(m.fields) && math.IsNaN(v) && m.fields[field].Name == col.name {
			field++
		}
		switch {
		case col.role == labels && finite(v):
			b.takeLabel(p, col.name, m.spell(v), o)
		case col.role == texts && finite(v):
			m.fields = slices.Insert(m.fields, field, Field{Name: col.name, Kind: Number, Number: v, Text: m.spell(v)})
			kept, field = append(kept, math.NaN()), field+1
		case col.role <= texts:
			kept = append(kept, v)
		}
	}
	m.values = kept
}

func (b *Batch) findInfinity(p *Point, from mark) *Error {
	k := slices.IndexFunc(b.mem.values[from.values:], func(v float64) bool { return math.IsInf(v, 0) })
	switch {
	case k < 0:
		return nil
	case p.Sparse:
		return infiniteField(strconv.Itoa(int(b.mem.index[from.index+k])))
	case len(b.Columns) > 0:
		return infiniteColumn(b.Columns[k])
	}
	return infiniteField("x." + strconv.Itoa(k))
}
