package model

import (
	"fmt"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// stepWork is about how many weights are visited between two chances for a
// classify to get in: some tens of microseconds.
const stepWork = 8 << 10

// A Lesson says how a batch is learned.
type Lesson struct {
	// Repeat marks a later pass, which trains but is not scored.
	Repeat bool
	// Watch, unless nil, is told of each point that was anything but routine.
	// It runs while the model is locked.
	Watch func(point int, outcome online.Outcome, model *online.Model)
	// WatchAll extends Watch to every point.
	WatchAll bool
	// Served, unless nil, holds for each point the label answered earlier, or "".
	Served []string

	used  int64 // the bytes that all models take, without their windows
	pause func()
	// overlap, unless nil, reports whether a second core may be used, and readers kept waiting a little longer.
	overlap func() bool

	knownClasses bool // the batch brings no new class
	routine      bool // it has had no check, and ends before the first point that needs one
	unbroken     bool // no reader may get in
}

// Learn checks a batch whole, and then learns it.
func (m *Model) Learn(batch *point.Batch, lesson Lesson) error {
	if err := m.check(batch, &lesson); err != nil {
		return err
	}
	defer m.unlock()
	return m.trainChecked(batch, &lesson)
}

// check reports whether trainChecked can take every point, within every limit. It
// notes in the lesson whether all their classes are known.
func (m *Model) check(batch *point.Batch, lesson *Lesson) error {
	if lesson.used >= learningStopsAt {
		return errFull
	}
	growth, err := m.binder.Check(batch)
	if err != nil {
		return err
	}
	if err = m.checkClasses(batch, growth, lesson); err != nil {
		m.binder.Abandon()
	}
	return err
}

// checkClasses reports whether the batch's labels are allowed, and whether there
// is room for its classes and columns.
func (m *Model) checkClasses(batch *point.Batch, growth features.Growth, lesson *Lesson) error {
	used := lesson.used
	if m.spec.Preset == online.Novelty {
		return m.checkGrowth(max(growth.Columns, m.learner.Columns()), 0, used)
	}
	var labels *labelCheck
	for i := range batch.Points {
		p := &batch.Points[i]
		// The learner would parse a new class's label afresh for every point.
		if labels != nil && labels.knows(p.Label) {
			continue
		}
		if _, known := m.learner.Class(p.Label); known {
			continue
		}
		if labels == nil {
			labels = newLabelCheck(&m.spec, m.learner.Classes())
		}
		if err := labels.admit(batch, p); err != nil {
			return err
		}
	}
	if labels != nil {
		return m.checkGrowth(growth.Columns, len(labels.keys), used)
	}
	lesson.knownClasses = true
	if growth.Columns <= m.learner.Columns() {
		return nil
	}
	return m.checkGrowth(growth.Columns, len(m.learner.Classes()), used)
}

// checkGrowth reports whether there is room for so many columns and classes.
func (m *Model) checkGrowth(columns, classes int, used int64) error {
	size := m.learner.Hosted().SizeFor(columns, m.learner.Slots(), classes)
	if size > wire.MaxModelSize {
		return wire.ErrTooLarge.With("%d features and %d classes would take %d MiB, and one model may take %d",
			columns+m.learner.Slots(), classes, size>>20, wire.MaxModelSize>>20)
	}
	if used+size-m.learner.Size() > wire.MaxTotalSize {
		return errFull
	}
	return nil
}

// trainChecked binds and learns a batch that passed check. It leaves the model locked.
func (m *Model) trainChecked(batch *point.Batch, lesson *Lesson) error {
	m.settleLabelRule(batch)
	if i, err := m.trainBatch(batch, lesson); err != nil {
		return fmt.Errorf("line %d passed its check and then failed: %w", batch.Points[min(i, len(batch.Points)-1)].Line, err)
	}
	return nil
}

// trainBatch binds and learns a batch, and returns how many points it has done. It leaves the model locked.
func (m *Model) trainBatch(batch *point.Batch, lesson *Lesson) (done int, err error) {
	fill := func(i int, e *online.Example) error {
		p := &batch.Points[i]
		e.Label, e.Importance = p.Label, p.Importance
		return m.bind(lesson, batch, i, (*target)(m), &e.Point)
	}
	for m.lock(); done < len(batch.Points) && err == nil; {
		if m.mayOverlap(lesson, len(batch.Points)-done) {
			done, err = m.overlap(batch, done, lesson)
			m.worked += stepWork
		} else {
			done, err = m.train(done, min(len(batch.Points), done+worthOverlap), lesson, fill)
		}
		if done < len(batch.Points) && m.worked >= stepWork {
			m.letReadersIn(lesson)
		}
	}
	return done, err
}

func (m *Model) bind(lesson *Lesson, batch *point.Batch, i int, to features.Target, out *online.Point) error {
	if lesson.routine {
		return m.binder.BindRoutine(batch, i, to, out)
	}
	return m.binder.Bind(batch, i, to, out)
}

func (m *Model) letReadersIn(lesson *Lesson) {
	m.worked = 0
	m.step.Unlock()
	if lesson.pause != nil {
		lesson.pause()
	}
	m.step.Lock()
}

// train is the one training loop. It gives the points from first up to end to the learners and the window, after
// fill has set each one's features, label and importance. It returns the number of the next. The model must be locked.
func (m *Model) train(first, end int, lesson *Lesson, fill func(i int, e *online.Example) error) (int, error) {
	e := &m.example
	// The example points into the message, which must not be kept alive.
	defer func() { m.lastSlots, *e = len(e.Index), online.Example{} }()
	e.Repeat = lesson.Repeat
	for i := first; i < end; i++ {
		if lesson.Served != nil {
			e.Served = lesson.Served[i]
		}
		if err := fill(i, e); err != nil {
			return i, err
		}
		e.CountOnly = e.Importance == 0
		outcome, err := m.learner.Train(e)
		if err != nil {
			return i, err
		}
		if !e.Repeat && !e.CountOnly && m.spec.Preset != online.Novelty {
			m.window.Add(&e.Point, outcome.Class)
		}
		if outcome.NewClass {
			m.limit.classes = 0
		}
		if lesson.Watch != nil && (lesson.WatchAll || outcome.NewClass || outcome.NewChampion || outcome.Drift) {
			lesson.Watch(i, outcome, m.learner)
		}
		if lesson.unbroken {
			continue
		}
		if m.worked += m.work(len(e.Dense), len(e.Index)); m.worked > stepWork && i+1 < end {
			m.letReadersIn(lesson)
		}
	}
	return end, nil
}

// work estimates the cost of a point, in weights visited.
func (m *Model) work(columns, slots int) int { return (32 + columns + 8*slots) * m.classCount() }

func (m *Model) classCount() int {
	if m.limit.classes == 0 {
		m.limit = slotLimit{classes: max(2, len(m.learner.Classes()))}
	}
	return m.limit.classes
}

// target is a model as its binder sees it.
type target Model

func (t *target) AddZeroColumns(n int) {
	t.window.AddZeroColumns(t.learner.Columns(), n)
	t.learner.AddZeroColumns(n)
}

func (t *target) Forget(slot int32) {
	t.window.Forget(slot)
	t.learner.Forget(slot)
}

func (t *target) Expect(slots []int32) { t.learner.Hosted().Expect(slots) }

// slotLimit holds what the limit on slots depends on.
type slotLimit struct {
	classes int // 0 if not yet counted
	perSlot int64
}

// SlotLimit lets slots take half of what a model may, which leaves room for
// classes and columns that come later. Past it, the binder reuses slots.
func (t *target) SlotLimit() int {
	const sample = 1 << 20
	classes := (*Model)(t).classCount()
	if t.limit.perSlot == 0 {
		t.limit.perSlot = max(1, (t.learner.Hosted().SizeFor(0, sample, classes)-t.learner.Hosted().SizeFor(0, 0, classes))/sample)
	}
	return int(min(online.MaxSlots, wire.MaxModelSize/2/t.limit.perSlot))
}
