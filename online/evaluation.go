package online

import (
	"cmp"
	"maps"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// An Evaluation scores answers against labels, in bounded memory. Its zero
// value is ready.
type Evaluation struct {
	// Labels is the rule of the model that answers. Set it before the first Add.
	Labels LabelRule

	points, hits int64
	classes      classes
	confusion    confusion
	ranking      ranking
}

// A Report is the result of an [Evaluation].
type Report struct {
	Points   int64   `json:"points"`
	Accuracy float64 `json:"accuracy"`
	// Classes holds those that were a label or an answer.
	Classes  []Label      `json:"classes"`
	PerClass []ClassScore `json:"per_class"`
	// Confusion counts points by true class, then by answer, in the order of Classes.
	Confusion [][]int64 `json:"confusion"`
	// AUC is the area under the ROC curve, where there are points of two classes.
	AUC *float64 `json:"auc,omitempty"`
}

// Add counts the answer to a point with a label. Past [MaxClasses], further
// labels count toward the accuracy only.
func (e *Evaluation) Add(label string, a Answer) {
	e.classes.rule = e.Labels
	answer, class := e.class(a.Label.String()), e.class(label)
	e.points++
	if class == learner.NoClass {
		e.hits += int64(vec.Count(e.Labels.Parse(label).Key() == e.Labels.Parse(a.Label.String()).Key()))
		return
	}
	e.hits += int64(vec.Count(class == answer))
	e.confusion.add(class, answer)
	if len(e.classes.labels) <= 2 {
		e.ranking.add(class, answer, a)
	}
}

func (e *Evaluation) class(text string) int {
	class := e.classes.recall(text)
	if class != learner.NoClass {
		return class
	}
	if class = e.classes.find(text); class == learner.NoClass {
		label, err := e.classes.checkNew(text, nil)
		if err != nil {
			return learner.NoClass
		}
		class = e.classes.add(label)
		e.confusion.addClass()
	}
	e.classes.remember(text, class)
	return class
}

// Report returns the scores so far.
func (e *Evaluation) Report() Report {
	r := Report{Points: e.points, Accuracy: vec.Ratio(e.hits, e.points), Classes: e.classes.inOrder()}
	r.PerClass, r.Confusion = e.confusion.report(&e.classes)
	if len(r.Classes) == 2 && r.PerClass[0].Count > 0 && r.PerClass[1].Count > 0 {
		r.AUC = e.ranking.area(e.classes.positive())
	}
	return r
}

// maxRanks bounds the distinct scores that a ranking tells apart.
const maxRanks = 1 << 16

// A ranking counts the points of two classes by score. When there are too many
// scores it drops their last bits, and so ties only scores that are very close.
type ranking struct {
	counts  map[uint64][2]int64
	dropped uint // bits
	// sides records whether each class was answered with a score below zero,
	// and with one that was not.
	sides [2][2]bool
	// unranked is set by an answer whose score does not compare two classes.
	unranked bool
}

func (r *ranking) add(class, answer int, a Answer) {
	if r.unranked = r.unranked || a.OneClass || answer == learner.NoClass; r.unranked {
		return
	}
	r.sides[answer][vec.Count(a.Score >= 0)] = true
	if r.counts == nil {
		r.counts = map[uint64][2]int64{}
	}
	key := vec.Sortable(a.Score)
	n := r.counts[key>>r.dropped]
	n[class]++
	r.counts[key>>r.dropped] = n
	for len(r.counts) > maxRanks {
		r.coarsen()
	}
}

func (r *ranking) coarsen() {
	const bits = 4
	merged := make(map[uint64][2]int64, len(r.counts))
	for key, n := range r.counts {
		m := merged[key>>bits]
		merged[key>>bits] = [2]int64{m[0] + n[0], m[1] + n[1]}
	}
	r.counts, r.dropped = merged, r.dropped+bits
}

// area returns the chance that a positive point outscores a negative one, or
// nil if the scores were not those of one plane between the two classes.
func (r *ranking) area(positive int) *float64 {
	if r.unranked || r.sides[positive][0] || r.sides[1-positive][1] {
		return nil
	}
	var wins, positives, negatives float64
	for _, key := range slices.SortedFunc(maps.Keys(r.counts), cmp.Compare) {
		p, n := float64(r.counts[key][positive]), float64(r.counts[key][1-positive])
		wins += p * (negatives + n/2)
		positives, negatives = positives+p, negatives+n
	}
	return new(wins / (positives * negatives))
}
