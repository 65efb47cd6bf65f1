package features

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// bindOne binds a point without describing it.
func (r *rig) bindOne(p point.Point) (out online.Point) {
	r.batch.Columns, r.batch.Points = nil, append(r.batch.Points[:0], p)
	if _, err := r.Check(&r.batch); err != nil {
		r.tb.Fatal(err)
	}
	r.bindPoint(&r.batch, 0, &out)
	return out
}

func TestValuesThatNeverRepeat(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn(`{"t":"rare","label":1}`, `{"t":"rare","label":1}`)
	for i := range 3 * probation {
		// Each of these words comes twice, a thousand points apart.
		word := "w" + strconv.Itoa(i%1000+i/2000*1000)
		fields := []point.Field{point.TextField("ip", "a"+strconv.Itoa(i))}
		if i%100 == 0 {
			fields = append(fields, point.TextField("t", word))
		}
		r.bindOne(point.Record(fields...))
	}
	if most := probation + 3*probation/200 + 20; r.Slots() > most || r.Size() > 6<<20 {
		t.Errorf("%d slots in %d bytes, want at most %d slots", r.Slots(), r.Size(), most)
	}
	r.restart()
	if got, _ := r.read(`{"t":"rare w0 w100000","ip":"a0"}`); got != "| t=rare t=w0 t=w100000" {
		t.Errorf("got %q", got)
	}
	if got := r.learn(`{"t":"new","label":1}`); got != "| t=new" {
		t.Errorf("got %q", got)
	}
}

func TestEveryIndexIsKept(t *testing.T) {
	r := newRig(t, wire.Spec{})
	const n = 3 * probation
	for i := int32(0); i < n; i += 2 {
		r.bindOne(point.Point{Sparse: true, Index: []int32{1000 + 4096*i, 1000 + 4096*(i+1)}, Values: []float64{1, 1}, Importance: 1})
	}
	if r.Slots() != n || r.Columns() != 0 || len(r.forgotten) > 0 {
		t.Errorf("%d slots, %d columns, %d forgotten", r.Slots(), r.Columns(), len(r.forgotten))
	}
	r.restart()
	r.learn("1 7:1")
	changed := 0
	r.Save(func(_ string, data []byte) { changed += len(data) }, false)
	if changed > 16<<10 {
		t.Errorf("one new index makes a commit of %d bytes", changed)
	}
	r.Save(func(key string, _ []byte) { t.Errorf("%s is saved again", key) }, false)
}

// A plain map, told only what the Target is told, must agree on every slot.
func TestEvictionAtTheLimit(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 4))
		r := newRig(t, wire.Spec{})
		r.limit = pick(rng, 1, 5, 64, 200, 1500)
		names := map[int32]string{}
		for step := range 1500 {
			words := map[string]bool{}
			var fields []point.Field
			for range 1 + rng.IntN(8) {
				word := strings.Repeat("w", 1+rng.IntN(2)*20) + strconv.Itoa(rng.IntN(pick(rng, 10, 3000)))
				fields, words["t="+word] = append(fields, point.ItemField("t", word)), true
			}
			r.forgotten = nil
			p := r.bindOne(point.Record(fields...))
			for _, slot := range r.forgotten {
				if words[names[slot]] {
					t.Fatalf("seed %d: %s lost its slot to its own point", seed, names[slot])
				}
				delete(names, slot)
			}
			if len(p.Index) != min(len(words), r.limit) || r.Slots() > r.limit {
				t.Fatalf("seed %d: %d words have %d of %d slots", seed, len(words), len(p.Index), r.Slots())
			}
			for _, slot := range p.Index {
				name := r.Name(int(slot))
				if old, used := names[slot]; !words[name] || used && old != name {
					t.Fatalf("seed %d: slot %d was %q, and is %q", seed, slot, old, name)
				}
				names[slot] = name
			}
			if step%500 == 499 {
				r.restart() // which also refuses a name that has two slots
			}
		}
	}
}

