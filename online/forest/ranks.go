package forest

import (
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// In a rank the trees' votes count rankTrees times. The SVM's score counts ever less
// as it nears farBehind, so that it orders the points on which the trees agree, and seldom overrules them.
const rankTrees = 0.15

// ranks is the blend with a fixed balance between the trees and the SVM. The learned one
// wanders, and would move all the points on which the trees agree past a threshold at once.
func (f *forest) ranks(v *learner.View) []float64 {
	if f.trees() == 0 {
		return nil
	}
	b := f.ballot(v)
	if !f.trial.answers { // or Score has consulted the trees already
		f.consult(v)
	}
	var total float64
	for n := votesOf; n < voters; n++ {
		if len(f.groves[(n-votesOf)%len(f.groves)].trees) > 0 {
			total += f.blend.weights[n]
		}
	}
	// The logits hold the groves' votes, in the learned proportions.
	ranks := b.part(shared)
	for k, logit := range b.logits() {
		ranks[k] = rankTrees * (logit - f.blend.weights[svmPart]*b.part(svmPart)[k]) / max(total, learner.MinResidual)
	}
	if len(v.Base) == 1 {
		ranks[0] = ranks[f.shape.Positive] - ranks[1-f.shape.Positive]
	}
	for k, score := range v.Base {
		ranks[k] += score / (farBehind + vec.Abs(score))
	}
	return ranks[:len(v.Base)]
}
