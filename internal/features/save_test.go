package features

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

func samplePages(tb testing.TB) page.Set {
	r := newRig(tb, wire.Spec{})
	r.limit = 4
	r.learn("A,b,t,kind\n2,,one two,1\n1,,two three four five,1", `{"a":3,"tags":["x"],"n":1,"label":1}`, "1 1:2 900:1")
	r.restart()
	return r.stored
}

func TestLoadRefusesLostAndCutPages(t *testing.T) {
	whole := samplePages(t)
	for key, data := range whole {
		for _, damaged := range [][]byte{nil, data[:len(data)-1], append(slices.Clone(data), 0)} {
			pages := maps.Clone(whole)
			pages.Put(key, damaged)
			if _, err := Load(wire.Spec{}, pages); err == nil {
				t.Errorf("%s was loaded as %x, not %x", key, damaged, data)
			}
		}
	}
}

// Whatever loads must go on working, and save what loads again.
func FuzzLoad(f *testing.F) {
	p := samplePages(f)
	f.Add(p[headKey], p["f0"], p["c0"], p["n0"], p["m0"], uint64(1))
	f.Fuzz(func(t *testing.T, head, fields, columns, names, marks []byte, seed uint64) {
		b, err := Load(wire.Spec{}, page.Set{headKey: head, "f0": fields, "c0": columns, "n0": names, "m0": marks})
		if err != nil {
			return
		}
		r, rng := newRig(t, wire.Spec{}), rand.New(rand.NewPCG(seed, 5))
		r.Binder, r.limit = b, 4
		b.Save(r.stored.Put, true)
		for range 8 {
			batch := wildBatch(rng)
			_, _ = r.Read(&r.reader, batch, 0)
			_, _ = r.bind(batch)
		}
		NewChecker(wire.Spec{}, r.Schema())
		r.restart()
	})
}
