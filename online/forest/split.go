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

// A count of up to mostJudged takes a field of countBits.
const countBits, classesPerWord = 9, 7

// padded rounds the size of a sample up to what [vec.SumAbove] takes.
func padded(n int) int { return (n + 3) &^ 3 }

var inf = math.Inf(1)

// A splitter chooses splits as extremely randomised trees do (Geurts, Ernst and
// Wehenkel, 2006): the best by Gini's impurity among a few at random.
type splitter struct {
	memory *memory
	random rand.PCG

	// Of the node in hand.
	sample  []int32
	present []uint16 // its classes
	totals  []int32  // how many points each of those has
	// marks has a stretch for each classesPerWord of those, with a word for each point. The
	// word has 1 in the field of the point's class, so a sum of words counts several classes.
	marks   []uint64
	labels  []int32   // each point's class, as a place in present
	local   []int32   // by class, 1 + its place in present; zero between nodes
	weights []float64 // by class; zero between nodes

	values []float64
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
	s.mark(sample)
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

// mark readies the marks and the room for values.
func (s *splitter) mark(sample []int32) {
	n := padded(len(sample))
	s.values, s.marks = vec.Resize(s.values, n), vec.Resize(s.marks, n*((len(s.totals)+classesPerWord-1)/classesPerWord))
	clear(s.marks)
	for i, label := range s.labels[:len(sample)] {
		s.marks[int(uint32(label)/classesPerWord)*n+i] = 1 << (uint32(label) % classesPerWord * countBits & 63)
	}
}

// try returns the best of a few thresholds for a feature, and the sum over its
// sides of Σ count²/points. That is −1 if the feature does not vary.
func (s *splitter) try(sample []int32, f feature) (threshold, purity float64) {
	n := len(sample)
	values := s.values[:n]
	s.memory.gather(values, sample, f)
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
		cuts[c] = cut
	}
	return s.purest(&room, len(cuts), n)
}

// purest returns the best, and among equals the lowest, of the first so many cuts of the n values in hand.
func (s *splitter) purest(room *[mostCuts + 1]float64, cuts, n int) (threshold, purity float64) {
	var best uint64 // the bits of a purity, which is above 0, compare with no branch
	at := 0
	for first := 0; first < cuts; first += 4 {
		var counted [4]sides
		var sums [4]uint64
		used := counted[:min(4, cuts-first)]
		for totals, marks := s.totals, s.marks; len(totals) > 0; marks = marks[len(s.values):] {
			vec.SumAbove(&sums, (*[4]float64)(room[first:]), s.values, marks)
			a, b, c, d := sums[0], sums[1], sums[2], sums[3]
			for _, total := range totals[:min(len(totals), classesPerWord)] {
				a, b, c, d = counted[0].add(a, total), counted[1].add(b, total), counted[2].add(c, total), counted[3].add(d, total)
			}
			totals = totals[min(len(totals), classesPerWord):]
		}
		for c := range used {
			t := &used[c]
			p := math.Float64bits(float64(t.squaresLeft)/float64(int32(n)-t.right) + float64(t.squaresRight)/float64(t.right))
			better := vec.Count(p > best) | vec.Count(p == best)&vec.Count(room[first+c] < room[at])
			at, best = at^(at^(first+c))&-better, max(best, p)
		}
	}
	return room[at], math.Float64frombits(best)
}

// sides sums up the classes on the two sides of a cut.
type sides struct{ right, squaresLeft, squaresRight int32 }

// add takes the class in the lowest field of a sum of marks, and returns the other fields.
func (s *sides) add(sum uint64, total int32) uint64 {
	right := int32(sum & (1<<countBits - 1))
	s.right += right
	s.squaresLeft += (total - right) * (total - right)
	s.squaresRight += right * right
	return sum >> countBits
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
