package exact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/wire/plain"
)

func exactSample(label int, x ...float64) plain.Sample {
	return plain.Sample{Point: plain.Point{Dense: x}, Label: plain.ParseLabel(fmt.Sprint(label))}
}

func exactLab() []plain.Sample {
	return []plain.Sample{exactSample(1, -3, 3), exactSample(1, -5, 2), exactSample(-1, 2, 4), exactSample(-1, 3, 2)}
}

// exactBlobs draws two Gaussian classes whose centres are gap apart.
func exactBlobs(seed uint64, n, d int, gap float64) []plain.Sample {
	r := rand.New(rand.NewPCG(seed, 1))
	samples := make([]plain.Sample, n)
	for i := range samples {
		y, x := 2*(i%2)-1, make([]float64, d)
		for j := range x {
			x[j] = r.NormFloat64() + float64(y)*gap/2/math.Sqrt(float64(d))
		}
		samples[i] = exactSample(y, x...)
	}
	return samples
}

// exactWords draws short texts whose words lean to their class.
func exactWords(seed uint64, n, vocabulary int) []plain.Sample {
	r := rand.New(rand.NewPCG(seed, 2))
	zipf := rand.NewZipf(r, 1.1, 2, uint64(vocabulary/2-1))
	samples := make([]plain.Sample, n)
	for i := range samples {
		s := exactSample(2*(i%2) - 1)
		for range 3 + r.IntN(20) {
			slot := int32(2*zipf.Uint64()) + int32((i+r.IntN(4)/3)%2)
			if !slices.Contains(s.Index, slot) {
				s.Index, s.Value = append(s.Index, slot), append(s.Value, 1)
			}
		}
		samples[i] = s
	}
	return samples
}

func exactSolve(t *testing.T, samples []plain.Sample, opts Options) *plain.Exact {
	t.Helper()
	e, err := Solve(t.Context(), samples, opts)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(e); err != nil {
		t.Fatal(err)
	}
	if e.ExactSolution != nil && !e.Converged {
		t.Fatalf("did not converge, after %d of work", e.Work)
	}
	return e
}

// exactScore returns w·x + b and the sum of its terms' sizes.
func exactScore(s *plain.ExactSolution, p plain.Point) (score, size float64) {
	score, size = s.Bias, math.Abs(s.Bias)
	add := func(term float64) { score, size = score+term, size+math.Abs(term) }
	for j, x := range p.Dense {
		add(s.Weights[j] * x)
	}
	for k, slot := range p.Index {
		add(s.Weights[len(p.Dense)+int(slot)] * p.Value[k])
	}
	return score, size
}

// exactCheckOptimal checks the Karush-Kuhn-Tucker conditions, which prove a
// solution optimal. The samples must be distinct.
func exactCheckOptimal(t *testing.T, samples []plain.Sample, s *plain.ExactSolution, positive plain.Label) {
	t.Helper()
	const tolerance = 1e-7
	sign := map[bool]float64{true: 1, false: -1}
	d := len(s.Weights)
	alphas, sum, gross := map[int]float64{}, make([]float64, d+1), make([]float64, d+1)
	for _, v := range s.SupportVectors {
		alphas[v.Sample] = v.Alpha
		add := func(j int, x float64) {
			sum[j] += v.Alpha * sign[v.Label == positive] * x
			gross[j] += v.Alpha * math.Abs(x)
		}
		for j, x := range v.X {
			add(j, x)
		}
		for k, j := range v.Index {
			add(j, v.Value[k])
		}
		add(d, 1)
	}
	for j, w := range append(slices.Clone(s.Weights), 0) {
		if math.Abs(sum[j]-w) > tolerance*(gross[j]+gross[d]) {
			t.Fatalf("weight %d is %v, but the support vectors give %v", j, w, sum[j])
		}
	}
	for i, p := range samples {
		score, size := exactScore(s, p.Point)
		short, slack := 1-sign[p.Label == positive]*score, tolerance+1e-11*size
		bound := !s.HardMargin && alphas[i] >= s.C*(1-tolerance)
		if short > slack && !bound || short < -slack && alphas[i] > 0 || !s.HardMargin && alphas[i] > s.C*(1+tolerance) {
			t.Fatalf("point %d is %v short of its margin with α = %v and C = %v", i, short, alphas[i], s.C)
		}
	}
}

