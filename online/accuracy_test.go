package online_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/online"
)

func TestOddColumnsDoNoHarm(t *testing.T) {
	r := seeded(1)
	extra := func(value func(i int) float64) func(int, *online.Point) {
		return func(i int, p *online.Point) { p.Dense = append(p.Dense, value(i)) }
	}
	once := func(at int, value float64) func(int, *online.Point) {
		return func(i int, p *online.Point) {
			if i == at {
				p.Dense[0] = value
			}
		}
	}
	for name, edit := range map[string]func(int, *online.Point){
		"units and offsets":          func(_ int, p *online.Point) { p.Dense[0] *= 1e6; p.Dense[1] += 1e9 },
		"a column near 1e-9":         func(_ int, p *online.Point) { p.Dense[0] *= 1e-9 },
		"a constant column":          extra(func(int) float64 { return 7 }),
		"rounding noise":             extra(func(i int) float64 { return math.Nextafter(0.3, float64(i%2)) }),
		"Unix times":                 extra(func(i int) float64 { return 1.7e9 + 60*float64(i) }),
		"a constant that moves":      extra(func(i int) float64 { return float64(count(i > 2500)) * (1e6 + r.NormFloat64()) }),
		"a constant that steps":      extra(func(i int) float64 { return float64(i / 1500 * 1000) }),
		"later, noise that grows":    extra(func(i int) float64 { return math.Pow(1e6, float64(i/2500)) * r.NormFloat64() }),
		"a rare indicator":           extra(func(int) float64 { return float64(count(r.IntN(300) == 0)) }),
		"a column never sent":        extra(func(int) float64 { return math.NaN() }),
		"later, a column that leaps": func(i int, p *online.Point) { p.Dense[0] += float64(count(i > 2500)) * 1e4 },
		"later, a change of unit":    func(i int, p *online.Point) { p.Dense[0] *= math.Pow(1e3, float64(i/2500)) },
		"a missing value":            once(0, math.NaN()),
		"1e30 first":                 once(0, 1e30),
		"1e30 second":                once(1, 1e30),
		"-1e30 third":                once(2, -1e30),
		"1e30 tenth":                 once(9, 1e30),
		"1e3 second":                 once(1, 1e3),
		"1e308 later":                once(100, 1e308),
		"a new slot each time": func(i int, p *online.Point) {
			p.Index, p.Value = []int32{int32(i)}, []float64{1}
		},
	} {
		for seed := range uint64(3) {
			*r = *seeded(seed + 100)
			plain, odd := blobs(seed, 4, 2, 2), edited(blobs(seed, 4, 2, 2), func(i int, p *online.Point, _ *string) { edit(i, p) })
			want, got := trained(t, linear, 3600, plain), trained(t, linear, 3600, odd)
			// A column that moves at point 2,500 is followed only once that has lasted.
			if !strings.HasPrefix(name, "later, ") {
				atLeast(t, "accuracy with "+name, got.Info(false).Accuracy, want.Info(false).Accuracy-0.007)
			}
			atLeast(t, "held-out accuracy with "+name, holdoutOf(t, got, "", 1300, odd), holdoutOf(t, want, "", 1300, plain)-0.02)
		}
	}
}

func TestScoreFromInfoWithAHugeOffset(t *testing.T) {
	next := edited(blobs(1, 3, 2, 2), func(_ int, p *online.Point, _ *string) { p.Dense[0] += 1e9; p.Dense[1] *= 1e6 })
	m := trained(t, online.Config{}, 2000, next)
	p, _ := next()
	a := classifier(t, m, online.SVM).Classify(p)
	want, _ := scoreFromInfo(m.Info(true).Learners[online.SVM], p, a.Label)
	within(t, "the score", a.Score, want, 1e-6)
}

func TestGoodEarlyAndStillImproving(t *testing.T) {
	next := sides(1, 10, 0)
	m := trained(t, online.Config{}, 100, next)
	atLeast(t, "accuracy after 100 points", holdout(t, m, online.SVM, next), 0.85)
	feed(t, m, 100_000, next)
	atLeast(t, "accuracy after 100,000 points", holdout(t, m, online.SVM, next), 0.998)
}

// Forgetting must not set in by chance, on a stream that never changes.
func TestNearsTheBestPossibleOnNoisyStreams(t *testing.T) {
	for _, width := range []int{2, 32, 150} {
		const gap = 0.8
		best := 0.5 + math.Erf(gap/2)/2
		atLeast(t, fmt.Sprint("accuracy at width ", width), running(t, 60_000, blobs(1, width, 2, gap)), best-0.012)
	}
}

