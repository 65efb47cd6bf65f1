// Package vec holds the small sums and slice helpers that the learners share.
package vec

import "math"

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
	if len(order) == len(scores) {
		if k, ok := loneHighest(scores, skip); ok {
			return k
		}
	}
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

// TopTwo returns the index of the first of the highest of two or more scores, and the highest of the others.
func TopTwo(scores []float64) (index int, next float64) {
	if first, ok := loneHighest(scores, -1); ok {
		if k, ok := loneHighest(scores, first); ok {
			return first, scores[k] + 0
		}
	}
	var best, second uint64
	for k, score := range scores {
		key := Sortable(score)
		index ^= (index ^ k) & -Count(key > best)
		best, second = max(best, key), max(second, min(best, key))
	}
	return index, math.Float64frombits(second ^ (uint64(int64(^second)>>63) | 1<<63))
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
	}
	return [2]float64{median / (1 + step), median * (1 + step)}[Count(x > median)]
}
