package online_test

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"testing"

	"github.com/margin/margin/online"
)

func TestScoresAreOfAnswersGivenBeforeTraining(t *testing.T) {
	m, next := newModel(t, online.Config{}), blobs(1, 3, 3, 1.5)
	var e online.Evaluation
	for range 1000 {
		p, label := next()
		a, _ := m.Classify(p) // the first point has no answer
		e.Add(label, a)
		teach(t, m, p, label)
	}
	info, want := m.Info(false), e.Report()
	if info.Accuracy != want.Accuracy || !reflect.DeepEqual(info.PerClass, want.PerClass) || !reflect.DeepEqual(info.Confusion, want.Confusion) {
		t.Errorf("%+v\nwant %+v", info, want)
	}
}

func TestServedAnswersAreWhatIsScored(t *testing.T) {
	m := newModel(t, online.Config{})
	for _, e := range []online.Example{{Label: "a"}, {Label: "b", Served: "b"}, {Label: "b", Served: "a"}, {Label: "b", Served: "gone"}} {
		e.Importance = 1
		if _, err := m.Train(&e); err != nil {
			t.Fatal(err)
		}
	}
	if info := m.Info(false); info.Accuracy != 0.25 || fmt.Sprint(info.Confusion, info.Baselines) != "[[0 0] [1 1]] {0.75 0.5}" {
		t.Errorf("%+v", info)
	}
}

func TestRepeatsAreNotScored(t *testing.T) {
	const seeds = 40
	var mean float64
	for seed := range uint64(seeds) {
		m, examples := newModel(t, online.Config{}), benchExamples(50, blobs(seed, 100, 2, 0))
		for pass := range 10 {
			for _, e := range examples {
				e.Repeat = pass > 0
				if _, err := m.Train(&e); err != nil {
					t.Fatal(err)
				}
			}
		}
		mean += m.Info(false).Accuracy / seeds
	}
	within(t, "accuracy on noise", mean, 0.5, 0.04)
}

func TestLastLabelBaseline(t *testing.T) {
	runs := edited(blobs(1, 3, 2, 0), func(i int, _ *online.Point, label *string) { *label = strconv.Itoa(i / 100 % 2) })
	info := trained(t, online.Config{}, 5000, runs).Info(false)
	if info.Baselines != (online.Baselines{Majority: 0.5, LastLabel: 0.99}) || info.Accuracy > 0.99 {
		t.Errorf("accuracy %v beside %+v", info.Accuracy, info.Baselines)
	}
}

func TestLittleEvidenceGivesALowProbability(t *testing.T) {
	for classes := 2; classes <= 4; classes++ {
		// Each point is the first of its class, so no answer has been right yet.
		m, r := newModel(t, online.Config{Preset: online.Nonlinear}), seeded(1)
		for class := range classes {
			teach(t, m, blob(r, 4, class, 3), strconv.Itoa(class))
		}
		for _, l := range m.Learners() {
			got := classifier(t, m, l).Classify(blob(r, 4, 0, 30)).Probability
			within(t, fmt.Sprint("the probability of ", l, " among ", classes), got, 1/float64(classes), 0.15)
		}
	}
}

func TestYoungModelsAreCalibrated(t *testing.T) {
	for _, gap := range []float64{0, 1, 3} {
		const models, points = 300, 10
		var surplus float64
		for seed := range uint64(models) {
			next := blobs(seed, 3, 2, gap)
			m := trained(t, online.Config{}, 2, next)
			for range points {
				p, label := next()
				if a := classifier(t, m, "").Classify(p); !a.OneClass {
					surplus += a.Probability - float64(count(a.Label.String() == label))
				}
				teach(t, m, p, label)
			}
		}
		// To claim too little at first is the lesser fault.
		within(t, fmt.Sprint("probability over accuracy at gap ", gap), surplus/models/points, -0.05, 0.15)
	}
}

