package point_test

import (
	"math"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func frameOf(columns []string, points ...point.Point) string {
	return string((&point.Batch{Columns: columns, Points: points}).AppendFrame(nil))
}

// The layout is public, so its bytes are pinned.
func TestFrameLayout(t *testing.T) {
	const want = "\x89MGN\x01\x00\x01\x00\x00\x00" + "\x00" + "\x00" +
		"\x00" + "\x011" + "\x02" + "\x00\x00\x00\x00\x00\x00\x08\xc0" + "\x00\x00\x00\x00\x00\x00\x08\x40"
	if got := frameOf(nil, point.Vector(-3, 3).Labelled("1")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOptionsApplyToFrames(t *testing.T) {
	columns := []string{"a", "b", "zip", "kind"}
	run := func(o point.Options, frame, want string) {
		t.Helper()
		var b point.Batch
		if err := b.Decode([]byte(frame), o); err != nil || show(&b) != want {
			t.Errorf("got %s, %v; want %s", show(&b), err, want)
		}
	}
	run(point.Options{Label: "kind", Keep: is("a", "zip"), Text: is("zip")},
		frameOf(columns, point.Vector(1, math.Inf(1), 1234, 7)), "a,zip: 1 NaN zip=1234(1234) > 7")
	run(point.Options{Label: "kind", Keep: is("a")},
		frameOf(nil, point.Record(point.NumberField("a", 1), point.NumberField("b", math.Inf(1)), point.TextField("Kind", "u"))), "a=1(1) > u")
	run(point.Options{Unlabelled: true, LabelColumn: "kind"}, frameOf(columns, point.Vector(1, 2, 3, 4)), "a,b,zip: 1 2 3 > 4")
	run(point.Options{}, frameOf(nil, point.Point{Sparse: true, Index: []int32{5, 2}, Values: []float64{1, 2}, Label: " u "}), "2:2 5:1 > u *0")
	run(point.Options{}, frameOf(nil, point.Point{ID: `1,"label":2`, Importance: 1}), `#"1,\"label\":2"`)
}

func TestBadFrames(t *testing.T) {
	good := frameOf([]string{"a"}, point.Vector(1).Labelled("u").WithID("k").WithImportance(2), point.Vector(1).Labelled("1"))
	examples := []example{
		{good + "x", "! damaged"},
		{strings.Replace(good, "\x01", "\x03", 1), "! version 3"},
		{frameOf(nil, point.Vector(1)), "! line 1: the point has no label"},
		{frameOf(nil, point.Vector(1).Labelled("1"), point.Vector(0, math.Inf(-1)).Labelled("1")), `! line 2: field "x.1" is infinite`},
		{frameOf(nil, point.Vector(append(make([]float64, 20), math.Inf(1))...).Labelled("1")), `! field "x.20" is infinite`},
		{frameOf([]string{"a"}, point.Vector(1, 2).Labelled("1")), "! 2 values, but the frame names 1"},
		{frameOf([]string{"a", "A"}, point.Vector(1, 2).Labelled("1")), "! two columns"},
		{frameOf(nil, point.Vector(1).Labelled("1").WithImportance(math.NaN())), `! field "importance"`},
		{frameOf(nil, point.Point{Sparse: true, Values: []float64{1}, Label: "1"}), "! needs an index"},
	}
	for n := 4; n < len(good); n++ {
		examples = append(examples, example{good[:n], "! cut short"})
	}
	run(t, point.Options{}, examples)
}

func TestFramesOfBoundedSize(t *testing.T) {
	var b, part point.Batch
	if err := b.Decode([]byte("a,label\n"+strings.Repeat("1,u\n\n", 50)), point.Options{}); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{0, 100} {
		var got string
		for first := 0; first < len(b.Points); {
			var frame []byte
			frame, first = b.AppendFrameUpTo(nil, first, size)
			if err := part.Decode(frame, point.Options{}); err != nil || len(frame) > size && len(part.Points) > 1 {
				t.Fatalf("a frame of %d bytes and %d points for size %d: %v", len(frame), len(part.Points), size, err)
			}
			got += withLines(&part)
		}
		if got != withLines(&b) {
			t.Errorf("size %d gave\n%s", size, got)
		}
	}
}

func TestAFrameHasTheLowestVersionThatHoldsIt(t *testing.T) {
	plain, row := point.Vector(1).Labelled("u"), point.Point{Values: []float64{1}, Untyped: true, Label: "u"}
	for want, batches := range map[byte][][]point.Point{
		1: {{plain}, {point.Record(point.TextField("t", "hi"), point.NumberField("a", 1)).Labelled("u").WithID("k")}},
		2: {{plain, row}, {point.Record(point.TextField("t", "404")).Labelled("u"), plain}},
	} {
		for _, points := range batches {
			var b point.Batch
			frame := frameOf(nil, points...)
			if err := b.Decode([]byte(frame), point.Options{}); err != nil || frame[4] != want {
				t.Errorf("%s has version %d, not %d, or %v", show(&b), frame[4], want, err)
			}
		}
	}
	frame, next := (&point.Batch{Points: []point.Point{plain, row}}).AppendFrameUpTo([]byte("xy"), 0, 0)
	if next != 1 || frame[2+4] != 1 {
		t.Errorf("a point that was left out gave the version %d", frame[2+4])
	}
}