func TestExactLab(t *testing.T) {
	for _, copies := range []int{1, 500} {
		e := exactSolve(t, slices.Repeat(exactLab(), copies), Options{})
		if !e.HardMargin || e.Points != 4 || e.Repeats != 4*copies-4 || len(e.SupportVectors) != 2 {
			t.Fatalf("got %+v, %+v", e, e.ExactSolution)
		}
		a, b := e.SupportVectors[0], e.SupportVectors[1]
		got := slices.Concat(e.Weights, []float64{e.Bias, e.MarginWidth, a.Alpha, b.Alpha}, a.X, b.X)
		want := []float64{-5.0 / 13, -1.0 / 13, 1.0 / 13, math.Sqrt(26), 1.0 / 13, 1.0 / 13, -3, 3, 2, 4}
		if !floats.EqualApprox(got, want, 1e-11) {
			t.Errorf("got %v, want %v", got, want)
		}
		if a := e.Classify(plain.Point{Dense: []float64{3, 2}}); a.Label.String() != "-1" || math.Abs(a.Score+16.0/13) > 1e-11 {
			t.Errorf("answered %+v", a)
		}
	}
}

func TestExactFollowsUnitsAndOffsets(t *testing.T) {
	for _, c := range []struct{ unit, offset float64 }{{1e-150, 0}, {1e-9, 0}, {1e9, 0}, {1e150, 0}, {1, 1.7e9}, {1e307, 0}} {
		samples := exactLab()
		for _, s := range samples {
			floats.Scale(c.unit, s.Dense)
			floats.AddConst(c.offset, s.Dense)
		}
		e := exactSolve(t, samples, Options{})
		got := []float64{e.Weights[0] * c.unit, e.Weights[1] * c.unit, e.MarginWidth / c.unit, float64(len(e.SupportVectors))}
		if want := []float64{-5.0 / 13, -1.0 / 13, math.Sqrt(26), 2}; !e.HardMargin || !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("%+v: got %v, want %v", c, got, want)
		}
	}
}

func TestExactIsOptimalOnGeneratedSets(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		d := 1 + r.IntN(12)
		samples := exactBlobs(seed, 2+r.IntN(200), d, 8*r.Float64())
		for j := range d {
			unit, offset := 1.0, 0.0
			if seed%2 == 1 {
				unit = math.Pow10(r.IntN(9) - 3)
				offset = unit * math.Pow10(r.IntN(4))
			}
			for _, s := range samples {
				s.Dense[j] = s.Dense[j]*unit + offset
			}
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e := exactSolve(t, samples, Options{C: []float64{0, 0, 0.01, 1, 1000}[seed%5]})
			exactCheckOptimal(t, samples, e.ExactSolution, e.Classes[1])
		})
	}
}

func TestExactWideAndSparse(t *testing.T) {
	mixed := exactWords(2, 500, 3000)
	for i := range mixed {
		mixed[i].Dense = []float64{1e4 * math.Sin(float64(i))}
	}
	words := exactWords(1, 1500, 20_000)
	for i := range words { // a word of its own keeps each point distinct
		words[i].Index, words[i].Value = append(words[i].Index, int32(20_000+i)), append(words[i].Value, 1)
	}
	for name, samples := range map[string][]plain.Sample{"words": words, "words and an amount": mixed, "wide": exactBlobs(3, 100, 1024, 1)} {
		t.Run(name, func(t *testing.T) {
			e := exactSolve(t, samples, Options{})
			if !e.HardMargin {
				t.Error("no hard margin")
			}
			exactCheckOptimal(t, samples, e.ExactSolution, e.Classes[1])
		})
	}
}

func TestExactDecidesSeparability(t *testing.T) {
	for _, gap := range []float64{1e-2, 1e-7, 0, -1e-7, -1e-2} {
		// The last point is gap above the segment between the first two.
		samples := []plain.Sample{exactSample(-1, -1, 0), exactSample(-1, 1, 0), exactSample(-1, 0, -1), exactSample(1, 0, 1), exactSample(1, 0.3, gap)}
		e := exactSolve(t, samples, Options{})
		if e.HardMargin != (gap > 0) || gap > 0 && math.Abs(e.MarginWidth/gap-1) > 1e-4 || gap <= 0 && e.C != 1 {
			t.Errorf("gap %v: got %+v", gap, e.ExactSolution)
		}
	}
}

func TestExactWithAWildValue(t *testing.T) {
	for _, wild := range []float64{1e12, 1e30, 1e308} {
		e := exactSolve(t, append(exactLab(), exactSample(-1, wild, 0)), Options{})
		if !e.HardMargin || math.Abs(e.MarginWidth-math.Sqrt(26)) > 1e-9 {
			t.Errorf("%v: got %+v", wild, e.ExactSolution)
		}
		// On the wrong side, it is cheaper to give up the feature than to miss it.
		samples := exactBlobs(6, 200, 2, 3)
		samples[0].Dense[0] = wild
		e = exactSolve(t, samples, Options{})
		if wild < maxRange {
			if score, _ := exactScore(e.ExactSolution, samples[0].Point); score > -0.999 || e.SupportVectors[0].Sample != 0 {
				t.Errorf("%v on the wrong side scores %v", wild, score)
			}
		}
		if math.Abs(e.Weights[0]) > 1e-9 || e.Weights[1] < 0.5 {
			t.Errorf("%v on the wrong side: got %v", wild, e.Weights)
		}
	}
}

