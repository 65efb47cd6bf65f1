package load

import (
	"fmt"
	"math"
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
func (r *reader) describe(first *point.Batch) string {
	form, unlabelled := r.form, r.o.Point.Unlabelled
	parts := []string{formName(form)}
	noun := "column"
	if form.Format == point.JSON {
		noun = "field"
	}
	if label := labelName(form, first); label != "" && unlabelled {
		parts = append(parts, fmt.Sprintf("the label, %s %q, is not used", noun, label))
	} else if label != "" {
		parts = append(parts, fmt.Sprintf("the label is %s %q", noun, label))
	} else if form.Format == point.LIBSVM && !unlabelled {
		parts = append(parts, "the label starts each line")
	}
	if texts := r.textNames(first); len(texts) > 0 {
		parts = append(parts, "text in "+point.List(texts))
	} else if form.Format != point.LIBSVM {
		parts = append(parts, "no text "+noun+"s")
	}
	return r.src.name + ": " + strings.Join(parts, "; ")
}

// textNames lists the columns or fields that hold text: as the model has them,
// else as their first value shows.
func (r *reader) textNames(b *point.Batch) (texts []string) {
	var met nameList
	if known := r.o.Point.Known; known != nil {
		for k, column := range known.Columns {
			if column.Kind == point.Number && met.add(column.Name) && len(b.Columns) == 0 {
				met.add(positionName(b, k))
			}
		}
	}
	numbers := map[int]bool{} // positions that have had one
	for _, p := range b.Points {
		for _, f := range p.Fields {
			isText := f.Kind == point.Text || f.Kind == point.Item || r.form.Format != point.JSON
			if f.Kind != point.Missing && met.add(f.Name) && isText && !r.numeric[f.Name] {
				texts = append(texts, f.Name)
			}
		}
		for k := 0; k < len(p.Values) && len(numbers) < len(p.Values) && !p.Sparse; k++ {
			if !math.IsNaN(p.Values[k]) && !numbers[k] {
				numbers[k] = true
				met.add(positionName(b, k))
			}
		}
	}
	return texts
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
