package online

import (
	"maps"
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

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

// addScore is add for an answer's own score.
func (r *ranking) addScore(class, answer int, a Answer) {
	if r.unranked = r.unranked || a.OneClass || answer == learner.NoClass; !r.unranked {
		r.sides[answer][vec.Count(a.Score >= 0)] = true
		r.add(class, a.Score)
	}
}

// byOnePlane reports whether the answers' scores were those of one plane between the two classes.
func (r *ranking) byOnePlane(positive int) bool {
	return !r.unranked && !r.sides[positive][0] && !r.sides[1-positive][1]
}

func (r *ranking) add(class int, score float64) {
	if r.counts == nil {
		r.counts = map[uint64][2]int64{}
	}
	key := vec.Sortable(score)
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

// area returns the chance that a positive point outscores a negative one.
func (r *ranking) area(positive int) *float64 {
	var wins, positives, negatives float64
	for _, key := range slices.Sorted(maps.Keys(r.counts)) {
		p, n := float64(r.counts[key][positive]), float64(r.counts[key][1-positive])
		wins += p * (negatives + n/2)
		positives, negatives = positives+p, negatives+n
	}
	return new(wins / (positives * negatives))
}

// averagePrecision ranks the points for a class that high or low scores speak for.
// It returns nil if no point is of that class.
func (r *ranking) averagePrecision(class int, high bool) *float64 {
	keys := slices.Sorted(maps.Keys(r.counts))
	if high {
		slices.Reverse(keys)
	}
	var sum, hits, points float64
	for _, key := range keys {
		n := r.counts[key]
		hits, points = hits+float64(n[class]), points+float64(n[0]+n[1])
		sum += float64(n[class]) * hits / points
	}
	if hits == 0 {
		return nil
	}
	return new(sum / hits)
}
