// Package vec holds the small sums and slice helpers that the learners share.
package vec

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// ShortVector is the length below which a plain loop beats a call to assembly.
const ShortVector = 12

// Dot returns a·b, for vectors of one length.
func Dot(a, b []float64) float64 {
	if len(a) >= ShortVector {
		return floats.Dot(a, b)
	}
	return ShortDot(a, b)
}

// ShortDot is [Dot] as a plain loop, for a caller that has tested the length.
func ShortDot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// Multiply writes the product of each row of a matrix and x. A row starts every
// stride values.
func Multiply(dst, matrix []float64, stride int, x []float64) {
	if len(x) < ShortVector {
		for i := range dst {
			dst[i] = ShortDot(x, matrix[i*stride:])
		}
		return
	}
	clear(dst) // whatever it held, even NaN, is multiplied by 0 and added
	gonum.Implementation{}.Dgemv(blas.NoTrans, len(dst), len(x), 1, matrix, stride, x, 1, 0, dst, 1)
}

// AddScaled adds alpha × x to dst, which is as long as x.
func AddScaled(dst []float64, alpha float64, x []float64) {
	if len(x) >= ShortVector {
		floats.AddScaled(dst, alpha, x)
		return
	}
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// Extend lengthens v to n with copies of fill.
func Extend[T any](v []T, n int, fill T) []T {
	for len(v) < n {
		v = append(v, fill)
	}
	return v
}

// Resize returns a scratch slice of length n, which reuses v if it can.
func Resize[T any](v []T, n int) []T {
	if cap(v) < n {
		return make([]T, n, n+n/4)
	}
	return v[:n]
}

// Abs returns the size of x.
func Abs(x float64) float64 { return math.Abs(x) }

// Clamp returns the number from low to high that is nearest to x.
func Clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// Count returns 1 for true and 0 for false. It compiles to no branch.
func Count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Ratio returns part/whole, or 0 where there is no whole.
func Ratio(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Sortable returns bits that sort as the numbers do.
func Sortable(x float64) uint64 {
	bits := math.Float64bits(x + 0) // −0 + 0 is 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// Highest returns the index, other than skip, with the highest score, and the
// last in order among equals. It compares integers, which needs no branch.
func Highest(scores []float64, order []int, skip int) (index int) {
	var best uint64
	for _, k := range order {
		key := Sortable(scores[k])
		if k == skip {
			key = 0
		}
		// Were this k itself, the compiler would keep a branch.
		index ^= (index ^ k) & -Count(key >= best)
		best = max(best, key)
	}
	return index
}

// Scramble returns bits that look random, and are the same for the same n.
func Scramble(n uint64) uint64 { return n * 0x9E3779B97F4A7C15 >> 40 }

// TowardMedian moves an estimate of the median of positive numbers. Steps in
// proportion find it whatever its size and the outliers'.
func TowardMedian(median, x, step float64) float64 {
	switch {
	case x == 0:
		return median
	case median == 0:
		return x
	case x > median:
		return median * (1 + step)
	}
	return median / (1 + step)
}
