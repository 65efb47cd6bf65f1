package online_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

func TestLawSaveAndLoadChangeNothing(t *testing.T) {
	forAll(t, func(t *testing.T, c online.Config, h *history) {
		kept, reloaded, disk := newModel(t, c), newModel(t, c), page.Set{}
		for i := range 400 {
			if i%40 < 2 || i < 12 {
				// Only changed pages reach the disk, so a missed dirty mark shows.
				reloaded.Save(disk.Put, false)
				var err error
				if reloaded, err = online.Load(disk); err != nil {
					t.Fatalf("step %d: %v", i, err)
				}
				reloaded.Save(func(key string, _ []byte) { t.Fatalf("a loaded model has the dirty page %q", key) }, false)
				if !reflect.DeepEqual(disk, pagesOf(kept)) {
					t.Fatalf("step %d: the pages differ", i)
				}
			}
			h.step(t, kept, reloaded)
		}
		if digest(kept) != digest(reloaded) || !reflect.DeepEqual(kept.Info(true), reloaded.Info(true)) {
			t.Error("the models differ")
		}
	})
}

// Batches differ only in the reads and commits that fall between them, and in
// where their points lie in memory.
func TestLawReadsAndBatchingChangeNothing(t *testing.T) {
	forAll(t, func(t *testing.T, c online.Config, h *history) {
		quiet, busy := newModel(t, c), newModel(t, c)
		for i := range 300 {
			if h.step(t, quiet, busy); i%60 != 59 {
				continue
			}
			var readers sync.WaitGroup
			for n, l := range busy.Learners() {
				reader, asker := classifier(t, busy, l), history{seeded(uint64(n)), h.width + n - 1, 2, 5000, true}
				readers.Go(func() {
					for range 10 {
						reader.Classify(asker.point(0))
					}
					reader.Explain(asker.point(1), 3)
					busy.TopFeatures(l, 3)
					busy.Class(" 1.0")
					busy.Info(true)
				})
			}
			readers.Go(func() { pagesOf(busy) })
			busy.Save(func(string, []byte) {}, false)
			readers.Wait()
		}
		for range 50 {
			p := h.point(0)
			teach(t, quiet, p, "0")
			p.Dense = append([]float64{0}, p.Dense...)[1:]
			teach(t, busy, p, "0")
		}
		if digest(quiet) != digest(busy) {
			t.Error("the models differ")
		}
	})
}

func TestLawAnswersAreFiniteAndCoherent(t *testing.T) {
	forAll(t, func(t *testing.T, c online.Config, h *history) {
		m := newModel(t, c)
		for i := range 600 {
			if h.step(t, m); i < 10 || i%100 == 99 {
				checkAnswers(t, m, h.point(0))
			}
		}
	})
}

func checkAnswers(t *testing.T, m *online.Model, p online.Point) {
	t.Helper()
	// JSON has no NaN and no infinity.
	finite := func(v any) {
		if _, err := json.Marshal(v); err != nil {
			t.Fatalf("%T: %v", v, err)
		}
	}
	finite(m.Info(true))
	for _, l := range m.Learners() {
		if len(m.Classes()) == 0 {
			return
		}
		c := classifier(t, m, l)
		a, why := c.Classify(p), c.Explain(p, 5)
		finite([]any{a, why, m.TopFeatures(l, 5)})
		var sum float64
		for _, class := range why.Probabilities {
			if sum += class.Probability; class.Probability < 0 || class.Probability > a.Probability && m.Config().Decide.Class == nil {
				t.Errorf("%s: %+v beside the answer %+v", l, class, a)
			}
		}
		within(t, "the sum of the probabilities", sum, 1, 1e-9)
		if first := why.Probabilities[0]; first.Class != a.Label || first.Probability != a.Probability {
			t.Errorf("%s explains %+v, but answers %+v", l, first, a)
		}
	}
}

// scoreFromInfo computes a class's score as a program in another language
// would, and the size of the terms that went into it.
func scoreFromInfo(l online.LearnerInfo, p online.Point, class online.Label) (score, size float64) {
	plane, at := online.Hyperplane{Weights: l.Weights, Bias: l.Bias}, 0
	if len(l.Hyperplanes) > 0 {
		at = slices.IndexFunc(l.Hyperplanes, func(h online.Hyperplane) bool { return h.Class == class })
		plane = l.Hyperplanes[at]
	}
	x := make([]float64, len(plane.Weights))
	for j, fill := range l.Fill {
		if x[j] = fill; j < len(p.Dense) && !math.IsNaN(p.Dense[j]) {
			x[j] = p.Dense[j]
		}
	}
	for i, slot := range p.Index {
		if j := len(l.Fill) + int(slot); j < len(x) {
			x[j] = p.Value[i]
		}
	}
	score, size = plane.Bias, 1+math.Abs(plane.Bias)
	for j, w := range plane.Weights {
		score, size = score+w*x[j], size+math.Abs(w*x[j])
	}
	if l.RBF == nil {
		return score, size
	}
	for _, centre := range l.RBF.Centres {
		z := append(slices.Clone(centre.Z), make([]float64, len(x)-len(centre.Z))...)
		for i, feature := range centre.Features {
			z[feature] = centre.Values[i]
		}
		var distance float64
		for j := range x {
			from := x[j]
			if j < len(l.Fill) {
				from -= l.Fill[j]
			}
			apart := from*l.RBF.Scale[j] - z[j]
			distance += apart * apart
		}
		score += centre.Alpha[at] * math.Exp(-distance/(2*centre.Width*centre.Width))
		size += 100 * math.Abs(centre.Alpha[at])
	}
	return score, size
}

