package point_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

// show writes a batch so that a test can state it in a line: the columns, then
// each point as its values, fields, label, id and importance.
func show(b *point.Batch) string {
	var points []string
	for _, p := range b.Points {
		points = append(points, showPoint(p))
	}
	text := strings.Join(points, " | ")
	if len(b.Columns) > 0 {
		text = strings.Join(b.Columns, ",") + ": " + text
	}
	return text
}

func showPoint(p point.Point) string {
	var parts []string
	for i, v := range p.Values {
		if p.Sparse {
			parts = append(parts, fmt.Sprint(p.Index[i], ":", v))
		} else {
			parts = append(parts, fmt.Sprint(v))
		}
	}
	for _, f := range p.Fields {
		parts = append(parts, f.Name+map[point.Kind]string{
			point.Missing: "=?",
			point.Number:  fmt.Sprintf("=%v(%s)", f.Number, f.Text),
			point.Bool:    fmt.Sprintf("=%v", f.Number == 1),
			point.Text:    fmt.Sprintf("=%q", f.Text),
			point.Item:    fmt.Sprintf("+%q", f.Text),
		}[f.Kind])
	}
	if p.Label != "" {
		parts = append(parts, "> "+p.Label)
	}
	if p.ID != "" {
		parts = append(parts, "#"+p.ID)
	}
	if p.Importance != 1 {
		parts = append(parts, fmt.Sprint("*", p.Importance))
	}
	return strings.Join(parts, " ")
}

// An example is an input and its batch as show writes it, or "! " and a part of its error.
type example struct{ in, want string }

// run checks each example as a message, and that its frame and its parts agree.
func run(t *testing.T, o point.Options, examples []example) {
	t.Helper()
	var b, again point.Batch // shared, so that what one decode leaves behind would show
	for _, e := range examples {
		err := b.Decode([]byte(e.in), o)
		if want, bad := strings.CutPrefix(e.want, "! "); bad {
			if _, ok := errors.AsType[*point.Error](err); !ok || !strings.Contains(err.Error(), want) || len(b.Points) > 0 {
				t.Errorf("%.200q gave %.200s, %v; want the error %s", e.in, show(&b), err, want)
			}
			continue
		}
		if err != nil || show(&b) != e.want {
			t.Errorf("%q\n gave %s, %v\n want %s", e.in, show(&b), err, e.want)
			continue
		}
		asFrame := o
		asFrame.Format = ""
		if err := again.Decode(b.AppendFrame(nil), asFrame); err != nil || show(&again) != e.want {
			t.Errorf("the frame of %q gave %s, %v", e.in, show(&again), err)
		}
		if got, err := inParts([]byte(e.in), o, 1); err != nil || got != withLines(&b) {
			t.Errorf("%q in parts gave %s, %v; want %s", e.in, got, err, withLines(&b))
		}
	}
}

func withLines(b *point.Batch) string {
	var text strings.Builder
	for _, p := range b.Points {
		fmt.Fprintln(&text, p.Line, b.Columns, showPoint(p))
	}
	return text.String()
}

// inParts decodes data as a file whose text arrives step bytes at a time.
func inParts(data []byte, o point.Options, step int) (string, error) {
	form, err := point.Settle(data, o)
	if err != nil {
		return "", err
	}
	var b point.Batch
	var text string
	start, line := form.Start, form.Line
	for end := start; start < len(data); {
		end = min(end+step, len(data))
		part := data[start:end]
		if end < len(data) {
			part = part[:form.Cut(part)]
		}
		if err := b.DecodePart(form, part, line, nil); err != nil {
			return text, err
		}
		text += withLines(&b)
		start, line = start+len(part), line+strings.Count(string(part), string(rune(form.LineEnd)))
	}
	return text, nil
}

func is(names ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(names, func(parent string) bool { return point.Covers(parent, name) })
	}
}
