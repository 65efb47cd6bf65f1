package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

const (
	// Readings are minReadingGap points apart, plus one in readingShare of those seen.
	minReadingGap, readingShare = 4, 48
	// maxReadings of them span all but the first fiftieth of a model's points.
	maxReadings = 192
)

// A Reading is how well a model answered at one place in its stream.
type Reading struct {
	Seen int64 `json:"seen"`
	// Accuracy holds recent accuracies in the order of [Model.Learners]. It lacks
	// those of learners that came later.
	Accuracy []float32 `json:"accuracy"`
	// Drift says that a drift was found there.
	Drift bool `json:"drift,omitempty"`
}

// progress holds a model's latest readings, oldest first.
type progress struct {
	readings []reading
	next     int64 // one is due once more points than this are seen
	dirty    bool
}

type reading struct {
	seen     int64
	accuracy [8]uint16 // in parts of MaxUint16, for as many learners as a LearnerSet holds
	learners uint8
	drift    bool
}

// Progress returns up to 192 readings of the recent accuracies, and then the present one.
// They are taken at each drift, and whenever the points seen have grown by about 2%.
func (m *Model) Progress() (all []Reading) {
	if m.scored.hits == 0 {
		return nil
	}
	readings := m.progress.readings
	if n := len(readings); n == 0 || readings[n-1].seen < m.seen {
		readings = append(slices.Clone(readings), m.reading(false))
	}
	for _, r := range readings {
		accuracy := make([]float32, min(int(r.learners), len(m.members)))
		for i := range accuracy {
			accuracy[i] = float32(r.accuracy[i]) / math.MaxUint16
		}
		all = append(all, Reading{r.seen, accuracy, r.drift})
	}
	return all
}

func (m *Model) reading(drift bool) reading {
	r := reading{seen: m.seen, learners: uint8(len(m.members)), drift: drift}
	for i := range m.members {
		_, recent := m.members[i].record.shares(&m.scored)
		r.accuracy[i] = uint16(math.Round(recent * math.MaxUint16))
	}
	return r
}

// chart is for each point, once it is learned.
func (m *Model) chart(drift bool) {
	if m.seen > m.progress.next || drift {
		m.takeReading(drift)
	}
}

func (m *Model) takeReading(drift bool) {
	g := &m.progress
	if len(g.readings) == maxReadings {
		g.readings = slices.Delete(g.readings, 0, 1)
	}
	g.readings, g.next, g.dirty = append(g.readings, m.reading(drift)), m.seen+minReadingGap-1+m.seen/readingShare, true
}

func (g *progress) walk(w *learner.Walker) {
	if w.Format == 1 {
		return
	}
	w.VisitIf(&g.dirty, "progress", func(p *page.Coder) {
		learner.CodeCounts(p, &g.next)
		n := len(g.readings)
		if p.Count(&n, maxReadings); p.Reading() {
			g.readings = make([]reading, n)
		}
		for i := range g.readings {
			g.readings[i].code(p)
		}
	})
}

func (r *reading) code(p *page.Coder) {
	learner.CodeCounts(p, &r.seen)
	p.Bool(&r.drift)
	if page.Int(p, &r.learners); p.Check(int(r.learners) <= len(r.accuracy), "a reading of too many learners") {
		for i := range r.learners {
			page.Int(p, &r.accuracy[i])
		}
	}
}