func TestUsefulSlotsOutliveNoiseAtTheLimit(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.limit = 100
	r.learn(`{"t":"rare","label":1}`, `{"t":"rare","label":1}`)
	for i := range 1000 {
		r.bindOne(point.Record(point.TextField("t", "a"+strconv.Itoa(i))))
	}
	if got, _ := r.read(`{"t":"rare"}`); got != "| t=rare" {
		t.Errorf("got %q", got)
	}
}

func TestCountlessFieldNames(t *testing.T) {
	r := newRig(t, wire.Spec{})
	checker := remoteChecker(r)
	for i := range 2 * maxFields {
		name := "f" + strconv.Itoa(i)
		p := r.bindOne(point.Record(point.NumberField(name, 2)))
		if len(p.Index) == 0 && !slices.Contains(p.Dense, 2) || checker.Check(&r.batch, 0) != nil {
			t.Fatalf("%s does not teach", name)
		}
	}
	r.restart()
	if r.Columns() > columnBudget(1) || len(r.Schema().Kinds) != maxFields || checker.shape.count != maxFields {
		t.Errorf("%d columns and %d kinds", r.Columns(), len(r.Schema().Kinds))
	}
	if got := r.learn(`{"late":"ink","n":3,"label":1}`); !strings.HasSuffix(got, "| late=ink n:3") {
		t.Errorf("got %q", got)
	}
}

func TestLongNamesAndValues(t *testing.T) {
	r := newRig(t, wire.Spec{})
	name, word := strings.Repeat("É", 400), strings.Repeat("ü", 100_000)
	message := fmt.Sprintf(`{"%[1]s1":2,"%[1]s2":3,"%[1]s3":"%[2]sa %[2]sb","label":1}`, name, word)
	want := r.learn(message)
	r.restart()
	if got, _ := r.read(strings.ToLower(message)); got != want || r.Columns() != 2 || r.Slots() != 2 {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, name := range r.Names() {
		if len(name) > maxKey || !utf8.ValidString(name) {
			t.Errorf("%q is not a good name", name)
		}
	}
}

func TestWidestVector(t *testing.T) {
	r := newRig(t, wire.Spec{})
	_, err := r.Check(&point.Batch{Points: []point.Point{point.Vector(make([]float64, online.MaxColumns+1)...)}})
	if fault, ok := errors.AsType[*point.Error](err); !ok || !fault.Limit {
		t.Errorf("got %v, want a limit", err)
	}
	r.bindOne(point.Vector(make([]float64, online.MaxColumns)...))
	r.restart()
	if p := r.bindOne(point.Record(point.NumberField("x1", 2), point.NumberField("more", 2))); len(p.Dense) != online.MaxColumns || len(p.Index) != 1 {
		t.Errorf("%d columns and %d slots", len(p.Dense), len(p.Index))
	}
}

func TestOnceSlotsAreReusedAPairMustComeTwice(t *testing.T) {
	const long = "a1 b1 c1 d1 e1 f1 g1 h1 i1 j1"
	record := func(text string) string { return `{"t":"` + text + `","label":1}` }
	r := newRig(t, wire.Spec{})
	r.limit = 40
	if got := r.learn(record("a1 b1")); got != "| t=a1 t=a1 b1 t=b1" {
		t.Fatalf("at first, got %q", got)
	}
	for i := 0; len(r.forgotten) == 0; i++ {
		r.learn(record(fmt.Sprintf("v%d w%[1]d", i)))
	}
	r.limit = 1000
	for text, pair := range map[string]string{"k1 m1": "t=k1 m1", long: "t=i1 j1"} {
		if got := r.learn(record(text)); strings.Contains(got, pair) || !strings.Contains(got, "t="+text[:2]) {
			t.Errorf("the first time, got %q", got)
		}
		r.restart()
		if got := r.learn(record(text)); !strings.Contains(got, pair) {
			t.Errorf("the second time, got %q", got)
		}
	}
	if got := r.learn(`{"u":"k1 m1","label":1}`); got != "| u=k1 u=m1" {
		t.Errorf("in another field, got %q", got)
	}
}
