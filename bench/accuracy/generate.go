package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/online"
)

// A source gives point number i of a stream, and its class.
type source func(i int) (online.Point, int)

// A generator makes sources from one seeded random sequence.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 2))} }

// steadyStreams do not change, and are for shuffling.
func steadyStreams(seed uint64) []*stream {
	g := newGenerator(seed)
	return []*stream{
		take("short", 120, g.blobs(6, 2, 1.5)),
		take("short, 4 classes", 200, g.mixed(10, 0.6, g.blobs(10, 4, 2))),
		take("short and wide", 300, g.blobs(60, 2, 1.2)),
		take("separable", 3000, g.plane(10, 0, 0)),
		take("overlapping", 3000, g.blobs(20, 2, 0.7)),
		take("15% wrong labels", 3000, g.noisy(0.15, 2, g.plane(10, 0, 0))),
		take("2% positives", 5000, g.rare(0.02, g.blobs(8, 2, 1.8))),
		take("correlated", 3000, g.mixed(24, 0.8, g.plane(24, 0.2, 0))),
		take("wide", 3000, g.plane(200, 0.2, 0)),
		take("wide, correlated", 2000, g.mixed(150, 0.95, g.blobs(150, 2, 2))),
		take("8 classes in 2-D", 2000, g.blobs(2, 8, 5)),
		take("26 classes", 2500, g.mixed(16, 0.9, g.blobs(16, 26, 3))),
		take("5 noisy classes", 2000, g.noisy(0.2, 5, g.blobs(12, 5, 2))),
		take("heavy tails", 3000, mapped(func(x float64) float64 { return math.Exp(1.5 * x) }, g.blobs(10, 2, 1.5))),
		take("rare indicators", 3000, mapped(func(x float64) float64 { return max(0, math.Copysign(1, x-1.8)) }, g.blobs(50, 2, 3))),
		take("words", 4000, g.words(5000, 2)),
		take("words, 5 classes", 2000, g.words(2000, 5)),
	}
}

// heldOutStreams do not change either, and are long enough for the orders.
func heldOutStreams(seed uint64) []*stream {
	g := newGenerator(seed)
	return []*stream{
		take("noisy plane", maxHeldOut, g.plane(10, 0.3, 0)),
		take("5% positives", maxHeldOut, g.rare(0.05, g.blobs(8, 2, 1.5))),
		take("7 classes", maxHeldOut, g.mixed(10, 0.8, g.blobs(10, 7, 2))),
		take("words", maxHeldOut, g.words(5000, 2)),
		take("words, 10 classes", maxHeldOut, g.words(2000, 10)),
	}
}

// changingStreams are for learning in their own order.
func changingStreams(seed uint64) []*stream {
	g := newGenerator(seed)
	return []*stream{
		take("slow turn", 10000, g.noisy(0.05, 2, g.plane(10, 0, 0.002))),
		take("fast turn", 10000, g.plane(5, 0.1, 0.01)),
		take("abrupt changes", 12000, inTurn(4000, g.plane(8, 0.2, 0), g.plane(8, 0.2, 0), g.plane(8, 0.2, 0))),
		take("changing classes", 8000, inTurn(4000, g.blobs(8, 4, 2), g.blobs(8, 4, 2))),
		take("changing words", 8000, inTurn(4000, g.words(2000, 2), g.words(2000, 2))),
		take("labels in runs", 8000, g.inRuns(100, g.blobs(8, 2, 1))),
		take("time series", 8000, g.series(6)),
	}
}

func take(name string, n int, next source) *stream {
	s := &stream{name: name}
	for i := range n {
		p, class := next(i)
		p.Dense = slices.Clone(p.Dense)
		s.rows = append(s.rows, row{p, p, strconv.Itoa(class)})
	}
	return s
}

func (g generator) normal(n int, sd float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = sd * g.NormFloat64()
	}
	return v
}

func side(score float64) int {
	if score > 0 {
		return 1
	}
	return 0
}

