package online

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// An Explanation says why a point got its answer.
type Explanation struct {
	// Probabilities has every class, the answered one first and the least likely last.
	Probabilities []ClassProbability `json:"probabilities"`
	// Features has those that weighed most, the heaviest first.
	Features []Contribution `json:"features"`
}

// ClassProbability is the chance that a point is of a class.
type ClassProbability struct {
	Class       Label   `json:"class"`
	Probability float64 `json:"probability"`
}

// A Contribution is one feature's part in a score.
type Contribution struct {
	// Feature is a column or, from [Model.Columns] up, a slot.
	Feature int     `json:"feature"`
	Value   float64 `json:"value"`
	// Weight is the feature's weight; for the kernel learner, the slope of the
	// score at this point; for the forest, the slope from the fill to Value.
	Weight float64 `json:"weight"`
	// Effect is Weight times how far Value is from a column's fill, or a slot's zero.
	Effect float64 `json:"effect"`
}

// Explain returns each class's probability, and at most top features. Where a class
// is watched, a positive weight speaks for that one.
func (c *Classifier) Explain(p Point, top int) Explanation {
	answer, v := c.classify(&p)
	s, k, sign := &c.model.scaler, c.model.classes.scoreOf(v.class), 1.0
	if v.watched != learner.NoClass {
		if k = c.model.classes.scoreOf(v.watched); len(c.scores) == 1 {
			sign = c.model.side(v.watched)
		}
	}
	var u learner.Weights
	switch l := c.member; {
	case l.Slopes != nil:
		u = l.Slopes(s, k, &c.view)
	case l.Weights != nil:
		u = l.Weights(s, k)
	default:
		return Explanation{c.probabilities(v, answer.Probability), []Contribution{}}
	}
	heaviest := newLargest(top, func(c Contribution) float64 { return vec.Abs(c.Effect) })
	offer := func(feature int, value, weight, from float64) {
		weight *= sign
		heaviest.offer(Contribution{feature, value, weight, vec.Clamp(weight*(value-from), -math.MaxFloat64, math.MaxFloat64)})
	}
	dense := c.view.Raw.Dense
	if c.member.Scales {
		dense = c.view.StopClocks(s, dense)
	}
	for j, x := range dense {
		offer(j, x, u.Columns[j], s.Centre[j])
	}
	for i, slot := range c.view.Raw.Index {
		offer(len(s.Centre)+int(slot), c.view.Raw.Value[i], u.Slot(int(slot)), 0)
	}
	return Explanation{c.probabilities(v, answer.Probability), heaviest.sorted()}
}

// probabilities gives the watched class its risk and the likeliest other class its chance.
// The rest is shared by a softmax, at the temperature that would give that class its chance.
func (c *Classifier) probabilities(v verdict, chance float64) []ClassProbability {
	cs, best, left := &c.model.classes, v.class, 1.0
	if v.watched != learner.NoClass {
		best, chance, left = v.rival, c.rivalChance(v), 1-v.risk
	}
	shares := vec.Extend(nil, len(cs.labels), 1.0)
	if len(shares) > 2 {
		softmax(shares, c.scores, best, chance)
	}
	if shares[best] = 0; v.watched != learner.NoClass {
		shares[v.watched] = 0
	}
	total := vec.Sum(shares)
	for class, share := range shares {
		shares[class] = left * min(chance, (1-chance)*share/max(total, 1e-300))
	}
	if shares[best] = left * chance; v.watched != learner.NoClass {
		shares[v.watched] = v.risk
	}
	all := []ClassProbability{{cs.labels[v.class], shares[v.class]}}
	for _, class := range cs.sorted {
		if class != v.class {
			all = append(all, ClassProbability{cs.labels[class], shares[class]})
		}
	}
	slices.SortStableFunc(all[1:], func(a, b ClassProbability) int { return cmp.Compare(b.Probability, a.Probability) })
	return all
}

