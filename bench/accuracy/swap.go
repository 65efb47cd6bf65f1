package main

import (
	"strconv"
	"sync"

	"github.com/margin/margin/online"
)

const (
	beforeSwap = 20_000
	afterSwap  = 1500
	// swapWatch is how long after the swap drift events are counted.
	swapWatch    = 10_000
	steadyPoints = 1_000_000
	freshPoints  = 10_000
)

// swap shows how the default preset follows two classes that swap labels for
// good, and whether it sees drift in a stream that has none.
func (b bench) swap() ([]*table, error) {
	streams := []struct {
		name string
		next source
	}{
		{"numbers, 2 classes", newGenerator(b.seed).plane(10, 0.3, 0)},
		{"numbers, 6 classes", newGenerator(b.seed).blobs(6, 6, 2.5)},
		{"words, 2 classes", newGenerator(b.seed).words(5000, 2)},
		{"words, 6 classes", newGenerator(b.seed).words(2000, 6)},
	}
	rows := make([][]float64, len(streams))
	var group sync.WaitGroup
	for i, s := range streams {
		group.Go(func() { rows[i] = followSwap(s.next) })
	}
	group.Wait()
	t := &table{
		title:   "A swap of two classes",
		columns: []string{"before", "1,500 points after", "drift events", "events in a million steady points"},
		digits:  []int{2, 2, 0, 0},
	}
	for i, s := range streams {
		t.add(s.name, rows[i]...)
	}
	return []*table{t}, nil
}

func followSwap(next source) []float64 {
	steady := newModel(online.Default)
	steady.teach(beforeSwap, next)
	before, earlier := steady.freshAccuracy(next), steady.drifts()

	m := steady.copy()
	m.teach(afterSwap, swapped(next))
	after := m.freshAccuracy(swapped(next))
	m.teach(swapWatch-afterSwap, swapped(next))

	steady.teach(steadyPoints-beforeSwap, next)
	return []float64{before, after, m.drifts() - earlier, steady.drifts()}
}

// swapped exchanges the labels of classes 0 and 1.
func swapped(next source) source {
	return func(i int) (online.Point, int) {
		p, class := next(i)
		if class < 2 {
			class = 1 - class
		}
		return p, class
	}
}

func (m *model) teach(n int, next source) {
	for i := range n {
		p, class := next(i)
		must(m.Learn(p, strconv.Itoa(class)))
	}
}

func (m *model) freshAccuracy(next source) float64 {
	s, result := take("", freshPoints, next), scores{}
	s.playSteps(m, []step{{Test: span(0, freshPoints), Score: "fresh"}}, result)
	return result.accuracy("fresh")
}

func (m *model) drifts() float64 { return float64(m.Info(false).Drifts) }
