package forest

import (
	"math"
	"math/rand/v2"

	"github.com/margin/margin/online/vec"
)

const (
	// A split is the best of so many features, drawn at random, times the root of
	// their number. A node of under largeNode points tries fewer, since the best of
	// many would fit its noise.
	smallTries, largeTries, largeNode = 1.3, 3.9, 48
	// Each feature is tried at one threshold, and at one more for each pointsPerCut, up to mostCuts.
	pointsPerCut, mostCuts = 16, 7
)

var inf = math.Inf(1)

// A splitter chooses splits as extremely randomised trees do (Geurts, Ernst and
// Wehenkel, 2006): the best by Gini's impurity among a few at random.
type splitter struct {
	memory *memory
	random rand.PCG

	// Of the node in hand.
	sample  []int32
	present []uint16  // its classes
	totals  []int32   // how many points each of those has
	labels  []int32   // each point's class, as a place in present
	local   []int32   // by class, 1 + its place in present; zero between nodes
	weights []float64 // by class; zero between nodes

	values []float64
	bins   []int32
}

type split struct {
	feature   feature
	threshold float64
	gain      float64 // the fall in impurity
}

func (s *splitter) intN(n int) int { return int((s.random.Uint64() >> 32) * uint64(n) >> 32) }

// choose returns a split that leaves points of the sample on both sides, if it finds one.
func (s *splitter) choose(sample []int32) (best split, ok bool) {
	m := s.memory
	slotsOf := func(i int) []int32 {
		if len(m.slots) == 0 {
			return nil
		}
		return m.slots[sample[i]].index
	}
	tries := smallTries
	if len(sample) >= largeNode {
		tries = largeTries
	}
	wanted, purest := int(tries*math.Sqrt(float64(max(1, len(m.columns)+len(slotsOf(0)))))+0.5), -1.0
	// A feature that is the same throughout counts for a quarter of a try.
	for left := 4 * wanted; left > 0; left-- {
		slots := slotsOf(s.intN(len(sample)))
		if len(m.columns)+len(slots) == 0 {
			continue
		}
		f := feature(s.intN(len(m.columns) + len(slots)))
		if int(f) >= len(m.columns) {
			f = ^feature(slots[int(f)-len(m.columns)])
		}
		threshold, purity := s.try(sample, f)
		if purity > purest {
			best, purest = split{feature: f, threshold: threshold}, purity
		}
		if wanted -= vec.Count(purity >= 0); wanted == 0 {
			break
		}
	}
	var before float64
	for _, n := range s.totals {
		before += float64(n * n)
	}
	best.gain = max(0, purest-before/float64(len(sample))) / float64(len(sample))
	return best, purest >= 0
}

// try returns the best of a few thresholds for a feature, and the sum over its
// sides of Σ count²/points. That is −1 if the feature does not vary.
func (s *splitter) try(sample []int32, f feature) (threshold, purity float64) {
	n, classes := len(sample), len(s.totals)
	s.values = vec.Resize(s.values, n)
	values, labels := s.values, s.labels[:n]
	if f >= 0 {
		column := s.memory.columns[f]
		for i, at := range sample {
			values[i] = column[at]
		}
	} else {
		for i, at := range sample {
			values[i] = s.memory.slots[at].at(f)
		}
	}
	room := [mostCuts + 1]float64{inf, inf, inf, inf, inf, inf, inf, inf}
	cuts := room[:min(mostCuts, 1+n/pointsPerCut)]
	if f < 0 {
		cuts = cuts[:1] // a slot is mostly there or not
	}
	for c := range cuts {
		cut := s.cut(values)
		if math.IsNaN(cut) {
			return 0, -1
		}
		for ; c > 0 && cuts[c-1] > cut; c-- {
			cuts[c] = cuts[c-1]
		}
		cuts[c] = cut
	}
	s.bins = vec.Resize(s.bins, (len(cuts)+1)*classes)
	bins := s.bins
	clear(bins)
	if len(cuts) == 1 {
		for i, x := range values {
			bins[above(x, room[0])*classes+int(labels[i])]++
		}
	} else {
		for i, x := range values { // a binary search with no branch
			bin := 4 * above(x, room[3])
			bin += 2 * above(x, room[(bin+1)&7])
			bin += above(x, room[bin&7])
			bins[bin*classes+int(labels[i])]++
		}
	}
	purity = -1
	for c, cut := range cuts {
		var points, squaresLeft, squaresRight int32
		for k, left := range bins[:classes] {
			right := s.totals[k] - left
			points, squaresLeft, squaresRight = points+left, squaresLeft+left*left, squaresRight+right*right
			bins[k] += bins[(c+1)*classes+k]
		}
		if p := float64(squaresLeft)/float64(points) + float64(squaresRight)/float64(int32(n)-points); p > purity {
			threshold, purity = cut, p
		}
	}
	return threshold, purity
}

// cut returns a threshold at random between two different values, or NaN if all are the same.
func (s *splitter) cut(values []float64) float64 {
	a, at := values[s.intN(len(values))], s.intN(len(values))
	for range values {
		if b := values[at]; a != b {
			low, high := min(a, b), max(a, b)
			cut := low + float64((high-low)*float64(s.random.Uint64()>>11)/(1<<53))
			if cut >= high { // by rounding
				cut = low
			}
			return cut + 0 // −0 would put 0 above it
		}
		if at++; at == len(values) {
			at = 0
		}
	}
	return math.NaN()
}
