package online

import "fmt"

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
	if len(e.Dense) != m.Columns() || len(e.Index)+len(e.Value) > 0 || e.Importance != 1 || e.CountOnly || m.scaler.Unsampled() < 1 {
		return out, false
	}
	m.oneLabel[0] = e.Label
	n, updates, last := m.alone.Repeat(e.Dense, m.oneLabel[:], &m.classes.spellings, m.positive)
	m.countRepeats(n, updates, last)
	if n == 0 {
		return out, false
	}
	return Outcome{Class: m.classes.labels[last], Updated: m.alone.set * LearnerSet(updates)}, true
}

// repeatAlone gives rows to the short way of the model's only learner, up to
// the scaler's next sample, and returns how many it learned.
func (m *Model) repeatAlone(rows []float64, labels []string) int {
	labels = labels[:max(0, min(int64(len(labels)), m.scaler.Unsampled()))]
	done, updates, last := m.alone.Repeat(rows, labels, &m.classes.spellings, m.positive)
	m.countRepeats(done, updates, last)
	return done
}

func (m *Model) countRepeats(done, updates, last int) {
	if done > 0 {
		m.scaler.Steps += int64(done)
		m.repeats += int64(done)
		m.alone.updates += int64(updates)
		m.dirty, m.lastTrained = true, last
	}
}
