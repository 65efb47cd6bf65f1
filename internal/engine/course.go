package engine

import (
	"cmp"
	"strings"

	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
)

const (
	// worthOverlap is the least number of points that repays a goroutine.
	worthOverlap = 64
	// maxBound is how many bound batches may wait for the learners.
	maxBound = 3
	// maxBoundValues ends a bound batch early. Narrow points can bind to wide ones.
	maxBoundValues = 1 << 17
)

// A Course teaches a model that nothing else uses meanwhile. It binds a batch
// while the learners train on the ones before, and leaves the model exactly as
// [Model.Learn] would. After an error the model must be thrown away.
type Course struct {
	model *Model
	start func(func())

	known   spelling.Cache // each text's place in labels
	labels  []string       // texts that name a class of the model
	columns int            // for which there is known to be room

	open    *bound   // being filled
	running []*bound // oldest first
	spare   []*bound
	err     error
}

// A bound holds points that are ready for the learners. It shares no memory with their batch.
type bound struct {
	points  []boundPoint
	values  []float64 // of each point, the dense values and then the sparse ones
	index   []int32
	notices []notice
	repeat  bool

	done chan struct{}
	err  error
}

type boundPoint struct {
	label         string
	importance    float64
	dense, sparse int32
}

// A notice is what the binder told its target before a point.
type notice struct {
	point int
	zeros int   // how many columns to add
	slot  int32 // the slot to forget, if zeros is 0
}

// NewCourse returns a course for m. It calls start to have a function run beside the caller.
func NewCourse(m *Model, start func(func())) *Course { return &Course{model: m, start: start} }

// Learn teaches a batch, which it does not keep. The model may be looked at only
// after [Course.Wait], which may also be the first to tell of an error.
func (c *Course) Learn(batch *point.Batch, lesson Lesson) error {
	if len(batch.Points) < worthOverlap || lesson.Watch != nil || !c.knowsLabels(batch) {
		return c.learnInTurn(batch, lesson)
	}
	var p online.Point
	for i := 0; i < len(batch.Points) && c.err == nil; i++ {
		b := c.opened(lesson.Repeat)
		if err := c.model.binder.Bind(batch, i, (*deferred)(c), &p); err != nil {
			return err
		}
		if len(p.Dense) > c.columns {
			c.checkGrowth(len(p.Dense))
		}
		from := &batch.Points[i]
		b.points = append(b.points, boundPoint{c.labels[c.known.Find(from.Label)], from.Importance, int32(len(p.Dense)), int32(len(p.Index))})
		if b.values = append(b.values, p.Dense...); len(p.Index) > 0 {
			b.values, b.index = append(b.values, p.Value...), append(b.index, p.Index...)
		}
		if c.err == nil && (i == len(batch.Points)-1 || len(b.values) > maxBoundValues) {
			c.send()
		}
	}
	return c.err
}

func (c *Course) knowsLabels(batch *point.Batch) bool {
	for i := range batch.Points {
		if c.known.Find(batch.Points[i].Label) < 0 {
			return false
		}
	}
	return true
}

// learnInTurn is the way for a batch that may bring a class, on which the limit of slots depends.
func (c *Course) learnInTurn(batch *point.Batch, lesson Lesson) error {
	if err := c.Wait(); err != nil {
		return err
	}
	if err := c.model.Learn(batch, lesson); err != nil {
		return err
	}
	for i := 0; len(batch.Points) >= worthOverlap && i < len(batch.Points); i++ {
		if label := batch.Points[i].Label; c.known.Find(label) < 0 {
			if _, ok := c.model.learner.Class(label); ok && c.known.Add(label, len(c.labels)) {
				c.labels = append(c.labels, strings.Clone(label))
			}
		}
	}
	return nil
}

func (c *Course) checkGrowth(columns int) {
	if c.Wait() == nil && columns > c.model.learner.Columns() {
		c.err = c.model.checkGrowth(columns, len(c.model.learner.Classes()), 0)
	}
	c.columns = columns
}

func (c *Course) opened(repeat bool) *bound {
	if c.open != nil {
		return c.open
	}
	if len(c.running) == maxBound {
		c.land()
	}
	b := new(bound)
	if last := len(c.spare) - 1; last >= 0 {
		b, c.spare = c.spare[last], c.spare[:last]
	}
	*b = bound{points: b.points[:0], values: b.values[:0], index: b.index[:0], notices: b.notices[:0], repeat: repeat, done: make(chan struct{})}
	c.open = b
	return b
}

// send has the open batch learned, after those that were sent before it.
func (c *Course) send() {
	b := c.open
	var turn chan struct{}
	if n := len(c.running); n > 0 {
		turn = c.running[n-1].done
	}
	c.open, c.running = nil, append(c.running, b)
	c.start(func() {
		defer close(b.done)
		if turn != nil {
			<-turn
		}
		b.err = b.teach(c.model)
	})
}

func (b *bound) teach(m *Model) error {
	values, index, notices := b.values, b.index, b.notices
	e := &m.example
	*e = online.Example{Repeat: b.repeat}
	for i, p := range b.points {
		for ; len(notices) > 0 && notices[0].point == i; notices = notices[1:] {
			if n := notices[0]; n.zeros > 0 {
				(*target)(m).AddZeroColumns(n.zeros)
			} else {
				(*target)(m).Forget(n.slot)
			}
		}
		e.Label, e.Importance = p.label, p.importance
		e.Dense, e.Value, e.Index = values[:p.dense], values[p.dense:][:p.sparse], index[:p.sparse]
		values, index = values[p.dense+p.sparse:], index[p.sparse:]
		if _, err := m.state.train(e); err != nil {
			return err
		}
	}
	return nil
}

// land waits for the oldest batch that was sent.
func (c *Course) land() {
	b := c.running[0]
	<-b.done
	c.running, c.spare, c.err = c.running[1:], append(c.spare, b), cmp.Or(c.err, b.err)
}

// Wait returns once all that was given to [Course.Learn] is learned.
func (c *Course) Wait() error {
	for len(c.running) > 0 {
		c.land()
	}
	return c.err
}

// deferred is a course as the binder sees it.
type deferred Course

func (d *deferred) AddZeroColumns(n int) {
	d.open.notices = append(d.open.notices, notice{point: len(d.open.points), zeros: n})
}

func (d *deferred) Forget(slot int32) {
	d.open.notices = append(d.open.notices, notice{point: len(d.open.points), slot: slot})
}

// SlotLimit reads nothing that the learners write, since they meet no new class.
func (d *deferred) SlotLimit() int { return (*target)(d.model).SlotLimit() }