func TestExactWhereNoDirectionHelps(t *testing.T) {
	for _, samples := range [][]plain.Sample{
		{exactSample(1, 0, 0), exactSample(1, 1, 1), exactSample(0, 0, 1), exactSample(0, 1, 0)},
		{exactSample(1, 2, 2), exactSample(0, 2, 2)},
		{exactSample(1), exactSample(0)},
	} {
		e := exactSolve(t, samples, Options{})
		if e.HardMargin || e.MarginWidth != 0 || math.Abs(e.Bias) > 1e-9 || len(e.SupportVectors) != len(samples) {
			t.Errorf("%v: got %+v", samples, e.ExactSolution)
		}
	}
}

func TestExactFillsMissingValues(t *testing.T) {
	samples := []plain.Sample{exactSample(1, 1, 0), exactSample(1, math.NaN(), 4), exactSample(0, 5, 2), exactSample(0, 6)}
	got := exactSolve(t, samples, Options{Columns: 3, Slots: 1})
	samples[1], samples[3] = exactSample(1, 4, 4), exactSample(0, 6, 2)
	want := exactSolve(t, samples, Options{})
	if !floats.EqualApprox(got.Fill, []float64{4, 2, 0}, 1e-12) || !floats.EqualApprox(got.Weights, append(want.Weights, 0, 0), 1e-9) {
		t.Errorf("got %v with the fill %v, want %v", got.Weights, got.Fill, want.Weights)
	}
}

func TestExactWithThreeClasses(t *testing.T) {
	samples := exactBlobs(4, 90, 3, 3)
	for i := range 30 {
		samples[i].Dense[0] += 20
		samples[i].Label = plain.ParseLabel("far")
	}
	e := exactSolve(t, samples, Options{})
	if e.ExactSolution != nil || len(e.Hyperplanes) != 3 || !e.Hyperplanes[2].HardMargin || e.Hyperplanes[1].HardMargin {
		t.Fatalf("got %+v", e)
	}
	for _, h := range e.Hyperplanes {
		exactCheckOptimal(t, samples, &h.ExactSolution, h.Class)
	}
}

func TestExactStops(t *testing.T) {
	samples := exactBlobs(5, 2000, 10, 1)
	e, err := Solve(t.Context(), samples, Options{Work: 200_000})
	if err != nil || e.Converged || e.Work > 500_000 {
		t.Errorf("under a cap on work: %v, %+v", err, e.ExactSolution)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, samples, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

func TestExactRefuses(t *testing.T) {
	one := []plain.Sample{exactSample(1, 0), {Point: plain.Point{Dense: []float64{1}}, Label: plain.ParseLabel("+1.0")}}
	if _, err := Solve(t.Context(), one, Options{}); !errors.Is(err, ErrClasses) {
		t.Errorf("one class: %v", err)
	}
	if _, err := Solve(t.Context(), exactBlobs(1, 2000, 1, 1), Options{Columns: plain.MaxColumns}); !errors.Is(err, ErrLimit) {
		t.Errorf("too many values: %v", err)
	}
	for _, c := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := Solve(t.Context(), exactLab(), Options{C: c}); err == nil {
			t.Errorf("C = %v was accepted", c)
		}
	}
	if _, err := Solve(t.Context(), append(exactLab(), exactSample(1, math.Inf(1))), Options{}); err == nil {
		t.Error("infinity was accepted")
	}
}

func BenchmarkSolveExact(b *testing.B) {
	for _, c := range []struct {
		name    string
		samples []plain.Sample
	}{
		{"2000x2", exactBlobs(1, 2000, 2, 2)},
		{"20000x32", exactBlobs(1, 20_000, 32, 2)},
		{"1000000x2", exactBlobs(1, 1_000_000, 2, 2)},
		{"5000x500", exactBlobs(1, 5000, 500, 2)},
		{"5000words", exactWords(1, 5000, 20_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				e, err := Solve(b.Context(), c.samples, Options{})
				if err != nil || !e.Converged {
					b.Fatal("not solved:", err)
				}
				b.ReportMetric(float64(e.Work), "work")
			}
		})
	}
}
