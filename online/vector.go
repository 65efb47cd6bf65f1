package online

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// shortVector is the length below which a plain loop beats a call to assembly.
const shortVector = 12

// dot returns a·b, for vectors of one length.
func dot(a, b []float64) float64 {
	if len(a) >= shortVector {
		return floats.Dot(a, b)
	}
	return shortDot(a, b)
}

func shortDot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// multiply writes the product of each row of a matrix and x. A row starts every
// stride values.
func multiply(dst, matrix []float64, stride int, x []float64) {
	if len(x) < shortVector {
		for i := range dst {
			dst[i] = shortDot(x, matrix[i*stride:])
		}
		return
	}
	clear(dst) // whatever it held, even NaN, is multiplied by 0 and added
	gonum.Implementation{}.Dgemv(blas.NoTrans, len(dst), len(x), 1, matrix, stride, x, 1, 0, dst, 1)
}

// addScaled adds alpha × x to dst, which is as long as x.
func addScaled(dst []float64, alpha float64, x []float64) {
	if len(x) >= shortVector {
		floats.AddScaled(dst, alpha, x)
		return
	}
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// extend lengthens v to n with copies of fill.
func extend[T any](v []T, n int, fill T) []T {
	for len(v) < n {
		v = append(v, fill)
	}
	return v
}

// resize returns a scratch slice of length n, which reuses v if it can.
func resize[T any](v []T, n int) []T {
	if cap(v) < n {
		return make([]T, n, n+n/4)
	}
	return v[:n]
}

func abs(x float64) float64 { return math.Abs(x) }

// clamp returns the number from low to high that is nearest to x.
func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// count returns 1 for true and 0 for false. It compiles to no branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// ratio returns part/whole, or 0 where there is no whole.
func ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// sortable returns bits that sort as the numbers do.
func sortable(x float64) uint64 {
	bits := math.Float64bits(x + 0) // −0 + 0 is 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// highest returns the index, other than skip, with the highest score, and the
// last in order among equals. It compares integers, which needs no branch.
func highest(scores []float64, order []int, skip int) (index int) {
	var best uint64
	for _, k := range order {
		key := sortable(scores[k])
		if k == skip {
			key = 0
		}
		// Were this k itself, the compiler would keep a branch.
		index ^= (index ^ k) & -count(key >= best)
		best = max(best, key)
	}
	return index
}

// scramble returns bits that look random, and are the same for the same n.
func scramble(n uint64) uint64 { return n * 0x9E3779B97F4A7C15 >> 40 }