func TestWideNoisyStream(t *testing.T) {
	next := blobs(1, 1024, 2, 2)
	atLeast(t, "accuracy", holdout(t, trained(t, linear, 8000, next), online.SVM, next), 0.89)
}

func TestCorrelatedColumns(t *testing.T) {
	r := seeded(1)
	next := edited(sides(1, 8, 0), func(_ int, p *online.Point, _ *string) {
		common := 20 * r.NormFloat64()
		for j := range p.Dense {
			p.Dense[j] += common
		}
		p.Dense = append(p.Dense, common)
	})
	atLeast(t, "accuracy", holdout(t, trained(t, online.Config{}, 3000, next), online.SVM, next), 0.97)
}

func TestEveryLearnerTakesALateClass(t *testing.T) {
	for _, preset := range []online.Preset{online.Nonlinear, online.Textbook} {
		m := trained(t, online.Config{Preset: preset}, 10_000, blobs(1, 3, 2, 5))
		drifts := feed(t, m, 1500, blobs(2, 3, 3, 5))
		for _, l := range m.Learners() {
			atLeast(t, fmt.Sprint(preset, " ", l), holdout(t, m, l, blobs(3, 3, 3, 5)), 0.97)
		}
		if drifts > 0 {
			t.Errorf("%s took a new class for drift", preset)
		}
	}
}

func TestAClassThatComesInOneRunDoesNotOustTheRest(t *testing.T) {
	for _, gap := range []float64{6, 60} {
		r := seeded(1)
		third := func() (online.Point, string) { return blob(r, 3, 2, gap), "2" }
		m := trained(t, online.Config{}, 10_000, blobs(1, 3, 2, 6))
		feed(t, m, 500, third)
		atLeast(t, fmt.Sprint("the new class, at ", gap), holdout(t, m, "", third), 0.95)
		atLeast(t, fmt.Sprint("the old classes, at ", gap), holdout(t, m, "", blobs(2, 3, 2, 6)), 0.95)
	}
}

func TestARareClassOutlastsAMillionPoints(t *testing.T) {
	for _, common := range []int{1, 2} {
		r := seeded(1)
		rare := func() (online.Point, string) { return blob(r, 3, 2, 5), "rare" }
		m := trained(t, online.Config{}, 1000, edited(blobs(1, 3, common, 5), func(i int, p *online.Point, label *string) {
			if i%50 == 0 {
				*p, *label = rare()
			}
		}))
		feed(t, m, 1_000_000, blobs(2, 3, common, 5))
		atLeast(t, fmt.Sprint("recall beside ", common), holdout(t, m, "", rare), 0.75)
		atLeast(t, fmt.Sprint("accuracy on the other ", common), holdout(t, m, "", blobs(3, 3, common, 5)), 0.99)
	}
}

func TestAClassThatHasGoneGivesWayToAnother(t *testing.T) {
	m := trained(t, online.Config{}, 3000, blobs(1, 3, 3, 5))
	merged := edited(blobs(2, 3, 3, 5), func(_ int, _ *online.Point, label *string) { *label = min(*label, "1") })
	feed(t, m, 5000, merged)
	atLeast(t, "accuracy", holdout(t, m, "", merged), 0.99)
}

func TestFewPositives(t *testing.T) {
	r := seeded(1)
	m := trained(t, online.Config{}, 10_000, func() (online.Point, string) {
		class := count(r.IntN(50) == 0)
		return blob(r, 8, class, 3), strconv.Itoa(class)
	})
	positives := m.Info(false).PerClass[1]
	atLeast(t, "recall", positives.Recall, 0.7)
	atLeast(t, "precision", positives.Precision, 0.8)
}

func TestRepeatsDoNotFavourTheLastRun(t *testing.T) {
	for seed := range uint64(4) {
		r, m := seeded(seed), newModel(t, linear)
		examples := make([]online.Example, 5000)
		for i := range examples {
			class := count(i%500 >= 475)
			examples[i] = online.Example{Point: blob(r, 4, class, 2), Label: strconv.Itoa(class), Importance: 1}
			teach(t, m, examples[i].Point, examples[i].Label)
		}
		for range 3 {
			if err := m.Fit(asRows(examples)); err != nil {
				t.Fatal(err)
			}
		}
		common := func() (online.Point, string) { return blob(r, 4, 0, 2), "0" }
		atLeast(t, "recall of the common class", holdout(t, m, online.SVM, common), 0.97)
	}
}

func TestManyClasses(t *testing.T) {
	atLeast(t, "accuracy on 26 classes", running(t, 5000, blobs(1, 26, 26, 5)), 0.96)
}

