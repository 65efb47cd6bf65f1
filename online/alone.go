package online

// repeatAlone is the short way for the commonest work of a library: further
// passes of one textbook learner over plain rows of two classes. It changes
// nothing, and is not done, if the point needs more than that.
func (m *Model) repeatAlone(e *Example, class int) (updated LearnerSet, done bool) {
	t, s := m.alone, &m.scaler
	p := &t.planes[0]
	if len(t.planes) > 1 || len(e.Dense) != len(p.columns) || len(e.Index)+len(e.Value) > 0 ||
		e.Importance != 1 || s.steps+1 >= s.next {
		return 0, false
	}
	// A missing or infinite value shows in the score. A huge one matters only if
	// it is to be added to the weights.
	side := m.side(class)
	margin := side * (dot(e.Dense, p.columns)*t.factor + p.bias)
	short := margin < t.margin
	if !(abs(margin) < maxValue) || short && !isModest(e.Dense) {
		return 0, false
	}
	s.steps++
	m.repeats++
	m.dirty, m.lastTrained = true, class
	if t.decay(); !short {
		return 0, true
	}
	t.moveColumns(p, side*t.rate, e.Dense)
	m.members[0].updates++
	return m.members[0].set, true
}