func TestLawInfoGivesTheScore(t *testing.T) {
	forAll(t, func(t *testing.T, c online.Config, h *history) {
		m, wild := newModel(t, c), h.wild
		for i := range 500 {
			h.wild = wild && i > 0
			if h.step(t, m); i%100 > 2 {
				continue
			}
			h.wild = false
			for name, l := range m.Info(true).Learners {
				if name == online.Forest { // it has no formula
					continue
				}
				p := h.point(i % h.classes)
				a := classifier(t, m, name).Classify(p)
				want, size := scoreFromInfo(l, p, a.Label)
				within(t, fmt.Sprint("step ", i, ": the score of ", name), a.Score, want, 1e-12*size)
			}
		}
	})
}

func TestLawAnErrorChangesNothing(t *testing.T) {
	forAll(t, func(t *testing.T, c online.Config, h *history) {
		m := newModel(t, c)
		for range 20 {
			h.step(t, m)
		}
		before, wider := digest(m), make([]float64, m.Columns()+1)
		for name, e := range badExamples(wider) {
			if _, err := m.Train(&e); err == nil || digest(m) != before {
				t.Fatalf("%s: error %v, changed %v", name, err, digest(m) != before)
			}
		}
	})
}

// A forest draws its features at random, so for it the two are only as good as each other.
func TestLawZeroColumnsMayComeLate(t *testing.T) {
	for name, c := range lawConfigs {
		for _, at := range []int{0, 1, 5, 300, 2000} {
			all, late, next := newModel(t, c), newModel(t, c), blobs(1, 5, 3, 2)
			for i := range at + 300 {
				p, label := next()
				short := p
				if i < at {
					p.Dense[3], p.Dense[4], short.Dense = 0, 0, p.Dense[:3]
				} else if i == at && i > 0 {
					late.AddZeroColumns(2)
				}
				teach(t, all, p, label)
				teach(t, late, short, label)
			}
			if hasForest(c) {
				within(t, name+": accuracy", holdout(t, late, "", blobs(2, 5, 3, 2)), holdout(t, all, "", blobs(2, 5, 3, 2)), 0.03)
				continue
			}
			p, _ := next()
			for _, l := range all.Learners() {
				a, b := classifier(t, all, l).Classify(p), classifier(t, late, l).Classify(p)
				within(t, fmt.Sprint(name, " ", l, " after ", at), b.Score, a.Score, 1e-7)
			}
		}
	}
}

func TestLawAForgottenSlotIsLikeANewOne(t *testing.T) {
	for name, c := range lawConfigs {
		m := trained(t, c, 500, texts(1, 3))
		teach(t, m, online.Point{Index: []int32{1000}, Value: []float64{1}}, "0")
		m.Forget(310)
		twin, err := online.Load(pagesOf(m))
		if err != nil {
			t.Fatal(err)
		}
		old, fresh := online.Point{Index: []int32{310}, Value: []float64{7}}, online.Point{Index: []int32{999}, Value: []float64{7}}
		for range 3 {
			teach(t, m, old, "2")
			teach(t, twin, fresh, "2")
			for _, l := range m.Learners() {
				if a, b := classifier(t, m, l).Classify(old), classifier(t, twin, l).Classify(fresh); a != b {
					t.Errorf("%s %s: %+v, but a new slot gives %+v", name, l, a, b)
				}
			}
		}
	}
}

func TestLawNoAllocationPerPoint(t *testing.T) {
	for name, c := range lawConfigs {
		for _, next := range []source{blobs(1, 20, 2, 1), blobs(1, 3, 6, 1), texts(1, 3)} {
			m, examples := trained(t, c, 3000, next), benchExamples(500, next)
			reader, i := new(online.Classifier), 0
			if n := testing.AllocsPerRun(len(examples)-1, func() {
				teach(t, m, examples[i].Point, examples[i].Label)
				if reader.Reset(m, "") == nil {
					reader.Classify(examples[i].Point)
				}
				i++
			}); n > 0 && !hasForest(c) || n > 4 { // a forest allocates for each tree
				t.Errorf("%s: %v allocations for each point", name, n)
			}
		}
	}
}

func hasForest(c online.Config) bool { return slices.Contains(c.Resolved().Learners, online.Forest) }
