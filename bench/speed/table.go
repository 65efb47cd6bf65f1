package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"
)

// A table is one kind of work.
type table struct {
	name, title  string
	rows         []row
	withoutPeers bool // none of its rows needs them installed
}

// A row sets its work up, and returns a round, which runs each side once in
// turn. So a slow spell of the machine falls on all sides alike.
type row struct {
	name  string
	setUp func(*scope) round
}

type round func(*scope) []pair

func (t table) nameOf(r row) string { return t.name + "/" + r.name }

// perShape returns a row for each shape.
func perShape(shapes []shape, setUp func(*scope, *dataset) round) (rows []row) {
	for _, s := range shapes {
		rows = append(rows, row{s.name, func(sc *scope) round { return setUp(sc, s.train()) }})
	}
	return rows
}

func choose(all []table, wanted *regexp.Regexp) (chosen []table) {
	for _, t := range all {
		if t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return !wanted.MatchString(t.nameOf(r)) }); len(t.rows) > 0 {
			chosen = append(chosen, t)
		}
	}
	return chosen
}

// print runs the rows, and returns how many failed.
func (t table) print(w io.Writer, runs int) (failed int) {
	fmt.Fprintf(w, "\n### %s\n\n| work | margin | beside | its figure | ratio (range) | target | met |\n|---|--:|---|--:|--:|---|---|\n", t.title)
	for _, r := range t.rows {
		start := time.Now()
		rounds, err := r.run(runs)
		fmt.Fprintf(os.Stderr, "%s: %.1f s\n", t.nameOf(r), time.Since(start).Seconds())
		if err != nil {
			failed++
			fmt.Fprintf(os.Stderr, "%s: %v\n", t.nameOf(r), err)
			fmt.Fprintf(w, "| %s | failed | | | | | **no** |\n", r.name)
			continue
		}
		for i := range rounds[0] {
			var same []pair
			for _, pairs := range rounds {
				same = append(same, pairs[i])
			}
			fmt.Fprintln(w, summarise(r.name, same))
		}
	}
	return failed
}

func (r row) run(runs int) (rounds [][]pair, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	within(func(s *scope) {
		next := r.setUp(s)
		for range runs {
			within(func(s *scope) { rounds = append(rounds, next(s)) })
		}
	})
	return rounds, nil
}

// A scope holds what must be undone when a row, a round or a side ends.
type scope struct{ undo []func() }

func (s *scope) atEnd(undo func()) { s.undo = append(s.undo, undo) }

func (s *scope) folder() string {
	dir := must(os.MkdirTemp(work, ""))
	s.atEnd(func() { os.RemoveAll(dir) })
	return dir
}

func within(body func(*scope)) {
	var s scope
	defer func() {
		for _, undo := range slices.Backward(s.undo) {
			undo()
		}
	}()
	body(&s)
}

// check, must and expect end the row, which is then reported as failed.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		panic(fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}
