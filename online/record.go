package online

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// recentPoints is the memory of a recent accuracy.
const recentPoints = 500

// A record counts right answers.
type record struct {
	hits int64
	// recent is a sum of hits that fade by 1/recentPoints with each point.
	recent float64
}

func (r *record) add(hit int) {
	r.hits += int64(hit)
	r.recent = r.recent*(1-1.0/recentPoints) + float64(hit)
}

// shares returns the accuracy and the recent accuracy, given the record of one
// who was always right.
func (r *record) shares(all *record) (accuracy, recent float64) {
	if all.recent == 0 {
		return 0, 0
	}
	return vec.Ratio(r.hits, all.hits), min(r.recent/all.recent, 1)
}

func (r *record) code(p *page.Coder) {
	learner.CodeCounts(p, &r.hits)
	learner.CodeFloats(p, 0, 2*recentPoints, &r.recent)
}

// A challenge is a sign test of a learner against the leader, over the recent
// points that only one of the two got right.
type challenge struct {
	lead, variance float64
	clearAt        int64 // the step since which the lead has lasted, or 0
}

const (
	challengeFade = 0.99
	// A clear lead is this many standard errors, and this much recent accuracy.
	clearErrors, clearAccuracy = 3, 0.005
)

// add counts a win (+1) or a loss (−1) at some step, and reports whether the lead
// is clear, and has been for so many steps.
func (c *challenge) add(result float64, step, hold int64) bool {
	c.lead = c.lead*challengeFade + result
	c.variance = c.variance*challengeFade*challengeFade + 1
	isClear := c.lead*vec.Abs(c.lead) > clearErrors*clearErrors*c.variance
	if c.lead <= 0 {
		c.clearAt = 0
	} else if isClear && c.clearAt == 0 {
		c.clearAt = step
	}
	return isClear && step >= c.clearAt+hold
}
