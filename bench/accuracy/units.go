package main

import (
	"slices"

	"github.com/margin/margin/online"
)

// units shows what odd units and one wild value do to shuffled accuracy.
func (b bench) units() ([]*table, error) {
	streams, err := b.read(maxShuffled, numericFiles...)
	if err != nil {
		return nil, err
	}
	t := &table{title: "Units and wild values", columns: []string{"×1e6 and +1e9", "1e30 in the first point", "1e30 in the tenth"}}
	for _, s := range streams {
		plain := s.editedAccuracy(func(int, []float64) {})
		units := s.editedAccuracy(func(_ int, x []float64) { x[0], x[1] = x[0]*1e6, x[1]+1e9 })
		t.add(s.name, units-plain, s.editedAccuracy(wildAt(0))-plain, s.editedAccuracy(wildAt(9))-plain)
	}
	return []*table{t}, nil
}

func wildAt(place int) func(int, []float64) {
	return func(i int, x []float64) {
		if i == place {
			x[0] = 1e30
		}
	}
}

// editedAccuracy returns the default preset's shuffled accuracy, where edit has
// changed the columns of the point at each place of each order.
func (s *stream) editedAccuracy(edit func(place int, dense []float64)) float64 {
	var accuracies []float64
	for seed := range shuffleCount(len(s.rows)) {
		order := shuffle(len(s.rows), seed)
		edited := &stream{rows: slices.Clone(s.rows)}
		for place, i := range order {
			p := &edited.rows[i].point
			p.Dense = slices.Clone(p.Dense)
			edit(place, p.Dense)
		}
		accuracies = append(accuracies, edited.play(newModel(online.Default), []trial{testThenTrain(order)}).accuracy(instant))
	}
	return mean(accuracies)
}
