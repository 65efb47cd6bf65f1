package online_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

// steadyStreams are of numbers and of text, with two classes and with many.
var steadyStreams = map[string]func(seed uint64) source{
	"far apart":   func(seed uint64) source { return blobs(seed, 2, 2, 6) },
	"overlapping": func(seed uint64) source { return blobs(seed, 8, 2, 1) },
	"separable":   func(seed uint64) source { return sides(seed, 10, 0) },
	"7 classes":   func(seed uint64) source { return blobs(seed, 7, 7, 2.5) },
	"a ring":      rings,
	"words":       func(seed uint64) source { return texts(seed, 2) },
	"20 topics":   func(seed uint64) source { return texts(seed, 20) },
	"2% positives": func(seed uint64) source {
		r := seeded(seed)
		return func() (online.Point, string) {
			class := count(r.IntN(50) == 0)
			return blob(r, 6, class, 2.5), strconv.Itoa(class)
		}
	},
}

// onSteadyStreams runs a test for each steady preset and stream.
func onSteadyStreams(t *testing.T, test func(t *testing.T, c online.Config, next source)) {
	for name, stream := range steadyStreams {
		for seed, preset := range []online.Preset{online.Default, online.Linear, online.Nonlinear} {
			if name == "a ring" && preset == online.Linear { // which can only guess
				continue
			}
			t.Run(fmt.Sprint(name, "/", preset), func(t *testing.T) {
				t.Parallel()
				test(t, online.Config{Preset: preset, Kernel: online.KernelConfig{Budget: 32}}, stream(uint64(seed)))
			})
		}
	}
}

type labelled struct {
	online.Point
	label string
}

func take(n int, next source) []labelled {
	points := make([]labelled, n)
	for i := range points {
		points[i].Point, points[i].label = next()
	}
	return points
}

func replayed(points []labelled) source {
	i := -1
	return func() (online.Point, string) {
		i++
		return points[i%len(points)].Point, points[i%len(points)].label
	}
}

func accuracyOn(t *testing.T, m *online.Model, points []labelled) float64 {
	t.Helper()
	return holdoutOf(t, m, "", len(points), replayed(points))
}

func clone(t *testing.T, m *online.Model) *online.Model {
	t.Helper()
	twin, err := online.Load(pagesOf(m))
	if err != nil {
		t.Fatal(err)
	}
	return twin
}

func only(next source, keep func(online.Point, string) bool) source {
	return func() (online.Point, string) {
		for {
			if p, label := next(); keep(p, label) {
				return p, label
			}
		}
	}
}

// oddRun makes up a run from a choice of points, of labels and of values.
func oddRun(r *rand.Rand, m *online.Model, pool []labelled) (name string, run source) {
	classes := m.Classes()
	anyClass := func() string { return classes[r.IntN(len(classes))].String() }
	one, other, spread := anyClass(), anyClass(), math.Pow(10, 6*r.Float64()-1)
	points := map[string]func(labelled) bool{
		"any":       func(labelled) bool { return true },
		"one class": func(p labelled) bool { return p.label == one },
		"mistakes": func(p labelled) bool {
			a, _ := m.Classify(p.Point)
			return a.Label.String() != p.label
		},
	}
	labels := map[string]func(string) string{
		"true":   func(label string) string { return label },
		"one":    func(string) string { return other },
		"new":    func(string) string { return "godo" },
		"random": func(string) string { return anyClass() },
		"wrong": func(label string) string {
			return classes[(slices.Index(classes, online.ParseLabel(label))+1)%len(classes)].String()
		},
	}
	values := map[string]func(j int, x float64) float64{
		"own":      func(_ int, x float64) float64 { return x },
		"sentinel": func(j int, x float64) float64 { return []float64{-9999, x}[min(j, 1)] },
		"scaled":   func(_ int, x float64) float64 { return x * spread },
		"noise":    func(int, float64) float64 { return spread * r.NormFloat64() },
	}
	which, label, value := pickOne(r, points, &name), pickOne(r, labels, &name), pickOne(r, values, &name)
	chosen := append(slices.DeleteFunc(slices.Clone(pool), func(p labelled) bool { return !which(p) }), pool[:200]...)
	return name, edited(replayed(chosen), func(_ int, p *online.Point, l *string) {
		*l, p.Dense, p.Value = label(*l), slices.Clone(p.Dense), slices.Clone(p.Value)
		for _, xs := range [][]float64{p.Dense, p.Value} {
			for j, x := range xs {
				xs[j] = value(j, x)
			}
		}
	})
}

