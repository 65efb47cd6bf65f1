package features

import (
	"slices"
	"testing"

	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func TestAnIdleBinderHoldsNoMessage(t *testing.T) {
	r := newRig(t, wire.Spec{})
	idle := func(after string) {
		t.Helper()
		w := &r.work
		if w.checked != nil || w.header.batch != nil ||
			slices.ContainsFunc(w.cells[:cap(w.cells)], func(c cell) bool { return c != cell{} }) ||
			slices.ContainsFunc(w.fresh[:cap(w.fresh)], func(n newcomer) bool { return n.key != "" }) {
			t.Fatalf("something is left of %s", after)
		}
	}
	for _, message := range []string{
		`{"x":{"a":2.5,"t":"one two two"},"label":1}`, `{"x":{"a":3.5},"label":1}`, "a,t,label\n1,three,0\n2,four,1\n",
	} {
		if _, err := r.Check(r.decode(message, false)); err != nil {
			t.Fatal(err)
		}
		r.Abandon()
		idle("checking " + message)
		r.learn(message)
		idle("learning " + message)
	}
}

func TestAnIndexOutranksAFieldOfItsName(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn("1 500:1")
	p := point.SparseVector(map[int32]float64{500: 2.5})
	p.Fields = []point.Field{point.NumberField("x500", 7)}
	got, err := r.Read(&r.reader, &point.Batch{Points: []point.Point{p}}, 0)
	if err != nil || !slices.Equal(got.Value, []float64{2.5}) {
		t.Fatalf("got %v, %v", got.Value, err)
	}
}
