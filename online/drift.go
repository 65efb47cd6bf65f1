package online

import (
	"math"

	"github.com/margin/margin/internal/page"
)

const (
	// driftEvidence is the log likelihood ratio that raises the alarm. On a
	// steady stream that happens less than once in e^driftEvidence points.
	driftEvidence = 19
	// The usual error rate is renewed every driftBlock points, from about the
	// last driftMemory.
	driftBlock, driftMemory = 64, 4096
)

// driftOdds are the rises in the odds of an error that are looked for: one for
// a change that is slight and lasts, and one for a brief, sharp one.
var (
	driftOdds    = [2]float64{3, 20}
	logDriftOdds = [2]float64{math.Log(driftOdds[0]), math.Log(driftOdds[1])}
)

// A detector notices a rise in the error rate, by cumulative sums (Page, 1954).
// The usual rate lags behind a model that improves, so that raises no alarm.
type detector struct {
	points, errors           float64 // the usual rate
	blockPoints, blockErrors int64   // not yet in it
	sums                     [2]sum
}

// A sum gathers evidence for one rise in the odds.
type sum struct {
	toll     float64 // what each point takes off the evidence; 0 until the usual rate is known
	evidence float64
	// Since the evidence was last zero: the points and errors of each of two classes.
	points, errors [2]int64
}

// add takes an answer for a class, and reports whether the stream has drifted,
// and if so whether the first two classes seem to have changed places.
func (d *detector) add(miss, class int, wild bool) (drifted, reversed bool) {
	d.blockErrors += int64(miss)
	if d.blockPoints++; d.blockPoints >= driftBlock {
		d.renew()
	}
	for i := range d.sums {
		s := &d.sums[i]
		if s.evidence += float64(miss)*logDriftOdds[i] - s.toll; s.evidence <= 0 || s.toll == 0 {
			*s = sum{toll: s.toll}
			continue
		}
		s.points[class&1]++
		// A wild value makes the answer a toss of a coin, which says nothing of sides.
		s.errors[class&1] += int64(miss * count(!wild))
		if s.evidence > driftEvidence {
			reversed = s.mostlyWrong(0) && s.mostlyWrong(1)
			*d = detector{}
			return true, reversed
		}
	}
	return false, false
}

func (s *sum) mostlyWrong(class int) bool { return 5*s.errors[class] > 3*s.points[class] }

func (d *detector) renew() {
	const fade = 1 - float64(driftBlock)/driftMemory
	d.points = d.points*fade + float64(d.blockPoints)
	d.errors = d.errors*fade + float64(d.blockErrors)
	d.blockPoints, d.blockErrors = 0, 0
	// The rate is taken on the high side, since it is only an estimate.
	rate := min(1, (d.errors+2+math.Sqrt(d.errors))/d.points)
	for i, odds := range driftOdds {
		d.sums[i].toll = math.Log(1 + rate*(odds-1))
	}
}

func (d *detector) code(p *page.Coder) {
	codeFloats(p, 0, 2*driftMemory, &d.points, &d.errors)
	codeCounts(p, &d.blockPoints, &d.blockErrors)
	for i := range d.sums {
		s := &d.sums[i]
		codeFloats(p, 0, driftEvidence, &s.toll, &s.evidence)
		codeCounts(p, &s.points[0], &s.points[1], &s.errors[0], &s.errors[1])
	}
}
