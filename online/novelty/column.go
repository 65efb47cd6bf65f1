package novelty

import (
	"math"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// A column's histogram has bins of half a standard deviation up to linearBins from
	// the middle one, and then two for each doubling.
	linearBins = 8
	middleBin  = 24
	binCount   = 2*middleBin + 1
	// largest bounds values and standard units, so that their squares are finite.
	largest = 1e100
)

// A frame is a choice of units.
type frame struct {
	origin float64
	unit   float64 // 0 while all values have been equal
}

// of returns x in the frame's units. With no unit, any other value is far off.
func (f frame) of(x float64) float64 {
	const farOff = 1e3
	switch off := x - f.origin; {
	case f.unit > 0:
		return vec.Clamp(off/f.unit, -largest, largest)
	case off == 0:
		return 0
	default:
		return math.Copysign(farOff, off)
	}
}

// A column holds what is usual for one number.
type column struct {
	points  int64 // since the column came
	absence chance
	values  moments
	// high is the greatest value, and rises counts those that were the greatest so far.
	// Both are 0 once the column has shown that it is no clock.
	high  float64
	rises int64
	// standard gives the units of distances, and follows values at each refresh.
	// binned gives those of counts, and follows only when it is well out.
	standard, binned frame
	total            float64
	counts           [binCount]float64
}

// isClock reports whether the column holds times or serial numbers, whose every new value would be novel. A
// reading may also climb, or be as large as a time, and to pass it over would hide a fault: so it takes both signs.
func (c *column) isClock() bool {
	return learner.CountsUp(c.rises, c.values.n) && (learner.IsUnixTime(c.values.mean) || 10*c.rises > 9*c.values.n && c.high == math.Trunc(c.high))
}

func (c *column) noteRise(x float64) {
	const trial = 64
	switch {
	case c.values.n > trial && !c.isClock() && !learner.IsUnixTime(c.values.mean):
		c.high, c.rises = 0, 0
	case x > c.high || c.rises == 0:
		c.high, c.rises = x, c.rises+1
	}
}

// Clocks returns the columns that hold times or serial numbers, and so are not judged.
func (d *Detector) Clocks() (columns []int) {
	for j := range d.columns {
		if d.columns[j].isClock() {
			columns = append(columns, j)
		}
	}
	return columns
}

// position returns the place of z among the bins, where bin i spans i to i+1. It may lie past their ends.
func position(z float64) float64 {
	steps := 2 * vec.Abs(z)
	if steps > linearBins {
		steps = linearBins + 2/math.Ln2*log(steps/linearBins)
	}
	return middleBin + 0.5 + math.Copysign(steps, z)
}

// unposition is the inverse of [position].
func unposition(at float64) float64 {
	at -= middleBin + 0.5
	steps := vec.Abs(at)
	if steps > linearBins {
		steps = linearBins * vec.Exp((steps-linearBins)*math.Ln2/2)
	}
	return math.Copysign(steps/2, at)
}

func binAt(at float64) int { return int(vec.Clamp(at, 0, binCount-1)) }

// surprise returns −ln of the share of values near a position. Where there were
// none, it grows with the way to the nearest.
func (c *column) surprise(at float64) float64 {
	bin := binAt(at)
	near := c.counts[bin]
	surprise := -log((near + 0.5) / (c.total + 1))
	if near < 1 {
		gap := 1
		for gap < binCount && c.counts[max(bin-gap, 0)]+c.counts[min(bin+gap, binCount-1)] < faded {
			gap++
		}
		surprise += (1 - near) * (float64(gap-1) + max(0, -at, at-binCount))
	}
	return max(0, surprise)
}

