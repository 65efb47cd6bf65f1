package forest

import (
	"math"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// slopes returns, for each feature, how score k would change were the feature at
// its fill, or a slot absent, for each unit that it is away from there.
func (f *forest) slopes(s *learner.Scaler, k int, v *learner.View) learner.Weights {
	base := f.weights(s, k)
	if !f.trial.answers {
		return base
	}
	b, by := f.ballot(v), margin*f.blend.weights[svmPart]
	score := func() float64 {
		f.vote(b)
		if b.classes == 2 {
			return margin * (b.logits()[f.shape.Positive] - b.logits()[1-f.shape.Positive])
		}
		return margin * b.logits()[k]
	}
	here := score()
	slope := func(value *float64, from float64) float64 {
		x := *value
		if x == from || x == missing {
			return 0
		}
		*value = from
		defer func() { *value = x }()
		return vec.Clamp((here-score())/(x-from), -learner.MaxWeight, learner.MaxWeight)
	}
	for j := range base.Columns {
		if base.Columns[j] *= by; j < len(b.Input.Dense) {
			base.Columns[j] += slope(&b.Input.Dense[j], s.Centre[j])
		}
	}
	slots, linear := map[int]float64{}, base.Slot
	for i, slot := range b.Input.Index {
		slots[int(slot)] = slope(&b.Input.Value[i], 0)
	}
	base.Slot = func(slot int) float64 { return by*linear(slot) + slots[slot] }
	return base
}

// influence returns what the SVM's scores are multiplied by, and about how far
// each feature moves the score through the trees. Slots follow the columns.
func (f *forest) influence() (svm float64, trees map[int]float64) {
	if !f.trial.answers {
		return 1, nil
	}
	trees = map[int]float64{}
	for g := range f.groves {
		weight := margin * (f.blend.weights[votesOf+g] + f.blend.weights[latestOf+g])
		for _, t := range f.groves[g].trees {
			for _, gain := range t.gains {
				feature := int(gain.feature)
				if feature < 0 {
					feature = f.shape.Columns + ^feature
				}
				// A feature that alone tells two classes apart gains a half, and moves a logarithm by all of its range.
				trees[feature] += 2 * gain.amount * weight * math.Abs(vec.Log(leastShare)) / float64(len(f.groves[g].trees))
			}
		}
	}
	return margin * f.blend.weights[svmPart], trees
}