func pickOne[T any](r *rand.Rand, choices map[string]T, name *string) T {
	key := slices.Sorted(maps.Keys(choices))[r.IntN(len(choices))]
	*name += key + "; "
	return choices[key]
}

func TestNoRunOfPointsWrecksAModel(t *testing.T) {
	onSteadyStreams(t, func(t *testing.T, c online.Config, next source) {
		r, pool, test := seeded(uint64(len(t.Name()))), take(3000, next), take(2000, next)
		for _, seen := range []int{2000, 6000} {
			m := trained(t, c, seen, next)
			before := accuracyOn(t, m, test)
			for range 10 {
				name, run := oddRun(r, m, pool)
				twin := clone(t, m)
				for _, n := range []int{10, min(200, seen/20) - 10} {
					if feed(t, twin, n, run) > 0 {
						t.Errorf("a drift from %s", name)
					}
					atLeast(t, fmt.Sprint("after ", seen, " points and a run of ", name, "accuracy"), accuracyOn(t, twin, test), before-0.02)
				}
			}
		}
	})
}

func TestOneMistypedLabelCostsNothing(t *testing.T) {
	onSteadyStreams(t, func(t *testing.T, c online.Config, next source) {
		for _, keep := range []bool{true, false} {
			m, test := newModel(t, c), take(2000, next)
			m.KeepPoints(keep)
			feed(t, m, 2000, next)
			before := accuracyOn(t, m, test)
			teach(t, m, test[0].Point, "godo")
			atLeast(t, "accuracy", accuracyOn(t, m, test), before-0.005)
		}
	})
}

func TestAMistypedLabelAfterTwoLongRuns(t *testing.T) {
	text := func(last int32) online.Point {
		return online.Point{Index: []int32{0, 1, last}, Value: []float64{1, 1, 1}}
	}
	m, want := newModel(t, online.Config{}), []labelled{{text(2), "bad"}, {text(3), "good"}}
	feed(t, m, 500, replayed(want[:1]))
	feed(t, m, 500, replayed(want[1:]))
	teach(t, m, text(3), "godo")
	atLeast(t, "accuracy", accuracyOn(t, m, want), 1)
}

func sortedByClass(points []labelled) source {
	return replayed(slices.SortedStableFunc(slices.Values(points), func(a, b labelled) int { return strings.Compare(a.label, b.label) }))
}

func TestSortedBatchesTeachAsShuffledOnesDo(t *testing.T) {
	onSteadyStreams(t, func(t *testing.T, c online.Config, next source) {
		for _, size := range []int{300, 1000} {
			shuffled, sorted, test := newModel(t, c), newModel(t, c), take(2000, next)
			for n := range 5 {
				batch := take(size, next)
				feed(t, shuffled, size, replayed(batch))
				if feed(t, sorted, size, sortedByClass(batch)) > 0 {
					t.Errorf("a drift in batch %d of %d", n, size)
				}
				atLeast(t, fmt.Sprint("accuracy after batch ", n, " of ", size), accuracyOn(t, sorted, test), accuracyOn(t, shuffled, test)-0.03)
			}
			if mixed, runs := shuffled.Info(false).Caveat, sorted.Info(false).Caveat; mixed != "" || !strings.Contains(runs, "runs") {
				t.Errorf("the caveat is %q when shuffled, and %q when sorted", mixed, runs)
			}
		}
	})
}

