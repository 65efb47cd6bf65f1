package online

import (
	"math"
	"math/bits"

	"github.com/margin/margin/internal/page"
)

// A column sums up the values that were sampled from one dense feature.
type column struct {
	n int64

	// The least and the greatest value are held apart from the moments of the
	// rest, so that one absurd value does no lasting harm even if it comes first.
	low, high     float64
	mean, squares float64

	// A majority vote (Boyer and Moore, 1981) finds the value that a rare
	// indicator usually has.
	usual float64
	lead  int64

	// The current run of wild values: its last step, its length, and how often
	// the label changed during it.
	wildAt, wildRun, wildLabels int64
}

// zeroColumn returns the column that n zeros leave.
func zeroColumn(n int64) column { return column{n: n, lead: n} }

// add takes in a value. What enters the moments is first brought within reach
// of centre.
func (c *column) add(x, centre, reach float64) {
	c.n++
	switch {
	case c.lead == 0:
		c.usual, c.lead = x, 1
	case x == c.usual:
		c.lead++
	default:
		c.lead--
	}
	switch {
	case c.n == 1:
		c.low, c.high = x, x
	case x < c.low:
		x, c.low = c.low, x
	case x > c.high:
		x, c.high = c.high, x
	}
	if c.n > trustedAfter {
		x = clamp(x, centre-reach, centre+reach)
	}
	if c.n > 2 {
		c.mean, c.squares = welford(c.mean, c.squares, float64(c.n-2), x)
	}
}

// welford returns the mean and the sum of squared deviations after the nth value, x.
func welford(mean, squares, n, x float64) (float64, float64) {
	d := x - mean
	mean += d / n
	return mean, squares + max(0, d*(x-mean))
}

// due reports whether the column has seen enough since its last estimate to
// make another: at first every value, and later an eighth more.
func (c *column) due() bool {
	return bits.Len64(uint64(c.n))-bits.TrailingZeros64(uint64(c.n)) <= 4
}

// estimate returns the centre and the spread: for ordinary values, their mean
// and standard deviation. The spread of a constant column is 0.
func (c *column) estimate() (centre, spread float64) {
	if c.low == c.high {
		return c.low, 0
	}
	n := float64(c.n)
	low, high := c.low, c.high
	if c.squares > 0 {
		reach := wildBeyond * c.spread(c.squares)
		low, high = c.mean+discount(low-c.mean, reach), c.mean+discount(high-c.mean, reach)
	}
	mean, squares := welford(c.mean, c.squares, n-1, low)
	mean, squares = welford(mean, squares, n, high)
	// Rounding noise around a large constant is no signal to magnify.
	return mean, max(c.spread(squares), abs(mean)*1e-13, 1/maxValue)
}

// discount clips a deviation at reach. One that is far beyond even that is more
// likely a fault than a heavy tail, and counts the less the larger it is.
func discount(deviation, reach float64) float64 {
	if abs(deviation) <= wildBeyond*reach {
		return clamp(deviation, -reach, reach)
	}
	return reach * (wildBeyond * reach / deviation)
}

// spread treats a column that seldom leaves its usual value as if it did so
// more often. Its standard deviation would make every other value a wild one.
func (c *column) spread(squares float64) float64 {
	unusual := max(1, float64(c.n-c.lead)/2)
	return math.Sqrt(squares / min(float64(c.n), unusual/rareShare))
}

// moved notes a wild value, and reports whether the column as a whole has
// moved. Wild values in a row do not show that: they may be what marks a class.
// They must come under several labels.
func (c *column) moved(step int64, labelChanged bool) bool {
	if c.wildAt != step-1 {
		c.wildRun, c.wildLabels = 0, 0
	}
	c.wildAt = step
	c.wildRun++
	c.wildLabels += int64(count(labelChanged))
	return c.wildRun >= movedRun && c.wildLabels >= movedLabels
}

func (c *column) code(p *page.Coder) {
	codeCounts(p, &c.n, &c.lead, &c.wildAt, &c.wildRun, &c.wildLabels)
	codeFloats(p, -2*maxValue, 2*maxValue, &c.low, &c.high, &c.mean, &c.usual)
	codeFloats(p, 0, maxValue*maxWeight, &c.squares)
	p.Check(c.n >= 2 || c.low == c.high, "a range without values")
}
