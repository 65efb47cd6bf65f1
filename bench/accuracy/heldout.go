package main

import (
	"math"
	"slices"
)

// maxHeldOut caps the points of a set, which gives a start of 4,000 and runs of 200.
const maxHeldOut = 10_000

var heldOutFiles = []string{
	"banana.csv", "elec.csv", "mammography.csv", "diamonds.csv.gz",
	"sms.tsv", "zh_waimai.csv.gz", "banking77.csv.gz",
}

// heldOut returns a table that sums up every learner, and one by set for each preset.
func (b bench) heldOut() ([]*table, error) {
	streams, err := b.read(math.MaxInt, heldOutFiles...)
	if err != nil {
		return nil, err
	}
	learners := b.learnerNames(steadyPresets, linearPeers)
	columns := slices.Concat([]string{"start"}, orderNames)
	bySet := make([]*table, len(learners))
	for k, name := range learners {
		bySet[k] = &table{title: "Held out: " + name, columns: columns, digits: slices.Repeat([]int{1}, len(columns))}
	}
	for _, s := range append(streams, heldOutStreams(b.seed)...) {
		o := newOrders(s.sample(maxHeldOut))
		results, err := b.playAll(steadyPresets, linearPeers, o.stream, o.trials)
		if err != nil {
			return nil, err
		}
		for k, result := range results {
			bySet[k].add(s.name, o.figures(result)...)
		}
	}
	return append([]*table{sumUp(learners, bySet)}, bySet[:len(steadyPresets)]...), nil
}

// sumUp turns a table by set for each learner into one with the learners side by side.
func sumUp(learners []string, bySet []*table) *table {
	t := &table{title: "Held out: every learner", columns: learners, digits: slices.Repeat([]int{1}, len(learners))}
	add := func(name string, column int, f func([]float64) float64) {
		var row []float64
		for _, sets := range bySet {
			row = append(row, f(sets.column(column)))
		}
		t.add(name, row...)
	}
	add("start, mean", 0, mean)
	for j, order := range orderNames {
		add(order+", mean", j+1, mean)
		add(order+", worst", j+1, slices.Min)
	}
	return t
}
