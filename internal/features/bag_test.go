package features

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func randomBag(rng *rand.Rand) *point.Batch {
	p := point.Point{Importance: pick(rng, 1.0, 1, 1, 0)}
	for range 1 + rng.IntN(8) {
		name := fmt.Sprint(pick(rng, "f", "f", "F", "x", "t=", "a long name "), rng.IntN(1<<rng.IntN(7)))
		if rng.IntN(30) == 0 {
			name = pick(rng, "ﬁ", "fi", "É", "t")
		}
		field := point.NumberField(name, pick(rng, 0, 1, 1, 2.5, -7))
		if rng.IntN(100) == 0 {
			field = pick(rng, point.TextField(name, "3"), point.TextField(name, "0 1 a"), point.TextField(name, ""), point.BoolField(name, true))
		}
		p.Fields = append(p.Fields, field)
	}
	return &point.Batch{Points: []point.Point{p}}
}

// A spec that speaks of any field has every record inspected the long way.
func TestBagsBindAsOtherRecordsDo(t *testing.T) {
	for seed, known := range []int{0, 0, 0, 0, 0, 0, maxFields - 100} {
		rng, bags := rand.New(rand.NewPCG(uint64(seed), 5)), 0
		quick, slow := newRig(t, wire.Spec{}), newRig(t, kinds("absent", "text"))
		for _, r := range []*rig{quick, slow} {
			r.learn(`{"f0":2,"label":1}`)
		}
		for from := 0; from < known; from += 1000 {
			counts := point.Point{Importance: 1}
			for i := from; i < min(from+1000, known); i++ {
				counts.Fields = append(counts.Fields, point.NumberField(fmt.Sprint("n", i), 1))
			}
			quick.bindOne(counts)
			slow.bindOne(counts)
		}
		for i := range 3000 {
			batch := randomBag(rng)
			var points [2]online.Point
			var faults [2]string
			for k, r := range []*rig{quick, slow} {
				_, err := r.Check(batch)
				if faults[k] = fmt.Sprint(err); err == nil {
					bags += min(len(r.work.bag), 1)
					r.bindPoint(batch, 0, &points[k])
				}
			}
			if a, b := points[0], points[1]; faults[0] != faults[1] || fmt.Sprint(a) != fmt.Sprint(b) {
				t.Fatalf("seed %d: %v gives %v, %s, and the long way %v, %s", seed, batch.Points[0].Fields, a, faults[0], b, faults[1])
			}
			if i == 1500 {
				quick.restart()
			}
		}
		if saved(quick.Binder) != saved(slow.Binder) || bags < 500 {
			t.Errorf("seed %d: the states differ, or only %d points were bags", seed, bags)
		}
	}
}

func TestNoveltyIsToldOfEveryNumberOfARecord(t *testing.T) {
	var spec wire.Spec
	spec.Novelty = true
	r := newRig(t, spec)
	r.learn(`{"a":2,"label":1}`, `{"b":1,"c":1,"d":1,"label":1}`, `{"c":3,"label":1}`)
	if words := r.Words(); len(words) != 1 || words[0].Value != 3 {
		t.Errorf("got %v", words)
	}
}
