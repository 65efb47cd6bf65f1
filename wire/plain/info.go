package plain

// Info describes a model. Its accuracies are test-then-train over first passes,
// and count a point that had no answer as wrong.
type Info struct {
	Seen     int64   `json:"seen"`
	Repeats  int64   `json:"repeats"`
	Classes  []Label `json:"classes"`
	Champion Learner `json:"champion"`
	// Accuracy is that of the answers of whichever learner was champion.
	Accuracy       float64 `json:"accuracy"`
	RecentAccuracy float64 `json:"recent_accuracy"`
	// Caveat, if set, says why the accuracies may not hold for other points.
	Caveat string `json:"caveat,omitempty"`
	// Decision is given where the config watches for a class.
	Decision *Decision `json:"decision,omitempty"`
	// Clocks lists the columns that count up, or hold a Unix time.
	Clocks    []Clock      `json:"clocks,omitempty"`
	Drifts    int64        `json:"drifts"`
	Baselines Baselines    `json:"baselines"`
	PerClass  []ClassScore `json:"per_class"`
	// Confusion counts points by true class, then by answer, in the order of Classes.
	Confusion [][]int64               `json:"confusion"`
	Learners  map[Learner]LearnerInfo `json:"learners"`
}

// Baselines are the accuracies of answering without looking at the features.
type Baselines struct {
	Majority  float64 `json:"majority"`   // always the commonest class
	LastLabel float64 `json:"last_label"` // the label of the point before
}

// LearnerInfo describes a learner. Weights are in the units of the input, with
// the columns first and then the slots.
type LearnerInfo struct {
	// Weights and Bias give the score w·x + b, for up to two classes.
	Weights []float64 `json:"weights,omitzero"`
	Bias    float64   `json:"bias"`
	// Hyperplanes take their place for more, in the order of the classes.
	Hyperplanes []Hyperplane `json:"hyperplanes,omitempty"`
	// Fill holds what stands in for a missing value of each column.
	Fill []float64 `json:"fill,omitempty"`
	// RBF holds what the kernel learner adds to w·x + b.
	RBF *RBF `json:"rbf,omitempty"`

	// Trees counts the forest's trees. It has none while it rests.
	Trees int `json:"trees,omitempty"`

	Updates        int64   `json:"updates"`
	Accuracy       float64 `json:"accuracy"`
	RecentAccuracy float64 `json:"recent_accuracy"`
}

// A Hyperplane scores one class as w·x + b.
type Hyperplane struct {
	Class   Label     `json:"class"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
}

// RBF is the curved part of the kernel learner's score. With z = (x − fill) ×
// scale for each feature, where a slot's fill is 0, each centre adds
//
//	alpha × exp(−|z − centre|² / (2 width²))
type RBF struct {
	Scale   []float64 `json:"scale"`
	Centres []Centre  `json:"centres"`
}

// A Centre is one term of an [RBF].
type Centre struct {
	// Z holds the centre's columns. Features and Values hold its other features
	// that are not zero.
	Z        []float64 `json:"z"`
	Features []int     `json:"features,omitempty"`
	Values   []float64 `json:"values,omitempty"`
	Width    float64   `json:"width"`
	// Alpha has a number for each hyperplane.
	Alpha []float64 `json:"alpha"`
}

// ClassScore says how well one class is answered.
type ClassScore struct {
	Class Label `json:"class"`
	// Count is how many points had this label.
	Count int64 `json:"count"`
	// Precision is the share of the answers naming this class that were right.
	Precision float64 `json:"precision"`
	// Recall is the share of this class's points that were answered rightly.
	Recall float64 `json:"recall"`
}

// A Clock is a column that only counts up or holds a Unix time. Every later
// point lies beyond all that was learned of it, where any weight would in time
// outweigh the other features.
type Clock struct {
	Column int `json:"column"`
	// Ceiling is what a greater value counts as, to all but the textbook learners.
	Ceiling float64 `json:"ceiling"`
}
