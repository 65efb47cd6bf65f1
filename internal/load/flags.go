package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/margin/margin/point"
)

// checkFlags refuses a --label or --ignore that names nothing in the file.
func (r *reader) checkFlags(head []byte) error {
	if r.o.Label == "" && len(r.o.Ignore) == 0 {
		return nil
	}
	if r.ignoresLabel() {
		return faultf(r.src.name, "--ignore leaves out the label; to take it from another column, name that one with --label")
	}
	kind, names := r.noun(), r.form.Columns
	switch r.form.Format {
	case point.LIBSVM, point.FastText:
		return faultf(r.src.name, "%s has no named columns, so --label and --ignore do not apply", formName(r.form))
	case point.JSON:
		var vectors bool
		if names, vectors = fieldNames(head); len(names) == 0 && vectors {
			return faultf(r.src.name, `the points are bare vectors, which have no fields for --label or --ignore; `+
				`write each as {"x":[1,2],"label":…}, or as a row of CSV`)
		}
	}
	for i, wanted := range slices.Concat([]string{r.o.Label}, r.o.Ignore) {
		if wanted == "" || slices.ContainsFunc(names, func(name string) bool { return point.Covers(wanted, name) }) {
			continue
		}
		flag := "--ignore"
		if i == 0 {
			flag = "--label"
		}
		// JSON has no header, so a field may first come after the points looked at.
		if kind == "field" && !r.src.ended && (i > 0 || len(names) == 0) {
			r.o.note(fmt.Sprintf("%s: the first points have no field %q for %s", r.src.name, wanted, flag))
			continue
		}
		if len(names) == 0 {
			continue // reading will say why there are none
		}
		return faultf(r.src.name, "there is no %s %q for %s; the %ss are %s", kind, wanted, flag, kind, point.List(names))
	}
	return nil
}

// ignoresLabel reports whether the last column would stand in for an ignored label.
func (r *reader) ignoresLabel() bool {
	o := &r.o.Point
	if !r.form.Header || o.Unlabelled || r.o.Label != "" || o.Label != "" {
		return false
	}
	own := point.Fold(cmp.Or(o.LabelColumn, "label"))
	return slices.ContainsFunc(r.o.Ignore, func(name string) bool { return point.Fold(name) == own }) &&
		!slices.Contains([]string{"label", "class", "target"}, point.Fold(r.form.Label))
}

// fieldNames lists the fields of the JSON points in head, and reports whether the first is a vector.
func fieldNames(head []byte) (_ []string, vectors bool) {
	var names nameList
	// Naming a label that nothing has makes plain fields of class and target.
	o := point.Options{Format: point.JSON, Unlabelled: true, Label: "\x00", Keep: func(name string) bool {
		names.add(name)
		return false
	}}
	var b point.Batch
	if form, err := point.Settle(head, o); err == nil {
		// The head may end within a point, and faults are reported when it is read in earnest.
		_ = b.DecodePart(form, head[form.Start:], 1, func(err *point.Error) { names.add(err.Field) })
	}
	for _, p := range b.Points {
		if p.ID != "" {
			names.add("id")
		}
		if p.Importance != 1 {
			names.add("importance")
		}
	}
	names.add(b.LabelName)
	return slices.DeleteFunc(names.list, func(name string) bool { return name == "" }), len(b.Points) > 0 && len(b.Points[0].Values) > 0
}
