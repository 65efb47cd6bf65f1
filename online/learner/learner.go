// Package learner is what a model and its learners have in common: the
// [Learner] interface, the [View] of a point, the [Scaler] and the [SlotTable]
// behind it, and the [Walker] of stored pages.
//
// This package and the learners' own are parts of package online, and change with it.
package learner

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// NoClass stands where there is no class to name. Classes are numbered from 0, in order of arrival.
const NoClass = -1

// A Learner is one way of learning. The model scores a point with it, and then
// has it learn the point, given those scores.
//
// Up to two classes there is one score: from 0 up it speaks for the class that
// is [Shape.Positive], and below 0 for the other. With more, each class has a
// score, at its number, and the highest is the answer.
type Learner interface {
	// Score writes the scores. It changes nothing but them and its [Scratch] in
	// v, so many may run at once.
	Score(v *View, scores []float64)
	// Learn learns the point that was last scored with v, and reports whether it had anything to teach.
	Learn(v *View, scores []float64, l *Lesson) bool
	// Reshape follows a change of the model. A learner ignores the kinds that do not concern it.
	Reshape(Change)
	// Size returns about how many bytes the learner would take at that shape.
	Size(Shape) int64
	// Walk saves or loads the learner's pages, whose keys start with name + "/".
	// A load follows New with no Reshape between, so it must take up the shape.
	Walk(w *Walker, name string, size Shape)
}

// A Setup is what a learner is made from.
type Setup struct {
	Config plain.Config // resolved
	// Table gives a [Band] to a learner that keeps a number for each slot.
	Table *SlotTable
	// Number is the learner's place in the model, for [View.Scratch].
	Number int
	// Earlier returns the traits of a learner that the model made before this one.
	Earlier func(plain.Learner) Traits
}

// New makes a learner that has no columns, slots or classes yet.
type New func(Setup) (Learner, Traits)

// Traits are what a learner declares of itself when it is made. All are optional.
type Traits struct {
	// Scales says that it reads [View.Scaled], that its scores are in units of a
	// margin of 1, and that the model is to keep it steady. Otherwise it gets
	// every point as it comes.
	Scales bool
	// Base names an earlier learner whose scores it wants in [View.Base].
	Base plain.Learner
	// Answers is false while its scores are those of its base. While it is true,
	// the learner answers in the base's place.
	Answers *bool
	// Ranks returns, in its scratch, scores for the point that was last scored with v
	// whose distribution is steadier than that of its own, or nil while it has only its base's.
	Ranks func(v *View) []float64
	// Once says that it wants each point once, as soon as the point is not in
	// doubt, whatever the order of the classes.
	Once bool
	// WalkPoints visits its pages of raw points, which an export leaves out.
	WalkPoints func(w *Walker, name string)
	// Influence returns what it multiplies its base's scores by, and how far each
	// feature moves its own part of the score. Slots follow the columns.
	Influence func() (base float64, own map[int]float64)
	// Trees returns how many trees it has.
	Trees func() int
	// Counts codes the little that any point may change, which then needs no page of its own.
	Counts func(*page.Coder)
	// Weights returns the hyperplane behind score k.
	Weights func(s *Scaler, k int) Weights
	// Slopes returns how score k changes with each feature at the point that was
	// last scored with v. Without it, Weights explain an answer.
	Slopes func(s *Scaler, k int, v *View) Weights
	// RBF describes the curved part of the scores, in that order.
	RBF func(s *Scaler, order []int) *plain.RBF
	// Relies reports whether it has learned enough of the slot with this row for
	// the slot's scale to have to stay. Without it, the base is asked.
	Relies func(row []float64) bool
	// Repeat is a short way for a model's only learner to learn dense rows of two
	// classes, unscored. It stops before the first row that needs more than that,
	// and returns how many it learned, how many of those had anything to teach,
	// and the class of the last.
	Repeat func(rows []float64, labels []string, classes *spelling.Cache, positive int) (done, updates, last int)
}

// A Shape is the size of a model.
type Shape struct {
	Columns, Slots, Classes int
	// Positive is the class that a lone score speaks for from 0 up. With one class
	// it may be [NoClass], the class that is yet to come.
	Positive int
}

// Scores returns how many scores a learner gives.
func (s Shape) Scores() int { return ScoresFor(s.Classes) }

// ScoresFor returns how many scores tell so many classes apart.
func ScoresFor(classes int) int {
	if classes <= 2 {
		return 1
	}
	return classes
}

// A Lesson is what a point has to teach.
type Lesson struct {
	Class      int
	Answer     int     // the learner's own, where each class has a score
	Side       float64 // +1 or −1: where the class lies of a lone score
	Importance float64
	Repeat     bool
	Tracks     bool  // the point is the latest of a stream whose order is to be followed
	InRuns     bool  // the latest points came in runs of one class
	Order      []int // all the classes
	// Slots is how many the model has now. A [Change] tells of new ones only when their table grows.
	Slots int
	// Worth is what the point tells of the stream: 1, but less in a run of a class with under half of it.
	Worth float64
	// Usual is set for a class with most of the stream, whose runs are no sign of sorting.
	Usual bool
}

// Rival returns the best of the other classes, where each has a score.
func (l *Lesson) Rival(scores []float64) int {
	if l.Answer != l.Class {
		return l.Answer
	}
	return vec.Highest(scores, l.Order, l.Class)
}

// Weights are a hyperplane in the user's units.
type Weights struct {
	Bias    float64
	Columns []float64
	Slot    func(slot int) float64
}
