package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

// nameList collects distinct names in order. It clones them.
type nameList struct {
	list []string
	has  map[string]bool
}

// add reports whether the name is new.
func (l *nameList) add(name string) bool {
	if l.has[name] {
		return false
	}
	if l.has == nil {
		l.has = map[string]bool{}
	}
	name = strings.Clone(name)
	l.has[name], l.list = true, append(l.list, name)
	return true
}

// describe says how a file was understood, going by its first points.
func (r *reader) describe(first *point.Batch, fields []*fieldStats, absent []string) string {
	form, unlabelled := r.form, r.o.Point.Unlabelled
	parts, noun := []string{formName(form)}, r.noun()
	if form.Titled {
		parts = append(parts, "a title is passed over")
	}
	if form.Trailer {
		parts = append(parts, "the empty cell that ends each row is no column")
	}
	if form.Format == point.ARFF && first.Points[0].Sparse {
		parts = append(parts, "its numbers are known by position, as in LIBSVM")
	}
	if label := labelName(form, first); label != "" && unlabelled {
		parts = append(parts, fmt.Sprintf("the label, %s %q, is not used", noun, label))
	} else if label != "" {
		parts = append(parts, fmt.Sprintf("the label is %s %q", noun, label))
	} else if form.Format == point.LIBSVM && !unlabelled {
		parts = append(parts, "the label starts each line")
	}
	if form.Weight != "" || form.Format == point.JSON && slices.ContainsFunc(first.Points, func(p point.Point) bool { return p.Importance != 1 }) {
		parts = append(parts, fmt.Sprintf("%s %q weighs the points, and is a feature only if the model's spec names it", noun, cmp.Or(form.Weight, "importance")))
	}
	if len(absent) > 0 {
		parts = append(parts, fmt.Sprintf("the model's %s %s is absent, and taken as missing", noun, point.List(absent)))
	}
	var texts, times []string
	for _, f := range fields {
		if isTime := r.o.Point.Time; isTime != nil && isTime(f.name) {
			times = append(times, f.name)
		} else if f.holdsText() && !r.numeric[f.name] {
			texts = append(texts, f.name)
		}
	}
	if len(times) > 0 {
		parts = append(parts, "times in "+point.List(times))
	}
	if len(texts) > 0 {
		parts = append(parts, "text in "+point.List(texts))
	} else if form.Format != point.LIBSVM {
		parts = append(parts, "no text "+noun+"s")
	}
	return r.src.name + ": " + strings.Join(parts, "; ")
}

// noun is what the user calls a named value of the file.
func (r *reader) noun() string {
	if r.form.Format == point.JSON || r.form.Format == point.LIBSVM {
		return "field"
	}
	return "column"
}

func positionName(b *point.Batch, k int) string {
	if k < len(b.Columns) {
		return b.Columns[k]
	}
	return fmt.Sprint("x", k+1)
}

func labelName(form *point.Form, b *point.Batch) string {
	if form.Label != "" {
		return form.Label
	}
	return b.LabelName
}

func formName(form *point.Form) string {
	switch {
	case form.List:
		return "a JSON array"
	case form.Format == point.JSON:
		return "JSON"
	case form.Format == point.LIBSVM:
		return "LIBSVM"
	case form.Format == point.ARFF:
		return "ARFF"
	case form.Format == point.FastText:
		return "fastText's format"
	}
	name := "CSV"
	switch form.Separator {
	case '\t':
		name = "TSV"
	case ';':
		name = "CSV with semicolons"
	case '|':
		name = "CSV with bars"
	case ' ':
		name = "rows with spaces"
	}
	if form.DecimalComma {
		name += ", decimal commas"
	}
	if !form.Header {
		name += ", no header"
	}
	return name
}
