package online

import "github.com/margin/margin/wire/plain"

// These types are declared in package plain, with their fields and methods, so
// that a client can use them without linking the learners.
type (
	// A Point is a set of numeric features: Dense for the columns, and Index and Value for the slots.
	Point = plain.Point
	// A Sample is a point with its label.
	Sample = plain.Sample
	// A Label names a class: a number, a boolean or a string.
	Label = plain.Label
	// A LabelRule says which spellings name one class; see [plain.LabelRule].
	LabelRule = plain.LabelRule
	// An Answer is what a learner says to a point.
	Answer = plain.Answer
	// A Config describes a model. All of it is optional.
	Config = plain.Config
	// A Decide says how a model's probabilities become a decision.
	Decide = plain.Decide
	// A Decision describes how the watched class is answered.
	Decision = plain.Decision
	// A Preset names a ready-made set of learners.
	Preset = plain.Preset
	// A Learner names a way of learning.
	Learner = plain.Learner
	// A PerceptronConfig holds the perceptron's settings.
	PerceptronConfig = plain.PerceptronConfig
	// An SVMConfig holds the SVM's settings.
	SVMConfig = plain.SVMConfig
	// A KernelConfig holds the kernel learner's settings.
	KernelConfig = plain.KernelConfig
	// An Info describes a model.
	Info = plain.Info
	// A LearnerInfo describes a learner.
	LearnerInfo = plain.LearnerInfo
	// Baselines are the accuracies of answering without looking at the features.
	Baselines = plain.Baselines
	// A ClassScore says how well one class is answered.
	ClassScore = plain.ClassScore
	// A Clock is a column that only counts up or holds a Unix time.
	Clock = plain.Clock
	// A Hyperplane scores one class as w·x + b.
	Hyperplane = plain.Hyperplane
	// An RBF is the curved part of the kernel learner's score.
	RBF = plain.RBF
	// A Centre is one term of an [RBF].
	Centre = plain.Centre
	// An Exact is the optimum of the linear SVM over a set of points.
	Exact = plain.Exact
	// An ExactHyperplane separates one class from the rest.
	ExactHyperplane = plain.ExactHyperplane
	// An ExactSolution is a hyperplane and the points that hold it.
	ExactSolution = plain.ExactSolution
	// A SupportVector is a point that holds an exact hyperplane.
	SupportVector = plain.SupportVector
)

// The presets; see [plain.Preset].
const (
	Default   = plain.Default
	Linear    = plain.Linear
	Tracking  = plain.Tracking
	Textbook  = plain.Textbook
	Nonlinear = plain.Nonlinear
)

// The learners.
const (
	Perceptron = plain.Perceptron
	SVM        = plain.SVM
	Kernel     = plain.Kernel
	Forest     = plain.Forest
)

// The limits of one model.
const (
	MaxClasses = plain.MaxClasses
	MaxLabel   = plain.MaxLabel // bytes
	MaxColumns = plain.MaxColumns
	MaxSlots   = plain.MaxSlots
	MaxBudget  = plain.MaxBudget // centres of the kernel learner
)

// ParseLabel reads a label from its text; see [plain.ParseLabel].
func ParseLabel(text string) Label { return plain.ParseLabel(text) }

// Compare orders labels: numbers by value, then false and true, then strings
// without regard to case. It returns 0 for two labels of one class.
func Compare(a, b Label) int { return plain.Compare(a, b) }
