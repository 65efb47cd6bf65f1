package point_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

var fuzzOptions = []point.Options{
	{},
	{Unlabelled: true, Width: 2, LabelColumn: "k"},
	{Unlabelled: true, Foreign: true, Keep: is("a")},
	{Unlabelled: true, Width: 1, IsClass: is("1"), Known: &point.Known{Columns: []point.Column{{Name: "t", Kind: point.Text}}}},
	{Width: 2, IsClass: is("1"), Known: &point.Known{Columns: []point.Column{{Name: "a", Kind: point.Number}, {Name: "t", Kind: point.Text}}, AfterLabel: 2}},
	{Label: "a.b", Keep: is("a", "t"), Text: is("t", "x2")},
	{Ignore: []string{"a", "x1"}},
}

// fuzz holds a decoder to what models rely on: sound points, which a frame carries unchanged.
func fuzz(f *testing.F, format point.Format, seeds ...string) {
	for i, seed := range seeds {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(i+1))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		o := fuzzOptions[int(choice)%len(fuzzOptions)]
		o.Format = format
		var b, again point.Batch
		if form, err := point.Settle(data, o); err == nil {
			rest := data[form.Start:]
			_ = b.DecodePart(form, rest[:form.Cut(rest)], 1, func(*point.Error) {})
			checkSound(t, &b)
		}
		if b.Decode(data, o) != nil {
			return
		}
		checkSound(t, &b)
		if err := again.Decode(b.AppendFrame(nil), point.Options{Unlabelled: true}); err != nil || show(&again) != show(&b) {
			t.Fatalf("the frame of %s gave %s, %v", show(&b), show(&again), err)
		}
	})
}

func checkSound(t *testing.T, b *point.Batch) {
	t.Helper()
	for _, p := range b.Points {
		switch {
		case slices.ContainsFunc(p.Values, func(v float64) bool { return math.IsInf(v, 0) }),
			slices.ContainsFunc(p.Fields, func(f point.Field) bool { return f.Number-f.Number != 0 }),
			!(p.Importance >= 0) || math.IsInf(p.Importance, 0),
			p.ID != "" && !json.Valid([]byte(p.ID)),
			p.Sparse && (len(p.Index) != len(p.Values) || !slices.IsSorted(p.Index)),
			len(b.Columns) > 0 && len(b.Columns) != len(p.Values):
			t.Fatalf("unsound point %+v under %q", p, b.Columns)
		}
	}
}

func FuzzJSON(f *testing.F) {
	fuzz(f, point.JSON, `{"y":1,"x":[-3,"3",null,"t"],"id":7}`, `[{"a":{"b":[1,"\u00e9"]},"class":NaN,"label":1}]`, "[1,2]\n{\"importance\":2,\"t\":[\"1\"]}")
}

func FuzzRows(f *testing.F) {
	fuzz(f, point.CSV, "-3,3,1\n", "Title\n;a;t;id;label\n0;1,5;\"a\"\"\nb\";k;u\r\n", "# a b k\n1 2 3\n", "label\tt\nu\t\"open\nv\t(1,234.5%)\n")
}

func FuzzLIBSVM(f *testing.F) {
	fuzz(f, point.LIBSVM, "+1 qid:3 2:3 0:-3e2 # note\n-1\n", "1:nan 2:true\r")
}

func FuzzARFF(f *testing.F) {
	fuzz(f, point.ARFF, shopHeader+"1,S,'a\\'b',no,{2}\n{0 ?,3 yes} % note\n", "@attribute k {0,1}\r@attribute t date 'yyyy'\r@attribute a real\r@data\r{2 1}")
}

func FuzzFastText(f *testing.F) {
	fuzz(f, point.FastText, "__label__a so good\nbad __label__1, __label__1\r\n", "no label\n__label__")
}

func FuzzAnyFormat(f *testing.F) {
	fuzz(f, "", `b'{"a":1}'`, "1 |f a b", "1, 2 1:1", "% a\n@relation r", "PK\x03\x04\x00", "a,b\n,\n\"x,u\ny\",u\n,")
}

func FuzzFrame(f *testing.F) {
	fuzz(f, point.Binary,
		frameOf([]string{"a", "t"}, point.Vector(1, 2).Labelled("1"), point.Vector(1, math.NaN()).Labelled("u").WithID("k").WithImportance(2)),
		frameOf(nil, point.SparseVector(map[int32]float64{3: 1, 1: 2}).Labelled("u"),
			point.Record(point.BoolField("a.b", true), point.ItemField("t", "v")).Labelled("u")))
}

// Records that are read together, the quick way, are those that are read alone and the slow way.
func FuzzRecords(f *testing.F) {
	f.Add(`{"a":1,"b": 2.5, "c3":-1e3,"Label":1,"z":4}`, `{"x":{"f1":1,"f2":2,"id":3,"y":4},"Label":2}`, "")
	f.Add(`{"a":1,"b":2,"k9":3,"c":"\u00e9"}`, `{"a":1,"b":1e999,"k9":1}`, "K9")
	f.Add(`{"a":1,"":2,"y":3,"importance":2,"label":1}{`, `{"a":1,"b":2,"class":"u"} `, "")
	f.Add(`{"a":1,"label":1}`, `{"a":1,"class":1}`, "")
	f.Fuzz(func(t *testing.T, first, second, label string) {
		messages, labelName := []string{first, second, first}, ""
		var together, alone point.Batch
		together.DecodeRecords(len(messages), func(i int) []byte { return []byte(messages[i]) }, point.Options{LabelColumn: label})
		for i, message := range messages {
			err := alone.Decode([]byte(message), point.Options{Format: point.JSON, LabelColumn: label, Keep: func(string) bool { return true }})
			want := point.Point{Importance: 1, Line: 1}
			if err == nil && alone.Single && strings.HasPrefix(strings.TrimLeft(message, " \t\r\n\x1a"), "{") && (labelName == "" || alone.LabelName == labelName) {
				want, labelName = alone.Points[0], alone.LabelName
			}
			if got := together.Points[i]; fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
				t.Fatalf("%q is read as %#v, want %#v", message, got, want)
			}
		}
	})
}
