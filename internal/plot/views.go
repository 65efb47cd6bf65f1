package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/margin/margin/online"
)

const arrival = "order of arrival"

func (k *sketch) inPlane(sample int) (x, y float64) {
	p := k.samples[sample].Point
	if k.columns == 1 {
		return column(p, 0), float64(sample + 1)
	}
	return column(p, 0), column(p, 1)
}

// drawPlane draws the features themselves.
func (k *sketch) drawPlane(s Subject, learners []learner) {
	xs, ys := k.locate(k.inPlane)
	x, y := extent(xs), extent(ys)
	if len(xs) == 0 && s.Model != nil {
		x, y = usualExtent(s.Model, 0), usualExtent(s.Model, 1)
	}
	if k.columns == 1 {
		k.frame(Strip, s.FeatureName(0), x, arrival, extent(ys))
	} else {
		k.frame(Plane, s.FeatureName(0), x, s.FeatureName(1), y)
	}
	if len(k.scene.Classes) == 1 {
		k.scene.Regions = []Region{{0, [][]XY{wholeFrame()}}}
		if drawn := min(k.columns, 2); k.features > drawn {
			k.note("The first %d of %s.", drawn, count(k.features, "feature"))
		}
		k.mark(xs, ys)
		return
	}
	k.divide(learners[0], true)
	if len(k.scene.Classes) == 2 {
		for _, l := range learners[1:] {
			k.divide(l, false)
		}
	}
	k.mark(xs, ys)
	if s.Exact != nil {
		k.ring(s.Exact, k.inPlane)
	}
}

// usualExtent guesses where a column's values lie, for a model that keeps no point.
func usualExtent(m *online.Model, j int) span {
	centre, spread := 0.0, 1.0
	for name, info := range m.Info(m.Slots() == 0).Learners {
		if j < len(info.Fill) {
			centre = info.Fill[j]
		}
		for _, f := range m.TopFeatures(name, 2) {
			if s := math.Abs(f.Influence / f.Weight); f.Feature == j && s > 0 && !math.IsInf(s, 0) {
				spread = s
			}
		}
	}
	return span{centre, min(2.5*spread, math.MaxFloat64)}
}

// divide draws a learner's lines across a plane of features, and its regions if it leads.
func (k *sketch) divide(l learner, leads bool) {
	if l.planes != nil {
		k.trace(l, leads, k.flatField(l.planes()))
		return
	}
	across := 128
	if k.options.Rough {
		across = 48
	}
	k.trace(l, leads, newGrid(across, len(k.scene.Classes), func(at XY) []float64 {
		p, _ := k.scene.Point(k.scene.X.value(at[0]), k.scene.Y.value(at[1]))
		return l.scores(p)
	}))
}

// trace draws what a field of a learner's scores shows.
func (k *sketch) trace(l learner, leads bool, f field) {
	classes := len(k.scene.Classes)
	boundary := Line{Learner: l.name}
	for class := range classes {
		outlines := f.outlines(class)
		if leads && len(outlines) > 0 {
			k.scene.Regions = append(k.scene.Regions, Region{class, outlines})
		}
		boundary.Paths = append(boundary.Paths, borders(f, class, outlines)...)
	}
	k.scene.Lines = append(k.scene.Lines, boundary)
	// The scores ±1 mean nothing to a perceptron, and beside a curve they are only clutter.
	flat, ok := f.(flatField)
	if !ok || classes > 2 || l.decided || l.name == online.Perceptron || !leads && curved(k.scene.Learner) {
		return
	}
	margins := Line{Learner: l.name, Margins: true}
	for _, level := range []float64{1, -1} {
		raised := flat.raise(level)
		margins.Paths = append(margins.Paths, borders(raised, 0, raised.outlines(0))...)
	}
	k.scene.Lines = append(k.scene.Lines, margins)
}

