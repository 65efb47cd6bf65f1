package main

import (
	"math/rand/v2"
	"slices"

	"github.com/margin/margin/online"
)

// A stream is a labelled data set, and the orders to learn it in.
type stream struct {
	name   string
	points []online.Point
	labels []string
	orders [][]int
}

func (s *stream) add(p online.Point, label string) {
	p = online.Point{Dense: slices.Clone(p.Dense), Index: slices.Clone(p.Index), Value: slices.Clone(p.Value)}
	s.points, s.labels = append(s.points, p), append(s.labels, label)
}

// shuffled gives the stream n seeded orders, or with 0 only its own.
func (s *stream) shuffled(n int) *stream {
	s.orders = nil
	for seed := range n {
		s.orders = append(s.orders, rand.New(rand.NewPCG(uint64(seed), 1)).Perm(len(s.points)))
	}
	if n == 0 {
		order := make([]int, len(s.points))
		for i := range order {
			order[i] = i
		}
		s.orders = [][]int{order}
	}
	return s
}

// edited returns a copy of the stream in which edit has changed each point's columns.
func (s *stream) edited(edit func(i int, dense []float64)) *stream {
	c := &stream{name: s.name, orders: s.orders}
	for i, p := range s.points {
		c.add(p, s.labels[i])
		edit(i, c.points[i].Dense)
	}
	return c
}

// accuracy returns margin's test-then-train accuracy in percent, averaged over the orders.
func (s *stream) accuracy(preset online.Preset) float64 {
	var sum float64
	for _, order := range s.orders {
		model := must(online.New(online.Config{Preset: preset}))
		for _, i := range order {
			must(model.Learn(s.points[i], s.labels[i]))
		}
		sum += model.Info(false).Accuracy
	}
	return 100 * sum / float64(len(s.orders))
}

// must stops at an error that only a fault in this program could cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
