package online

import "github.com/margin/margin/internal/page"

// A learner is one way of learning. The model scores a point with it, and then
// trains it with those scores.
type learner interface {
	// score writes a score for each plane. It changes nothing but v and scores.
	score(v *view, scores []float64)
	// train reports whether the point was within the margin, and so taught.
	train(v *view, scores []float64, l *lesson) bool
	// weights returns plane k in the user's units: columns, then slots.
	weights(s *scaler, k int) units

	grow(columns, slots int)
	// reverse swaps the sides of a lone plane.
	reverse()
	split(positive int)
	// addPlane makes room for a class that comes after so many points.
	addPlane(taught int64)
	forget(slot int32)
	// rescale keeps the answers as they are across a change of scale.
	rescale(rescaling)
	// swap has two classes change places.
	swap(a, b int)
	// loosen tells the learner that what it knows of some classes is out of date.
	// With afresh it forgets all that it has learned.
	loosen(classes []bool, afresh bool)
	// relies reports whether the learner has learned enough of a slot for its scale to have to stay.
	relies(row []float64) bool

	// codeCounts codes the little that any point may change, and walk the rest.
	codeCounts(*page.Coder)
	walk(w *walker, name string, size shape)
	size(shape) int64
}

// A lesson is what a point has to teach.
type lesson struct {
	class      int
	answer     int     // the learner's own, where each class has a score
	side       float64 // +1 or −1: where the class lies of a lone plane
	importance float64
	repeat     bool
	tracks     bool  // the point is the latest of a stream whose order is to be followed
	order      []int // all the classes
}

// rival returns the best of the other classes, where each has a score.
func (l *lesson) rival(scores []float64) int {
	if l.answer != l.class {
		return l.answer
	}
	return highest(scores, l.order, l.class)
}

func newLearner(name Learner, c Config, slots *slotTable) learner {
	switch {
	case name == Perceptron:
		return newPerceptron(c.Perceptron, slots)
	case name == Kernel:
		return newKernel(c.Kernel, slots)
	case c.Preset == Textbook:
		return newTextbookSVM(c.SVM, slots)
	}
	return newAdaptive(c.SVM, slots)
}

// units reads a plane in the user's units.
type units struct {
	bias    float64
	columns []float64
	slot    func(slot int) float64
}
