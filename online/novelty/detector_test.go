package novelty

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

type source func(r *rand.Rand) Point

func columns(n int, value func(r *rand.Rand) float64) source {
	return func(r *rand.Rand) (p Point) {
		for range n {
			p.Dense = append(p.Dense, value(r))
		}
		return p
	}
}

func normal(n int) source { return columns(n, (*rand.Rand).NormFloat64) }

// words gives n fields, each with so many words of a vocabulary in which few are common.
func words(fields, each int, vocabulary uint64) source {
	return func(r *rand.Rand) (p Point) {
		zipf := rand.NewZipf(r, 1.2, 2, vocabulary-1)
		for f := range fields {
			for range each {
				p.Words = append(p.Words, Word{Field: string(rune('a' + f)), Slot: int32(zipf.Uint64())*int32(fields) + int32(f), Value: 1})
			}
		}
		return p
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 3)) }

func teach(d *Detector, r *rand.Rand, n int, next source) *Detector {
	for range n {
		d.Learn(new(next(r)), nil)
	}
	return d
}

func taught(r *rand.Rand, n int, next source) *Detector { return teach(new(New()), r, n, next) }

func (d *Detector) of(x ...float64) float64 { return d.Novelty(&Point{Dense: x}, new(Scratch)) }

func (d *Detector) passing(r *rand.Rand, n int, next source, level float64) (share float64) {
	var s Scratch
	for range n {
		if d.Novelty(new(next(r)), &s) > level {
			share += 1 / float64(n)
		}
	}
	return share
}

var mixes = map[string]source{
	"one column":  normal(1),
	"80 columns":  normal(80),
	"heavy tails": columns(4, func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) }),
	"flags":       columns(12, func(r *rand.Rand) float64 { return math.Floor(r.Float64() + 0.15) }),
	"counts":      columns(2, func(r *rand.Rand) float64 { return math.Floor(2 * r.ExpFloat64()) }),
	"gaps":        columns(6, func(r *rand.Rand) float64 { return math.Sqrt(r.NormFloat64() + 1.3) }),
	"categories":  words(4, 1, 30),
	"text":        words(1, 12, 20000),
}

func TestOneUsualPointInAHundredIsNovel(t *testing.T) {
	for name, next := range mixes {
		r := seeded(1)
		d := taught(r, 6000, next)
		if share := d.passing(r, 6000, next, Novel); share < 0.005 || share > 0.02 {
			t.Errorf("%s: %.4f pass 0.99", name, share)
		}
		if share := d.passing(r, 1000, next, 0.8); share < 0.14 || share > 0.25 {
			t.Errorf("%s: %.4f pass 0.8", name, share)
		}
	}
}

func TestAValueThatIsCommonIsNeverNovel(t *testing.T) {
	for _, values := range []int{1, 2, 5} {
		r := seeded(2)
		next := func(r *rand.Rand) Point {
			v := r.IntN(values)
			return Point{Dense: []float64{float64(v)}, Words: []Word{{Slot: int32(v), Value: 1}}}
		}
		d := taught(r, 200, next)
		for range 20 {
			if share := teach(d, r, 300, next).passing(r, 50, next, Novel); share > 0 {
				t.Fatalf("%d values, after %d points: %v pass", values, d.seen, share)
			}
		}
	}
}

func TestPointsBeyondAllThatWereSeenKeepTheirOrder(t *testing.T) {
	near50 := columns(1, func(r *rand.Rand) float64 { return 50 + r.NormFloat64() })
	for name, first := range map[string][]float64{"clean": {}, "wild first": {9999}, "wild later": {50, 51, 49, 50, 52, 9999}} {
		d, r := new(New()), seeded(3)
		for _, x := range first {
			d.Learn(&Point{Dense: []float64{x}}, nil)
		}
		teach(d, r, 500, near50)
		last := Novel
		for _, x := range []float64{60, 100, 1e5, 1e7, 1e12} {
			got := d.of(x)
			if got <= Novel || got >= 1 || got <= last && len(first) == 0 {
				t.Errorf("%s: %v has the novelty %v, after %v", name, x, got, last)
			}
			last = got
		}
		if d.Learn(&Point{Dense: []float64{9999}}, nil); d.of(60) < Novel || d.of(9999) < Novel || d.of(50) > 0.5 {
			t.Errorf("%s: after one 9999, 50, 60 and 9999 have %v, %v and %v", name, d.of(50), d.of(60), d.of(9999))
		}
	}
}

