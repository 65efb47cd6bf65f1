package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/margin/margin/internal/avx2"
)

// runKernels returns what every kernel makes of random numbers, and what gonum does.
// Each output lies in a longer slice, so that a write past its end shows.
func runKernels(n, rows int) (got, want []float64) {
	random := rand.New(rand.NewPCG(uint64(n), uint64(rows)))
	draw := func(n int) []float64 {
		v := make([]float64, n+8)
		for i := range v {
			v[i] = random.NormFloat64()
		}
		return v
	}
	stride := n + random.IntN(3)
	matrix, x, alpha := draw(rows*stride), draw(n)[:n], random.NormFloat64()
	got, want = append(got, Dot(x, matrix)), append(want, floats.Dot(x, matrix[:n]))
	both := func(size int, ours, gonums func(dst []float64)) {
		a := draw(size)
		b := slices.Clone(a)
		ours(a[:size])
		gonums(b[:size])
		got, want = append(got, a...), append(want, b...)
	}
	both(rows, func(dst []float64) { Multiply(dst, matrix, stride, x) }, func(dst []float64) {
		for i := range dst {
			dst[i] = floats.Dot(x, matrix[i*stride:][:n])
		}
	})
	both(n, func(dst []float64) { AddScaled(dst, alpha, x) }, func(dst []float64) { floats.AddScaled(dst, alpha, x) })
	both(n*Padded(n), func(dst []float64) { AddOuter(dst, alpha, x) }, func(dst []float64) {
		m, v := mat.NewDense(n, Padded(n), dst).Slice(0, n, 0, n).(*mat.Dense), mat.NewVecDense(n, x)
		m.RankOne(m, alpha, v, v)
	})
	for _, k := range AppendAbove(nil, matrix, alpha) {
		got = append(got, float64(k))
	}
	for k, v := range matrix {
		if v > alpha {
			want = append(want, float64(k))
		}
	}
	faded := make([]float32, n/8*8)
	for i := range faded {
		faded[i] = float32(math.Abs(x[i]))
		want = append(want, float64(faded[i]/2)*float64(Count(faded[i] >= 0.5)))
	}
	Fade(faded, 0.5, 0.25)
	for _, count := range faded {
		got = append(got, float64(count))
	}
	centre, inverse := draw(n)[:n], draw(n)[:n]
	both(n, func(dst []float64) {
		if Standardise(dst, x, centre, inverse, 9) < n {
			clear(dst)
		}
	}, func(dst []float64) {
		if floats.Mul(floats.SubTo(dst, x, centre), inverse); floats.Norm(dst, math.Inf(1)) > 3 {
			clear(dst)
		}
	})
	cuts, counts := [4]float64{x[0], -1, 0.5, math.Inf(1)}, make([]uint64, n/4*4)
	for i := range counts {
		counts[i] = random.Uint64N(1000)
	}
	var sums [4]uint64
	SumAbove(&sums, &cuts, x[:len(counts)], counts)
	for c, cut := range cuts {
		got, want = append(got, float64(sums[c])), append(want, 0)
		for i, count := range counts {
			if x[i] > cut {
				want[len(want)-1] += float64(count)
			}
		}
	}
	table, weights := slices.Collect(slices.Chunk(matrix[:rows*stride], stride)), draw(rows)
	starts := Rows{Width: stride}
	for _, row := range table {
		starts.Starts = append(starts.Starts, &row[0])
	}
	both(n, func(dst []float64) { SumRows(dst, alpha, &starts, stride-n, weights) }, func(dst []float64) {
		for i, row := range table {
			floats.AddScaled(dst, alpha*weights[i], row[stride-n:])
		}
	})
	return got, want
}

func TestKernelsAreRightAndGiveTheSameBitsWithoutAVX2(t *testing.T) {
	has := avx2.Present
	defer func() { avx2.Present = has }()
	for n := 1; n < 70; n++ {
		for rows := 1; rows < 10; rows++ {
			avx2.Present = false
			portable, want := runKernels(n, rows)
			if !floats.EqualApprox(portable, want, 1e-12) {
				t.Fatalf("%d rows of %d: got %v, want %v", rows, n, portable, want)
			}
			avx2.Present = has
			if got, _ := runKernels(n, rows); !slices.EqualFunc(got, portable, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("%d rows of %d: AVX2 gives %v, and the portable loops %v", rows, n, got, portable)
			}
		}
	}
}

func TestTheHighestScoresAreFoundAmongTies(t *testing.T) {
	has := avx2.Present
	defer func() { avx2.Present = has }()
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		avx2.Present = has && random.IntN(4) > 0
		scores := make([]float64, 2+random.IntN(40))
		for k := range scores {
			scores[k] = float64(random.IntN(60) - 50)
		}
		order, skip, want := random.Perm(len(scores)), random.IntN(len(scores)+1)-1, -1
		for _, k := range order {
			if k != skip && (want < 0 || scores[k] >= scores[want]) {
				want = k
			}
		}
		if got := Highest(scores, order, skip); got != want {
			t.Fatalf("%v in the order %v, but for %d: got %d, want %d", scores, order, skip, got, want)
		}
		if first, next := TopTwo(scores); first != floats.MaxIdx(scores) || next != slices.Sorted(slices.Values(scores))[len(scores)-2] {
			t.Fatalf("%v: got %d and %v", scores, first, next)
		}
	}
}
