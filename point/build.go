package point

import (
	"maps"
	"math"
	"slices"
)

// Vector returns a point with its features by position. NaN is a missing value.
// The point shares x.
func Vector(x ...float64) Point { return Point{Values: x, Importance: 1} }

// Record returns a point with named features.
func Record(fields ...Field) Point { return Point{Fields: fields, Importance: 1} }

// SparseVector returns a point with features by LIBSVM index; the others are zero.
func SparseVector(x map[int32]float64) Point {
	p := Point{Sparse: true, Importance: 1, Index: slices.Sorted(maps.Keys(x))}
	for _, i := range p.Index {
		p.Values = append(p.Values, x[i])
	}
	return p
}

// Labelled returns p with a label: a number, true, false or any other text.
func (p Point) Labelled(label string) Point {
	p.Label = label
	return p
}

// WithID returns p with an id, which answers echo as a string.
func (p Point) WithID(id string) Point {
	if p.ID = ""; id != "" {
		p.ID = string(appendJSONString(nil, id))
	}
	return p
}

// WithImportance returns p weighted by importance, which is 1 otherwise.
func (p Point) WithImportance(importance float64) Point {
	p.Importance = importance
	return p
}

// NumberField returns a named number. NaN is a missing value.
func NumberField(name string, v float64) Field {
	if math.IsNaN(v) {
		return Field{Name: name}
	}
	return Field{Name: name, Kind: Number, Number: v, Text: string(appendNumber(nil, v))}
}

// BoolField returns a named boolean.
func BoolField(name string, v bool) Field {
	if v {
		return Field{Name: name, Kind: Bool, Number: 1, Text: "true"}
	}
	return Field{Name: name, Kind: Bool, Text: "false"}
}

// TextField returns a named string, read as one in JSON is: it may spell a
// number, a boolean or a missing value.
func TextField(name, text string) Field {
	v, kind := valueOf(trim(text))
	if kind == Text || math.IsInf(v, 0) {
		return Field{Name: name, Kind: Text, Text: text}
	}
	return Field{Name: name, Kind: kind, Untyped: kind != Missing, Number: v, Text: text}
}

// ItemField returns one string of the list called name, such as one tag.
func ItemField(name, text string) Field { return Field{Name: name, Kind: Item, Text: text} }