// softmax writes exp(sharpness × (score − best score)) for each class, at the
// sharpness where they sum to 1/chance. It bisects the sharpness's logarithm.
func softmax(shares, scores []float64, best int, chance float64) {
	low, high := -700.0, 700.0
	for range 50 {
		middle := (low + high) / 2
		sharpness, total := vec.Exp(middle), 0.0
		for k, s := range scores {
			shares[k] = vec.Exp(sharpness * (s - scores[best]))
			total += shares[k]
		}
		if total*chance > 1 {
			low = middle
		} else {
			high = middle
		}
	}
}

// An Influence is a feature's weight for one class.
type Influence struct {
	// Feature is a column or, from [Model.Columns] up, a slot.
	Feature int `json:"feature"`
	// Class is the class that a positive weight speaks for.
	Class  Label   `json:"class"`
	Weight float64 `json:"weight"`
	// Influence is the size of Weight times the feature's spread: a column's
	// standard deviation, or half of a slot's usual value.
	Influence float64 `json:"influence"`
}

// TopFeatures returns the n most influential weights of a learner, or with no
// name the champion. For the kernel learner they are those of its linear part. For
// the forest they are the SVM's, and their influence includes that through the trees.
func (m *Model) TopFeatures(name Learner, n int) []Influence {
	l, err := m.member(name)
	if err != nil || len(m.classes.labels) == 0 {
		return nil
	}
	scale, own := 1.0, map[int]float64(nil)
	if l.Influence != nil {
		scale, own = l.Influence()
		l = l.base
	}
	if l.Weights == nil {
		return nil
	}
	top := newLargest(n, func(i Influence) float64 { return i.Influence })
	// A feature that the learner has its own use for is listed once, with its strongest weight.
	strongest := map[int]Influence{}
	m.eachWeight(l, func(i Influence) {
		i.Influence *= scale
		if _, ok := own[i.Feature]; !ok {
			top.offer(i)
		} else if best, met := strongest[i.Feature]; !met || i.Influence > best.Influence {
			strongest[i.Feature] = i
		}
	})
	for _, feature := range slices.Sorted(maps.Keys(strongest)) {
		i := strongest[feature]
		i.Influence += own[feature]
		top.offer(i)
	}
	return top.sorted()
}

// eachWeight visits the weights of a learner that has hyperplanes.
func (m *Model) eachWeight(l *member, visit func(Influence)) {
	s := &m.scaler
	for k := range learner.ScoresFor(len(m.classes.labels)) {
		u, class := l.Weights(s, k), m.classes.labels[k]
		if len(m.classes.labels) == 2 {
			class = m.classes.labels[m.positive]
		}
		offer := func(feature int, weight, spread float64) {
			visit(Influence{feature, class, weight, min(vec.Abs(weight)*spread, learner.MaxWeight)})
		}
		for j, w := range u.Columns {
			offer(j, w, s.Spread(j))
		}
		for slot := range s.Slots {
			if inverse := s.SlotInverse.At(0, slot); inverse > 0 {
				offer(len(u.Columns)+slot, u.Slot(slot), 0.5/inverse)
			}
		}
	}
}

// largest keeps the n items of greatest size, the earliest among equals, and
// none of size 0.
type largest[T any] struct {
	n     int
	size  func(T) float64
	items []T
	least float64 // an item must be larger than this to have a chance
}

func newLargest[T any](n int, size func(T) float64) *largest[T] {
	return &largest[T]{n: max(n, 0), size: size, items: []T{}}
}

func (l *largest[T]) offer(item T) {
	if l.n == 0 || !(l.size(item) > l.least) {
		return
	}
	if l.items = append(l.items, item); len(l.items)/2 >= l.n {
		l.least = l.size(l.sorted()[l.n-1])
	}
}

func (l *largest[T]) sorted() []T {
	slices.SortStableFunc(l.items, func(a, b T) int { return cmp.Compare(l.size(b), l.size(a)) })
	l.items = l.items[:min(l.n, len(l.items))]
	return l.items
}
