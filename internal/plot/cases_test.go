package plot_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
)

func sample(label string, x ...float64) online.Sample {
	return online.Sample{Point: online.Point{Dense: x}, Label: online.ParseLabel(label)}
}

func lab() []online.Sample {
	return []online.Sample{sample("1", -3, 3), sample("1", -5, 2), sample("-1", 2, 4), sample("-1", 3, 2)}
}

// blobs draws classes around centres on a circle of some radius.
func blobs(n, features, classes int, radius float64) []online.Sample {
	r := rand.New(rand.NewPCG(7, 7))
	samples := make([]online.Sample, n)
	for i := range samples {
		class, x := i%classes, make([]float64, features)
		for j := range x {
			x[j] = 1.05*r.NormFloat64() + radius*math.Cos(2*math.Pi*float64(class*(j/2+1))/float64(classes)+0.5+math.Pi/2*float64(j))
		}
		samples[i] = sample(fmt.Sprint("class ", class), x...)
	}
	return samples
}

// circles draws classes as rings, one inside the other.
func circles(n, classes int) []online.Sample {
	r := rand.New(rand.NewPCG(8, 8))
	samples := make([]online.Sample, n)
	for i := range samples {
		radius, angle := 2*float64(i%classes)+0.6+0.4*r.NormFloat64(), 2*math.Pi*r.Float64()
		samples[i] = sample(fmt.Sprint("ring ", i%classes), radius*math.Cos(angle), radius*math.Sin(angle))
	}
	return samples
}

func words(n int) []online.Sample {
	r := rand.New(rand.NewPCG(9, 9))
	samples := make([]online.Sample, n)
	for i := range samples {
		samples[i] = sample([]string{"ham", "spam"}[i%2])
		for k := range int32(8) {
			slot := 100*k + 2*r.Int32N(50) + int32(i+r.IntN(4)/3)%2
			samples[i].Index, samples[i].Value = append(samples[i].Index, slot), append(samples[i].Value, 1)
		}
	}
	return samples
}

func moved(samples []online.Sample, unit, offset [2]float64) []online.Sample {
	for _, s := range samples {
		for j := range 2 {
			s.Dense[j] = s.Dense[j]*unit[j] + offset[j]
		}
	}
	return samples
}

