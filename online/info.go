package online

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

// Info describes the model. Without weights, its cost does not depend on the
// number of features.
func (m *Model) Info(weights bool) Info {
	info := Info{
		Seen: m.seen, Repeats: m.repeats, Classes: m.Classes(), Champion: m.Champion(), Drifts: m.drifts,
		Learners: map[Learner]LearnerInfo{},
	}
	info.Accuracy, info.RecentAccuracy = m.Accuracy()
	info.PerClass, info.Confusion = m.confusion.report(&m.classes)
	info.Baselines.LastLabel = ratio(m.sameLabel, m.scored.hits)
	for _, class := range info.PerClass {
		info.Baselines.Majority = max(info.Baselines.Majority, ratio(class.Count, m.scored.hits))
	}
	info.Caveat = m.caveat(&info)
	if m.scales {
		info.Clocks = append(info.Clocks, m.scaler.clocks...)
	}
	for i := range m.members {
		l := &m.members[i]
		var li LearnerInfo
		if weights {
			li = m.describe(l)
		}
		li.Updates = l.updates
		li.Accuracy, li.RecentAccuracy = l.record.shares(&m.scored)
		info.Learners[l.name] = li
	}
	return info
}

// planeOrder returns the numbers of the planes in the order of their classes.
func (m *Model) planeOrder() []int {
	if len(m.classes.labels) <= 2 {
		return []int{0}
	}
	return m.classes.sorted
}

func (m *Model) describe(l *member) LearnerInfo {
	info := LearnerInfo{Fill: append([]float64(nil), m.scaler.centre...)}
	for _, k := range m.planeOrder() {
		u := l.weights(&m.scaler, k)
		weights := append(make([]float64, 0, m.Columns()+m.Slots()), u.columns...)
		for slot := range m.Slots() {
			weights = append(weights, u.slot(slot))
		}
		if len(m.classes.labels) <= 2 {
			info.Weights, info.Bias = weights, u.bias
		} else {
			info.Hyperplanes = append(info.Hyperplanes, Hyperplane{m.classes.labels[k], weights, u.bias})
		}
	}
	if k, ok := l.learner.(*kernel); ok {
		info.RBF = m.describeRBF(k)
	}
	return info
}

func (m *Model) describeRBF(k *kernel) *RBF {
	s := &m.scaler
	rbf := &RBF{Scale: make([]float64, m.Columns(), m.Columns()+m.Slots()), Centres: []Centre{}}
	for j, inverse := range s.inverse {
		if inverse != constant {
			rbf.Scale[j] = inverse
		}
	}
	for slot := range s.slots {
		rbf.Scale = append(rbf.Scale, s.slotInverse.at(0, slot))
	}
	for i, c := range k.centres.all {
		centre := Centre{Z: append([]float64{}, c.dense...), Values: append([]float64(nil), c.value...), Width: c.width}
		for _, slot := range c.index {
			centre.Features = append(centre.Features, m.Columns()+int(slot))
		}
		for _, p := range m.planeOrder() {
			centre.Alpha = append(centre.Alpha, kernelHeight*k.planes[p].columns[i])
		}
		rbf.Centres = append(rbf.Centres, centre)
	}
	return rbf
}

// Accuracy returns the two accuracies at the top of [Info], at no cost.
func (m *Model) Accuracy() (overall, recent float64) { return m.answered.shares(&m.scored) }
