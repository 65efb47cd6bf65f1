package point_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/margin/margin/point"
)

func TestFormatOf(t *testing.T) {
	for _, f := range []point.Format{point.JSON, point.CSV, point.TSV, point.LIBSVM, point.ARFF, point.FastText, point.Binary} {
		if got, err := point.FormatOf(strings.ToUpper(f.ContentType())+"; charset=utf-8", nil); got != f || err != nil {
			t.Errorf("the type of %s gave %s, %v", f, got, err)
		}
	}
	for _, name := range []string{"application/x-ndjson", "application/cloudevents+json", "text/plain", ""} {
		if got, err := point.FormatOf(name, []byte(" [1]")); got != point.JSON || err != nil {
			t.Errorf("%q gave %s, %v", name, got, err)
		}
	}
	if _, err := point.FormatOf("application/xml", nil); err == nil || !strings.Contains(err.Error(), "text/csv") {
		t.Errorf("an unknown type gave %v", err)
	}
}

func TestSingleAndLabelName(t *testing.T) {
	for in, want := range map[string]string{
		`{"a":1,"Class":1}`: "true Class", `[{"x":[1],"y":1}]`: "false y", `[1,2]`: "true ", `[[1,2]]`: "false ",
		"1,2": "true ", "1,2\n3,4": "false ", "a,label\n1,2": "false label", "1 1:2": "true ", `{"a":1} {"a":2}`: "false ",
	} {
		var b, again point.Batch
		o := point.Options{Unlabelled: true}
		err := errors.Join(b.Decode([]byte(in), o), again.Decode(b.AppendFrame(nil), o))
		for _, b := range []*point.Batch{&b, &again} {
			if got := fmt.Sprint(b.Single, " ", b.LabelName); got != want || err != nil {
				t.Errorf("%q gave %q, %v; want %q", in, got, err, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(levels int) string {
		return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels-1) + `,"label":1}`
	}
	for name, input := range map[string]func(over int) string{
		"depth":  func(over int) string { return nest(point.MaxDepth + over) },
		"field":  func(over int) string { return `{"label":1,"` + strings.Repeat("n", point.MaxName+over) + `":1}` },
		"column": func(over int) string { return strings.Repeat("n", point.MaxName+over) + ",label\n1,1" },
		"id":     func(over int) string { return `{"id":"` + strings.Repeat("i", point.MaxID+over) + `"}` },
		"values": func(over int) string { return `{"y":1,"x":[0` + strings.Repeat(",0", point.MaxFeatures-1+over) + "]}" },
		"line":   func(over int) string { return "t,label\n" + strings.Repeat("t", point.MaxLine-2+over) + ",u" },
		"index":  func(over int) string { return fmt.Sprintf("1 %d:1", int64(math.MaxInt32)+int64(over)) },
		"long path": func(over int) string {
			return `{"label":1,"` + strings.Repeat("n", 1000) + `":[0` + strings.Repeat(",0", 100+over*50_000) + "]}"
		},
	} {
		var b point.Batch
		if err := b.Decode([]byte(input(0)), point.Options{}); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		err := b.Decode([]byte(input(1)), point.Options{})
		if e, ok := errors.AsType[*point.Error](err); !ok || !e.Limit || len(e.Error()) > 300 {
			t.Errorf("%s past the limit: %.300v", name, err)
		}
	}
	var b point.Batch
	if err := b.Decode([]byte(nest(1000)), point.Options{Keep: is("b")}); err != nil {
		t.Errorf("a field that is not kept was an error: %v", err)
	}
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	for _, in := range []string{
		`{"x":[-3.25,3],"y":1}`,
		`{"Geo":{"Lat":1},"tags":["a\n"],"id":"k","class":"u"}`,
		"-3,3,1",
		"Title\nA;B;Text;ID;Label\n-3,5;1;\"a \"\"b\"\"\";k;u\n",
		strings.Repeat("1,", 200) + "u",
		"1 3:1 2:1",
		frameOf([]string{"a"}, point.Vector(1).Labelled("u").WithID("k").WithImportance(2)),
	} {
		var b point.Batch
		data := []byte(in)
		decode := func() {
			if err := b.Decode(data, point.Options{}); err != nil {
				t.Fatal(err)
			}
		}
		decode()
		if n := testing.AllocsPerRun(10, decode); n > 0 {
			t.Errorf("%.40q allocates %v times", in, n)
		}
	}
}

// numbersOf is a point's values as bits, whichever way they came.
func numbersOf(p point.Point) (bits []uint64) {
	for _, v := range p.Values {
		bits = append(bits, math.Float64bits(v))
	}
	for _, f := range p.Fields {
		bits = append(bits, math.Float64bits(f.Number))
	}
	return bits
}

func TestEveryFormGivesTheSamePoints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 6).Draw(t, "width")
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.Float64(), width, width), 1, 20).Draw(t, "rows")
		verb := rapid.SampledFrom([]string{"%v", "%.17g", "%.18e"}).Draw(t, "verb")
		labels := rapid.SampledFrom([][]string{{"-1", "1"}, {"0", "10", "2.5"}}).Draw(t, "labels")
		var want point.Batch
		for _, row := range rows {
			want.Points = append(want.Points, point.Vector(row...).Labelled(rapid.SampledFrom(labels).Draw(t, "label")))
		}
		// write fills in a row's values for V and its label for L, and in a value its position for K.
		write := func(row, value, sep string) (text string) {
			for _, p := range want.Points {
				var cells []string
				for k, v := range p.Values {
					cells = append(cells, strings.NewReplacer("K", fmt.Sprint(k+1), "V", fmt.Sprintf(verb, v)).Replace(value))
				}
				text += strings.NewReplacer("V", strings.Join(cells, sep), "L", p.Label).Replace(row)
			}
			return text
		}
		header := "label" + strings.Join([]string{";a", ";b", ";c", ";d", ";e", ";f"}[:width], "") + "\r\n"
		for name, text := range map[string]string{
			"vector":     write(`{"x":[V],"y":L}`+"\n", "V", ","),
			"strings":    write(`{"label":"L","x":[V]}`, `"V"`, ", "),
			"record":     write(`{V,"label":L}`+"\n", `"xK":V`, ","),
			"named":      "[" + strings.TrimSuffix(write(`{"x":{V},"label":L},`, `"xK":V`, ","), ",") + "]",
			"csv":        "# a note\n" + strings.ReplaceAll(header[6:len(header)-2], ";", ",") + ",kind\n" + write("V,L\n", "V", ","),
			"tsv":        write("V\tL\n", "V", "\t"),
			"semicolons": header + strings.ReplaceAll(write("L;V\r\n", "V", ";"), ".", ","),
			"spaces":     write("V L\n", "V", " "),
			"libsvm":     write("L V\n", "K:V", " "),
			"frame":      string(want.AppendFrame(nil)),
		} {
			var b point.Batch
			if err := b.Decode([]byte(text), point.Options{}); err != nil || len(b.Points) != len(rows) {
				t.Fatalf("%s gave %d points, %v, from\n%s", name, len(b.Points), err, text)
			}
			for i, p := range b.Points {
				if w := want.Points[i]; p.Label != w.Label || !slices.Equal(numbersOf(p), numbersOf(w)) {
					t.Fatalf("%s gave %s for %s, from\n%s", name, showPoint(p), showPoint(w), text)
				}
			}
		}
	})
}
