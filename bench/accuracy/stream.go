package main

import (
	"math/rand/v2"
	"slices"

	"github.com/margin/margin/online"
)

// A stream is a labelled data set.
type stream struct {
	name string
	rows []row
	// texts holds the text fields of each row, in a set just read from a file.
	texts []string
}

// A row is one point of a stream.
type row struct {
	// point is what margin learns, and plain what the peers learn. They differ
	// where a file has text, from which each side makes its own features.
	point, plain online.Point
	label        string
}

// edited returns a copy of the row with other columns. It leaves the row's own as they are.
func (r row) edited(edit, editPlain func(dense []float64)) row {
	r.point.Dense, r.plain.Dense = slices.Clone(r.point.Dense), slices.Clone(r.plain.Dense)
	edit(r.point.Dense)
	editPlain(r.plain.Dense)
	return r
}

func (s *stream) hasColumns() bool {
	return slices.ContainsFunc(s.rows[0].plain.Dense, isKnown)
}

// classCounts returns how many points have each label.
func (s *stream) classCounts() map[string]int {
	counts := map[string]int{}
	for _, r := range s.rows {
		counts[r.label]++
	}
	return counts
}

// first returns the stream's first n points, or all of them if it has fewer.
func (s *stream) first(n int) *stream {
	return &stream{name: s.name, rows: slices.Clip(s.rows[:min(n, len(s.rows))])}
}

// sample returns up to n of the stream's points, in a seeded random order.
func (s *stream) sample(n int) *stream {
	c := &stream{name: s.name}
	for _, i := range shuffle(len(s.rows), 0)[:min(n, len(s.rows))] {
		c.rows = append(c.rows, s.rows[i])
	}
	return c
}

func shuffle(n, seed int) []int { return rand.New(rand.NewPCG(uint64(seed), 1)).Perm(n) }

// span returns the numbers from first up to, but without, end.
func span(first, end int) []int {
	numbers := make([]int, end-first)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// must stops at an error that only a fault in this program could cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
