package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/online"
)

//go:embed novelty.py
var noveltyScript string

// outlier is the label of the outliers in every set.
const outlier = "1"

// novelty shows how well outliers are ranked: in the second half of a shuffle, after the first was learned with no labels.
func (b bench) novelty() ([]*table, error) {
	named, err := b.read(math.MaxInt, "shuttle.csv.gz", "satellite.csv.gz", "mammography.csv")
	if err != nil {
		return nil, err
	}
	made, err := b.outlierTasks()
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, group := range []struct {
		title   string
		streams []*stream
	}{{"public outliers", named}, {"generated", outlierStreams(b.seed)}, {"a class made rare", made}} {
		t := &table{title: "Novelty: " + group.title, columns: []string{"% above 0.99", code(online.Novelty)}, digits: []int{2, 3, 3, 3, 3}}
		if b.peers != "" {
			t.columns = append(t.columns, "IsolationForest", "Half-Space Trees", "lead over the best")
		}
		for _, s := range group.streams {
			row, err := b.noveltyRow(s.sample(len(s.rows)))
			if err != nil {
				return nil, err
			}
			t.add(s.name, row...)
		}
		t.addMean()
		tables = append(tables, t)
	}
	return tables, nil
}

func (b bench) noveltyRow(s *stream) ([]float64, error) {
	half := len(s.rows) / 2
	m, test := must(online.New(online.Config{Preset: online.Novelty})), s.rows[half:]
	for _, r := range s.rows[:half] {
		must(m.Learn(r.point, ""))
	}
	var scores []float64
	var passed float64
	for _, r := range test {
		score := must(m.Novelty(r.point))
		if scores = append(scores, score); score > 0.99 {
			passed += 100 / float64(len(test))
		}
	}
	row := []float64{passed, rocArea(scores, test)}
	if b.peers == "" {
		return row, nil
	}
	input := must(json.Marshal(s.oneHot()))
	for _, environment := range []string{"vw", "river"} {
		output, err := peerGroup{script: noveltyScript}.output(b.peers, environment, s.name, input)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(output, &scores); err != nil {
			return nil, fmt.Errorf("the output of novelty.py: %w", err)
		}
		row = append(row, rocArea(scores, test))
	}
	return append(row, row[1]-slices.Max(row[2:])), nil
}

// rocArea returns the chance that an outlier outscores another point.
func rocArea(scores []float64, rows []row) float64 {
	var e online.NoveltyEvaluation
	for i, r := range rows {
		if err := e.Add(r.label, scores[i]); err != nil {
			panic(err)
		}
	}
	return *must(e.Report()).AUC
}

// oneHot returns the points for the peers: a column for each of the first slots, and 0 for a missing value.
func (s *stream) oneHot() (rows [][]float64) {
	const mostSlots = 300
	slots := 0
	for _, r := range s.rows {
		slots = min(max(slots, int(slices.Max(append(slices.Clone(r.plain.Index), -1)))+1), mostSlots)
	}
	for _, r := range s.rows {
		x := make([]float64, len(r.plain.Dense)+slots)
		for j, v := range r.plain.Dense {
			if isKnown(v) {
				x[j] = v
			}
		}
		for n, slot := range r.plain.Index {
			if int(slot) < slots {
				x[len(r.plain.Dense)+int(slot)] = r.plain.Value[n]
			}
		}
		rows = append(rows, x)
	}
	return rows
}

// outlierTasks thins out the class that sorts last in each of some public sets, to 5% of the points.
func (b bench) outlierTasks() ([]*stream, error) {
	const most = 8000
	streams, err := b.read(most, "banana.csv", "diamonds.csv.gz", "digits.csv", "elec.csv", "keystroke.csv", "phishing.csv", "segment.csv", "sms.tsv", "wdbc.csv")
	for i, s := range streams {
		s, last := s.sample(most), ""
		for _, r := range s.rows {
			last = max(last, r.label)
		}
		wanted := (len(s.rows) - s.classCounts()[last]) / 19
		streams[i].rows = nil
		for _, r := range s.rows {
			isLast := r.label == last
			if r.label = "0"; isLast {
				r.label, wanted = outlier, wanted-1
			}
			if !isLast || wanted >= 0 {
				streams[i].rows = append(streams[i].rows, r)
			}
		}
	}
	return streams, err
}

// outlierStreams each have 3% of outliers, of another kind.
func outlierStreams(seed uint64) []*stream {
	g := newGenerator(seed)
	// with changes a point of next into an outlier, now and then.
	with := func(name string, next source, change func(p *online.Point)) *stream {
		s := take(name, 10000, next)
		for i := range s.rows {
			if s.rows[i].label = strconv.Itoa(side(0.03 - g.Float64())); s.rows[i].label == outlier {
				change(&s.rows[i].point)
			}
		}
		return s
	}
	each := func(f func(x float64) float64) func(*online.Point) {
		return func(p *online.Point) {
			for j, x := range p.Dense {
				p.Dense[j] = f(x)
			}
		}
	}
	// apart gives each column the value of another point.
	apart := func(name string, next source) *stream {
		return with(name, next, func(p *online.Point) {
			for j := range p.Dense {
				other, _ := next(0)
				p.Dense[j] = other.Dense[j]
			}
		})
	}
	ring := func(int) (online.Point, int) {
		x := g.normal(2, 1)
		radius := (1 + 0.05*g.NormFloat64()) / math.Hypot(x[0], x[1])
		return online.Point{Dense: []float64{x[0] * radius, x[1] * radius}}, 0
	}
	// A sale has a price and a currency that go with its shop, and a day that does not.
	sale := func(int) (online.Point, int) {
		shop := g.Int32N(8)
		return online.Point{
			Dense: []float64{float64(shop) + 0.3*g.NormFloat64(), g.NormFloat64()},
			Index: []int32{shop, 8 + shop%3, 11 + g.Int32N(7)}, Value: []float64{1, 1, 1},
		}, 0
	}
	return []*stream{
		with("scattered among blobs", g.blobs(5, 5, 4), each(func(float64) float64 { return 14*g.Float64() - 7 })),
		with("on the fringe of blobs", g.blobs(8, 4, 5), each(func(x float64) float64 { return x + 1.5*g.NormFloat64() })),
		with("a tight cluster of their own", g.blobs(10, 3, 3), each(func(float64) float64 { return 3 + 0.2*g.NormFloat64() })),
		with("a little off in 20 columns", g.blobs(20, 1, 0), each(func(x float64) float64 { return x + 0.9 })),
		with("far off in one column of 40", g.blobs(40, 1, 0), func(p *online.Point) { p.Dense[g.IntN(40)] = 5 }),
		with("heavy tails", mapped(math.Exp, g.blobs(6, 1, 0)), each(func(x float64) float64 { return x * x })),
		with("counts", mapped(func(x float64) float64 { return math.Floor(max(0, x)) }, g.blobs(15, 1, 0)), each(func(x float64) float64 { return x + float64(side(0.3-g.Float64())) })),
		with("in and around a ring", ring, each(func(float64) float64 { return 2.6*g.Float64() - 1.3 })),
		apart("broken correlations", g.mixed(12, 0.5, g.blobs(12, 1, 0))),
		apart("between 12 blobs", g.blobs(6, 12, 7)),
		with("another's category", sale, func(p *online.Point) { p.Index[0] = (p.Index[0] + 1 + g.Int32N(7)) % 8 }),
	}
}
