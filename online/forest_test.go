package online_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

// curvedStreams are ones that no line fits.
var curvedStreams = map[string]func(seed uint64) source{
	"a ring in odd units": func(seed uint64) source {
		return edited(rings(seed), func(_ int, p *online.Point, _ *string) { p.Dense[0] *= 1e6; p.Dense[1] += 1e12 / 7 })
	},
	"a number and a category": func(seed uint64) source {
		r := seeded(seed)
		return func() (online.Point, string) {
			x, kind := r.NormFloat64(), r.Int32N(4)
			return online.Point{Dense: []float64{x}, Index: []int32{4 + r.Int32N(50), kind}, Value: []float64{1, 1}}, strconv.FormatBool(x > 0 != (kind < 2))
		}
	},
	"whether a value is missing": func(seed uint64) source {
		r := seeded(seed)
		return func() (online.Point, string) {
			x, class := normal(r, 3), r.IntN(2)
			if class == 1 {
				x[1] = math.NaN()
			}
			return dense(x...), strconv.Itoa(class)
		}
	},
	"9 squares of 3 classes": func(seed uint64) source {
		r := seeded(seed)
		return func() (online.Point, string) {
			x, y := 3*r.Float64(), 3*r.Float64()
			return dense(x, y), strconv.Itoa((int(x) + int(y)) % 3)
		}
	},
}

func trees(m *online.Model) int { return m.Info(false).Learners[online.Forest].Trees }

func TestTheDefaultFollowsCurves(t *testing.T) {
	for name, stream := range curvedStreams {
		next := stream(1)
		m := trained(t, online.Config{}, 3000, next)
		if atLeast(t, name, holdout(t, m, "", next), 0.96); m.Champion() != online.Forest {
			t.Errorf("%s: the champion is %s", name, m.Champion())
		}
		var surplus float64
		for _, p := range take(3000, next) {
			a := classifier(t, m, "").Classify(p.Point)
			surplus += (a.Probability - float64(count(a.Label.String() == p.label))) / 3000
		}
		within(t, name+": probability over accuracy", surplus, 0, 0.03)
	}
}

func TestTheForestRestsWhereALineDoesAsWellAndWakesForACurve(t *testing.T) {
	line := sides(1, 2, 0.3)
	m, plain := trained(t, online.Config{}, 4000, line), trained(t, linear, 4000, sides(1, 2, 0.3))
	if trees(m) > 0 || m.Size() > 2*plain.Size() || m.Champion() != online.SVM {
		t.Fatalf("%d trees, %d bytes against %d, and the champion %s", trees(m), m.Size(), plain.Size(), m.Champion())
	}
	p, _ := line()
	if own, svm := classifier(t, m, online.Forest).Classify(p), classifier(t, m, online.SVM).Classify(p); own.Score != svm.Score {
		t.Errorf("a resting forest scores %v, and the SVM %v", own.Score, svm.Score)
	}
	feed(t, m, 5000, rings(1))
	atLeast(t, "accuracy on a curve", holdout(t, m, "", rings(2)), 0.95)
}

// No drift tells of this curve, since a line misses as often as before.
func TestARestingForestIsTriedAgain(t *testing.T) {
	r, n := seeded(1), 0
	next := func() (online.Point, string) {
		x := normal(r, 2)
		n++
		return dense(x...), strconv.FormatBool(n > 3000 && x[0]*x[1] > 0 || n <= 3000 && r.IntN(2) == 0)
	}
	m := trained(t, online.Config{}, 3000, next)
	if trees(m) > 0 {
		t.Fatal("the forest does not rest on noise")
	}
	feed(t, m, 30_000, next)
	atLeast(t, "accuracy", holdout(t, m, "", next), 0.95)
}

func TestTheForestsMemoryIsBounded(t *testing.T) {
	r := seeded(1)
	next := edited(rings(1), func(_ int, p *online.Point, _ *string) { p.Dense = append(p.Dense, normal(r, 254)...) })
	m := trained(t, online.Config{Learners: []online.Learner{online.Forest}}, 1500, rings(1))
	feed(t, m, 5000, next)
	full := m.Size()
	feed(t, m, 3000, next)
	if m.Champion() != online.Forest || m.Size() > full*11/10 || full > 12<<20 {
		t.Errorf("%s takes %d bytes, and then %d", m.Champion(), full, m.Size())
	}
}

func TestACommitHoldsOnlyTheTreesThatChanged(t *testing.T) {
	m := trained(t, online.Config{}, 20_000, rings(1))
	whole := bytesSaved(m, false)
	next, saved := rings(2), 0
	for range 100 {
		feed(t, m, 1, next)
		saved += bytesSaved(m, false)
	}
	if saved/100 > whole/50 {
		t.Errorf("a point saves %d bytes of %d", saved/100, whole)
	}
}

func TestAForestWithoutItsPointsAnswersAlikeAndGoesOn(t *testing.T) {
	const mark = 0.12345678912345
	for _, preset := range []online.Preset{online.Default, online.Tracking} {
		next := edited(rings(1), func(i int, p *online.Point, _ *string) {
			if i == 4990 {
				p.Dense[0] = mark
			}
		})
		m, learned, test := trained(t, online.Config{Preset: preset}, 5000, next), page.Set{}, take(2000, next)
		m.Hosted().SaveLearned(learned.Put)
		for key, data := range learned {
			if bytes.Contains(data, binary.LittleEndian.AppendUint64(nil, math.Float64bits(mark))) {
				t.Errorf("%s holds a raw point", key)
			}
		}
		copied, err := online.Load(learned)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range test {
			if a, b := classifier(t, m, "").Classify(p.Point), classifier(t, copied, "").Classify(p.Point); a != b {
				t.Fatalf("%+v, and the copy %+v", a, b)
			}
		}
		before := accuracyOn(t, m, test)
		for _, n := range []int{100, 400, 5000} {
			feed(t, copied, n, next)
			atLeast(t, fmt.Sprint(preset, ": accuracy ", n, " points on"), accuracyOn(t, copied, test), before-0.015)
		}
	}
}

