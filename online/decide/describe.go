package decide

import (
	"fmt"

	"github.com/margin/margin/wire/plain"
)

// fewAlerts is the number of points above a threshold below which it is a rough guess.
const fewAlerts = 20

// Describe returns how the watched class is answered. There must be a rule. Selected says that
// the model has its own reason to think that only some kinds of point are given labels.
func (h *History) Describe(spec plain.Decide, selected bool) *plain.Decision {
	d := &plain.Decision{Class: *spec.Class}
	r, t := h.rule, h.classes[h.watched].tally
	if h.spec.HasThreshold() {
		d.Threshold = new(r.Threshold)
	}
	d.Precision, d.Recall, d.Rate = t.scores(r.cut)
	for bin := bins - 1; bin >= 0; bin-- {
		if t.labelled[1][bin] > 0 {
			precision, recall, _ := t.scores(Place(bin))
			d.Curve = append(d.Curve, plain.Tradeoff{Threshold: r.risks[bin], Precision: precision, Recall: recall})
		}
	}
	if note := h.shortfall(t); note != "" {
		d.Notes = append(d.Notes, note)
	}
	if t.seeded > t.ofLabelled.held/4 {
		d.Notes = append(d.Notes, "the threshold rests on points that the model had already learned, so alerts may be more, and less precise, until a few thousand new ones have come")
	}
	if selected || h.review.selected(d.Rate) {
		d.Notes = append(d.Notes, "the labelled points look selected, as when only alerts are reviewed, so recall and risks below the threshold may mislead; "+
			"label a random few too, and set remember, so that every point that is classified with an id counts toward the threshold")
	}
	return d
}

// shortfall says why the spec's target is not met, or returns "".
func (h *History) shortfall(t *tally) string {
	r, precision, rate := h.rule, h.spec.Precision, h.spec.Rate
	switch {
	case t.ofLabelled.given == 0:
		return "no labelled point has been counted for this class yet, so risks and the threshold are guesses"
	case precision != nil && r.best <= *precision:
		return fmt.Sprintf("a precision of %v cannot be met: the labels so far vouch for no more than %.2f, and only the riskiest points get the answer", *precision, r.best)
	case (precision != nil || rate != nil) && t.points.above(r.cut) < fewAlerts:
		return "too few points have passed the threshold for it to be more than a rough guess"
	case rate != nil && float64(t.points[r.cut.bin()]) > *rate*t.ofPoints.held:
		return fmt.Sprintf("a rate of %v cannot be met exactly: more points than that have nearly one and the same risk", *rate)
	}
	return ""
}
