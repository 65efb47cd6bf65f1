package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A workload writes a message of many points.
type workload struct {
	name, header string
	row          func(rng *rand.Rand) string
}

func joined(n int, sep string, part func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, sep)
}

// prose writes a record of 20 words from a vocabulary in which a few are common.
func prose(rng *rand.Rand, space string, first rune, letters, longest int) string {
	return `{"text":"` + joined(20, space, func(int) string {
		word := rand.New(rand.NewPCG(uint64(math.Pow(5000, rng.Float64())), 0))
		return joined(1+word.IntN(longest), "", func(int) string { return string(first + rune(word.IntN(letters))) })
	}) + `","label":1}`
}

var workloads = []workload{
	{"vector2", "", func(*rand.Rand) string { return "2,3,1" }},
	{"header32", joined(32, ",", func(i int) string { return fmt.Sprint("Col", i) }) + ",label\n", func(*rand.Rand) string { return strings.Repeat("2,", 32) + "1" }},
	{"mixed12", "a,b,c,d,e,f,g,h,p,q,r,s,label\n", func(rng *rand.Rand) string {
		return strings.Repeat("2,", 8) + joined(4, ",", func(int) string { return fmt.Sprint("v", rng.IntN(20)) }) + ",1"
	}},
	{"record2", "", func(*rand.Rand) string { return `{"x":2,"y":3,"label":1}` }},
	{"record32", "", func(*rand.Rand) string {
		return "{" + joined(32, ",", func(i int) string { return fmt.Sprintf(`"F%d":2`, i*7%32) }) + `,"label":1}`
	}},
	{"recased", "", func(rng *rand.Rand) string {
		return pick(rng, `{"Ünï":2,"t":"Привет","label":1}`, `{"ÜNÏ":2,"T":"`+strings.Repeat("Long", 30)+`","label":1}`)
	}},
	{"words20", "", func(rng *rand.Rand) string {
		return `{"text":"` + joined(20, " ", func(int) string { return fmt.Sprint("Word", rng.IntN(10_000)) }) + `","label":1}`
	}},
	{"english20", "", func(rng *rand.Rand) string { return prose(rng, " ", 'a', 26, 8) }},
	{"russian20", "", func(rng *rand.Rand) string { return prose(rng, " ", 'а', 32, 8) }},
	{"chinese20", "", func(rng *rand.Rand) string { return prose(rng, "", '一', 2000, 1) }},
	{"libsvm32", "", func(*rand.Rand) string {
		return "1 " + joined(32, " ", func(i int) string { return fmt.Sprint(i+1, ":2") })
	}},
	{"sparse50", "", func(rng *rand.Rand) string {
		return "1 " + joined(50, " ", func(i int) string { return fmt.Sprint(20_000*i+1+rng.IntN(20_000), ":2") })
	}},
}

// warm returns a rig that has learned the workload's batch once.
func (w workload) warm(tb testing.TB, points int) (*rig, *point.Batch) {
	rng, r := rand.New(rand.NewPCG(1, 6)), newRig(tb, wire.Spec{})
	batch := r.decode(w.header+joined(points, "\n", func(int) string { return w.row(rng) }), false)
	if _, err := r.Check(batch); err != nil {
		tb.Fatal(err)
	}
	bindAll(r, batch)
	return r, batch
}

func bindAll(r *rig, batch *point.Batch) {
	var out online.Point
	for i := range batch.Points {
		r.bindPoint(batch, i, &out)
	}
}

func readAll(r *rig, batch *point.Batch) {
	for i := range batch.Points {
		if _, err := r.Read(&r.reader, batch, i); err != nil {
			r.tb.Fatal(err)
		}
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	for _, w := range workloads {
		r, batch := w.warm(t, 50)
		if n := testing.AllocsPerRun(5, func() { bindAll(r, batch); readAll(r, batch) }); n > 0 {
			t.Errorf("%s: %v allocations", w.name, n)
		}
	}
}

func TestRowsOfNumbersAreNotCopied(t *testing.T) {
	for _, w := range workloads[:2] {
		r, batch := w.warm(t, voters)
		var out online.Point
		if r.bindPoint(batch, 1, &out); &out.Dense[0] != &batch.Points[1].Values[0] {
			t.Errorf("%s is copied", w.name)
		}
	}
}

func BenchmarkPoint(b *testing.B) {
	steps := []struct {
		name string
		run  func(*rig, *point.Batch)
	}{{"check", func(r *rig, batch *point.Batch) { _, _ = r.Check(batch) }}, {"bind", bindAll}, {"read", readAll}}
	for _, w := range workloads {
		for _, step := range steps {
			b.Run(w.name+"/"+step.name, func(b *testing.B) {
				points := 1000
				if w.name == "sparse50" {
					points = 40_000 // enough for most of a million indices
				}
				r, batch := w.warm(b, points)
				for b.Loop() {
					step.run(r, batch)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*points), "ns/point")
			})
		}
	}
}

// BenchmarkDistinct shows how the time for a new feature grows with their number.
func BenchmarkDistinct(b *testing.B) {
	for _, n := range []int{40_000, 400_000, 4_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			p := point.Point{Sparse: true, Index: make([]int32, 20), Values: make([]float64, 20), Importance: 1}
			for b.Loop() {
				r := newRig(b, wire.Spec{})
				for from := 0; from < n; from += len(p.Index) {
					for i := range p.Index {
						p.Index[i], p.Values[i] = int32(1000+from+i), 1
					}
					r.bindOne(p)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/feature")
		})
	}
}
