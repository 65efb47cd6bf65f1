package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/point"
)

// Fields is what a model knows of the names in its points.
type Fields interface {
	// Usual lists the fields that the model counts on.
	Usual() []string
	// Knows reports whether a field is nothing new to the model.
	Knows(name string) bool
}

// absentFields returns the usual fields that some of a file's points all lack. It refuses
// the file if they all have an unknown field besides, which is likely the same one.
func (r *reader) absentFields(b *point.Batch) ([]string, error) {
	if r.o.Fields == nil {
		return nil, nil
	}
	names, had := nameList{}, map[string]int{}
	for _, name := range b.Columns {
		names.add(name)
		had[point.Fold(name)] = len(b.Points)
	}
	for i := 0; i < len(b.Points) && len(b.Columns) == 0; i++ {
		if len(b.Points[i].Values) > 0 || b.Points[i].Sparse {
			return nil, nil // positions have no names to compare
		}
		for _, f := range b.Points[i].Fields {
			names.add(f.Name)
			had[point.Fold(f.Name)]++
		}
	}
	// Points with none of the model's fields are late labels, or have a fault of their own.
	if !slices.ContainsFunc(names.list, r.o.Fields.Knows) {
		return nil, nil
	}
	absent := slices.DeleteFunc(slices.Clone(r.o.Fields.Usual()), func(name string) bool { return had[point.Fold(name)] > 0 })
	unknown := slices.IndexFunc(names.list, func(name string) bool {
		return had[point.Fold(name)] >= len(b.Points) && (r.strangers.has[name] || !r.o.Fields.Knows(name))
	})
	if len(absent) > 0 && unknown >= 0 {
		return nil, inFile(r.src.name, features.Renamed(r.noun(), absent[0], names.list[unknown]))
	}
	return absent, nil
}

// checkTail holds the last points of each part of a JSON file against the fields of a
// model that has learned before, since a field may get another name at any point.
func (r *reader) checkTail(b *point.Batch) error {
	const tail, mostStrangers = 10, 256
	n := len(b.Points)
	if r.o.Fields == nil || r.o.Point.Known == nil || r.form.Format != point.JSON || n == 0 {
		return nil
	}
	for _, f := range b.Points[n-1].Fields {
		if len(r.strangers.list) < mostStrangers && !r.o.Fields.Knows(f.Name) {
			r.strangers.add(f.Name)
		}
	}
	if n < tail || len(r.strangers.list) == 0 {
		return nil
	}
	_, err := r.absentFields(&point.Batch{Points: b.Points[n-tail:]})
	if fault, ok := errors.AsType[*point.Error](err); ok {
		fault.Line = b.Points[n-tail].Line
	}
	return err
}

// noteNewClasses tells of the classes that a file adds to a model that had some.
// They are those of r.labels from first on.
func (r *reader) noteNewClasses(first int) {
	o := &r.o.Point
	if o.Known == nil || o.IsClass == nil {
		return
	}
	var fresh []string
	for _, class := range r.labels.classes[first:] {
		if !o.IsClass(class.label) {
			fresh = append(fresh, class.label)
		}
	}
	if len(fresh) > 0 {
		r.o.note(fmt.Sprintf("%s: the model has no class %s yet, so it gains %d", r.src.name, point.List(fresh), len(fresh)))
	}
}

// noteTotals tells of a last point that is alone in its class, among classes that
// repeat, as a spreadsheet's row of totals is.
func (r *reader) noteTotals() {
	l := r.labels
	if l.last > 0 && l.classes[l.last-1].points == 1 && l.points >= 4*float64(len(l.classes)) && len(l.classes) > 2 && r.form.Separator != 0 {
		r.o.note(fmt.Sprintf("%s: only the last row has the label %q; if it is a row of totals, remove it", r.src.name, l.classes[l.last-1].label))
	}
}
