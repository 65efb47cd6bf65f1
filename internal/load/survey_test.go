package load

import (
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func TestTextAmongAFilesFirstValues(t *testing.T) {
	rows := func(value string, n int) string { return strings.Repeat(value+",u\n", n) }
	model := func(kind point.Kind) point.Options {
		return point.Options{Width: 1, Known: &point.Known{Columns: []point.Column{{Name: "V", Kind: kind}}}}
	}
	const numbers, text, refused = "no text columns", `text in "v"`, `column "v" holds numbers, but found "ERR"`
	for name, c := range map[string]struct {
		rows  string
		model point.Options
		want  string
	}{
		"placeholders":          {rows: rows("None", 15) + rows("1", 3) + rows("-", 1), want: numbers},
		"junk under a number":   {rows: rows("1", 1) + rows("ERR", 2) + rows("1", 30), want: "line 3: " + refused},
		"junk under None":       {rows: rows("None", 1) + rows("ERR", 1) + rows("1", 30), want: "line 3: " + refused},
		"codes above text":      {rows: rows("404", 10) + rows("jam", 10) + rows("404", 50), want: text},
		"codes of both sorts":   {rows: strings.Repeat(rows("A/5", 1)+rows("17", 3), 10), want: numbers},
		"a model that has text": {rows: rows("404", 30) + rows("jam", 1), model: model(point.Text), want: text},
		"a model of numbers":    {rows: rows("ERR", 1), model: model(point.Number), want: "line 2: " + refused},
	} {
		r, _, err := open(t, Options{Point: c.model}, write(t, "f", "v,label\n"+c.rows))
		got := strings.Join(r.notes, "\n")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
