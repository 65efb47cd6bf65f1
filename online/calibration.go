package online

import (
	"cmp"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	knots = 9
	// A young model soon outgrows its record, so a knot remembers a sixteenth of
	// the answers so far, and at most this many.
	calibrationMemory = 1000
	// typicalLead is the lead at the middle knot, in units of the margin.
	typicalLead = 0.75
	// Each knot has imagined answers beside its real ones: this many, and up to
	// imaginedEarly more until the model has given about fewAnswers.
	imagined, imaginedEarly, fewAnswers = 0.5, 1.5, 5
	// calibrateAll is how many answers are all used; later, one in calibrateEvery.
	calibrateAll, calibrateEvery = 4096, 13
)

// A calibration learns how often an answer is right, given the lead of its
// score over the next. The lead is taken relative to a typical one, so its unit
// does not matter, and mapped to [0, 1], where a broken line counts the hits.
type calibration struct {
	typical     float64
	answers     float64
	hits, tries [knots]float64
}

// locate returns the knot at or below a lead, and how far it is toward the next.
func (c *calibration) locate(lead float64) (knot int, part float64) {
	if lead == 0 {
		return 0, 0
	}
	at := (knots - 1) * (lead / (lead + c.typical))
	knot = min(int(at), knots-2)
	return knot, at - float64(knot)
}

// add takes an answer. A learner that has a margin measures its leads in a unit
// that stays, so that labelling only the doubtful points moves no knot.
func (c *calibration) add(lead, hit float64, hasMargin bool) {
	c.answers += float64(vec.Count(lead > 0))
	if hasMargin {
		c.typical = cmp.Or(c.typical, typicalLead)
	} else {
		c.typical = vec.TowardMedian(c.typical, lead, max(0.01, 2/(1+c.answers)))
	}
	knot, part := c.locate(lead)
	c.count(knot, 1-part, hit)
	c.count(knot+1, part, hit)
}

// count adds an answer to a knot, which forgets only as fast as it is told more.
func (c *calibration) count(knot int, weight, hit float64) {
	keep := 1 - weight/min(2+c.answers/16, calibrationMemory)
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	c.hits[knot] = c.hits[knot]*keep + weight*max(hit, learner.MinResidual)
	c.tries[knot] = c.tries[knot]*keep + weight
}

// drifted makes the calibration as quick to change as a young one.
func (c *calibration) drifted() { c.answers = min(c.answers, 200) }

// A curve holds the chance of a right answer at each knot.
type curve [knots]float64

// curve returns the best fit that never falls as the lead grows, by pooling
// adjacent violators. No chance is below that of a guess among the classes.
func (c *calibration) curve(classes int) curve {
	type pool struct {
		hits, tries float64
		end         int
	}
	var pools [knots]pool
	guess, n := 1/float64(classes), 0
	weight, top := c.imagine(guess)
	for k := range knots {
		p := pool{c.hits[k] + weight*(guess+(top-guess)*(float64(k)+0.5)/knots), c.tries[k] + weight, k + 1}
		for ; n > 0 && pools[n-1].hits*p.tries > p.hits*pools[n-1].tries; n-- {
			p.hits, p.tries = p.hits+pools[n-1].hits, p.tries+pools[n-1].tries
		}
		pools[n] = p
		n++
	}
	var fit curve
	k := 0
	for _, p := range pools[:n] {
		for ; k < p.end; k++ {
			fit[k] = vec.Clamp(p.hits/p.tries, guess, 1)
		}
	}
	return fit
}

// imagine returns the weight of each knot's imagined answers, and the chance
// that they rise to from that of a guess. They rise only as far as the real
// answers have beaten guessing, so a model with no record claims little.
func (c *calibration) imagine(guess float64) (weight, top float64) {
	hits, tries := vec.Sum(c.hits[:]), vec.Sum(c.tries[:])
	// The middle knot stands for the usual answer, so the top is twice as far up.
	skill := (2*(hits-guess*tries) + 1) / ((1-guess)*tries + fewAnswers)
	early := fewAnswers / (fewAnswers + c.answers)
	return imagined + imaginedEarly*early, guess + (1-guess)*vec.Clamp(skill, 0, 1)
}

func (c *calibration) probability(fit *curve, lead float64) float64 {
	knot, part := c.locate(lead)
	return fit[knot] + part*(fit[knot+1]-fit[knot])
}

func (c *calibration) code(p *page.Coder) {
	learner.CodeFloats(p, 0, 1e300, &c.typical, &c.answers)
	learner.CodeArray(p, c.hits[:], 0, 4*calibrationMemory)
	learner.CodeArray(p, c.tries[:], 0, 4*calibrationMemory)
}
