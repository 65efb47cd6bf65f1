package forest

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// The parts of a ballot, each with a number for each class.
const (
	svmPart  = 0
	votesOf  = 1 // plus a grove's number: the logarithm of its leaves' shares
	latestOf = 3 // likewise, of the classes that its leaves saw last
	voters   = 5 // the parts that are blended
	blended  = 5
	shared   = 6 // scratch for a softmax
	parts    = 7
)

const (
	// margin turns a difference of logits into the unit of the SVM's margin.
	margin = 0.4
	// leastShare is added to each share, so that no grove can rule a class out.
	leastShare = 0.01
	// farBehind bounds how far one of the SVM's scores counts as trailing its best.
	// Of a point with a wild value, which a line cannot bear, it is wildBehind.
	farBehind, wildBehind = 4.0, 0.5
	// blendRate is AdaGrad's step for the groves. The SVM's scores are smaller than logarithms, so it has twice that.
	blendRate = 0.2
	// The squared gradients fade by these factors with each point, so that the blend keeps moving.
	steadyFade, trackingFade = 0.999, 0.99
	// In a steady model one point takes at most (youngFor/age)² of a whole step, and
	// in the long run longStep, so that a few wrong labels cannot undo the blend.
	youngFor, longStep = 400, 0.05
	// mostImportance bounds how much one point counts in the blend.
	mostImportance = 10
	// mostWeight bounds a weight.
	mostWeight = 100
)

// leastWeights keep the blend from ever having nothing to go by.
var leastWeights = [voters + 1]float64{svmPart: 0.05, votesOf + long: 0.05}

// A ballot holds what each voter says of one point. Its row and its leaves are in the scratch too.
type ballot struct {
	*learner.Scratch
	classes int
}

func (f *forest) ballot(v *learner.View) ballot {
	b := ballot{v.Scratch(f.number), f.shape.Classes}
	b.Floats = vec.Resize(b.Floats, parts*b.classes)
	return b
}

func (b ballot) part(n int) []float64 { return b.Floats[n*b.classes:][:b.classes] }

func (b ballot) logits() []float64 { return b.part(blended) }

// readBase takes in the SVM's scores, as how far each class trails the best.
func (b ballot) readBase(v *learner.View, positive int) {
	part, scores, most := b.part(svmPart), v.Base, farBehind
	if v.Wild {
		most = wildBehind
	}
	if len(scores) == 1 {
		part[positive], part[1-positive] = scores[0], 0
	} else {
		copy(part, scores)
	}
	best := slices.Max(part)
	for k, s := range part {
		part[k] = max(s-best, -most)
	}
}

// toLogShares turns the votes of so many trees into logarithms, with 0 for a class that had none.
func toLogShares(votes []float64, trees int) {
	for k, v := range votes {
		if v > 0 {
			votes[k] = vec.Log(1 + v/(leastShare*float64(trees)))
		}
	}
}

// A blend is a softmax over a weighted sum of the voters, learned by AdaGrad
// (Duchi, Hazan and Singer, 2011). Its last weight is that of the SVM by itself,
// which is what the trees must beat.
type blend struct{ weights, squares [voters + 1]float64 }

func newBlend() blend {
	return blend{weights: [voters + 1]float64{svmPart: 2.5, votesOf + long: 0.8, voters: 3}}
}

// reopen readies the blend for other voters.
func (b *blend) reopen() {
	clear(b.weights[votesOf+recent : voters])
	clear(b.squares[:])
}

func (b *blend) apply(v ballot) {
	logits := v.logits()
	clear(logits)
	for n, w := range b.weights[:voters] {
		if w > 0 {
			vec.AddScaled(logits, w, v.part(n))
		}
	}
}

// A verdict is how the blend and the SVM alone did on one point, times its importance.
type verdict struct {
	loss, svmLoss float64
	win           float64 // 1 if only the blend was right, and −1 if only the SVM
}

// learn takes a step toward the point's class, shortened by what the point is worth.
func (b *blend) learn(v ballot, class int, importance, worth, age float64, tracks bool) (result verdict) {
	chances, fade, used, most := v.part(shared), trackingFade, voters, 1.0
	if !tracks {
		fade, used, most = steadyFade, latestOf, max(longStep, youngFor*youngFor/(age*age+1))
	}
	step := func(n int, part []float64, rate float64) {
		gradient := importance * (part[class] - vec.Dot(part, chances))
		// A number that fades for ever becomes subnormal, which is slow to compute with.
		b.squares[n] = b.squares[n]*fade + gradient*gradient + learner.MinResidual
		b.weights[n] = vec.Clamp(b.weights[n]+worth*rate*vec.Clamp(gradient/math.Sqrt(b.squares[n]+4), -most, most), leastWeights[n], mostWeight)
	}
	svm, logits := v.part(svmPart), v.logits()
	result.win = float64(vec.Count(logits[class] == slices.Max(logits)) - vec.Count(svm[class] == 0))
	result.loss = softmax(chances, logits, 1, class)
	step(svmPart, svm, 2*blendRate)
	for n := votesOf; n < used; n++ {
		step(n, v.part(n), blendRate)
	}
	result.svmLoss = softmax(chances, svm, b.weights[voters], class)
	step(voters, svm, 2*blendRate)
	importance *= worth
	result.loss, result.svmLoss, result.win = importance*result.loss, importance*result.svmLoss, importance*result.win
	return result
}

// softmax writes each class's chance, and returns the Brier score for the true one.
func softmax(chances, logits []float64, sharpness float64, class int) (loss float64) {
	best, total := slices.Max(logits), 0.0
	for k, x := range logits {
		if chances[k] = 1; x < best {
			chances[k] = vec.Exp(sharpness * (x - best))
		}
		total += chances[k]
	}
	for k := range chances {
		chances[k] /= total
		loss += chances[k] * chances[k]
	}
	return max(0, loss+1-2*chances[class])
}

func (b *blend) code(p *page.Coder) {
	learner.CodeArray(p, b.weights[:], 0, mostWeight)
	learner.CodeArray(p, b.squares[:], 0, learner.MaxValue)
}
