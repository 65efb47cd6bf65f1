package main

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

// constantGuess returns the accuracy of always answering the commonest class.
func constantGuess(s *stream) float64 {
	return 100 * float64(slices.Max(slices.Collect(maps.Values(s.classCounts())))) / float64(len(s.rows))
}

func TestPublicSets(t *testing.T) {
	streams, err := bench{data: testenv.Data(t, "")}.read(maxShuffled, slices.Concat(numericFiles, textFiles)...)
	if err != nil {
		t.Fatal(err)
	}
	floors := map[string]float64{
		"banana": 88, "diamonds": 72, "digits": 92, "heart_scale": 79, "iris": 82, "mammography": 98, "penguins": 95,
		"phishing": 88, "segment": 94, "wdbc": 94, "wine": 91, "sms": 98.1, "zh_waimai": 88,
	}
	for _, s := range streams {
		t.Run(s.name, func(t *testing.T) {
			floor := floors[s.name]
			if guess := constantGuess(s); floor <= guess {
				t.Fatalf("a constant guess, at %.2f, would pass the floor of %v", guess, floor)
			}
			if got := s.play(newModel(online.Default), shuffles(len(s.rows))).accuracy(instant); got < floor {
				t.Errorf("accuracy %.2f is below %v", got, floor)
			}
			if len(s.rows) < minCalibrated {
				return
			}
			for k, e := range s.calibrationErrors() {
				if e >= 0.05 {
					t.Errorf("%s has a calibration error of %.3f", calibrated[k], e)
				}
			}
		})
	}
}

func TestOneRowRepeatedWithAWrongLabel(t *testing.T) {
	streams, err := bench{data: testenv.Data(t, "")}.read(math.MaxInt, "diamonds.csv.gz")
	if err != nil {
		t.Fatal(err)
	}
	rows, grown := streams[0].sample(7000).rows, newModel(online.Default)
	for _, r := range rows[:4000] {
		grown.learn(r)
	}
	accuracy := func(l learner) float64 {
		return 100 * float64(len(slices.DeleteFunc(slices.Clone(rows[5000:]), func(r row) bool { return !l.isRight(r) }))) / 2000
	}
	for _, r := range rows[4000:4006] {
		m := grown.clone()
		r.label = "Fair"
		for range 200 {
			m.learn(r)
		}
		if before, after := accuracy(grown), accuracy(m); after < before-2 {
			t.Errorf("accuracy fell from %.1f to %.1f", before, after)
		}
	}
}

// A copier answers the last label that it learned.
type copier struct{ last string }

func (c *copier) learn(r row)        { c.last = r.label }
func (c *copier) isRight(r row) bool { return r.label == c.last }
func (c *copier) clone() learner     { return &copier{c.last} }

func TestLateLabelsDoNotRewardCopying(t *testing.T) {
	g := newGenerator(1)
	s := take("", 20_000, g.inRuns(50, g.blobs(2, 2, 1)))
	got := s.play(&copier{}, ownOrder(len(s.rows)))
	if got.accuracy(instant) < 95 || got.accuracy(late) > 60 {
		t.Errorf("copying scores %.1f with instant labels and %.1f with late ones", got.accuracy(instant), got.accuracy(late))
	}
	if got[late].Total != len(s.rows)-delay {
		t.Errorf("%d late answers to %d points", got[late].Total, len(s.rows))
	}
}

// A recorder answers class 0, and writes down its lessons in a log that its clones share.
type recorder struct{ log *[]row }

func (c recorder) learn(r row)        { *c.log = append(*c.log, r) }
func (c recorder) isRight(r row) bool { return r.label == "0" }
func (c recorder) clone() learner     { return c }

// lessons returns what each branch or trial that an order judges teaches to a recorder.
func lessons(o *orders, order string) (all [][]row) {
	for _, t := range o.trials {
		for _, steps := range slices.Concat([][]step{t.Steps}, t.Branches) {
			if slices.ContainsFunc(o.gaps[order], func(g gap) bool { return g.score == steps[len(steps)-1].Score }) {
				var log []row
				o.stream.playSteps(recorder{&log}, steps, scores{})
				all = append(all, log)
			}
		}
	}
	return all
}

