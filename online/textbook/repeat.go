package textbook

import (
	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// repeat is [learner.Traits.Repeat].
func (t *textbook) repeat(rows []float64, labels []string, classes *spelling.Cache, positive int) (done, updates, last int) {
	if len(t.Planes) > 1 {
		return 0, 0, 0
	}
	p := &t.Planes[0]
	weights := p.Columns
	for ; done < len(labels); done++ {
		class, dense := classes.Find(labels[done]), rows[done*len(weights):][:len(weights)]
		if class == learner.NoClass {
			break
		}
		var product float64
		if len(dense) < vec.ShortVector { // dot's own test, without its call
			product = vec.ShortDot(dense, weights)
		} else {
			product = vec.Dot(dense, weights)
		}
		// A missing or infinite value shows in the score. A huge one matters only
		// if it is to be added to the weights.
		side := sides[(class^positive)&1]
		if margin := side * (product*t.Factor + p.Bias); margin >= t.margin && margin < learner.MaxValue {
			t.Decay()
		} else if vec.Abs(margin) < learner.MaxValue && learner.IsBounded(dense) {
			t.Decay()
			t.moveColumns(p, side*t.rate, dense)
			updates++
		} else {
			break
		}
		last = class
	}
	return done, updates, last
}

// sides holds the side of the positive class, and of the other.
var sides = [2]float64{1, -1}