func TestAForestThatMayKeepNoPointGrowsNoTree(t *testing.T) {
	m := newModel(t, online.Config{})
	m.KeepPoints(false)
	feed(t, m, 500, rings(1))
	m = clone(t, m)
	if feed(t, m, 500, rings(2)); trees(m) > 0 {
		t.Errorf("%d trees", trees(m))
	}
}

func TestTheForestExplainsByWhatItsTreesUse(t *testing.T) {
	r := seeded(1)
	m := trained(t, online.Config{}, 3000, func() (online.Point, string) {
		x := normal(r, 4)
		return dense(x...), strconv.FormatBool(math.Abs(x[2]) > 0.8)
	})
	if top := m.TopFeatures("", 2); top[0].Feature != 2 || top[0].Influence < 5*top[1].Influence {
		t.Errorf("top features = %+v", top)
	}
	for _, x := range []float64{-1.5, 1.5} {
		if f := classifier(t, m, "").Explain(dense(1, -1, x, 1), 1).Features; f[0].Feature != 2 || f[0].Effect < 1 {
			t.Errorf("at %v the heaviest feature is %+v", x, f)
		}
	}
}

func TestASlotThatTheTreesUsedLeavesNoTrace(t *testing.T) {
	next := curvedStreams["a number and a category"](1)
	m := trained(t, online.Config{}, 2000, next)
	m.Forget(0)
	others := only(next, func(p online.Point, _ string) bool { return p.Index[1] != 0 })
	for range 2 {
		with, without := online.Point{Dense: []float64{1}, Index: []int32{0}, Value: []float64{1}}, dense(1)
		if c := classifier(t, m, online.Forest); c.Classify(with) != c.Classify(without) {
			t.Errorf("%+v with the slot, and %+v without", c.Classify(with), c.Classify(without))
		}
		feed(t, m, 1000, others)
	}
}

func TestCorrectionsInOneCornerAreLearned(t *testing.T) {
	next := sides(1, 2, 0)
	m := trained(t, online.Config{}, 10_000, next)
	inCorner := func(p online.Point, _ string) bool { return math.Hypot(p.Dense[0]-1, p.Dense[1]-1) < 0.7 }
	corner, rest := flipped(only(next, inCorner)), only(next, func(p online.Point, l string) bool { return !inCorner(p, l) })
	feed(t, m, 3000, edited(rest, func(i int, p *online.Point, label *string) {
		if i%5 == 0 {
			*p, *label = corner()
		}
	}))
	atLeast(t, "accuracy in the corner", holdout(t, m, "", corner), 0.9)
	atLeast(t, "accuracy elsewhere", holdout(t, m, "", rest), 0.96)
}

func TestACurveThatMovesIsFollowed(t *testing.T) {
	for preset, speed := range map[online.Preset]float64{online.Default: 1e-4, online.Tracking: 5e-3} {
		moving := edited(rings(1), func(i int, p *online.Point, _ *string) {
			sin, cos := math.Sincos(speed * float64(i))
			p.Dense[0], p.Dense[1] = p.Dense[0]+cos, p.Dense[1]+sin
		})
		atLeast(t, string(preset), trained(t, online.Config{Preset: preset}, 20_000, moving).Info(false).RecentAccuracy, map[bool]float64{true: 0.9, false: 0.78}[preset == online.Default])
	}
}

// Large trees grow on another goroutine, which a restart and a forgotten slot both cut short.
func TestTreesThatGrowAsideDoNotDependOnWhenTheyGrew(t *testing.T) {
	next := curvedStreams["a number and a category"](2)
	steady, restarted := newModel(t, online.Config{}), newModel(t, online.Config{})
	for i := range 11_000 {
		p, label := next()
		for _, m := range []*online.Model{steady, restarted} {
			if teach(t, m, p, label); i%301 == 0 {
				m.Forget(int32(4 + i%50))
			}
		}
		if i > 8000 && i%197 == 0 {
			var err error
			if restarted, err = online.Load(pagesOf(restarted)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if trees(steady) == 0 || digest(steady) != digest(restarted) {
		t.Errorf("with %d trees, the restarts changed the model", trees(steady))
	}
}

// Whether the trees answer in a sorted first batch depends on the count of slots, which mostly grows with no reshape.
func TestARestartAmongNewSlotsDoesNotChangeWhenTheTreesAnswer(t *testing.T) {
	steady, restarted := newModel(t, online.Config{}), newModel(t, online.Config{})
	for i := range 240 {
		class := i / 142
		p := online.Point{Dense: []float64{math.Sin(float64(i)) + float64(class), math.Cos(float64(3 * i))}, Index: []int32{int32(i / 9)}, Value: []float64{1}}
		teach(t, steady, p, strconv.Itoa(class))
		teach(t, restarted, p, strconv.Itoa(class))
		if i < 142 {
			continue
		}
		var err error
		if restarted, err = online.Load(pagesOf(restarted)); err != nil {
			t.Fatal(err)
		}
		if digest(steady) != digest(restarted) {
			t.Fatalf("a restart changed the model by point %d", i)
		}
	}
}
