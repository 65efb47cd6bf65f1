package learner

import (
	"slices"

	"github.com/margin/margin/internal/page"
)

// CodeCounts codes counts, and refuses to read one that is negative or absurd.
func CodeCounts(p *page.Coder, counts ...*int64) {
	for _, n := range counts {
		page.Int(p, n)
		p.Check(*n >= 0 && *n < 1<<60, "a count out of range")
	}
}

// CodeFloats codes numbers, and refuses to read one outside low to high.
func CodeFloats(p *page.Coder, low, high float64, values ...*float64) {
	for _, x := range values {
		p.Float(x)
		p.Check(*x >= low && *x <= high, "a number out of range")
	}
}

// CodeArray is [CodeFloats] for a slice whose length the reader knows.
func CodeArray(p *page.Coder, values []float64, low, high float64) {
	p.Array(values)
	checkRange(p, values, low, high)
}

func checkRange(p *page.Coder, values []float64, low, high float64) {
	if p.Reading() {
		p.Check(!slices.ContainsFunc(values, func(x float64) bool { return x < low || x > high }), "a number out of range")
	}
}

// CodeVector codes a list that must have n numbers.
func CodeVector(p *page.Coder, values *[]float64, n int, low, high float64) {
	page.Resize(p, values, 8)
	p.Check(len(*values) == n, "a list of the wrong length")
	CodeArray(p, *values, low, high)
}

// SkipFloats reads past numbers that are no longer kept.
func SkipFloats(p *page.Coder, n int) { p.Array(make([]float64, n)) }