func TestWordsTeach(t *testing.T) {
	for _, classes := range []int{2, 5} {
		m := trained(t, online.Config{Preset: online.Nonlinear}, 2000, texts(1, classes))
		for _, l := range m.Learners() {
			atLeast(t, fmt.Sprint(l, " on ", classes, " classes"), holdout(t, m, l, texts(2, classes)), 0.85)
		}
	}
}

func TestSlotsInAnyUnit(t *testing.T) {
	scaled := edited(texts(1, 2), func(i int, p *online.Point, _ *string) {
		for n, slot := range p.Index {
			if p.Value[n] = math.Pow(10, float64(slot%13-6)); i == 3 {
				p.Value[n] = 1e30
			}
		}
	})
	atLeast(t, "accuracy", running(t, 3000, scaled), running(t, 3000, texts(1, 2))-0.01)
}

func TestKernelFollowsCurves(t *testing.T) {
	r := seeded(1)
	for name, next := range map[string]source{
		"a ring in odd units": edited(rings(1), func(_ int, p *online.Point, _ *string) { p.Dense[0] *= 1e6; p.Dense[1] += 1e9 }),
		"two categories, exclusive-or": func() (online.Point, string) {
			a, b := r.Int32N(2), r.Int32N(2)
			return online.Point{Index: []int32{a, 2 + b}, Value: []float64{1, 1}}, strconv.FormatBool(a != b)
		},
	} {
		m := trained(t, online.Config{Preset: online.Nonlinear}, 3000, next)
		atLeast(t, name, holdout(t, m, "", next), 0.97)
		if n := len(m.Info(true).Learners[online.Kernel].RBF.Centres); n > 128 {
			t.Errorf("%s: %d centres", name, n)
		}
	}
}

func TestKernelFollowsPointsToANewPlace(t *testing.T) {
	m := trained(t, online.Config{Preset: online.Nonlinear, Kernel: online.KernelConfig{Budget: 30}}, 3000, rings(1))
	moved := edited(rings(2), func(_ int, p *online.Point, _ *string) { p.Dense[0] += 6 })
	feed(t, m, 4000, moved)
	atLeast(t, "accuracy", holdout(t, m, online.Kernel, moved), 0.93)
}

// On a scale of its own, the slot with the small value would get the large weight.
func TestNewSlotsShareAUnit(t *testing.T) {
	m := trained(t, online.Config{}, 100, texts(1, 2))
	teach(t, m, online.Point{Index: []int32{1000, 1001}, Value: []float64{1, 0.1}}, "1")
	w := m.Info(true).Learners[online.SVM].Weights
	within(t, "the ratio of their weights", w[1001]/w[1000], 0.1, 0.01)
}

// The old classes overlap, or the new one lies beyond one of them, where the
// perceptron learns it first by forgetting the rest.
func TestABurstOfANewClassLeavesCloseOnesTheirGround(t *testing.T) {
	for _, centres := range [][3][2]float64{{{-1.5, 0}, {1.5, 0}, {0, 6}}, {{-3, 0}, {3, 0}, {8, 2}}} {
		for _, burst := range []int{700, 1000, 5000} {
			r := seeded(uint64(burst))
			from := func(first, classes int) func() (online.Point, string) {
				return func() (online.Point, string) {
					class := first + r.IntN(classes)
					return online.Point{Dense: []float64{centres[class][0] + r.NormFloat64(), centres[class][1] + r.NormFloat64()}}, fmt.Sprint(class)
				}
			}
			m := trained(t, online.Config{}, 10_000, from(0, 2))
			before := holdout(t, m, "", from(0, 2))
			feed(t, m, burst, from(2, 1))
			atLeast(t, fmt.Sprint("the new class of ", centres, " after ", burst), holdout(t, m, "", from(2, 1)), 0.95)
			atLeast(t, fmt.Sprint("the old classes of ", centres, " after ", burst), holdout(t, m, "", from(0, 2)), before-0.05)
		}
	}
}

func TestABurstOfANewTopicLeavesTheOthersTheirWords(t *testing.T) {
	all := texts(1, 3)
	topic := func(third bool) source {
		return only(all, func(_ online.Point, label string) bool { return label == "2" == third })
	}
	m := trained(t, online.Config{}, 10_000, topic(false))
	before := holdout(t, m, "", topic(false))
	feed(t, m, 1000, topic(true))
	atLeast(t, "the new topic", holdout(t, m, "", topic(true)), 0.85)
	atLeast(t, "the old topics", holdout(t, m, "", topic(false)), before-0.05)
}
