package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/margin/margin/point"
)

type kind int

const (
	dense kind = iota
	sparse
	words
)

// A shape describes generated points.
type shape struct {
	name string
	kind kind
	// A point has width of the features.
	width, features         int
	classes, models, points int
	// isCurved is set where no line parts the two classes of dense points.
	isCurved bool
}

var (
	narrow      = shape{"2 features", dense, 2, 2, 2, 1, 1_000_000, false}
	middling    = shape{"32 features", dense, 32, 32, 2, 1, 200_000, false}
	wide        = shape{"1,024 features", dense, 1024, 1024, 2, 1, 8_000, false}
	million     = shape{"a million sparse", sparse, 40, 1_000_000, 2, 1, 100_000, false}
	text        = shape{"text", words, 20, 50_000, 2, 1, 200_000, false}
	manyClasses = shape{"26 classes", dense, 32, 32, 26, 1, 50_000, false}
	manyModels  = shape{"1,000 models", dense, 2, 2, 2, 1000, 1_000_000, false}
	curved      = shape{"10 features, curved", dense, 10, 10, 2, 1, 200_000, true}

	oneModelShapes = []shape{narrow, middling, wide, million, text, manyClasses}
	allShapes      = append(slices.Clone(oneModelShapes), manyModels)
)

// scaled applies the -scale flag to a count.
func scaled(n int) int { return max(int(float64(n)**scale), 10) }

func (s shape) sized(points int) shape {
	s.points = points
	return s
}

func (s shape) train() *dataset { return s.generate("train", max(scaled(s.points), 500, 20*s.models)) }

// test returns other points of the same classes.
func (s shape) test() *dataset { return s.generate("test", min(10_000, 4_000_000/s.width)) }

// A dataset holds no pointer per point, so that it costs the collector nothing while a side is timed.
type dataset struct {
	shape
	id     string
	values []float64
	index  []int32
	class  []uint8
	names  []string // of the classes
	texts  map[format]lines
	files  map[format]string
}

var datasets = map[string]*dataset{}

func (s shape) generate(use string, points int) *dataset {
	id := fmt.Sprintf("%s-%dof%d-%dclasses-%dmodels-%d", use, s.width, s.features, s.classes, s.models, points)
	if datasets[id] != nil {
		return datasets[id]
	}
	d := &dataset{shape: s.sized(points), id: id, names: s.labels(), texts: map[format]lines{}, files: map[format]string{}}
	random, centres := rand.New(rand.NewPCG(*seed, uint64(len(use)))), s.centres()
	for range points {
		if s.isCurved {
			d.addCurved(random)
			continue
		}
		class := random.IntN(s.classes)
		d.class = append(d.class, uint8(class))
		switch s.kind {
		case dense:
			for _, centre := range centres[class] {
				d.values = append(d.values, math.Round(1e4*(centre+random.NormFloat64()))/1e4)
			}
		case sparse:
			d.addSparse(random, class)
		case words:
			d.addText(random, class)
		}
	}
	datasets[id] = d
	return d
}

// centres places Gaussian classes so that they overlap, and learners never stop updating.
func (s shape) centres() [][]float64 {
	random, centres := rand.New(rand.NewPCG(*seed, 0)), make([][]float64, s.classes)
	for range s.width {
		side := float64(2*random.IntN(2)-1) / math.Sqrt(float64(s.width))
		for class := range centres {
			centre := 1.5 * side * float64(2*class-1)
			if s.classes > 2 {
				centre = 3.5 * side * random.NormFloat64()
			}
			centres[class] = append(centres[class], centre)
		}
	}
	return centres
}

// addCurved draws Gaussian features, four of which decide the class, with some noise.
func (d *dataset) addCurved(random *rand.Rand) {
	for range d.width {
		d.values = append(d.values, math.Round(1e4*random.NormFloat64())/1e4)
	}
	x, class := d.vector(len(d.class)), uint8(0)
	if x[0]*x[1]+math.Sin(2*x[2])+math.Abs(x[3])+0.3*random.NormFloat64() > 0.8 {
		class = 1
	}
	d.class = append(d.class, class)
}

// zipf turns a uniform number below 1 into one from 1 to n, by Zipf's law.
func zipf(n int, uniform float64) int { return int(math.Pow(float64(n), uniform)) }

// lean returns the index of a feature, or three times in ten that of one that belongs to the class.
func (d *dataset) lean(random *rand.Rand, feature, class int) int32 {
	if random.Float64() < 0.3 {
		feature += class - feature%d.classes
	}
	return int32(feature + 1)
}

func (d *dataset) addSparse(random *rand.Rand, class int) {
	start := len(d.index)
	for len(d.index) < start+d.width {
		if index := d.lean(random, zipf(d.features, random.Float64()), class); !slices.Contains(d.index[start:], index) {
			d.index, d.values = append(d.index, index), append(d.values, float64(50+random.IntN(51))/100)
		}
	}
	slices.Sort(d.index[start:])
}

// addText draws words by Zipf's law. Most are among the few that usually follow the
// word before, so phrases recur about as often as in people's text messages.
func (d *dataset) addText(random *rand.Rand, class int) {
	const inPhrase, followers = 0.7, 8
	var word int32
	for range d.width {
		uniform := random.Float64()
		if random.Float64() < inPhrase {
			uniform = rand.New(rand.NewPCG(uint64(word), uint64(zipf(followers, uniform)))).Float64()
		}
		word = d.lean(random, zipf(d.features, uniform), class)
		d.index = append(d.index, word)
	}
}

// labels are -1 and 1 for two classes and count from 1 for more, as VW needs.
func (s shape) labels() (labels []string) {
	if s.classes == 2 {
		return []string{"-1", "1"}
	}
	for class := range s.classes {
		labels = append(labels, strconv.Itoa(class+1))
	}
	return labels
}

func (d *dataset) label(i int) string { return d.names[d.class[i]] }

func (d *dataset) vector(i int) []float64 { return d.values[i*d.width : (i+1)*d.width] }

func (d *dataset) indices(i int) []int32 { return d.index[i*d.width : (i+1)*d.width] }

// inMemory returns dense or sparse points as the Go client takes them.
func (d *dataset) inMemory() []point.Point {
	points := make([]point.Point, d.points)
	for i := range points {
		if points[i] = point.Vector(d.vector(i)...).Labelled(d.label(i)); d.kind == sparse {
			points[i].Index, points[i].Sparse = d.indices(i), true
		}
	}
	return points
}

// score returns the accuracy of answers to the first points, which start again when they run out.
func (d *dataset) score(who string, answers []string) float64 {
	right := 0
	for i, answer := range answers {
		if answer == d.label(i%d.points) {
			right++
		}
	}
	return d.learnedSomething(who, float64(right)/float64(len(answers)))
}

// learnedSomething fails a side that is quick because it did not do the work.
func (s shape) learnedSomething(who string, accuracy float64) float64 {
	if !(accuracy > 1/float64(s.classes)+0.05) {
		panic(fmt.Errorf("%s is right on %.1f%% of held-out points, which is no better than chance", who, 100*accuracy))
	}
	return accuracy
}