// drawTwoScores draws two classes with one learner's score across, and
// another's or the order of arrival up. Each learner's lines are then exact.
func (k *sketch) drawTwoScores(s Subject, learners []learner) {
	learners = learners[:min(2, len(learners))]
	place := func(sample int) (x, y float64) {
		p, y := k.samples[sample].Point, float64(sample+1)
		if len(learners) == 2 {
			y = learners[1].scores(p)[1]
		}
		return learners[0].scores(p)[1], y
	}
	xs, ys := k.locate(place)
	x, y, up := extent(xs, -1, 1), extent(ys), arrival
	if len(learners) == 2 {
		y, up = extent(ys, 0), scoreName(learners[1])
	}
	k.frame(Scores, scoreName(learners[0]), x, up, y)
	k.note("Score view of %s: each point is placed by its score.", count(k.features, "feature"))
	if len(k.scene.Classes) == 2 {
		for i, l := range learners {
			weights := []float64{0, 0}
			weights[i] = 1
			k.trace(l, i == 0, k.flatField([]hyperplane{{}, {weights: weights}}))
		}
	}
	k.mark(xs, ys)
	if s.Exact != nil {
		k.ring(s.Exact, place)
	}
}

func scoreName(l learner) string {
	if l.decided {
		return learnerName(l.name) + " thresholded score"
	}
	return learnerName(l.name) + " score"
}

// drawThreeScores draws three classes by two differences of their scores,
// which are all that an answer depends on.
func (k *sketch) drawThreeScores(l learner) {
	xs, ys := k.locate(func(sample int) (x, y float64) {
		s := l.scores(k.samples[sample].Point)
		return s[1] - s[0], s[2] - s[0]/2 - s[1]/2
	})
	names := Abbreviate(k.scene.Classes, 16)
	name := func(class int) string { return isolate(names[class]) }
	k.frame(Scores, fmt.Sprintf("score: %s − %s", name(1), name(0)), extent(xs, 0),
		fmt.Sprintf("score: %s − mean of others", name(2)), extent(ys, 0))
	k.note("Score view of %s: each point is placed by its three %ss.", count(k.features, "feature"), scoreName(l))
	k.trace(l, true, k.flatField([]hyperplane{{weights: []float64{-0.5, 0}}, {weights: []float64{0.5, 0}}, {weights: []float64{0, 1}}}))
	k.mark(xs, ys)
}

// maxRows is the most rows of the [Leads] view.
const maxRows = 26

// drawLeads gives each class a row, and places a point by how far its own
// class's score is ahead of the best other. Within a row, later points are higher.
func (k *sketch) drawLeads(l learner) {
	rowOf, names := k.rows()
	xs, ys := k.locate(func(sample int) (x, y float64) {
		class, s := k.classOf[k.samples[sample].Label], l.scores(k.samples[sample].Point)
		return s[class] - s[rival(s, class)], float64(len(names)-1-rowOf[class]) + 0.2 + 0.6*(float64(sample)+0.5)/float64(len(k.samples))
	})
	k.frame(Leads, "true class's score − best other", extent(xs, 0), "true class", span{})
	k.scene.Y = Axis{Label: "true class", Max: float64(len(names))}
	for i, name := range slices.Backward(Abbreviate(names, 14)) {
		k.scene.Y.Ticks = append(k.scene.Y.Ticks, Tick{1 - (float64(i)+0.5)/float64(len(names)), name})
	}
	k.note("Lead view of %s: %s answers a point correctly if it is right of the boundary.", count(k.features, "feature"), learnerName(l.name))
	sides := k.flatField([]hyperplane{{}, {weights: []float64{1, 0}}})
	k.scene.Regions = []Region{{Wrong, sides.outlines(0)}}
	k.scene.Lines = []Line{{Learner: l.name, Paths: borders(sides, 0, sides.outlines(0))}}
	k.mark(xs, ys)
}

// rows gives the commonest classes a row each, and the others one to share.
func (k *sketch) rows() (rowOf []int, names []string) {
	classes := k.scene.commonest(maxRows, func(yield func(int) bool) {
		for _, sample := range k.shown {
			if !yield(k.classOf[k.samples[sample].Label]) {
				return
			}
		}
	})
	rowOf = slices.Repeat([]int{len(classes)}, len(k.scene.Classes))
	for row, class := range classes {
		rowOf[class], names = row, append(names, k.scene.Classes[class])
	}
	if others := len(rowOf) - len(classes); others > 0 {
		names = append(names, commas(others)+" more")
	}
	return rowOf, names
}

// commonest returns, in class order, up to n classes that occur most often.
func (s *Scene) commonest(n int, occurrences func(yield func(class int) bool)) []int {
	counts, classes := make([]int, len(s.Classes)), make([]int, len(s.Classes))
	for class := range occurrences {
		if class >= 0 && class < len(counts) {
			counts[class]++
		}
	}
	for i := range classes {
		classes[i] = i
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	return slices.Sorted(slices.Values(classes[:min(n, len(classes))]))
}
