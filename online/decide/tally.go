// Package decide turns a model's scores into the risk of one class, and keeps a
// threshold on that risk.
//
// A class's margin is how far its score is ahead of the best other one. A [History]
// counts points by each class's margin, as it was before the point was learned. It
// does so for every class, so that a threshold holds as soon as it is asked for.
//
// This package is a part of package online, and changes with it.
package decide

import (
	"math"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

// bins is how many ranges of the margin are told apart.
const bins = 256

// A Place is a margin on a scale from 0 to bins, which is finest near a margin of 0.
type Place float64

// PlaceOf returns the place of a margin, given the size of a typical one.
func PlaceOf(margin, typical float64) Place {
	const tiny = 1e-300
	return Place((bins / 2) * (1 + margin/(vec.Abs(margin)+typical+tiny)))
}

func (p Place) bin() int { return min(max(int(p), 0), bins-1) }

// above returns the part of a bin that lies above p.
func (p Place) above(bin int) float64 { return vec.Clamp(float64(bin+1)-float64(p), 0, 1) }

// A histogram counts points by place. Its counts fade, so they are not whole.
type histogram [bins]float32

func (h *histogram) above(cut Place) (sum float64) {
	for bin := cut.bin(); bin < bins; bin++ {
		sum += float64(float64(h[bin]) * cut.above(bin))
	}
	return sum
}

func (h *histogram) scale(by float64) {
	// A number that fades for ever becomes subnormal, which is slow to compute with.
	const least = 1e-3
	vec.Fade(h[:], float32(by), least)
}

func (h *histogram) code(p *page.Coder) {
	for bin := range h {
		bits := math.Float32bits(h[bin])
		page.Int(p, &bits)
		if p.Reading() {
			h[bin] = math.Float32frombits(bits)
			p.Check(h[bin] >= 0 && h[bin] < 1<<40, "a count out of range")
		}
	}
}

// A tally is what is known of one class's margins.
type tally struct {
	// The labelled points, of other classes and of this one.
	labelled [2]histogram
	// points holds the learned and the remembered ones, each once.
	points histogram

	ofLabelled, ofPoints extent
	// seeded is how many of the labelled points that it holds were scored after they were learned.
	seeded float64
}

// An extent says how many points a histogram has been given, and how many it still holds.
type extent struct{ given, held float64 }

func (e *extent) add(n float64) { e.given, e.held = e.given+n, e.held+n }

// A young tally holds one in youngShare of the points that it was given.
const youngShare = 3

// excess returns the factor that brings the held points within a limit, or 1. A model's scores
// grow as it learns, so they are also kept to a third of those given, and once many, to a smaller share.
func (e *extent) excess(limit, share float64) float64 {
	const young, many, slack = 100, 4000, 1.0625
	if limit = min(limit, young+e.given/youngShare, max(many, e.given*share)); e.held > limit*slack {
		return limit / e.held
	}
	return 1
}

func (t *tally) addLabelled(bin, positive int, n float32) {
	t.labelled[positive][bin] += n
	t.ofLabelled.add(float64(n))
}

func (t *tally) addPoints(bin int, n float32) {
	t.points[bin] += n
	t.ofPoints.add(float64(n))
}

// scale lowers the counts of the labelled points, and those of all points.
func (t *tally) scale(labelled, points float64) {
	if labelled < 1 {
		t.labelled[0].scale(labelled)
		t.labelled[1].scale(labelled)
		t.ofLabelled.held *= labelled
		if t.seeded *= labelled; t.seeded < 1 {
			t.seeded = 0
		}
	}
	if points < 1 {
		t.points.scale(points)
		t.ofPoints.held *= points
	}
}

// scores returns the precision, recall and rate of answering the class above a cut.
func (t *tally) scores(cut Place) (precision, recall, rate float64) {
	hits := t.labelled[1].above(cut)
	return share(hits, hits+t.labelled[0].above(cut)), share(hits, t.labelled[1].above(0)), share(t.points.above(cut), t.points.above(0))
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(part/whole, 1)
}

func (t *tally) code(p *page.Coder) {
	t.labelled[0].code(p)
	t.labelled[1].code(p)
	t.points.code(p)
	codeSums(p, &t.ofLabelled.given, &t.ofLabelled.held, &t.ofPoints.given, &t.ofPoints.held, &t.seeded)
}

func codeSums(p *page.Coder, sums ...*float64) {
	for _, sum := range sums {
		p.Float(sum)
		p.Check(*sum >= 0 && *sum < 1<<60, "a sum out of range")
	}
}
