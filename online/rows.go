package online

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
)

// Fit makes one pass over many dense points, which lie one after another in
// rows, with a label each. It is [Model.Train] with [Example.Repeat] for each in
// turn, so nothing is scored, and it is quickest for a lone textbook learner of
// two classes. At an error the rows before the one that it names stay learned.
func (m *Model) Fit(rows []float64, labels []string) error {
	width := len(rows) / max(1, len(labels))
	if width*len(labels) != len(rows) {
		return fmt.Errorf("%d values do not make %d rows of one width", len(rows), len(labels))
	}
	for i := 0; i < len(labels); i++ {
		if m.alone != nil && width == m.Columns() {
			if i += m.repeatAlone(rows[i*width:], labels[i:]); i == len(labels) {
				break
			}
		}
		e := Example{Point: Point{Dense: rows[i*width:][:width]}, Label: labels[i], Importance: 1, Repeat: true}
		if _, err := m.Train(&e); err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
	}
	return nil
}

// trainAlone tries [Model.repeatAlone] for one example.
func (m *Model) trainAlone(e *Example) (out Outcome, done bool) {
	l := &m.members[0]
	before := l.updates
	done = len(e.Dense) == m.Columns() && len(e.Index)+len(e.Value) == 0 && e.Importance == 1 &&
		m.repeatAlone(e.Dense, []string{e.Label}) == 1
	return Outcome{Updated: l.set * LearnerSet(l.updates-before)}, done
}

// repeatAlone is the short way for one textbook learner to repeat plain rows of
// two classes. It stops before the first row that needs more than that, and
// returns how many it learned.
func (m *Model) repeatAlone(rows []float64, labels []string) (done int) {
	t, s := m.alone, &m.scaler
	if len(t.planes) > 1 {
		return 0
	}
	p, last, sides := &t.planes[0], m.lastTrained, [2]float64{m.side(0), m.side(1)}
	weights := p.columns
	labels = labels[:max(0, min(int64(len(labels)), s.next-s.steps-1))] // up to the scaler's next sample
	for ; done < len(labels); done++ {
		class, dense := m.classes.recall(labels[done]), rows[done*len(weights):][:len(weights)]
		if class == noClass {
			break
		}
		var product float64
		if len(dense) < shortVector { // dot's own test, without its call
			product = shortDot(dense, weights)
		} else {
			product = floats.Dot(dense, weights)
		}
		// A missing or infinite value shows in the score. A huge one matters only
		// if it is to be added to the weights.
		side := sides[class&1]
		if margin := side * (product*t.factor + p.bias); margin >= t.margin && margin < maxValue {
			t.decay()
		} else if abs(margin) < maxValue && isModest(dense) {
			t.decay()
			t.moveColumns(p, side*t.rate, dense)
			m.members[0].updates++
		} else {
			break
		}
		last = class
	}
	s.steps += int64(done)
	m.repeats += int64(done)
	m.dirty, m.lastTrained = m.dirty || done > 0, last
	return done
}