func TestUsualValuesInAnOddCombinationAreNovel(t *testing.T) {
	d := taught(seeded(4), 2000, func(r *rand.Rand) Point {
		x := r.NormFloat64()
		return Point{Dense: []float64{r.NormFloat64(), x, 1e6 + 1e3*(x+0.1*r.NormFloat64()), r.NormFloat64()}}
	})
	p, s := &Point{Dense: []float64{0, 1, 1e6 - 1e3, 0}}, new(Scratch)
	got := d.Novelty(p, s)
	if causes := d.Explain(p, s, 2); got < Novel || len(causes) != 2 || causes[0].Column*causes[1].Column != 2 {
		t.Errorf("the novelty is %v, for %v", got, causes)
	}
}

func TestCommonCategoriesWithWhatNeverGoesWithThemAreNovel(t *testing.T) {
	sale := func(r *rand.Rand, country, currency, price int32) Point {
		return Point{
			[]float64{r.NormFloat64(), 10*float64(price) + r.NormFloat64()},
			[]Word{{Field: "country", Slot: country, Value: 1}, {Field: "currency", Slot: 10 + currency, Value: 1}, {Field: "day", Slot: 20 + r.Int32N(7), Value: 1}},
		}
	}
	r, s := seeded(9), new(Scratch)
	d := taught(r, 3000, func(r *rand.Rand) Point { k := r.Int32N(4); return sale(r, k, k/2, k%2) })
	for _, c := range []struct {
		point Point
		want  []string
	}{{sale(r, 0, 1, 0), []string{"country", "currency"}}, {sale(r, 0, 0, 1), []string{"", "country"}}} {
		got, fields := d.Novelty(&c.point, s), []string{}
		for _, cause := range d.Explain(&c.point, s, 2) {
			fields = append(fields, cause.Field)
		}
		if slices.Sort(fields); got < Novel || !slices.Equal(fields, c.want) {
			t.Errorf("%v has the novelty %v, for the fields %q", c.point, got, fields)
		}
	}
}

func TestALevelThatHasMovedBecomesUsualAndTheOldOneNovel(t *testing.T) {
	for _, level := range []float64{10, 1e9} {
		r := seeded(5)
		moved := columns(2, func(r *rand.Rand) float64 { return level + r.NormFloat64() })
		d := teach(taught(r, 20000, normal(2)), r, 400, moved)
		if share := d.passing(r, 500, moved, Novel); share > 0.03 {
			t.Errorf("at %v, %v pass", level, share)
		}
		if teach(d, r, 10*horizon, moved); d.of(0, 0) < Novel {
			t.Errorf("at %v, the old level has the novelty %v", level, d.of(0, 0))
		}
	}
}

func (d *Detector) save(to page.Set, all bool) page.Set {
	d.Walk(&learner.Walker{Put: to.Put, All: all}, "", learner.Shape{})
	return to
}

func load(pages page.Set) (*Detector, error) {
	d, w := new(New()), &learner.Walker{Pages: pages}
	d.Walk(w, "", learner.Shape{Columns: 100, Slots: 2000})
	return d, w.Err
}

// hostile gives points of any width, with extreme and missing values.
func hostile(r *rand.Rand) Point {
	values := []float64{0, 1, math.NaN(), math.MaxFloat64, -math.MaxFloat64, 5e-324, 1e-160, -1e30, r.NormFloat64()}
	values = values[:1+r.IntN(len(values))]
	p := columns(r.IntN(70), func(r *rand.Rand) float64 { return values[r.IntN(len(values))] })(r)
	for range r.IntN(4) {
		p.Words = append(p.Words, Word{Field: fmt.Sprint(r.IntN(300)), Slot: r.Int32N(2000) - 1, Value: values[r.IntN(min(2, len(values)))] * 1e300})
	}
	for range 2 { // more common values than there are contexts
		p.Words = append(p.Words, Word{Slot: r.Int32N(4) * r.Int32N(40), Value: 1})
	}
	return p
}

func TestAnyPointsLeaveAStateThatLoadsFromItsChangesAndGoesOnAlike(t *testing.T) {
	for seed := range uint64(4) {
		r, kept, reloaded, disk := seeded(seed), new(New()), new(New()), page.Set{}
		for i := range 600 {
			if i < 12 || i%29 == 0 {
				var err error
				if reloaded, err = load(reloaded.save(disk, false)); err != nil || !reflect.DeepEqual(disk, kept.save(page.Set{}, true)) {
					t.Fatalf("seed %d, point %d: the pages differ, or %v", seed, i, err)
				}
			}
			p, s, slot := hostile(r), new(Scratch), r.Int32N(2000)
			if got := kept.Novelty(&p, s); !(got >= 0 && got <= 1) {
				t.Fatalf("the novelty of %v is %v", p, got)
			}
			for _, c := range kept.Explain(&p, s, 100) {
				if !(c.Surprise < most) {
					t.Fatalf("a cause is %v", c)
				}
			}
			for _, d := range []*Detector{kept, reloaded} {
				d.Forget(slot)
				d.Learn(&p, nil)
			}
		}
	}
}

