package vec

import (
	"math"
	"math/bits"

	"github.com/margin/margin/internal/avx2"
)

// The kernels run as AVX2 where the processor has it, and give the same bits
// either way. A product is converted to float64 so that no compiler fuses it with a sum.

// ShortVector is the length below which a plain loop beats a call to assembly.
const ShortVector = 12

const lanes = avx2.Lanes

// Dot returns a·b, for vectors of one length.
func Dot(a, b []float64) float64 {
	switch b = b[:len(a)]; {
	case len(a) < ShortVector:
		return ShortDot(a, b)
	case avx2.Present:
		return avx2.Dot(a, b)
	}
	var s [2 * lanes]float64
	for ; len(a) >= len(s); a, b = a[len(s):], b[len(s):] {
		x, y := (*[len(s)]float64)(a), (*[len(s)]float64)(b)
		s[0], s[1], s[2], s[3] = s[0]+float64(x[0]*y[0]), s[1]+float64(x[1]*y[1]), s[2]+float64(x[2]*y[2]), s[3]+float64(x[3]*y[3])
		s[4], s[5], s[6], s[7] = s[4]+float64(x[4]*y[4]), s[5]+float64(x[5]*y[5]), s[6]+float64(x[6]*y[6]), s[7]+float64(x[7]*y[7])
	}
	for i, x := range a {
		s[i] += float64(x * b[i])
	}
	return (s[0] + s[4]) + (s[1] + s[5]) + ((s[2] + s[6]) + (s[3] + s[7]))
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
	if last := len(dst) - lanes; last >= 0 && avx2.Present {
		matrix = matrix[:(len(dst)-1)*stride+len(x)]
		if avx2.Multiply(dst, matrix, stride, x); last%lanes != 0 {
			avx2.Multiply(dst[last:], matrix[last*stride:], stride, x)
		}
		return
	}
	for i := range dst {
		dst[i] = Dot(x, matrix[i*stride:])
	}
}

// AddScaled adds alpha × x to dst, which is as long as x.
func AddScaled(dst []float64, alpha float64, x []float64) {
	if dst = dst[:len(x)]; len(x) >= ShortVector && avx2.Present {
		avx2.AddScaled(dst, alpha, x)
		return
	}
	for i, v := range x {
		dst[i] += float64(alpha * v)
	}
}

// Padded returns the room for a row of n numbers, in a matrix that [AddOuter] takes.
func Padded(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

// AddOuter adds alpha × x xᵀ to a square matrix with [Padded] rows, whose padding it may change.
func AddOuter(matrix []float64, alpha float64, x []float64) {
	stride := Padded(len(x))
	if matrix = matrix[:len(x)*stride]; avx2.Present {
		avx2.AddOuter(matrix, alpha, x)
		return
	}
	for i, v := range x {
		AddScaled(matrix[i*stride:], alpha*v, x)
	}
}

// Fade multiplies counts, and makes those that fall below least zero. Their number must be a multiple of eight.
func Fade(counts []float32, by, least float32) {
	if avx2.Present {
		avx2.Fade(counts, by, least)
		return
	}
	for i, n := range counts {
		n = float32(n * by)
		counts[i] = math.Float32frombits(math.Float32bits(n) & -uint32(Count(n >= least)))
	}
}

// AppendAbove appends, in order, the index of each of x that is above floor.
func AppendAbove(list []int, x []float64, floor float64) []int {
	for first := 0; first < len(x); first += 64 {
		var above uint64
		if part := x[first:min(first+64, len(x))]; len(part) >= ShortVector && avx2.Present {
			above = avx2.Above(part, floor)
		} else {
			for i, v := range part {
				above |= uint64(Count(v > floor)) << (i & 63)
			}
		}
		for ; above != 0; above &= above - 1 {
			list = append(list, first+bits.TrailingZeros64(above))
		}
	}
	return list
}

// Standardise writes (x − centre) × inverse to dst. It stops at a result
// that is NaN or whose square is above limit, and returns how many are done.
func Standardise(dst, x, centre, inverse []float64, limit float64) int {
	dst, centre, inverse = dst[:len(x)], centre[:len(x)], inverse[:len(x)]
	j := 0
	if len(x) >= ShortVector && avx2.Present {
		j = avx2.Standardise(dst, x, centre, inverse, limit)
	}
	for ; j < len(x); j++ {
		z := (x[j] - centre[j]) * inverse[j]
		if !(z*z <= limit) {
			break
		}
		dst[j] = z
	}
	return j
}

// SumAbove sets each sum to that of the weights whose x is above its cut. The length of x must be a multiple of four.
func SumAbove(sums *[lanes]uint64, cuts *[lanes]float64, x []float64, weights []uint64) {
	if weights = weights[:len(x)]; avx2.Present {
		avx2.SumAbove(sums, cuts, x, weights)
		return
	}
	var a, b, c, d uint64
	for i, v := range x {
		above := func(cut float64) uint64 { return weights[i] & -uint64(Count(v > cut)) }
		a, b, c, d = a+above(cuts[0]), b+above(cuts[1]), c+above(cuts[2]), d+above(cuts[3])
	}
	*sums = [lanes]uint64{a, b, c, d}
}

// loneHighest is the quick way to the index, other than skip, of a score that is above all others.
func loneHighest(scores []float64, skip int) (index int, ok bool) {
	if len(scores) < ShortVector || !avx2.Present {
		return 0, false
	}
	first, last := avx2.Highest(scores, skip)
	return int(last), first == last && !math.IsNaN(scores[last])
}
