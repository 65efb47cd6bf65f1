package learner

import (
	"math"
	"math/bits"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

const (
	// rareShare is the share of the points that a rarer indicator is scaled as if it had.
	rareShare = 0.1
	// trustedAfter is how many values a column needs for its spread to bound the next.
	trustedAfter = 8
	// movedRun is how many wild values in a row, after the hold, show that a column moved.
	movedRun = 12
	// movedLabels is how often the label must change during such a run of wild values.
	movedLabels = 3
)

// A column sums up the values that were sampled from one dense feature.
type column struct {
	n     int64
	fresh bool // false while it stands as format 1 left it, which knew no clocks

	// The least and the greatest value are held apart from the moments of the
	// rest, so that an absurd value does no lasting harm, even if it comes first or often.
	low, high     float64
	lows, highs   int64 // how often each came
	rises         int64 // values greater than all before them, less those below the centre
	mean, squares float64

	// A majority vote (Boyer and Moore, 1981) finds the value that a rare
	// indicator usually has. Only its mark is kept.
	usual float64
	lead  int64

	// The current run of wild values: its last step, its length, how often
	// both value and label changed during it, and the mark of its last value.
	wildAt, wildRun, wildLabels int64
	wildValue                   float64
}

// markOf returns a number that tells a value from others and does not give it
// away, since the columns' values together would be a raw point. That of 0 is 0.
func markOf(x float64) float64 { return float64(vec.Scramble(math.Float64bits(x + 0))) }

// zeroColumn returns the column that n zeros leave.
func zeroColumn(n int64) column { return column{n: n, lead: n, lows: n, fresh: n > 0} }

// add takes in a value. What enters the moments is first brought within reach
// of centre.
func (c *column) add(x, centre, reach float64) {
	c.n++
	c.fresh = true
	switch mark := markOf(x); {
	case c.lead == 0:
		c.usual, c.lead = mark, 1
	case mark == c.usual:
		c.lead++
	default:
		c.lead--
	}
	c.rises = max(0, c.rises+int64(vec.Count(c.n > 1 && x > c.high)-vec.Count(x < centre)))
	times := int64(1)
	switch {
	case c.n == 1:
		c.low, c.high, c.lows = x, x, 1
		return
	case x == c.low:
		c.lows++
		return
	case x == c.high:
		c.highs++
		return
	case x < c.low && c.highs == 0:
		c.low, c.lows, c.highs = x, 1, c.lows
		return
	case x < c.low:
		x, times, c.low, c.lows = c.low, c.lows, x, 1
	case x > c.high:
		x, times, c.high, c.highs = c.high, c.highs, x, 1
	}
	if times == 0 {
		return
	}
	if c.n > trustedAfter {
		x = vec.Clamp(x, centre-reach, centre+reach)
	}
	c.mean, c.squares = welford(c.mean, c.squares, float64(c.n-c.lows-c.highs), x, float64(times))
}

// welford returns the mean and the sum of squared deviations of n values, of which the last so many are x.
func welford(mean, squares, n, x, times float64) (float64, float64) {
	d := x - mean
	mean += d * (times / n)
	return mean, squares + max(0, times*d*(x-mean))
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
	type end struct {
		x     float64
		times int64
	}
	n, mean, squares := c.n-c.lows-c.highs, c.mean, c.squares
	ends := [2]end{{c.low, c.lows}, {c.high, c.highs}}
	if mean-c.low > c.high-mean { // the nearer end helps to tell whether the other is absurd
		ends[0], ends[1] = ends[1], ends[0]
	}
	for _, e := range ends {
		if reach := WildBeyond * c.spread(squares); squares > 0 && vec.Abs(e.x-mean) > reach && (e.times <= 2 || 4*e.times <= c.n) {
			e = end{mean + discount(e.x-mean, reach), 1}
		}
		n += e.times
		mean, squares = welford(mean, squares, float64(n), e.x, float64(e.times))
	}
	// Rounding noise around a large constant is no signal to magnify.
	return mean, max(c.spread(squares), vec.Abs(mean)*1e-13, 1/MaxValue)
}

// discount clips a deviation at reach. One that is far beyond even that is more
// likely a fault than a heavy tail, and counts the less the larger it is.
func discount(deviation, reach float64) float64 {
	if vec.Abs(deviation) <= WildBeyond*reach {
		return vec.Clamp(deviation, -reach, reach)
	}
	return reach * (WildBeyond * reach / deviation)
}

// spread treats a column that seldom leaves its usual value as if it did so
// more often. Its standard deviation would make every other value a wild one.
func (c *column) spread(squares float64) float64 {
	unusual := max(1, float64(c.n-c.lead)/2)
	return math.Sqrt(squares / min(float64(c.n), unusual/rareShare))
}

// moved notes a wild value, and reports whether the column as a whole has moved.
// Wild values in a row do not show that: they may be a passing fault, or what
// marks a class. They must last, vary, and come under several labels.
func (c *column) moved(step int64, labelChanged bool, x float64) bool {
	// After a change of unit, a few values still fall among the old ones.
	if c.wildRun -= 2 * (step - 1 - c.wildAt); c.wildRun <= 0 {
		c.wildRun, c.wildLabels = 0, 0
	}
	c.wildAt = step
	c.wildRun++
	c.wildLabels += int64(vec.Count(labelChanged && markOf(x) != c.wildValue && c.wildRun > 1))
	c.wildValue = markOf(x)
	return c.wildRun >= movedRun+HoldFor(step) && c.wildLabels >= movedLabels
}

func (c *column) code(p *page.Coder, format int) {
	CodeCounts(p, &c.n, &c.lead, &c.wildAt, &c.wildRun, &c.wildLabels)
	CodeFloats(p, -2*MaxValue, 2*MaxValue, &c.low, &c.high, &c.mean, &c.usual)
	CodeFloats(p, 0, MaxValue*MaxWeight, &c.squares)
	if format == 1 {
		c.usual = markOf(c.usual)
	}
	switch {
	case format > 1:
		CodeCounts(p, &c.lows, &c.highs, &c.rises)
		CodeFloats(p, -MaxValue, MaxValue, &c.wildValue)
		p.Bool(&c.fresh)
	case c.low == c.high:
		c.lows = c.n
	default:
		c.lows, c.highs = 1, 1
	}
	p.Check(c.lows+c.highs <= c.n && (c.low == c.high || c.lows*c.highs != 0), "a range without values")
}

// HoldFor returns how many points in a row a steady model of this age must
// withstand: the hold, for which a change must outlast its alarm.
func HoldFor(age int64) int64 {
	const share, most = 8, 350
	return min(age/share, most)
}
