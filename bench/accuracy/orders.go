package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/margin/margin/online"
)

// The orders that a model should bear.
const (
	oneClass      = "one class"
	corrections   = "corrections"
	wrongLabels   = "wrong labels"
	mistyped      = "one mistyped label"
	sentinels     = "sentinel"
	sortedBatches = "sorted batches"
	sortedStart   = "sorted from the start"
)

var orderNames = []string{oneClass, corrections, wrongLabels, mistyped, sentinels, sortedBatches, sortedStart}

const (
	// A run has maxRun points, or one for each runShare of the start if that is fewer.
	maxRun   = 200
	runShare = 20
	// earlyLook is how far into a run the model is first tested, since a long
	// run can undo the harm of its own beginning.
	earlyLook = 25

	batchSize = 1000
	// laterBatches is how many batches follow the start.
	laterBatches = 2

	sentinel = -9999
)

// orders holds the trials of one set. Two fifths of its points are the start,
// two fifths are spare for the orders to draw on, and the rest are held out.
type orders struct {
	// stream has the set's points, and then the altered ones that orders need.
	stream                *stream
	start, spare, heldOut []int
	trials                []trial
	// started names the score at the end of the start.
	started string
	gaps    map[string][]gap
	looks   int
}

// A gap names a score after some order, and the score to set it against.
type gap struct{ score, base string }

// newOrders takes a shuffled stream.
func newOrders(s *stream) *orders {
	n := len(s.rows)
	o := &orders{
		stream: s.first(n), gaps: map[string][]gap{},
		start: span(0, 2*n/5), spare: span(2*n/5, 4*n/5), heldOut: span(4*n/5, n),
	}
	start, sorted := o.batches(sortedStart, o.start)
	o.started = start[len(start)-1].Score
	later, laterSorted := o.batches(sortedBatches, o.spare[:min(laterBatches*batchSize, len(o.spare))])
	branches := [][]step{later, laterSorted}

	size := min(maxRun, len(o.start)/runShare)
	byClass := o.byClass(o.spare)
	for _, class := range [][]int{byClass[0], byClass[len(byClass)-1]} {
		branches = append(branches, o.run(oneClass, class[:min(size, len(class))]))
	}
	branches = append(branches, o.corrections(size), o.run(wrongLabels, o.altered(size, o.withNextLabel(byClass))))
	if s.hasColumns() {
		branches = append(branches, o.run(sentinels, o.altered(size, o.withSentinel())))
	}
	o.trials = []trial{{Steps: start, Branches: branches}, {Steps: sorted}, o.mistyped()}
	return o
}

// figures returns the accuracy after the start, and then each order's worst change in it.
func (o *orders) figures(s scores) []float64 {
	row := []float64{s.accuracy(o.started)}
	for _, order := range orderNames {
		worst := math.NaN()
		for i, g := range o.gaps[order] {
			if change := s.accuracy(g.score) - s.accuracy(g.base); i == 0 || change < worst {
				worst = change
			}
		}
		row = append(row, worst)
	}
	return row
}

// look returns st followed by a test on the held-out points, with a score of its own.
func (o *orders) look(st step) step {
	o.looks++
	st.Test, st.Score = o.heldOut, fmt.Sprint("look ", o.looks)
	return st
}

// judged is look for a step of an order, whose score is set against base.
func (o *orders) judged(order, base string, st step) step {
	st = o.look(st)
	o.gaps[order] = append(o.gaps[order], gap{st.Score, base})
	return st
}

func (o *orders) run(order string, points []int) []step {
	early := min(earlyLook, len(points))
	return []step{
		o.judged(order, o.started, step{Learn: points[:early]}),
		o.judged(order, o.started, step{Learn: points[early:]}),
	}
}

func (o *orders) corrections(size int) []step {
	return []step{
		o.judged(corrections, o.started, step{Review: o.spare, Keep: size, Correct: earlyLook}),
		o.judged(corrections, o.started, step{Correct: size}),
	}
}

// mistyped has its own start, because the peers must be told of the extra class beforehand.
func (o *orders) mistyped() trial {
	start := o.look(step{Learn: o.start})
	typo := o.altered(1, func(r row) row {
		r.label += "x"
		return r
	})
	return trial{Steps: []step{start, o.judged(mistyped, start.Score, step{Learn: typo})}}
}

// batches returns the same batches twice: as they are, and each sorted by class.
func (o *orders) batches(order string, points []int) (mixed, sorted []step) {
	for batch := range slices.Chunk(points, batchSize) {
		base := o.look(step{Learn: batch})
		byLabel := slices.SortedStableFunc(slices.Values(batch), func(i, j int) int {
			return cmp.Compare(o.stream.rows[i].label, o.stream.rows[j].label)
		})
		mixed, sorted = append(mixed, base), append(sorted, o.judged(order, base.Score, step{Learn: byLabel}))
	}
	return mixed, sorted
}

// byClass groups points by their labels, from the rarest class to the commonest.
func (o *orders) byClass(points []int) [][]int {
	byLabel := map[string][]int{}
	for _, i := range points {
		label := o.stream.rows[i].label
		byLabel[label] = append(byLabel[label], i)
	}
	return slices.SortedFunc(maps.Values(byLabel), func(a, b []int) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a[0], b[0]))
	})
}

// altered adds altered copies of n spare points to the stream, and returns their places.
func (o *orders) altered(n int, alter func(row) row) []int {
	first := len(o.stream.rows)
	for _, i := range o.spare[:n] {
		o.stream.rows = append(o.stream.rows, alter(o.stream.rows[i]))
	}
	return span(first, first+n)
}

// withNextLabel gives a point the label of the class after its own.
func (o *orders) withNextLabel(byClass [][]int) func(row) row {
	next := map[string]string{}
	for k, class := range byClass {
		next[o.stream.rows[class[0]].label] = o.stream.rows[byClass[(k+1)%len(byClass)][0]].label
	}
	return func(r row) row {
		r.label = next[r.label]
		return r
	}
}

// withSentinel puts the sentinel in a point's most telling column.
func (o *orders) withSentinel() func(row) row {
	column := o.mostTelling(func(r row) online.Point { return r.point })
	plainColumn := o.mostTelling(func(r row) online.Point { return r.plain })
	return func(r row) row {
		return r.edited(func(x []float64) { x[column] = sentinel }, func(x []float64) { x[plainColumn] = sentinel })
	}
}

// mostTelling returns the column of whose variance the class explains the greatest share.
func (o *orders) mostTelling(point func(row) online.Point) (column int) {
	values := func(points []int, j int) (x []float64) {
		for _, i := range points {
			x = append(x, point(o.stream.rows[i]).Dense[j])
		}
		return x
	}
	byClass, most := o.byClass(o.start), 0.0
	for j := range point(o.stream.rows[0]).Dense {
		centre, variance := stat.MeanVariance(values(o.start, j), nil)
		var explained float64
		for _, class := range byClass {
			d := mean(values(class, j)) - centre
			explained += float64(len(class)) * d * d / variance
		}
		if explained > most {
			column, most = j, explained
		}
	}
	return column
}
