package online_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

// A source gives the next point of a stream, and its label.
type source func() (online.Point, string)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func dense(x ...float64) online.Point { return online.Point{Dense: x} }

func normal(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for j := range x {
		x[j] = r.NormFloat64()
	}
	return x
}

// blob returns a point of a unit Gaussian that lies gap along an axis for each class.
func blob(r *rand.Rand, width, class int, gap float64) online.Point {
	x := normal(r, width)
	x[class%width] += gap * float64(1+class/width)
	return dense(x...)
}

func blobs(seed uint64, width, classes int, gap float64) source {
	r := seeded(seed)
	return func() (online.Point, string) {
		class := r.IntN(classes)
		return blob(r, width, class, gap), strconv.Itoa(class)
	}
}

// sides labels Gaussian points by a hyperplane, after some noise.
func sides(seed uint64, width int, noise float64) source {
	r := seeded(seed)
	w := normal(r, width)
	floats.Scale(1/floats.Norm(w, 2), w)
	return func() (online.Point, string) {
		x := normal(r, width)
		return dense(x...), strconv.FormatBool(floats.Dot(w, x)+noise*r.NormFloat64() > 0.2)
	}
}

// texts gives a few words of the class's own among many common ones.
func texts(seed uint64, classes int) source {
	r := seeded(seed)
	return func() (p online.Point, label string) {
		class := r.IntN(classes)
		for n := range 12 {
			word := int32(r.IntN(300))
			if n < 3 {
				word = int32(300 + 40*class + r.IntN(50))
			}
			if !slices.Contains(p.Index, word) {
				p.Index, p.Value = append(p.Index, word), append(p.Value, 1)
			}
		}
		return p, strconv.Itoa(class)
	}
}

func rings(seed uint64) source {
	r := seeded(seed)
	return func() (online.Point, string) {
		x := normal(r, 2)
		return dense(x...), strconv.FormatBool(math.Hypot(x[0], x[1]) > 1.2)
	}
}

// edited lets edit change point number i of a stream.
func edited(next source, edit func(i int, p *online.Point, label *string)) source {
	i := -1
	return func() (online.Point, string) {
		p, label := next()
		i++
		edit(i, &p, &label)
		return p, label
	}
}

func newModel(tb testing.TB, c online.Config) *online.Model {
	tb.Helper()
	m, err := online.New(c)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func teach(tb testing.TB, m *online.Model, p online.Point, label string) online.Outcome {
	out, err := m.Learn(p, label)
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
	return out
}

// feed teaches n points, and returns how many drifts they raised.
func feed(tb testing.TB, m *online.Model, n int, next source) (drifts int) {
	tb.Helper()
	for range n {
		if p, label := next(); teach(tb, m, p, label).Drift {
			drifts++
		}
	}
	return drifts
}

func trained(tb testing.TB, c online.Config, n int, next source) *online.Model {
	tb.Helper()
	m := newModel(tb, c)
	feed(tb, m, n, next)
	return m
}

// linear is for the tests of the SVM and of steadiness that the forest would only slow.
var linear = online.Config{Preset: online.Linear}

// running returns the linear preset's test-then-train accuracy.
func running(tb testing.TB, n int, next source) float64 {
	tb.Helper()
	return trained(tb, linear, n, next).Info(false).Accuracy
}

func classifier(tb testing.TB, m *online.Model, l online.Learner) *online.Classifier {
	tb.Helper()
	c, err := m.Classifier(l)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// holdout returns a learner's accuracy on fresh points.
func holdout(tb testing.TB, m *online.Model, l online.Learner, next source) float64 {
	tb.Helper()
	return holdoutOf(tb, m, l, 4000, next)
}

func holdoutOf(tb testing.TB, m *online.Model, l online.Learner, n int, next source) float64 {
	tb.Helper()
	c := classifier(tb, m, l)
	var e online.Evaluation
	for range n {
		p, label := next()
		e.Add(label, c.Classify(p))
	}
	return e.Report().Accuracy
}

func pagesOf(m *online.Model) page.Set {
	pages := page.Set{}
	m.Save(pages.Put, true)
	return pages
}

func digest(m *online.Model) string {
	h := sha256.New()
	m.Save(func(key string, data []byte) { fmt.Fprintf(h, "%q %d %s", key, len(data), data) }, true)
	return fmt.Sprintf("%x", h.Sum(nil))
}

func atLeast(tb testing.TB, what string, got, want float64) {
	tb.Helper()
	if !(got >= want) {
		tb.Errorf("%s = %.4f, want at least %.4f", what, got, want)
	}
}

func within(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		tb.Errorf("%s = %v, want %v ± %.3g", what, got, want, tolerance)
	}
}