func trained(tb testing.TB, config online.Config, passes int, samples []online.Sample) plot.Subject {
	tb.Helper()
	m, err := online.New(config)
	if err != nil {
		tb.Fatal(err)
	}
	for pass := range passes {
		for _, s := range samples {
			if _, err := m.Train(&online.Example{Point: s.Point, Label: s.Label.String(), Importance: 1, Repeat: pass > 0}); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return plot.Subject{Model: m, Samples: samples}
}

func solved(tb testing.TB, samples []online.Sample) plot.Subject {
	tb.Helper()
	exact, err := online.SolveExact(tb.Context(), samples, online.ExactOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	return plot.Subject{Exact: exact, Samples: samples}
}

func compose(tb testing.TB, s plot.Subject) *plot.Scene {
	tb.Helper()
	scene, err := plot.Compose(tb.Context(), s)
	if err != nil {
		tb.Fatal(err)
	}
	return scene
}

// A testCase is a subject and what its picture must hold.
type testCase struct {
	name    string
	subject plot.Subject
	view    plot.View
	marks   int
	says    string // in the SVG
}

func cases(tb testing.TB) []testCase {
	watching := func(samples []online.Sample) plot.Subject {
		var config online.Config
		config.Decide.Class, config.Decide.Above = &samples[0].Label, new(0.1)
		return trained(tb, config, 1, samples)
	}
	plain := func(samples []online.Sample) plot.Subject {
		return trained(tb, online.Config{Preset: online.Linear}, 3, samples)
	}
	curved := func(samples []online.Sample) plot.Subject {
		return trained(tb, online.Config{Preset: online.Nonlinear, Champion: online.Kernel}, 1, samples)
	}
	scaled := func(unit, offset [2]float64) plot.Subject { return plain(moved(blobs(50, 2, 2, 3.5), unit, offset)) }
	windowless := plain(blobs(500, 2, 2, 2))
	windowless.Samples = nil
	gaps := blobs(200, 2, 2, 2)
	gaps[50].Dense[0], gaps[60].Dense[1] = math.NaN(), 1e30
	return []testCase{
		{"lab-exact", solved(tb, lab()), plot.Plane, 4, "2 support vectors"},
		{"lab-textbook", trained(tb, online.Config{Preset: online.Textbook}, 10_000, lab()), plot.Plane, 4, "perceptron boundary"},
		{"blobs", plain(blobs(50, 2, 2, 3.5)), plot.Plane, 50, "hard margin"},
		{"overlap", plain(blobs(2000, 2, 2, 1.5)), plot.Plane, 2000, "with C = 1"},
		{"vertical", solved(tb, []online.Sample{sample("a", -1, 0), sample("b", 1, 0)}), plot.Plane, 2, "exact SVM boundary"},
		{"horizontal", plain([]online.Sample{sample("a", 3, -1), sample("b", 3, 1)}), plot.Plane, 2, "exact SVM boundary"},
		{"no-points", plain(nil), "", 0, "No points yet"},
		{"one-point", plain([]online.Sample{sample("a", 0, 0)}), plot.Plane, 1, "One class so far"},
		{"one-class-wide", plain(blobs(40, 5, 1, 1)), plot.Plane, 40, "The first 2 of 5 features"},
		{"one-feature", plain(blobs(60, 1, 2, 4)), plot.Strip, 60, "order of arrival"},
		{"no-window", windowless, plot.Plane, 0, "keeps none of its 500 points"},
		{"missing-and-wild", plain(gaps), plot.Plane, 198, "1 point far outside"},
		{"huge", scaled([2]float64{1e90, 1e90}, [2]float64{}), plot.Plane, 50, "e90"},
		{"largest", solved(tb, moved(blobs(50, 2, 2, 3.5), [2]float64{2e307, 2e307}, [2]float64{})), plot.Plane, 50, "e307"},
		{"tiny", scaled([2]float64{1e-100, 1e-100}, [2]float64{}), plot.Plane, 50, "e−100"},
		{"times-and-specks", scaled([2]float64{10, 1e-9}, [2]float64{1.7e9, 0}), plot.Plane, 50, ">1700000000<"},
		{"xor", plain([]online.Sample{sample("0", 0, 0), sample("1", 0, 1), sample("1", 1, 0), sample("0", 1, 1)}), plot.Plane, 4, "no line helps"},
		{"three", plain(blobs(600, 2, 3, 3)), plot.Plane, 600, "svm answers"},
		{"three-exact", solved(tb, blobs(90, 2, 3, 4)), plot.Plane, 90, "exact SVM answers"},
		{"twenty", plain(blobs(2000, 2, 20, 15)), plot.Plane, 2000, "and 4 more"},
		{"forest", trained(tb, online.Config{}, 1, circles(1500, 2)), plot.Plane, 1500, "forest answers"},
		{"forest-wide", trained(tb, online.Config{Champion: online.Forest}, 1, blobs(300, 5, 2, 2)), plot.Scores, 300, "forest score"},
		{"threshold", watching(blobs(600, 2, 2, 1)), plot.Plane, 600, "follow the threshold"},
		{"threshold-wide", watching(blobs(600, 5, 2, 1)), plot.Scores, 600, "thresholded score"},
		{"threshold-three", watching(blobs(600, 5, 3, 1)), plot.Scores, 600, "follow the threshold"},
		{"threshold-many", watching(blobs(600, 5, 5, 1)), plot.Leads, 600, "follow the threshold"},
		{"resting-forest", trained(tb, online.Config{}, 3, blobs(50, 2, 2, 3.5)), plot.Plane, 50, "hard margin"},
		{"kernel", curved(circles(1500, 2)), plot.Plane, 1500, "kernel answers"},
		{"kernel-three", curved(circles(1500, 3)), plot.Plane, 1500, "kernel boundary"},
		{"wide", plain(blobs(500, 30, 2, 0.7)), plot.Scores, 500, "Score view of 30 features"},
		{"wide-exact", solved(tb, blobs(200, 30, 2, 1)), plot.Scores, 200, "exact SVM score"},
		{"wide-three", plain(blobs(300, 4, 3, 2)), plot.Scores, 300, "score: class 1 − class 0"},
		{"wide-ten", plain(blobs(1000, 8, 10, 2)), plot.Leads, 1000, "answered wrongly"},
		{"wide-sixty", plain(blobs(1200, 40, 60, 1.5)), plot.Leads, 1200, "34 more"},
		{"words", plain(words(600)), plot.Scores, 600, "perceptron score"},
		{"many", solved(tb, blobs(30_000, 2, 2, 5)), plot.Plane, plot.MaxPoints, "A sample of 5,000 points from 30,000"},
	}
}