// readColumns puts the columns in s, and returns the sum and the greatest of their surprises.
func (d *Detector) readColumns(dense []float64, s *Scratch) (total, rarest float64) {
	n := len(d.columns)
	s.hash = 0
	s.z, s.surprise, s.bins, s.missing = vec.Resize(s.z, n), vec.Resize(s.surprise, n), vec.Resize(s.bins, n), s.missing[:0]
	for j := range d.columns {
		c := &d.columns[j]
		if c.isClock() {
			s.z[j], s.bins[j], s.surprise[j], s.missing = 0, binAt(position(c.binned.of(c.high))), 0, append(s.missing, j)
			continue
		}
		x, surprise := valueOf(dense, j), 0.0
		absent := math.IsNaN(x)
		if absent || c.values.n == 0 {
			s.z[j], s.missing, s.hash = 0, append(s.missing, j), mix(s.hash, 1)
		} else {
			at := position(c.binned.of(x))
			s.z[j], s.bins[j], surprise = soften(c.standard.of(x)), binAt(at), c.surprise(at)
			s.hash = mix(s.hash, math.Float64bits(x))
		}
		if absent || c.absence > 0 {
			surprise += c.absence.surprise(absent)
		}
		if c.points < warmUp {
			surprise = 0
		}
		s.surprise[j], total, rarest = surprise, total+surprise, max(rarest, surprise)
	}
	return total, rarest
}

func valueOf(dense []float64, j int) float64 {
	if j >= len(dense) {
		return math.NaN()
	}
	return vec.Clamp(dense[j], -largest, largest)
}

// soften takes the logarithm of the part of z that is wild, so that it drags no cluster far.
func soften(z float64) float64 {
	const wild = 4
	if size := vec.Abs(z); size > wild {
		return math.Copysign(wild*(1+log(size/wild)), z)
	}
	return z
}

// learnColumns reports whether a column has had its first value, or its first other one.
func (d *Detector) learnColumns(dense []float64, s *Scratch) (unframed bool) {
	for j := range d.columns {
		c := &d.columns[j]
		x := valueOf(dense, j)
		absent := math.IsNaN(x)
		if c.points++; absent || c.absence > 0 {
			c.absence.add(absent, c.points)
		}
		if absent {
			continue
		}
		c.values.add(x)
		c.noteRise(x)
		bin := s.bins[j]
		if c.values.n == 1 || c.standard.unit == 0 && c.values.variance > 0 {
			c.rebin(c.frame())
			bin, unframed = binAt(position(c.binned.of(x))), true
		}
		c.counts[bin]++
		c.total++
	}
	return unframed
}

func (c *column) wasZero(points int64) {
	c.points, c.values.n, c.total = points, points, float64(min(points/2, horizon))
	c.counts[middleBin] = c.total
}

func (c *column) fade(keep float64) {
	c.total = fade(c.total, keep)
	for i, count := range c.counts {
		c.counts[i] = fade(count, keep)
	}
}

func (c *column) frame() frame { return frame{c.values.mean, math.Sqrt(c.values.variance)} }

// reframe brings the units up to date. What was z in standard units becomes scale × z + shift.
func (c *column) reframe() (scale, shift float64) {
	const slack = 1.5
	old, now := c.standard, c.frame()
	if now.unit == 0 && old.unit > 0 {
		return 1, 0
	}
	if b := c.binned; now.unit > slack*b.unit || b.unit > slack*now.unit || vec.Abs(now.origin-b.origin) > 2*now.unit {
		c.rebin(now)
	}
	if c.standard = now; now.unit == 0 {
		return 0, 0
	}
	return min(old.unit/now.unit, largest), now.of(old.origin)
}

// rebin moves the counts to the bins of another frame.
func (c *column) rebin(to frame) {
	const pieces = 4
	var counts [binCount]float64
	home := binAt(position(c.binned.of(to.origin)))
	for i, count := range c.counts {
		for k := 0.5; k < pieces && count > 0; k++ {
			z := to.of(c.binned.origin + c.binned.unit*unposition(float64(i)+k/pieces))
			if i == home && c.binned.unit > 0 { // however wide it was, its values now prove to be close
				z = vec.Clamp(z, -1, 1)
			}
			counts[binAt(position(z))] += count / pieces
		}
	}
	c.binned, c.counts = to, counts
}
