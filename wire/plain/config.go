package plain

// Preset names a ready-made set of learners.
type Preset string

// The presets.
const (
	Default   Preset = "default"   // the perceptron, an SVM that needs no tuning, and the forest; for labels in any order
	Linear    Preset = "linear"    // the default without the forest: the most speed, and weights to score by hand
	Tracking  Preset = "tracking"  // the default's, following the latest labels
	Textbook  Preset = "textbook"  // the perceptron and the SGD-SVM, as taught
	Nonlinear Preset = "nonlinear" // the linear two, and the kernel learner
	Novelty   Preset = "novelty"   // no learner: for points without labels
)

// Learner names a way of learning.
type Learner string

// The learners.
const (
	Perceptron Learner = "perceptron"
	SVM        Learner = "svm"
	Kernel     Learner = "kernel"
	Forest     Learner = "forest" // trees, blended with the SVM
)

// Config describes a model. All of it is optional.
type Config struct {
	Preset Preset `json:"preset,omitempty" toml:"preset,omitempty"`
	// Learners replaces the preset's list of learners.
	Learners []Learner `json:"learners,omitempty" toml:"learners,omitempty"`
	// Champion pins the learner that answers.
	Champion Learner `json:"champion,omitempty" toml:"champion,omitempty"`
	// Classes, if given, are the only labels that the model accepts.
	Classes []Label `json:"classes,omitempty" toml:"classes,omitempty"`
	// Labels says which spellings name one class. In a daemon it follows from the spec's fields.
	Labels LabelRule `json:"-" toml:"-"`
	// Decide says which class to watch for, and which answers are unsure.
	Decide Decide `json:"decide,omitzero" toml:"decide,omitempty"`
	// Novelty makes answers say how unusual their point is.
	Novelty bool `json:"novelty,omitempty" toml:"novelty,omitempty"`

	Perceptron PerceptronConfig `json:"perceptron,omitzero" toml:"perceptron,omitempty"`
	SVM        SVMConfig        `json:"svm,omitzero" toml:"svm,omitempty"`
	Kernel     KernelConfig     `json:"kernel,omitzero" toml:"kernel,omitempty"`
}

// PerceptronConfig holds the perceptron's settings.
type PerceptronConfig struct {
	// Rate is the step η. Zero means 0.1.
	Rate float64 `json:"rate,omitempty" toml:"rate,omitempty"`
}

// SVMConfig holds the SVM's settings.
type SVMConfig struct {
	// Rate is the step. Zero means the preset's own.
	Rate float64 `json:"rate,omitempty" toml:"rate,omitempty"`
	// Lambda is the strength of shrinking. Nil means the preset's own.
	Lambda *float64 `json:"lambda,omitempty" toml:"lambda,omitempty"`
}

// KernelConfig holds the kernel learner's settings.
type KernelConfig struct {
	// Budget is the most centres that it keeps. Zero means the default.
	Budget int `json:"budget,omitempty" toml:"budget,omitempty"`
	// Width is the RBF width in standard deviations. Zero lets the data choose.
	Width float64 `json:"width,omitempty" toml:"width,omitempty"`
}
