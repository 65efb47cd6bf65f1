package online

import (
	"cmp"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// A gauge holds the odds of a change.
type gauge struct {
	odds  float64
	until int64 // the last step of its doubt, or 0
	alarm int64 // the step of the alarm, or 0
	held  bool  // the hold is over, and the odds are being gathered afresh
}

// add multiplies the odds, and reports whether they call for doubt. Doubt that
// leads to no alarm ends with the hold, so that it cannot starve a model.
func (g *gauge) add(factor float64, step, hold int64) (doubt bool) {
	// Far from doubt, the odds come and go in no order, so they take no branch.
	if odds := max(g.odds, 1) * factor; g.until == 0 && odds <= doubtOdds {
		g.odds = odds * float64(vec.Count(odds > 1))
		return false
	}
	if g.alarm != 0 && !g.held && step >= g.alarm+hold {
		g.odds, g.held = min(g.odds, doubtOdds), true
	}
	g.odds = min(max(g.odds, 1)*factor, alarmOdds)
	switch {
	case g.odds <= 1 || g.alarm != 0 && step > g.alarm+maxTrail-trailFor:
		*g = gauge{}
	case g.odds == alarmOdds && g.alarm == 0:
		g.alarm, g.until = step, step+2*hold
	case g.odds > doubtOdds && g.until == 0:
		g.until = step + hold
	}
	return g.odds > doubtOdds && step <= g.until
}

// alarmOr returns the step of the alarm, 0 once its hold is over, and now if there is none.
func (g *gauge) alarmOr(now int64) int64 { return cmp.Or(g.alarm, now) * int64(vec.Count(!g.held)) }

func (g *gauge) confirmed() bool { return g.held && g.odds == alarmOdds }

func (g *gauge) code(p *page.Coder) {
	learner.CodeFloats(p, 0, alarmOdds, &g.odds)
	learner.CodeCounts(p, &g.until, &g.alarm)
	p.Bool(&g.held)
}