func TestOrdersAreWhatTheySay(t *testing.T) {
	// Column 0 numbers the points, and column 1 tells the class.
	g := newGenerator(1)
	s := take("", maxHeldOut, func(i int) (online.Point, int) {
		class := g.IntN(3)
		return online.Point{Dense: []float64{float64(i), float64(class)}}, class
	})
	o := newOrders(s)
	number := func(r row) int { return int(r.point.Dense[0]) }
	isTrue := func(r row) bool { return r.label == s.rows[number(r)].label }
	inSortedBatch := func(rows []row, i int) bool {
		return isTrue(rows[i]) && number(rows[i])%len(o.start)/batchSize == i/batchSize &&
			(i%batchSize == 0 || rows[i-1].label <= rows[i].label)
	}
	for order, want := range map[string]struct {
		runs, points int
		holds        func(rows []row, i int) bool
	}{
		oneClass:    {2, 200, func(rows []row, i int) bool { return isTrue(rows[i]) && rows[i].label == rows[0].label }},
		corrections: {1, 200, func(rows []row, i int) bool { return isTrue(rows[i]) && rows[i].label != "0" }},
		wrongLabels: {1, 200, func(rows []row, i int) bool { return !isTrue(rows[i]) }},
		mistyped:    {1, 4001, func(rows []row, i int) bool { return isTrue(rows[i]) == (i < 4000) }},
		sentinels: {1, 200, func(rows []row, i int) bool {
			return isTrue(rows[i]) && rows[i].point.Dense[1] == sentinel && rows[i].plain.Dense[1] == sentinel
		}},
		sortedBatches: {1, 2000, inSortedBatch},
		sortedStart:   {1, 4000, inSortedBatch},
	} {
		runs := lessons(o, order)
		if len(runs) != want.runs {
			t.Errorf("%s: %d runs, want %d", order, len(runs), want.runs)
		}
		for _, rows := range runs {
			if len(rows) != want.points {
				t.Errorf("%s: %d points, want %d", order, len(rows), want.points)
			}
			for i, r := range rows {
				if !want.holds(rows, i) || number(r) >= o.heldOut[0] {
					t.Fatalf("%s: point %d is %v", order, i, r)
				}
			}
		}
	}
	if slices.ContainsFunc(s.rows, func(r row) bool { return r.point.Dense[1] == sentinel }) {
		t.Error("the sentinel reached the set's own points")
	}
}

func TestHeldOutFiguresShowHarm(t *testing.T) {
	g := newGenerator(1)
	s := take("", maxHeldOut, g.rare(0.05, g.blobs(2, 2, 1)))
	o := newOrders(s)
	figures := o.figures(o.stream.play(&copier{}, o.trials))
	if figures[0] < 90 {
		t.Fatalf("the copier starts at %.1f, so its start did not end on the common class", figures[0])
	}
	for j, order := range orderNames {
		// A copier does not look at the columns.
		if order != sentinels && figures[j+1] > -80 {
			t.Errorf("%s changes the copier's accuracy by only %.1f", order, figures[j+1])
		}
	}
}

func TestAveragePrecision(t *testing.T) {
	// The wanted points come first, and tied for third place of four.
	got := averagePrecision([]float64{1, 3, 2, 1, 0}, []bool{true, true, false, false, false})
	if want := (1 + 2.0/4) / 2; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClassicSharesFollowFromTheDefinitions(t *testing.T) {
	g := newGenerator(1)
	for name, c := range map[string]struct {
		next  source
		share float64
	}{
		"SEA":        {g.sea(8), 1 - 8*8/2/100.0},
		"Agrawal 1":  {g.agrawal(byAge), 2 / 3.0},
		"Agrawal 2":  {g.agrawal(byAgeAndSalary), 50 / 130.0},
		"Agrawal 3":  {g.agrawal(byAgeAndEducation), 8 / 15.0},
		"LED":        {g.led(3), 0.1},
		"hyperplane": {g.hyperplane(10, 0.001), 0.5},
	} {
		const points = 20_000
		if got := float64(take(name, points, c.next).classCounts()["1"]) / points; math.Abs(got-c.share) > 0.015 {
			t.Errorf("%s: class 1 has a share of %.3f, want %.3f", name, got, c.share)
		}
	}
}

func TestMarkdown(t *testing.T) {
	tab := &table{title: "Title", columns: []string{"a", "b"}, digits: []int{1}}
	tab.add("x", -0.01, math.NaN())
	tab.add("y", -2.99, 4)
	tab.addMean()
	want := "## Title\n\n| | a | b |\n|---|--:|--:|\n| x | 0.0 |  |\n| y | −3.0 | 4.00 |\n| mean | −1.5 |  |\n\n"
	if got := tab.markdown(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestUnknownTableIsRefusedBeforeAnyRuns(t *testing.T) {
	var out strings.Builder
	err := bench{}.print(&out, []string{"late", "lat"})
	if err == nil || !strings.Contains(err.Error(), `"lat"`) || out.Len() > 0 {
		t.Errorf("error %v, output %q", err, out.String())
	}
}

func TestNoveltyRanksOutliers(t *testing.T) {
	public, err := bench{data: testenv.Data(t, "")}.read(12000, "shuttle.csv.gz", "satellite.csv.gz", "mammography.csv")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range slices.Concat(public, outlierStreams(1)) {
		floor := 0.85
		if slices.Contains(public, s) {
			floor = map[string]float64{"shuttle": 0.97, "satellite": 0.76, "mammography": 0.8}[s.name]
		}
		if row := must(bench{}.noveltyRow(s.sample(len(s.rows)))); row[1] < floor {
			t.Errorf("%s: the ROC-AUC of %.3f is below %v", s.name, row[1], floor)
		}
	}
}

func TestManyClassesOfTextSortedFromTheStart(t *testing.T) {
	streams, err := bench{data: testenv.Data(t, "")}.read(math.MaxInt, "banking77.csv.gz")
	testenv.Must(t, err)
	rows := streams[0].sample(maxHeldOut).rows
	sorted, held := slices.Clone(rows[:2*batchSize]), rows[8000:]
	for batch := range slices.Chunk(sorted, batchSize) {
		slices.SortStableFunc(batch, func(a, b row) int { return strings.Compare(a.label, b.label) })
	}
	if got, want := learnAll(sorted).accuracyOn(held), learnAll(rows[:len(sorted)]).accuracyOn(held); got < want-3 {
		t.Errorf("accuracy is %.1f, and %.1f on the same points shuffled", got, want)
	}
}