// blobs gives unit Gaussians whose centres are about 2 × gap apart.
func (g generator) blobs(width, classes int, gap float64) source {
	centres := make([][]float64, classes)
	for k := range centres {
		centres[k] = g.normal(width, gap*math.Sqrt(2/float64(width)))
	}
	return func(int) (online.Point, int) {
		class, x := g.IntN(classes), g.normal(width, 1)
		floats.Add(x, centres[class])
		return online.Point{Dense: x}, class
	}
}

// plane labels Gaussian points by a hyperplane, which turns a little with each.
func (g generator) plane(width int, noise, turn float64) source {
	w := g.normal(width, 1)
	return func(int) (online.Point, int) {
		floats.Add(w, g.normal(width, turn))
		floats.Scale(1/floats.Norm(w, 2), w)
		x := g.normal(width, 1)
		return online.Point{Dense: x}, side(floats.Dot(w, x) + 0.2 + noise*g.NormFloat64())
	}
}

// mixed correlates the columns, by a linear map whose strengths fall by decay.
func (g generator) mixed(width int, decay float64, next source) source {
	rows := make([][]float64, width)
	for j := range rows {
		rows[j] = g.normal(width, max(0.05, math.Pow(decay, float64(j))))
	}
	return func(i int) (online.Point, int) {
		p, class := next(i)
		x := make([]float64, width)
		for j, v := range p.Dense {
			floats.AddScaled(x, v, rows[j])
		}
		return online.Point{Dense: x}, class
	}
}

// noisy gives a share of the points another class.
func (g generator) noisy(share float64, classes int, next source) source {
	return func(i int) (online.Point, int) {
		p, class := next(i)
		if g.Float64() < share {
			class = (class + 1 + g.IntN(classes-1)) % classes
		}
		return p, class
	}
}

// rare thins out class 1 to about a share of the points.
func (g generator) rare(share float64, next source) source {
	return func(i int) (online.Point, int) {
		for {
			if p, class := next(i); class != 1 || g.Float64() < share {
				return p, class
			}
		}
	}
}

func mapped(f func(float64) float64, next source) source {
	return func(i int) (online.Point, int) {
		p, class := next(i)
		for j, x := range p.Dense {
			p.Dense[j] = f(x)
		}
		return p, class
	}
}

func inTurn(each int, sources ...source) source {
	return func(i int) (online.Point, int) { return sources[i/each%len(sources)](i) }
}

// inRuns gives two classes by turns, in runs of a mean length.
func (g generator) inRuns(length int, next source) source {
	var wanted int
	return func(i int) (online.Point, int) {
		if g.IntN(length) == 0 {
			wanted = 1 - wanted
		}
		for {
			if p, class := next(i); class == wanted {
				return p, class
			}
		}
	}
}

// words gives texts by Zipf's law, in which one word in five is typical of the class.
func (g generator) words(vocabulary, classes int) source {
	zipf := rand.NewZipf(g.Rand, 1.1, 5, uint64(vocabulary-1))
	ranks := make([][]int, classes)
	for k := range ranks {
		ranks[k] = g.Perm(vocabulary)
	}
	return func(int) (p online.Point, class int) {
		class = g.IntN(classes)
		for range 5 + g.IntN(40) {
			word := int(zipf.Uint64())
			if g.IntN(5) == 0 {
				word = ranks[class][word]
			}
			if !slices.Contains(p.Index, int32(word)) {
				p.Index, p.Value = append(p.Index, int32(word)), append(p.Value, 1)
			}
		}
		return p, class
	}
}

// series gives columns that wander, and a label that also follows a hidden level.
func (g generator) series(width int) source {
	w, x := g.normal(width+1, 1), g.normal(width+1, 1)
	return func(int) (online.Point, int) {
		floats.AddScaledTo(x, g.normal(width+1, 0.3), 0.95, x)
		return online.Point{Dense: x[:width]}, side(floats.Dot(w[:width], x[:width]) + x[width])
	}
}