func swapped(m *online.Model, next source) source {
	a, b := m.Classes()[0].String(), m.Classes()[1].String()
	return edited(next, func(_ int, _ *online.Point, label *string) {
		*label = cmp.Or(map[string]string{a: b, b: a}[*label], *label)
	})
}

func TestASwapIsFollowedWithOneDriftAndTheOldModelIsShownFirst(t *testing.T) {
	onSteadyStreams(t, func(t *testing.T, c online.Config, next source) {
		m, test := trained(t, c, 5000, next), take(2000, next)
		before := accuracyOn(t, m, test)
		var old *online.Model
		m.Hosted().OnDrift(func() { old = clone(t, m) })
		if drifts := feed(t, m, 1500, swapped(m, next)); drifts != 1 {
			t.Fatalf("%d drifts", drifts)
		}
		atLeast(t, "accuracy on the new labels", holdoutOf(t, m, "", len(test), swapped(m, replayed(test))), before-0.02)
		atLeast(t, "accuracy of the old model on the old labels", accuracyOn(t, old, test), before-0.02)
		if drifts := feed(t, m, 3000, swapped(m, next)); drifts != 0 {
			t.Errorf("%d more drifts", drifts)
		}
	})
}

func TestASwapIsFollowedInSortedBatches(t *testing.T) {
	next := blobs(1, 4, 2, 2)
	m := newModel(t, online.Config{})
	for range 5 {
		feed(t, m, 1000, sortedByClass(take(1000, next)))
	}
	before := holdout(t, m, "", next)
	for range 2 {
		feed(t, m, 1000, sortedByClass(take(1000, swapped(m, next))))
	}
	atLeast(t, "accuracy", holdout(t, m, "", swapped(m, next)), before-0.02)
}

// The region is that of a word that used to mean nothing.
func TestCorrectionsThatKeepComingAreLearned(t *testing.T) {
	for name, corrects := range map[string]func(i int) bool{
		"one in ten": func(i int) bool { return i%10 == 0 },
		"in a row":   func(i int) bool { return i < 600 },
		"in bursts":  func(i int) bool { return i%500 < 40 },
	} {
		next := texts(1, 3)
		region := edited(only(next, func(_ online.Point, label string) bool { return label == "0" }), func(_ int, p *online.Point, label *string) {
			p.Index, p.Value, *label = append(p.Index, 900, 901), append(p.Value, 1, 1), "2"
		})
		m := trained(t, online.Config{}, 10_000, next)
		before := holdout(t, m, "", next)
		feed(t, m, 3000, edited(next, func(i int, p *online.Point, label *string) {
			if corrects(i) {
				*p, *label = region()
			}
		}))
		atLeast(t, name+": accuracy in the region", holdout(t, m, "", region), 0.9)
		atLeast(t, name+": accuracy elsewhere", holdout(t, m, "", next), before-0.02)
	}
}

func TestLabellingOnlyDoubtfulAnswersKeepsProbabilitiesTrue(t *testing.T) {
	next := blobs(1, 4, 2, 1.8)
	m := trained(t, online.Config{}, 5000, next)
	before := holdout(t, m, "", next)
	drifts := feed(t, m, 20_000, only(next, func(p online.Point, _ string) bool {
		a, _ := m.Classify(p)
		return a.Probability < 0.7
	}))
	var claimed float64
	for _, p := range take(4000, next) {
		claimed += classifier(t, m, "").Classify(p.Point).Probability / 4000
	}
	atLeast(t, "accuracy", holdout(t, m, "", next), before-0.02)
	within(t, "the mean probability", claimed, before, 0.03)
	if caveat := m.Info(false).Caveat; drifts > 0 || !strings.Contains(caveat, "understates") {
		t.Errorf("%d drifts, and the caveat %q", drifts, caveat)
	}
}

