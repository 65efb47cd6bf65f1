package online

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// lagShare sets how fast the queue is worked off: each point brings one more
	// turn for each 1/lagShare of all points that is queued.
	lagShare = 16
	// refitWork is how many lessons each point may cost a young model in starting over.
	refitWork = 32
	// Starting over costs about columnWork lessons for each of the first costlyColumns, whose covariance is learned anew.
	columnWork, costlyColumns = 8, 128
	// doubtedEvery is how many points pass for each that is let in despite doubt,
	// and repairTurns how many turns then undo what harm it does.
	doubtedEvery, repairTurns = 100, 16
)

// A schedule is what a steady model needs, beside its memory, to teach points out of their order.
type schedule struct {
	turns     float64 // a part of a turn that is owed
	draws     int64   // of learned points, at random
	refit     int64   // the lessons saved up for starting over
	doubtedAt int64   // the step at which a doubted point was last let in
}

func (s *schedule) code(p *page.Coder) {
	learner.CodeFloats(p, 0, 1, &s.turns)
	learner.CodeCounts(p, &s.draws, &s.refit, &s.doubtedAt)
}

// KeepPoints says whether the model may keep raw points, as it does at first.
// Without them it cannot replay any, and is less steady when labels come sorted.
func (m *Model) KeepPoints(keep bool) {
	if m.memory.off == keep {
		m.memory.clear()
		m.memory.off, m.dirty = !keep, true
		m.configureMembers()
	}
}

// plan decides when the steady learners get a point, and reports whether that is now.
// A point in doubt is set aside, and one in a run waits for its class's turn.
func (m *Model) plan(p *Point, class int, importance float64, doubted bool) (now bool) {
	memory := &m.memory
	switch {
	case memory.off && doubted:
		return m.timeForDoubted()
	case doubted:
		kept := memory.copyOf(p, importance)
		kept.class, kept.step = uint16(class), m.watch.step
		memory.setAside(kept)
		return false
	}
	m.mix.add(class)
	switch {
	case memory.off:
		return !m.mix.scarce(class) && (len(m.mix.classes) > 1 || !m.mix.inRuns())
	case m.mix.inRuns() || m.mix.scarce(class):
		memory.queue(class, memory.copyOf(p, importance))
		return false
	}
	memory.keep(class, p, importance, m.mix.step)
	return true
}

// timeForDoubted reports whether it is time to learn a point despite doubt.
func (m *Model) timeForDoubted() bool {
	if m.watch.step < m.schedule.doubtedAt+doubtedEvery {
		return false
	}
	m.schedule.doubtedAt = m.watch.step
	return true
}

// replay teaches from the memory, after a point has come.
func (m *Model) replay() {
	memory, s := &m.memory, &m.schedule
	if memory.aside.points > 0 && m.watch.step > m.watch.doubtAt+doubtedEvery && m.timeForDoubted() {
		p := memory.popDoubted()
		m.queueDoubted(p)
		m.teachKept(int(p.class), memory.take(int(p.class)))
		s.turns += repairTurns
	}
	young := memory.whole && m.mix.inRuns() && m.mix.step <= int64(mostQueued.points) && memory.size() <= int64(mostQueued.bytes)
	if young {
		s.refit += refitWork
	}
	switch work := int64(memory.learned.points + memory.queued.points + columnWork*min(m.Columns(), costlyColumns)); {
	case len(m.mix.classes) == 1: // there is nothing to tell it from yet
	case young && s.refit >= work:
		s.refit -= work
		m.startOver()
	case memory.queued.points > 0 && m.canTakeTurns():
		s.turns += 1 + lagShare*float64(memory.queued.points)/m.mix.total
	}
	for ; s.turns >= 1; s.turns-- {
		m.takeTurn()
	}
	for memory.queued.exceeds(mostQueued) {
		class := memory.most(func(c *classMemory) int { return c.queued })
		if p := memory.take(class); len(m.mix.classes) > 1 {
			m.teachKept(class, p)
		}
	}
	if !young {
		memory.trim()
	}
}

// canTakeTurns reports whether the classes that have a point in the memory make
// up most of the stream. After an import they may not, and the others' turns would pass empty.
func (m *Model) canTakeTurns() bool {
	var held float64
	for k := range m.memory.classes {
		if len(m.memory.classes[k].points.Items()) > 0 {
			held += m.mix.classes[k].count
		}
	}
	return held > usualShare*m.mix.total
}

// queueDoubted has a point that was set aside wait for its turn.
func (m *Model) queueDoubted(p keptPoint) {
	raw, class := p.point(), int(p.class)
	m.mix.classes[class].count++
	m.mix.total++
	m.memory.queue(class, p)
	m.look(&raw, class)
	m.setLesson(class, p.importance, false)
	m.teach(pupils{once: true})
}

// takeTurn teaches a point of the class whose turn it is: one that waits, or else one that is learned.
func (m *Model) takeTurn() {
	class := m.mix.turn()
	switch c := &m.memory.classes[class]; {
	case c.queued > 0:
		m.teachKept(class, m.memory.take(class))
	case c.learned() > 0:
		m.schedule.draws++
		m.teachKept(class, &c.points.Items()[vec.Scramble(uint64(m.schedule.draws))%uint64(c.learned())])
	}
}

// startOver teaches every point afresh, with the classes in turn. In a first
// batch that is sorted by class no share is known in time, and what was learned
// before the last class came would mislead.
func (m *Model) startOver() {
	for i := range m.members {
		if l := &m.members[i]; l.steady {
			l.Reshape(learner.Change{Kind: learner.Afresh, Shape: m.shape()})
			l.challenge = challenge{} // or the same points would count again
		}
	}
	for k := range m.mix.classes {
		m.mix.classes[k].credit = 0
	}
	m.memory.requeue()
	for range m.memory.queued.points {
		m.takeTurn()
	}
}

// teachKept gives a point of the memory to the steady learners.
func (m *Model) teachKept(class int, p *keptPoint) { m.teachAgain(class, p, pupils{steady: true}) }

// teachAgain gives some learners a point that has been scored before.
func (m *Model) teachAgain(class int, p *keptPoint, to pupils) {
	// Were it to keep its time, a clock would tell the latest run from the others.
	now := p.point()
	if len(m.scaler.Clocks) > 0 {
		m.present = append(m.present[:0], p.dense...)
		now.Dense = m.scaler.AdvanceClocks(m.present)
	}
	m.look(&now, class)
	m.challengeLeader(class)
	m.setLesson(class, p.importance, true)
	m.teach(to)
}
