package page

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
)

type sample struct {
	n      int32
	ok     bool
	x      float64
	list   []float64
	name   string
	labels []string
}

func (s *sample) code(c *Coder) {
	Int(c, &s.n)
	c.Bool(&s.ok)
	c.Float(&s.x)
	c.Floats(&s.list)
	c.Text(&s.name)
	List(c, &s.labels, (*Coder).Text)
}

var whole = sample{-7, true, 0.1, []float64{1, -2}, "é", []string{"", "b"}}

func TestAPageIsReadWholeOrRefused(t *testing.T) {
	data := Encode(whole.code)
	var got sample
	if err := Decode(data, got.code); err != nil || !reflect.DeepEqual(got, whole) {
		t.Errorf("got %+v, %v", got, err)
	}
	bad := [][]byte{append(slices.Clone(data), 0), Encode((&sample{x: math.NaN()}).code)}
	for n := range data {
		bad = append(bad, data[:n])
	}
	for _, data := range bad {
		if err := Decode(data, new(sample).code); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(whole.code))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sample
		if Decode(data, first.code) != nil {
			return
		}
		if err := Decode(Encode(first.code), second.code); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

func TestDirtyYieldsEachMarkOnce(t *testing.T) {
	var d Dirty
	for _, n := range []int{200, 3, 64, 3} {
		d.Mark(n)
	}
	got := [][]int{slices.Collect(d.Select(true, 2)), slices.Collect(d.Select(false, 0)), slices.Collect(d.Select(false, 0))}
	if !reflect.DeepEqual(got, [][]int{{0, 1}, {3, 64, 200}, nil}) {
		t.Errorf("got %v", got)
	}
}
