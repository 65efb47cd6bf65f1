package novelty

import (
	"math"
	"sort"

	"github.com/margin/margin/online/vec"
)

const (
	// A score s has the place rankSteps × s/(s + rankKnee), so steps start at 1/32 and widen.
	rankSteps, rankKnee = 512, 16
	// faded is a count that is as good as none.
	faded = 0.01
)

// ranks is the distribution of a score that is at least 0.
type ranks struct {
	// above[i] counts the scores whose place was at least i.
	above []float64
}

func place(score float64) float64 { return rankSteps * score / (score + rankKnee) }

func (r *ranks) add(score float64) {
	n := min(int(place(score))+1, rankSteps)
	r.above = vec.Extend(r.above, n, 0)
	for i := range r.above[:n] {
		r.above[i]++
	}
}

// scoreAt is the inverse of [place].
func scoreAt(at float64) float64 { return rankKnee * at / (rankSteps - at) }

// count returns how many scores had at least that place.
func (r *ranks) count(at float64) float64 {
	i := int(at)
	switch {
	case i >= len(r.above):
		return 0
	case i == len(r.above)-1:
		return r.above[i] * (float64(i+1) - at)
	}
	return r.above[i] + (at-float64(i))*(r.above[i+1]-r.above[i])
}

// tail returns the share of scores that were at least as high, the score itself among them. Its
// own part shrinks as it rises, which keeps the order of scores that no other lies between.
func (r *ranks) tail(score float64) float64 {
	top, at := float64(len(r.above)), place(score)
	if top == 0 {
		return 1
	}
	own := 1 - 0.5*at/top
	if at > top {
		beyond := 1 + (score-scoreAt(top))/4
		own = 0.5 / (beyond * beyond)
	}
	return (r.count(at) + own) / (r.above[0] + 1)
}

// surprise returns −ln of the share of scores that were at least as high. The highest
// scores are too few to go by, and some are wild, so among them it rises at a given slope.
func (r *ranks) surprise(score, slope float64) float64 {
	const highest = 0.03
	if len(r.above) == 0 {
		return 0
	}
	at := max(0, place(score)-1) // a step lower, so that ties count in full
	count, total := r.count(at), r.above[0]
	if count >= highest*total {
		return max(0, -log(count/total))
	}
	i := sort.Search(len(r.above), func(i int) bool { return r.above[i] < highest*total })
	from, to := r.above[i-1], r.count(float64(i))
	knee := float64(i-1) + (from-highest*total)/(from-to)
	return -log(highest) + slope*max(0, scoreAt(at)-scoreAt(knee))
}

// fade returns a count that has aged.
func fade(count, keep float64) float64 {
	if count < faded {
		return 0
	}
	return count * keep
}

func (r *ranks) fade(keep float64) {
	for i := range r.above {
		if r.above[i] *= keep; r.above[i] < faded {
			r.above = r.above[:i]
			return
		}
	}
}

// recency returns the step of a running average at its nth value. The first values
// lose their weight as 1/n⁴, so a wild one among them soon does no harm.
func recency(n int64) float64 { return max(4/float64(n+3), 1.0/horizon) }

// moments is a running mean and variance, which a wild value moves only a little.
type moments struct {
	n              int64
	mean, variance float64
	// wild rises with each wild value, and falls with each other.
	wild int
}

func (m *moments) add(x float64) {
	const (
		wildBeyond = 8 // standard deviations
		// Wild values count in full while they keep coming at more than one in five.
		rise, patience = 4, 64
	)
	m.n++
	step, off := recency(m.n), x-m.mean
	if limit := wildBeyond * wildBeyond * m.variance; off*off <= limit || limit == 0 || m.n <= 3 {
		m.wild = max(0, m.wild-1)
	} else if m.wild = min(m.wild+rise, patience); m.wild < patience {
		off = math.Copysign(math.Sqrt(limit), off)
	}
	m.mean += step * off
	m.variance = (1 - step) * (m.variance + step*off*off)
}

// A chance is the running share of times that something happened.
type chance float64

func (c *chance) add(happened bool, n int64) {
	*c += chance(recency(n)) * (chance(vec.Count(happened)) - *c)
	if *c < never*never { // which would end in slow, subnormal numbers
		*c = 0
	}
}

// surprise returns −ln of the chance of an outcome.
func (c chance) surprise(happened bool) float64 {
	if !happened {
		c = 1 - c
	}
	return -log(min(1, float64(c)+never))
}