func TestAPointChangesFewPagesOfWords(t *testing.T) {
	r := seeded(6)
	d := taught(r, 3000, words(1, 10, 100000))
	all := len(d.save(page.Set{}, false))
	if changed := len(teach(d, r, 1, words(1, 3, 1000)).save(page.Set{}, false)); changed > 4 || all < 100 {
		t.Errorf("%d of %d pages changed", changed, all)
	}
}

func FuzzDamagedPagesAreRefusedOrHarmless(f *testing.F) {
	sound := taught(seeded(7), 100, func(r *rand.Rand) Point { return Point{normal(3)(r).Dense, words(2, 2, 20)(r).Words} }).save(page.Set{}, true)
	keys := slices.Sorted(maps.Keys(sound))
	for i := range uint(300) {
		f.Add(i, i*13, byte(i*37))
	}
	f.Fuzz(func(_ *testing.T, key, at uint, value byte) {
		pages := maps.Clone(sound)
		data := slices.Clone(pages[keys[key%uint(len(keys))]])
		data[at%uint(len(data))] = value
		pages[keys[key%uint(len(keys))]] = data
		if d, err := load(pages); err == nil {
			teach(d, seeded(8), 40, normal(3))
			teach(d, seeded(8), 10, words(2, 2, 20))
		}
	})
}

func BenchmarkDetector(b *testing.B) {
	for _, c := range []struct {
		name string
		next source
	}{{"2 columns", normal(2)}, {"10 columns", normal(10)}, {"40 columns", normal(40)}, {"30 words", words(1, 30, 50000)}} {
		r, points := seeded(1), make([]Point, 4096)
		for i := range points {
			points[i] = c.next(r)
		}
		d, s := taught(r, 5000, c.next), new(Scratch)
		b.Run("learn/"+c.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				d.Learn(&points[i%len(points)], nil)
			}
		})
		b.Run("answer/"+c.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				d.Novelty(&points[i%len(points)], s)
			}
		})
	}
}

func TestAWildValueDoesNotMakeTheUsualOnesLookOdd(t *testing.T) {
	// The first two columns go together, and with the category.
	next := func(r *rand.Rand) Point {
		site := r.Int32N(3)
		x := float64(site) + r.NormFloat64()/3
		return Point{Dense: []float64{x, 5*x + r.NormFloat64(), r.Float64()}, Words: []Word{{Field: "site", Slot: site, Value: 1}}}
	}
	d := taught(seeded(1), 3000, next)
	for column := range 3 {
		for _, wild := range []float64{-50, 9999, 1e12} {
			p, s := &Point{Dense: []float64{1, 5, 0.5}, Words: []Word{{Field: "site", Slot: 1, Value: 1}}}, new(Scratch)
			p.Dense[column] = wild
			d.Novelty(p, s)
			if causes := d.Explain(p, s, 10); len(causes) != 1 || causes[0].Column != column {
				t.Errorf("%v: got %+v", p.Dense, causes)
			}
		}
	}
}

func TestTimesAndSerialNumbersAreNotNovelButClimbingReadingsAre(t *testing.T) {
	for name, c := range map[string]struct {
		at      func(i float64, r *rand.Rand) float64
		isClock bool
	}{
		"serial numbers":        {func(i float64, _ *rand.Rand) float64 { return i }, true},
		"times, a little mixed": {func(i float64, r *rand.Rand) float64 { return 1.7e9 + i + 5*r.Float64() }, true},
		"milliseconds":          {func(i float64, _ *rand.Rand) float64 { return 1.7e12 + 6e4*math.Floor(i/4) }, true},
		"a temperature":         {func(i float64, r *rand.Rand) float64 { return i/100 + r.Float64()/50 }, false},
		"bytes in use":          {func(_ float64, r *rand.Rand) float64 { return math.Floor(2e9 + 1e7*r.NormFloat64()) }, false},
	} {
		r, i := seeded(1), 0.0
		next := func(r *rand.Rand) Point {
			i++
			return Point{Dense: []float64{c.at(i, r), r.NormFloat64()}, Words: []Word{{Field: "site", Slot: r.Int32N(3), Value: 1}}}
		}
		d := taught(r, 4000, next)
		judged := func(x ...float64) float64 {
			return d.Novelty(&Point{Dense: x, Words: []Word{{Field: "site", Value: 1}}}, new(Scratch))
		}
		if wild := judged(1e15, 0); wild > Novel == c.isClock || len(d.Clocks()) > 0 != c.isClock || judged(c.at(i, r), 9) < Novel {
			t.Errorf("%s: a far value has the novelty %v, and the clocks are %v", name, wild, d.Clocks())
		}
		if share := d.passing(r, 20_000, next, Novel); c.isClock && (share < 0.004 || share > 0.02) {
			t.Errorf("%s: %.4f of later points pass 0.99", name, share)
		}
	}
}
