package online_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/online"
)

func flipped(next source) source {
	other := map[string]string{"true": "false", "false": "true", "0": "1", "1": "0"}
	return edited(next, func(_ int, _ *online.Point, label *string) { *label = other[*label] })
}

func TestFlippedLabels(t *testing.T) {
	for name, next := range map[string]source{
		"2 columns": blobs(1, 2, 2, 2), "far apart": blobs(1, 2, 2, 8), "separable": sides(1, 10, 0),
		"noisy": sides(1, 5, 1), "50 columns": sides(1, 50, 0.1), "20 columns": sides(2, 20, 0.4), "words": texts(1, 2),
	} {
		m := trained(t, online.Config{}, 100_000, next)
		before := holdout(t, m, "", next)
		feed(t, m, 500, flipped(next))
		atLeast(t, name+": accuracy 500 points on", holdout(t, m, "", flipped(next)), before-0.02)
		if feed(t, m, 10_000, flipped(next)); m.Info(false).Drifts != 1 {
			t.Errorf("%s: %d drifts", name, m.Info(false).Drifts)
		}
	}
}

func TestOneDriftForOneChange(t *testing.T) {
	for seed := range uint64(8) {
		m := newModel(t, online.Config{})
		early, next := feed(t, m, 3000, sides(seed, 8, 0.2)), sides(seed+100, 8, 0.2)
		if late := feed(t, m, 1000, next); early != 0 || late != 1 {
			t.Errorf("seed %d: %d drifts before the change, and %d after", seed, early, late)
		}
		atLeast(t, "accuracy", holdout(t, m, "", next), 0.9)
	}
}

func TestNoDriftOnASteadyStream(t *testing.T) {
	for _, gap := range []float64{0, 2, 5} {
		if n := feed(t, newModel(t, online.Config{}), 1_000_000, blobs(1, 2, 2, gap)); n != 0 {
			t.Errorf("gap %v: %d drifts", gap, n)
		}
	}
	for _, c := range []online.Config{{Preset: online.Textbook}, {Learners: []online.Learner{online.Perceptron}}} {
		if n := feed(t, newModel(t, c), 1_000_000, blobs(1, 2, 2, 2)); n != 0 {
			t.Errorf("%+v: %d drifts", c, n)
		}
	}
	for seed := range uint64(100) {
		if n := feed(t, newModel(t, linear), 500, blobs(seed, 6, 2+int(seed%5), 2)); n != 0 {
			t.Errorf("seed %d: %d drifts while the model was new", seed, n)
		}
	}
}

func TestWildValuesDoNotSwapTheSides(t *testing.T) {
	for seed := range uint64(150) {
		r := seeded(seed)
		m := trained(t, linear, 1030, edited(blobs(seed, 2, 2, 3), func(i int, p *online.Point, _ *string) {
			p.Dense = append(p.Dense, math.Pow(1e6, float64(i/1000))*r.NormFloat64())
		}))
		w := m.Info(true).Learners[online.SVM].Weights
		atLeast(t, fmt.Sprint("the weight toward class 1, with seed ", seed), w[1]-w[0], 0)
	}
}

func TestFollowsATurningBoundary(t *testing.T) {
	for preset, turn := range map[online.Preset]float64{online.Default: 1e-4, online.Tracking: 1e-3} {
		r, angle := seeded(1), 0.0
		got := trained(t, online.Config{Preset: preset}, 30_000, func() (online.Point, string) {
			x := normal(r, 4)
			angle += turn
			return dense(x...), strconv.FormatBool(x[0]*math.Cos(angle)+x[1]*math.Sin(angle) > 0)
		}).Info(false).Accuracy
		atLeast(t, fmt.Sprint("accuracy at a turn of ", turn), got, 0.95)
	}
}

func TestTrackingFollowsABoundaryThatNeverRests(t *testing.T) {
	var mean float64
	for seed := range uint64(4) {
		r := seeded(seed)
		w := normal(r, 5)
		mean += trained(t, online.Config{Preset: online.Tracking}, 5000, func() (online.Point, string) {
			floats.AddScaled(w, 0.03, normal(r, 5))
			floats.Scale(1/floats.Norm(w, 2), w)
			x := normal(r, 5)
			return dense(x...), strconv.FormatBool(floats.Dot(w, x)+0.1*r.NormFloat64() > 0.2)
		}).Info(false).Accuracy / 4
	}
	atLeast(t, "accuracy", mean, 0.87)
}
