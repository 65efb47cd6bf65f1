package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/margin/margin/online"
)

const (
	// decisionShuffles is how many shuffles of a set each figure on thresholds is the mean of.
	decisionShuffles = 3
	decisionPoints   = 150_000
	targetRate       = 0.01
	targetPrecision  = 0.8
)

// thresholds shows what a target gives on the last third of a shuffle, after the rest. With
// instant labels it is set only then. With late ones it is set from the start.
func (b bench) thresholds() ([]*table, error) {
	streams, err := b.read(math.MaxInt, "mammography.csv", "shuttle.csv.gz", "diamonds.csv.gz", "sms.tsv")
	if err != nil {
		return nil, err
	}
	g := newGenerator(b.seed)
	streams = append(streams,
		take("0.2% positives", decisionPoints, g.rare(0.002, g.blobs(8, 2, 3))),
		take("2% positives", decisionPoints, g.rare(0.02, g.blobs(8, 2, 2))),
		take("25% positives", decisionPoints, g.rare(1.0/3, g.blobs(8, 2, 1.2))),
		take("2% positives, words", decisionPoints/3, g.rare(0.02, g.words(5000, 2))))
	t := &table{title: "Thresholds", digits: []int{1}, columns: []string{
		"positives, %", "rate 1%", "furthest", "late", "furthest", "precision 0.8", "furthest", "late", "furthest",
	}}
	for _, s := range streams {
		class, points := s.rarest()
		var rates, precisions [2][]float64
		for seed := range decisionShuffles {
			rows := s.shuffled(seed)
			learned, held := rows[:2*len(rows)/3], rows[2*len(rows)/3:]
			byRate, byPrecision := online.Decide{Class: &class, Rate: new(targetRate)}, online.Decide{Class: &class, Precision: new(targetPrecision)}
			instant := learnAll(learned)
			for late, models := range [2][2]*model{{instant, instant}, {learnLate(byRate, learned), learnLate(byPrecision, learned)}} {
				rate, _ := models[0].alerts(byRate, held)
				_, precision := models[1].alerts(byPrecision, held)
				rates[late], precisions[late] = append(rates[late], 100*rate), append(precisions[late], precision)
			}
		}
		row := []float64{100 * float64(points) / float64(len(s.rows))}
		for i, figures := range slices.Concat(rates[:], precisions[:]) {
			target := [2]float64{100 * targetRate, targetPrecision}[i/2]
			row = append(row, mean(figures), slices.MaxFunc(figures, func(a, b float64) int { return cmp.Compare(math.Abs(a-target), math.Abs(b-target)) }))
		}
		t.add(s.name, row...)
	}
	return []*table{t}, nil
}

func (s *stream) shuffled(seed int) (rows []row) {
	for _, i := range shuffle(len(s.rows), seed) {
		rows = append(rows, s.rows[i])
	}
	return rows
}

// rarest returns the class with the fewest points.
func (s *stream) rarest() (class online.Label, points int) {
	for label, n := range s.classCounts() {
		if points == 0 || n < points || n == points && label < class.String() {
			class, points = online.ParseLabel(label), n
		}
	}
	return class, points
}

func learnAll(rows []row) *model {
	m := newModel(online.Default)
	for _, r := range rows {
		m.learn(r)
	}
	return m
}

// learnLate answers the points in batches, and after each learns the batch before, sorted by class.
func learnLate(d online.Decide, rows []row) *model {
	m := &model{Model: must(online.New(online.Config{Decide: d}))}
	var due []row
	for batch := range slices.Chunk(rows, delay) {
		for _, r := range batch {
			m.Notice(r.point)
		}
		for _, r := range due {
			must(m.Train(&online.Example{Point: r.point, Label: r.label, Importance: 1, Served: r.label}))
		}
		due = slices.SortedStableFunc(slices.Values(batch), func(a, b row) int { return cmp.Compare(a.label, b.label) })
	}
	return m
}

// alerts returns the share of the rows that are answered with the watched class, and the precision of those answers.
func (m *model) alerts(d online.Decide, rows []row) (rate, precision float64) {
	must(0, m.SetConfig(online.Config{Decide: d}))
	var raised, right float64
	c := must(m.Classifier(""))
	for _, r := range rows {
		if a := c.Classify(r.point); a.Label == *d.Class {
			if raised++; names(a, r.label) {
				right++
			}
		}
	}
	return raised / float64(len(rows)), right / raised
}

// merges shows held-out accuracy after two classes are merged, less that of a model that was taught them as one.
func (b bench) merges() ([]*table, error) {
	streams, err := b.read(20_000, "digits.csv", "segment.csv", "diamonds.csv.gz", "banking77.csv.gz")
	if err != nil {
		return nil, err
	}
	g := newGenerator(b.seed)
	streams = append(streams, take("3 classes", 10_000, g.blobs(6, 3, 2)), take("words, 10 classes", 10_000, g.words(2000, 10)))
	t := &table{title: "Merged classes", columns: []string{"taught as one", "merged", "worst difference"}}
	for _, s := range streams {
		var ones, merged, differences []float64
		for seed := range decisionShuffles {
			apart := s.shuffled(seed)
			from := apart[0].label
			to := apart[slices.IndexFunc(apart, func(r row) bool { return r.label != from })].label
			joined, n := slices.Clone(apart), 2*len(apart)/3
			var recent []online.Sample
			for i, r := range apart {
				if r.label == from {
					joined[i].label = to
				}
				if i < n && i >= n-2000 { // the daemon's window
					recent = append(recent, online.Sample{Point: r.point, Label: online.ParseLabel(r.label)})
				}
			}
			m := learnAll(apart[:n])
			must(0, m.Relabel(from, to, recent))
			one, got := learnAll(joined[:n]).accuracyOn(joined[n:]), m.accuracyOn(joined[n:])
			ones, merged, differences = append(ones, one), append(merged, got), append(differences, got-one)
		}
		t.add(s.name, mean(ones), mean(merged), slices.Min(differences))
	}
	return []*table{t}, nil
}

func (m *model) accuracyOn(rows []row) float64 {
	return 100 * float64(len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !m.isRight(r) }))) / float64(len(rows))
}
