package online

import (
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// This file holds what reading format 1 needs beyond today's layout. A model
// of that format has no page that names its format.

func skipCounts(p *page.Coder, n int) {
	for range n {
		learner.CodeCounts(p, new(int64))
	}
}

// skipDetector reads past the sums by which format 1 found drift.
func skipDetector(p *page.Coder) {
	learner.SkipFloats(p, 2)
	skipCounts(p, 2)
	for range 2 {
		learner.SkipFloats(p, 2)
		skipCounts(p, 4)
	}
}

// prototypeKey names the page in which format 1 summed up a class's points.
func prototypeKey(class int) string { return "class/" + strconv.Itoa(class) }

// upgrade gives a model of format 1 the shares and the rates of misses that its record shows.
func (m *Model) upgrade() {
	classes := len(m.classes.labels)
	m.mix.classes, m.watch.classes = make([]share, classes), make([]classWatch, classes)
	m.watch.step, m.mix.step = m.scaler.Steps, m.scaler.Steps
	m.watch.typical = m.watched().calibration.typical
	for class, row := range m.confusion.rows {
		var points, hits float64
		for answer, n := range row {
			points += float64(n)
			hits += float64(n) * float64(vec.Count(answer-1 == class))
		}
		m.mix.classes[class].count = max(points, 1)
		m.mix.total += max(points, 1)
		rates := &m.watch.classes[class]
		rates.points, rates.misses = points, [2]float64{(points - hits) * 3 / 4, (points - hits) / 4}
		rates.scale(min(1, rateMemory/8/max(points, 1)))
	}
	if m.mix.total > mixMemory/2 {
		m.mix.scale(mixMemory / 2 / m.mix.total)
	}
	isNumber := func(l Label) bool { return Compare(l, ParseLabel("false")) < 0 }
	if slices.ContainsFunc(slices.Concat(m.classes.labels, m.config.Classes), isNumber) {
		m.config.Labels, m.classes.rule = plain.ByValue, plain.ByValue
	}
	for class := range m.classes.labels {
		m.disowned = append(m.disowned, prototypeKey(class))
	}
	m.outdated = true
}
