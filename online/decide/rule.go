package decide

import (
	"slices"

	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// Beyond the labelled points, the risk's log-odds fall and rise by these for each bin.
// They rise slowly, since no higher precision than was seen may be promised.
const slopeBelow, slopeAbove = 1.0 / 16, 1.0 / 128

// A Rule gives the watched class's risk, and says when that class is answered.
type Rule struct {
	risks [bins + 1]float64 // at the edges of the bins; they only rise
	// Threshold is the risk above which the class is answered, if the spec asks for one.
	Threshold float64
	cut       Place   // above which the class is answered
	best      float64 // the highest precision to be had
}

// Risk returns the chance that a point is of the class. It is above 0 and below 1.
func (r *Rule) Risk(at Place) float64 {
	bin := at.bin()
	return r.risks[bin] + float64((float64(at)-float64(bin))*(r.risks[bin+1]-r.risks[bin]))
}

// place is the inverse of Risk.
func (r *Rule) place(risk float64) Place {
	edge, _ := slices.BinarySearch(r.risks[:], risk)
	if edge == 0 || edge > bins {
		return Place(min(edge, bins))
	}
	return Place(float64(edge-1) + (risk-r.risks[edge-1])/(r.risks[edge]-r.risks[edge-1]))
}

// fit works the rule out from a tally.
func (r *Rule) fit(t *tally, spec *plain.Decide) {
	surest := r.calibrate(t)
	switch r.cut = bins / 2; {
	case spec.Above != nil:
		r.cut, r.Threshold = r.place(*spec.Above), *spec.Above
		return
	case spec.Rate != nil && t.ofPoints.held > 0:
		r.cut = cutAtRate(&t.points, *spec.Rate)
		r.Threshold = r.Risk(inTail(&t.points, r.cut))
		return
	case spec.Precision != nil && r.best > *spec.Precision:
		r.cut = r.cutAtPrecision(&t.points, *spec.Precision)
	case spec.Precision != nil:
		r.cut = max(surest, r.cut)
	}
	r.Threshold = r.Risk(r.cut)
}

// A pool is a run of bins with one chance.
type pool struct {
	first                  int
	positives, points, sum float64 // sum is that of the points' places
}

// chance counts half a point of each kind beside the real ones, so that a few make no certainty.
func (p *pool) chance() float64 { return (p.positives + 0.5) / (p.points + 1) }

func (p *pool) logOdds() float64 { return vec.Log(p.chance() / (1 - p.chance())) }

func (p *pool) centre() float64 { return p.sum / p.points }

// calibrate sets the risks, by pooling adjacent violators and joining the pools'
// centres with lines in log-odds. It returns where the highest pool begins.
func (r *Rule) calibrate(t *tally) (surest Place) {
	var room [bins]pool
	pools := room[:0]
	for bin := range bins {
		p := pool{first: bin, positives: float64(t.labelled[1][bin])}
		if p.points = p.positives + float64(t.labelled[0][bin]); p.points == 0 {
			continue
		}
		p.sum = p.points * (float64(bin) + 0.5)
		for n := len(pools) - 1; n >= 0 && !below(&pools[n], &p); n-- {
			p, pools = pool{pools[n].first, p.positives + pools[n].positives, p.points + pools[n].points, p.sum + pools[n].sum}, pools[:n]
		}
		pools = append(pools, p)
	}
	if len(pools) == 0 {
		pools = append(pools, pool{first: bins / 2, positives: 0.5, points: 1, sum: bins / 2})
	}
	next, from, level, slope := 0, pools[0].centre(), pools[0].logOdds(), slopeBelow
	for edge := range r.risks {
		for ; next < len(pools) && float64(edge) > pools[next].centre(); next++ {
			from, level, slope = pools[next].centre(), pools[next].logOdds(), slopeAbove
			if next+1 < len(pools) {
				slope = (pools[next+1].logOdds() - level) / (pools[next+1].centre() - from)
			}
		}
		r.risks[edge] = 1 / (1 + vec.Exp(-level-float64(slope*(float64(edge)-from))))
	}
	top := &pools[len(pools)-1]
	r.best = top.chance()
	return Place(top.first)
}

// below reports whether a pool's share of positives, and its chance, are below the next one's.
func below(a, b *pool) bool {
	return a.positives*b.points < b.positives*a.points && a.chance()*(1+1e-6) < b.chance()
}

func cutAtRate(points *histogram, rate float64) Place {
	left := rate * points.above(0)
	for bin := bins - 1; bin >= 0; bin-- {
		n := float64(points[bin])
		if n > left {
			return Place(float64(bin+1) - left/n)
		}
		left -= n
	}
	return 0
}

// inTail corrects a cut that took the points in its bin to be evenly spread.
// In a tail their number falls off by a factor with each step, and within a bin too.
func inTail(points *histogram, cut Place) Place {
	low := Place(cut.bin())
	beyond := points.above(low + 1)
	if beyond < 1 || points[cut.bin()] < 1 {
		return cut
	}
	return low + 1 - Place(vec.Log(points.above(cut)/beyond)/vec.Log(points.above(low)/beyond))
}

// cutAtPrecision goes by the risks of all points, and not by the labelled ones
// alone. So it holds where only the riskiest are given labels.
func (r *Rule) cutAtPrecision(points *histogram, precision float64) Place {
	var spare float64 // the hits beyond what the precision needs
	for bin := bins - 1; bin >= 0; bin-- {
		gain := float64(float64(points[bin]) * (r.Risk(Place(bin)+0.5) - precision))
		if spare+gain < 0 {
			return Place(float64(bin+1) + spare/gain)
		}
		spare += gain
	}
	return 0
}
