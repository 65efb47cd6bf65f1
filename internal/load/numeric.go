package load

import (
	"fmt"
	"strings"

	"github.com/margin/margin/point"
)

// numericNames finds the fields whose first value is text although nearly all
// their values in b are numbers, as under a row of units or an ERR in the first
// row. A model goes by the first value, and would learn the numbers as words.
func numericNames(b *point.Batch, isText func(string) bool) map[string]bool {
	type tally struct{ texts, numbers int }
	tallies := map[string]*tally{}
	for _, p := range b.Points {
		for _, f := range p.Fields {
			t := tallies[f.Name]
			if t == nil {
				t = new(tally)
				tallies[f.Name] = t
			}
			switch {
			case f.Kind == point.Text && t.numbers > 0 && t.texts == 0:
				// The model will refuse this one itself.
			case f.Kind == point.Text:
				t.texts++
			case f.Kind == point.Number:
				t.numbers++
			}
		}
	}
	var names map[string]bool
	for name, t := range tallies {
		if (t.texts == 1 && t.numbers >= 3 || t.texts > 1 && t.numbers >= 20*t.texts) && (isText == nil || !isText(name)) {
			if names == nil {
				names = map[string]bool{}
			}
			names[strings.Clone(name)] = true
		}
	}
	return names
}

// strayText refuses text in one of the fields that numericNames found.
func strayText(p *point.Point, numeric map[string]bool) error {
	for _, f := range p.Fields {
		if f.Kind == point.Text && numeric[f.Name] {
			return &point.Error{Field: strings.Clone(f.Name), Message: fmt.Sprintf(
				"holds numbers, but found %.40q; fix it, or give the field another kind in the model's spec", f.Text)}
		}
	}
	return nil
}