// Each column wanders slowly, and the label follows them, so it comes in runs of hundreds.
func TestASeriesInOrderTeachesAsShuffled(t *testing.T) {
	for seed := range uint64(4) {
		r, hour := seeded(seed), 0.0
		series := take(12_000, func() (online.Point, string) {
			hour++
			level := math.Sin(hour/300) + 0.3*math.Sin(hour/71)
			return dense(level+0.5*r.NormFloat64(), math.Sin(hour*math.Pi/12), 1.7e9+3600*hour), strconv.FormatBool(level > 0.2)
		})
		past, future := series[:8000], series[8000:]
		inOrder := trained(t, online.Config{}, len(past), replayed(past))
		r.Shuffle(len(past), func(i, j int) { past[i], past[j] = past[j], past[i] })
		atLeast(t, "accuracy", accuracyOn(t, inOrder, future), accuracyOn(t, trained(t, online.Config{}, len(past), replayed(past)), future)-0.03)
		if caveat := inOrder.Info(false).Caveat; !strings.Contains(caveat, "runs") {
			t.Errorf("the caveat is %q", caveat)
		}
	}
}

func TestASentinelLeavesItsColumnUseful(t *testing.T) {
	for _, sentinel := range []float64{-9999, 99, 1e30} {
		for seed := range uint64(10) {
			r, next := seeded(seed), sides(seed, 3, 0.3)
			faulty := func(share float64) source {
				return edited(next, func(_ int, p *online.Point, _ *string) {
					if r.Float64() < share {
						p.Dense[0] = sentinel
					}
				})
			}
			test := take(2000, next)
			c := []online.Config{{}, linear, linear, linear, linear}[seed%5]
			m := trained(t, c, 4000, next)
			want := accuracyOn(t, m, test)
			atLeast(t, fmt.Sprint("accuracy with ", sentinel, " in 5% of rows"), accuracyOn(t, trained(t, c, 4000, faulty(0.05)), test), want-0.02)
			feed(t, m, 1000, faulty(1))
			feed(t, m, 1000, next)
			atLeast(t, fmt.Sprint("accuracy after an outage that read ", sentinel), accuracyOn(t, m, test), want-0.02)
		}
	}
}

func TestAClockDoesNoHarmAWeekLater(t *testing.T) {
	r := seeded(1)
	for name, clock := range map[string]func(i float64) float64{
		"seconds":              func(i float64) float64 { return 1.7e9 + i },
		"a sequence number":    func(i float64) float64 { return i },
		"a little disordered":  func(i float64) float64 { return i + 50*r.NormFloat64() },
		"shuffled millisecond": func(i float64) float64 { return 1.7e12 + 1000*(math.Floor(i/5000)*5000+5000*r.Float64()) },
	} {
		from := func(start float64) source {
			return edited(blobs(2, 4, 2, 2), func(i int, p *online.Point, _ *string) { p.Dense = append(p.Dense, clock(start+float64(i))) })
		}
		m := trained(t, online.Config{}, 5000, from(0))
		atLeast(t, name+": accuracy", holdout(t, m, "", from(7*86400)), 0.9)
		if clocks := m.Info(false).Clocks; len(clocks) != 1 || clocks[0].Column != 4 {
			t.Errorf("%s: the clocks are %v", name, clocks)
		}
	}
}

func TestAColumnThatCountsUpCanStillTeach(t *testing.T) {
	r := seeded(1)
	at := func(x float64) (online.Point, string) {
		y := r.Float64()
		return dense(x, y), strconv.FormatBool(y > x)
	}
	m := trained(t, online.Config{}, 3000, edited(blobs(1, 1, 1, 0), func(i int, p *online.Point, label *string) { *p, *label = at(float64(i) / 3000) }))
	atLeast(t, "accuracy", holdout(t, m, "", func() (online.Point, string) { return at(r.Float64()) }), 0.8)
}

func TestAReusedSlotKeepsNothingOfAnAbsentClass(t *testing.T) {
	word := online.Point{Index: []int32{900}, Value: []float64{1}}
	m := trained(t, online.Config{}, 3000, edited(texts(1, 3), func(_ int, p *online.Point, label *string) {
		if *label == "2" {
			p.Index, p.Value = append(p.Index, 900), append(p.Value, 1)
		}
	}))
	m.Forget(900)
	feed(t, m, 5000, only(texts(2, 3), func(_ online.Point, label string) bool { return label == "0" }))
	if c := classifier(t, m, online.SVM); !slices.Equal(c.Scores(nil, word), c.Scores(nil, online.Point{})) {
		t.Errorf("the slot scores %v, and no slot %v", c.Scores(nil, word), c.Scores(nil, online.Point{}))
	}
}

