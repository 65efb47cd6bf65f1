package exact

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/margin/margin/wire/plain"
)

// An pointSet is the samples of an exact solve, with repeats merged.
type pointSet struct {
	samples        []plain.Sample
	columns, slots int
	fill           []float64
	classes        []plain.Label
	points         []distinctPoint
}

// An distinctPoint is one distinct pair of features and class.
type distinctPoint struct {
	sample, class, copies int32
	// twin is the previous point with the same features, or -1.
	twin int32
}

func newPointSet(samples []plain.Sample, opts Options) (*pointSet, error) {
	s := &pointSet{samples: samples, columns: opts.Columns, slots: opts.Slots}
	if len(samples) > MaxPoints {
		return nil, fmt.Errorf("%w: %d points, and the limit is %d", ErrLimit, len(samples), MaxPoints)
	}
	sparse, err := s.measure()
	if err != nil {
		return nil, err
	}
	classOf := s.findClasses()
	if len(s.classes) < 2 {
		return nil, fmt.Errorf("%w, and has %d", ErrClasses, len(s.classes))
	}
	values := max(int64(len(samples))*int64(s.columns)+sparse, int64(len(s.classes)-1)*int64(s.columns+s.slots))
	if values > MaxValues {
		return nil, fmt.Errorf("%w: %d points of %d classes with %d features need %d values, and the limit is %d",
			ErrLimit, len(samples), len(s.classes), s.columns+s.slots, values, MaxValues)
	}
	s.findFill()
	s.merge(classOf)
	return s, nil
}

// measure checks the samples, finds their width, and counts their sparse values.
func (s *pointSet) measure() (sparse int64, err error) {
	infinite := func(x float64) bool { return math.IsInf(x, 0) }
	for i, p := range s.samples {
		switch {
		case slices.ContainsFunc(p.Dense, infinite), slices.ContainsFunc(p.Value, infinite), slices.ContainsFunc(p.Value, math.IsNaN):
			return 0, fmt.Errorf("point %d holds a value that is not finite", i+1)
		case len(p.Index) != len(p.Value):
			return 0, fmt.Errorf("point %d has %d slots for %d sparse values", i+1, len(p.Index), len(p.Value))
		}
		for _, slot := range p.Index {
			if slot < 0 || slot >= plain.MaxSlots {
				return 0, fmt.Errorf("point %d has slot %d, outside 0 to %d", i+1, slot, plain.MaxSlots-1)
			}
			s.slots = max(s.slots, int(slot)+1)
		}
		s.columns = max(s.columns, len(p.Dense))
		sparse += int64(len(p.Index))
	}
	return sparse, nil
}

// findClasses lists the classes, and returns the class of each spelling.
func (s *pointSet) findClasses() map[plain.Label]int32 {
	classOf, byKey := map[plain.Label]int32{}, map[string]int32{}
	for _, p := range s.samples {
		if _, ok := classOf[p.Label]; ok {
			continue
		}
		classOf[p.Label] = 0
		if _, ok := byKey[p.Label.Key()]; !ok {
			byKey[p.Label.Key()] = 0
			s.classes = append(s.classes, p.Label)
		}
	}
	slices.SortFunc(s.classes, plain.Compare)
	for i, class := range s.classes {
		byKey[class.Key()] = int32(i)
	}
	for label := range classOf {
		classOf[label] = byKey[label.Key()]
	}
	return classOf
}

func (s *pointSet) findFill() {
	s.fill = make([]float64, s.columns)
	counts := make([]float64, s.columns)
	for _, p := range s.samples {
		for j, x := range p.Dense {
			if !math.IsNaN(x) {
				counts[j]++
				s.fill[j] += x/counts[j] - s.fill[j]/counts[j] // in this form it cannot overflow
			}
		}
	}
}

// column returns a sample's value in column j.
func (s *pointSet) column(sample int32, j int) float64 {
	if dense := s.samples[sample].Dense; j < len(dense) && !math.IsNaN(dense[j]) {
		return dense[j]
	}
	return s.fill[j]
}

// merge makes one point of all the samples with equal features and class.
// Features are told apart by a 128-bit hash, which spares keeping a copy of each.
func (s *pointSet) merge(classOf map[plain.Label]int32) {
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	latest := make(map[[2]uint64]int32, len(s.samples))
	var text []byte
	for i, p := range s.samples {
		text = text[:0]
		for j := range s.columns {
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(s.column(int32(i), j)+0)) // +0 makes -0 into 0
		}
		var key [2]uint64
		for h, seed := range seeds {
			key[h] = maphash.Bytes(seed, text)
			for k, slot := range p.Index { // a sum, since their order means nothing
				if p.Value[k] != 0 {
					key[h] += maphash.Comparable(seed, [2]uint64{uint64(slot), math.Float64bits(p.Value[k])})
				}
			}
		}
		twin, ok := latest[key]
		if !ok {
			twin = -1
		}
		class, same := classOf[p.Label], twin
		for same >= 0 && s.points[same].class != class {
			same = s.points[same].twin
		}
		if same >= 0 {
			s.points[same].copies++
			continue
		}
		latest[key] = int32(len(s.points))
		s.points = append(s.points, distinctPoint{sample: int32(i), class: class, copies: 1, twin: twin})
	}
}

// contradicts reports whether some features come both with this class and with another.
func (s *pointSet) contradicts(class int) bool {
	return slices.ContainsFunc(s.points, func(p distinctPoint) bool {
		return p.twin >= 0 && (int(p.class) == class || int(s.points[p.twin].class) == class)
	})
}

func (s *pointSet) supportVector(point int, alpha float64) plain.SupportVector {
	p := s.points[point]
	sample := s.samples[p.sample]
	v := plain.SupportVector{X: make([]float64, s.columns), Value: slices.Clone(sample.Value), Label: s.classes[p.class], Alpha: alpha, Sample: int(p.sample)}
	for j := range v.X {
		v.X[j] = s.column(p.sample, j)
	}
	for _, slot := range sample.Index {
		v.Index = append(v.Index, s.columns+int(slot))
	}
	return v
}
