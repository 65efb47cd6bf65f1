package load

import (
	"math"
	"slices"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/point"
)

// A fieldStats counts the values that a field or column has in a file's first points.
type fieldStats struct {
	name           string
	numbers, texts int
	votes          features.Votes
	takesText      bool // the spec or the model says so, or the field is a list
	numberFirst    bool // the model's first value of the field is a number
}

func (f *fieldStats) add(isText bool) {
	if f.votes.Count(isText); isText {
		f.texts++
	} else {
		f.numbers++
	}
}

// holdsText reports whether the model will take the field for text or a category.
func (f *fieldStats) holdsText() bool {
	return f.takesText || f.texts > 0 && f.votes.Texts >= f.votes.Numbers
}

// isNumeric reports whether text in the field is a mistake, such as ERR or a row
// of units. A model takes text among a field's first values, since it cannot
// know what follows. A file shows that.
func (f *fieldStats) isNumeric() bool {
	switch {
	case f.takesText || f.texts == 0:
		return false
	case f.numberFirst:
		return f.votes.Numbers > f.votes.Texts || f.votes.Numbers == f.votes.Texts && f.votes.Open()
	}
	return f.texts == 1 && f.numbers >= 3 || f.numbers >= 20*f.texts
}

// survey counts the values of each field of b, in the order that the fields come in.
func survey(b *point.Batch, o *point.Options) (fields []*fieldStats) {
	known := o.Known.Kinds(len(b.Columns) > 0)
	byName := map[string]*fieldStats{}
	find := func(name string, isNumber bool) *fieldStats {
		f := byName[name]
		if f != nil {
			return f
		}
		kind := known[point.Fold(name)]
		f = &fieldStats{name: strings.Clone(name), takesText: kind >= point.Text || o.Text != nil && o.Text(name)}
		if f.numberFirst = kind == point.Number || o.Known == nil && isNumber; kind == point.Number {
			f.add(false)
		}
		byName[f.name], fields = f, append(fields, f)
		return f
	}
	var positions []*fieldStats
	for _, p := range b.Points {
		for _, value := range p.Fields {
			if value.Kind != point.Missing && (value.Kind != point.Text || !point.IsPlaceholder(value.Text)) {
				f := find(value.Name, value.Kind < point.Text)
				f.add(value.Kind >= point.Text)
				f.takesText = f.takesText || value.Kind == point.Item && f.numbers == 0
			}
		}
		for k := 0; k < len(p.Values) && !p.Sparse; k++ {
			if k == len(positions) {
				positions = append(positions, nil)
			}
			if math.IsNaN(p.Values[k]) {
				continue
			}
			if positions[k] == nil {
				positions[k] = find(positionName(b, k), true)
			}
			positions[k].add(false)
		}
	}
	return fields
}

// numericNames returns the names of the fields in which text is a mistake, or nil.
func numericNames(fields []*fieldStats) (names map[string]bool) {
	for _, f := range fields {
		if f.isNumeric() {
			if names == nil {
				names = map[string]bool{}
			}
			names[f.name] = true
		}
	}
	return names
}

// typeNumbers lets a whole file of rows fix the kinds of its columns, unless one mixes numbers and text.
func typeNumbers(b *point.Batch, fields []*fieldStats) {
	if len(b.Points) < 2 || slices.ContainsFunc(fields, func(f *fieldStats) bool { return f.numbers > 0 && f.texts > 0 }) {
		return
	}
	for i := range b.Points {
		b.Points[i].Untyped = false
	}
}
