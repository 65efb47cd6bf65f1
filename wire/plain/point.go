package plain

// A Point is a set of numeric features. Either part may be empty.
type Point struct {
	// Dense holds a value for each of the model's columns, in any unit and
	// around any offset. NaN is a missing value.
	Dense []float64
	// Index and Value hold the sparse features that are not zero, such as
	// words. Each index names a slot, and appears at most once.
	Index []int32
	Value []float64
}

// A Sample is a point with its label.
type Sample struct {
	Point
	Label Label
}

// An Answer is what a learner says to a point.
type Answer struct {
	Label Label `json:"label"`
	// Score is w·x + b for a linear learner; with more than two classes, that of the answered class.
	Score float64 `json:"score"`
	// Probability is the calibrated chance that Label is right.
	Probability float64 `json:"probability"`
	// OneClass warns that the model has seen no other class.
	OneClass bool `json:"one_class,omitempty"`
	// Risk is the probability of the class that the config watches for, if it does.
	Risk float64 `json:"risk,omitempty"`
	// Unsure says that Probability is below the config's decide.unsure.
	Unsure bool `json:"unsure,omitempty"`
}