func TestEveryLearnerIsCalibrated(t *testing.T) {
	r := seeded(1)
	for name, next := range map[string]source{
		"overlapping": blobs(1, 4, 2, 1), "5 classes": blobs(1, 5, 5, 2), "noise": blobs(1, 3, 2, 0), "words": texts(1, 3),
		"near 1e5": edited(blobs(1, 2, 2, 2), func(_ int, p *online.Point, _ *string) { p.Dense[0] += 1e5; p.Dense[1] *= 1e5 }),
		"wrong labels": edited(blobs(1, 3, 2, 6), func(_ int, _ *online.Point, label *string) {
			if r.IntN(3) == 0 {
				*label = strconv.Itoa(r.IntN(2))
			}
		}),
	} {
		const points = 3000
		m := trained(t, online.Config{Preset: online.Nonlinear, Kernel: online.KernelConfig{Budget: 16}}, 10, next)
		var surplus [3][11]float64 // of probability over hits, by learner and tenth
		for range points {
			p, label := next()
			for i, l := range m.Learners() {
				a := classifier(t, m, l).Classify(p)
				surplus[i][int(10*a.Probability)] += a.Probability - float64(count(a.Label.String() == label))
			}
			teach(t, m, p, label)
		}
		for i, l := range m.Learners() {
			var expected float64
			for _, s := range surplus[i] {
				expected += math.Abs(s) / points
			}
			within(t, fmt.Sprint(name, ": the calibration error of ", l), expected, 0, 0.05)
		}
	}
}

func TestExplainFindsWhatMatters(t *testing.T) {
	r := seeded(1)
	next := func() (online.Point, string) {
		x, word := normal(r, 3), r.Int32N(4)
		label := strconv.FormatBool(2*x[1]+float64(count(word == 2)) > 0)
		return online.Point{Dense: []float64{1e9 + x[0], x[1] / 1000, x[2]}, Index: []int32{word}, Value: []float64{1}}, label
	}
	m := trained(t, online.Config{Preset: online.Nonlinear}, 2000, next)
	if top := m.TopFeatures(online.SVM, 2); len(top) != 2 || top[0].Feature != 1 || top[1].Feature != 3+2 || top[0].Class.String() != "true" {
		t.Errorf("top features = %+v", top)
	}
	p := online.Point{Dense: []float64{1e9 + 0.5, -0.0005, 0.5}, Index: []int32{2}, Value: []float64{1}}
	for _, l := range []online.Learner{online.SVM, online.Kernel} {
		c := classifier(t, m, l)
		for _, f := range c.Explain(p, 4).Features {
			nudged, by := online.Point{Dense: append([]float64{}, p.Dense...), Index: p.Index, Value: []float64{1}}, 1e-7
			if f.Feature == 1 {
				nudged.Dense[1] += by
			} else if nudged.Value[0] += by; f.Feature != 3+2 {
				continue
			}
			within(t, fmt.Sprint("the weight in ", l, " of ", f.Feature), f.Weight, (c.Classify(nudged).Score-c.Classify(p).Score)/by, math.Abs(f.Weight)/100)
		}
		if f := c.Explain(p, 1).Features; len(f) != 1 || f[0].Feature != 1 || f[0].Effect >= 0 {
			t.Errorf("%s: the heaviest feature is %+v", l, f)
		}
	}
}

func signed(score float64) online.Answer {
	return online.Answer{Label: online.ParseLabel(strconv.Itoa(count(score >= 0))), Score: score}
}

func TestEvaluation(t *testing.T) {
	var e online.Evaluation
	if r := e.Report(); r.Points != 0 || r.Accuracy != 0 || r.AUC != nil {
		t.Errorf("an empty evaluation gives %+v", r)
	}
	for label, scores := range map[string][]float64{"1.0": {3, 1, -1}, "0": {1, -2}} {
		for _, score := range scores {
			e.Add(label, signed(score))
		}
	}
	// Of the six pairs, four are in order and one is tied.
	r := e.Report()
	if r.Accuracy != 0.6 || *r.AUC != 0.75 || fmt.Sprintf("%v %.2v", r.Confusion, r.PerClass) != "[[1 1] [1 2]] [{0 02 0.5 0.5} {1 03 0.67 0.67}]" {
		t.Errorf("%+v, AUC %v", r, *r.AUC)
	}
	for label := range 2 * online.MaxClasses {
		e.Add(fmt.Sprint("unseen ", label), signed(1))
	}
	if r = e.Report(); r.Points != 2005 || r.Accuracy != 3.0/2005 || r.AUC != nil || len(r.Classes) != online.MaxClasses {
		t.Errorf("with unseen labels: %d points, accuracy %v, %d classes", r.Points, r.Accuracy, len(r.Classes))
	}
}

func TestAUCOfMoreScoresThanAreKept(t *testing.T) {
	var e online.Evaluation
	r := seeded(1)
	for i := range 300_000 {
		e.Add(strconv.Itoa(i%2), signed(1000+r.NormFloat64()+float64(i%2)))
	}
	within(t, "AUC", *e.Report().AUC, 0.5+math.Erf(0.5)/2, 0.003)
}
