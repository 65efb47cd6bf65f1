package plot

import (
	"math"
	"math/big"
	"slices"
)

// A field gives every class a score at every place in the frame.
type field interface {
	// outlines returns the closed outlines of where a class scores highest.
	outlines(class int) [][]XY
	// scores returns the classes' scores at a place, up to a common factor.
	scores(at XY) []float64
}

func wholeFrame() []XY { return []XY{{0, 0}, {1, 0}, {1, 1}, {0, 1}} }

// borders returns the parts of a class's outlines that face a later class, so
// that over all classes each border is drawn once, and the frame's edge never.
func borders(f field, class int, outlines [][]XY) [][]XY {
	var paths [][]XY
	for _, outline := range outlines {
		joined := false
		for i, from := range outline {
			to := outline[(i+1)%len(outline)]
			if from == to {
				continue
			}
			if alongEdge(from, to) || rival(f.scores(mix(from, to, 0.5)), class) < class {
				joined = false
				continue
			}
			if !joined {
				paths, joined = append(paths, []XY{from}), true
			}
			paths[len(paths)-1] = append(paths[len(paths)-1], to)
		}
	}
	return paths
}

func alongEdge(a, b XY) bool {
	return a[0] == b[0] && (a[0] == 0 || a[0] == 1) || a[1] == b[1] && (a[1] == 0 || a[1] == 1)
}

func mix(a, b XY, t float64) XY { return XY{a[0] + (b[0]-a[0])*t, a[1] + (b[1]-a[1])*t} }

// crossing returns the place between a and b where a value, which has one sign
// at each, is 0.
func crossing(a, b XY, atA, atB float64) XY {
	t := atA / (atA - atB)
	if math.IsNaN(t) {
		t = 0.5
	}
	return mix(a, b, t)
}

// A flatField holds linear scores. Lines come from cutting the frame with
// them, so nothing is divided by a weight and no direction is special.
type flatField struct {
	// slopes holds, for each class, the score's rise across the frame, its rise
	// up the frame, and its value at the lower left.
	slopes [][3]float64
	one    float64 // a score of 1, at the slopes' scale
}

// flatField moves hyperplanes over the axes' values into the frame. Huge
// weights times huge values overflow, and a large offset cancels, so it works
// in wide numbers and then scales the result down.
func (k *sketch) flatField(planes []hyperplane) flatField {
	wide := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(256) }
	slopes, largest := make([][3]*big.Float, len(planes)), math.MinInt32
	for i, h := range planes {
		slopes[i] = [3]*big.Float{wide(0), wide(0), wide(h.bias)}
		for j, w := range h.weights[:min(2, len(h.weights))] {
			axis := [2]Axis{k.scene.X, k.scene.Y}[j]
			slopes[i][j].Sub(wide(axis.Max), wide(axis.Min)).Mul(slopes[i][j], wide(w))
			slopes[i][2].Add(slopes[i][2], wide(0).Mul(wide(w), wide(axis.Min)))
		}
		for _, x := range slopes[i] {
			if x.Sign() != 0 {
				largest = max(largest, x.MantExp(nil))
			}
		}
	}
	f := flatField{slopes: make([][3]float64, len(planes)), one: math.Ldexp(1, min(-largest, 100))}
	for i := range slopes {
		for j, x := range slopes[i] {
			f.slopes[i][j], _ = x.SetMantExp(x, -largest).Float64()
		}
	}
	return f
}

func (f flatField) score(class int, at XY) float64 {
	s := f.slopes[class]
	return s[0]*at[0] + s[1]*at[1] + s[2]
}

func (f flatField) scores(at XY) []float64 {
	scores := make([]float64, len(f.slopes))
	for class := range scores {
		scores[class] = f.score(class, at)
	}
	return scores
}

// raise returns a field of two classes in which the first scores level, not 0.
func (f flatField) raise(level float64) flatField {
	f.slopes = slices.Clone(f.slopes)
	f.slopes[0][2] = level * f.one
	return f
}

// outlines cuts away the part of the frame that each other class wins. A tie
// goes to the later class, as an answer on the boundary does.
func (f flatField) outlines(class int) [][]XY {
	kept := wholeFrame()
	var cut []XY
	for other := range f.slopes {
		if other == class {
			continue
		}
		lead := func(at XY) (float64, bool) {
			lead := f.score(class, at) - f.score(other, at)
			return lead, lead > 0 || lead == 0 && class > other
		}
		cut = cut[:0]
		for i, a := range kept {
			b := kept[(i+1)%len(kept)]
			atA, keepA := lead(a)
			atB, keepB := lead(b)
			if keepA {
				cut = append(cut, a)
			}
			if keepA != keepB {
				cut = append(cut, crossing(a, b, atA, atB))
			}
		}
		if kept, cut = cut, kept; len(kept) < 3 {
			return nil
		}
	}
	return [][]XY{kept}
}