func TestRawPointsAreKeptOnlyWhereAllowed(t *testing.T) {
	const mark = 1.2345678912345
	holdsMark := func(save func(page.Put)) (found bool) {
		save(func(_ string, data []byte) {
			found = found || bytes.Contains(data, binary.LittleEndian.AppendUint64(nil, math.Float64bits(mark)))
		})
		return found
	}
	m, batch := newModel(t, online.Config{}), take(600, blobs(1, 2, 2, 2))
	batch[100].Dense[0] = mark
	all := func(put page.Put) { m.Save(put, true) }
	if feed(t, m, len(batch), sortedByClass(batch)); !holdsMark(all) || holdsMark(m.Hosted().SaveLearned) {
		t.Error("the point must be in the whole state, and not in the learned part")
	}
	m.KeepPoints(false)
	if feed(t, m, len(batch), sortedByClass(batch)); holdsMark(all) {
		t.Error("a model that may keep no point holds one")
	}
}

func TestTheChampionIsNotWonByRepeatingLabels(t *testing.T) {
	for _, preset := range []online.Preset{online.Default, online.Textbook} {
		m, next := newModel(t, online.Config{Preset: preset}), blobs(1, 4, 2, 1)
		for range 20 {
			feed(t, m, 100, sortedByClass(take(100, next)))
		}
		if info := m.Info(false); info.Champion != online.SVM || info.Learners[online.Perceptron].Accuracy <= info.Learners[online.SVM].Accuracy {
			t.Errorf("%s: %s is champion among %+v", preset, info.Champion, info.Learners)
		}
	}
}

func TestPresetsOfOneFamilyKeepWhatWasLearned(t *testing.T) {
	next := blobs(1, 4, 3, 2)
	m, test := trained(t, online.Config{Preset: online.Tracking}, 300, next), take(2000, next)
	for _, preset := range []online.Preset{online.Linear, online.Tracking, online.Default} {
		before := accuracyOn(t, m, test)
		if err := m.SetConfig(online.Config{Preset: preset}); err != nil || clone(t, m).Config().Preset != preset || accuracyOn(t, m, test) != before {
			t.Fatalf("%s: %v", preset, err)
		}
		feed(t, m, 30, sortedByClass(take(30, next)))
		atLeast(t, "accuracy", accuracyOn(t, m, test), before-0.1)
	}
	if m.SetConfig(online.Config{Preset: online.Textbook}) == nil {
		t.Error("a default model became a textbook one")
	}
}

// A long history with runs, doubt and drift in it leaves no change unsaved.
func TestSaveAndLoadChangeNothingThroughOddRuns(t *testing.T) {
	for _, next := range []source{blobs(1, 3, 3, 2), texts(1, 3), curvedStreams["a number and a category"](1)} {
		r, pool := seeded(1), take(2000, next)
		kept, reloaded, disk := trained(t, online.Config{}, 10, replayed(pool)), trained(t, online.Config{}, 10, replayed(pool)), page.Set{}
		drifts := 0
		for round := range 24 {
			_, run := oddRun(r, kept, pool)
			run = []source{sortedByClass(take(700, next)), next, next, run, swapped(kept, next), next}[round%6]
			for i, p := range take(700, run) {
				drifts += count(teach(t, kept, p.Point, p.label).Drift)
				if teach(t, reloaded, p.Point, p.label); i%170 == 0 {
					reloaded.Save(disk.Put, false)
					var err error
					if reloaded, err = online.Load(disk); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
		if digest(kept) != digest(reloaded) || drifts == 0 {
			t.Errorf("the models differ, or there was no drift among the %d", drifts)
		}
	}
}
