package page

import (
	"errors"
	"math"
	"math/rand/v2"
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

func TestPackedNumbersComeBackWithTheirBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		values, got, others := make([]float64, n), make([]float64, n), 0
		for i, share := 0, random.Float64(); i < n; i++ {
			if values[i] = 1; random.Float64() < share {
				values[i], others = []float64{0, math.Copysign(0, -1), random.NormFloat64()}[random.IntN(3)], others+1
			}
		}
		data := Encode(func(c *Coder) { c.Packed(values, 1) })
		if want := min(8*n, 8+(n+7)/8+8*others); len(data) != want || len(data)*MostPacking < 8*n {
			t.Fatalf("%d of %d numbers take %d bytes, want %d", others, n, len(data), want)
		}
		// A reader needs no usual number, and also takes what Array wrote.
		for _, data := range [][]byte{data, Encode(func(c *Coder) { c.Array(values) })} {
			err := Decode(data, func(c *Coder) { c.Packed(got, 7) })
			if err != nil || !slices.EqualFunc(got, values, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("%v came back as %v, %v", values, got, err)
			}
		}
	}
}

func FuzzPacked(f *testing.F) {
	f.Add(Encode(func(c *Coder) { c.Packed([]float64{0, 0, 0, 2, 0, 0, 0, 0, 0, 3}, 0) }), uint8(10))
	f.Add(Encode(func(c *Coder) { c.Packed([]float64{0, 0, 0, math.NaN()}, 0) }), uint8(4))
	f.Fuzz(func(t *testing.T, data []byte, n uint8) {
		values := make([]float64, n)
		if Decode(data, func(c *Coder) { c.Packed(values, 0) }) == nil && slices.ContainsFunc(values, func(x float64) bool { return x-x != 0 }) {
			t.Errorf("%v are not all finite", values)
		}
	})
}

func TestAQueueKeepsItsItemsAndLittleRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var q Queue[int]
	var want []int
	for step := range 20_000 {
		if len(want) > 0 && random.IntN(10) < []int{3, 5, 8, 5}[step/2500%4] {
			q.Pop()
			want = want[1:]
		} else {
			full := len(q.items) == cap(q.items)
			q.Push(step)
			if want = append(want, step); full && len(q.room) > 2*len(want)+queueGrain {
				t.Fatalf("%d items were moved to room for %d", len(want), len(q.room))
			}
		}
		if !slices.Equal(q.Items(), want) {
			t.Fatalf("step %d: got %v, want %v", step, q.Items(), want)
		}
	}
}
