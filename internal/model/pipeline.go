package model

import (
	"cmp"
	"strings"
	"sync"

	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/point"
)

const (
	// worthOverlap is the least number of points that repays a goroutine.
	worthOverlap = 64
	// maxStages is how many bounds may wait for the learners.
	maxStages = 4
	// A served model binds ahead only where a point has so many slots, or else binding is too little of the work.
	worthSlots = 8
	// overlapWork is about how many weights it then visits before readers get their chance: a few milliseconds.
	overlapWork = 512 * stepWork
)

// stages has the learners train on another core, on points that were bound before. They get
// the same points in the same order, so the model ends exactly as it would without.
type stages struct {
	running int
	// The trainer takes the running stages from queue, and gives them back through learned.
	queue, learned chan *stage
	// calmUntil is the number of the first point that could bring a drift, as far as is known.
	calmUntil int
	err       error
}

// A stage is a bound on its way through the learners.
type stage struct {
	bound
	lesson Lesson
	calm   int // how many points after it are sure to bring no drift
	err    error
}

var spareStages = sync.Pool{New: func() any { return new(stage) }}

// add binds a batch's points from first up to end, or fewer, and has them learned after those before. It returns the
// number of the next. The model must be locked, and may be looked at only after wait, which may be the first to tell of an error.
func (p *stages) add(m *Model, batch *point.Batch, first, end int, lesson *Lesson) (int, error) {
	if p.queue == nil {
		(*target)(m).SlotLimit() // the first call reads the learners
		p.queue, p.learned = make(chan *stage, maxStages), make(chan *stage, maxStages)
		go trainAll(p.queue, p.learned)
	} else if p.running == maxStages {
		p.awaitOldest()
	}
	s, _ := spareStages.Get().(*stage)
	next, err := s.bind(m, batch, first, end, lesson)
	s.lesson = *lesson
	p.running++
	p.queue <- s
	return next, cmp.Or(err, p.err)
}

// trainAll learns stages until there are no more. After an error it learns nothing.
func trainAll(queue <-chan *stage, learned chan<- *stage) {
	var err error
	for s := range queue {
		m := s.model
		if err == nil && s.columns > m.learner.Columns() {
			err = m.checkGrowth(s.columns, len(m.learner.Classes()), 0)
		}
		if err == nil {
			err = s.train(s.lesson)
		}
		s.err, s.calm = err, m.learner.Hosted().Calm()
		learned <- s
	}
}

func (p *stages) awaitOldest() {
	s := <-p.learned
	p.running, p.calmUntil, p.err = p.running-1, max(p.calmUntil, s.first+len(s.points)+s.calm), cmp.Or(p.err, s.err)
	s.model, s.lesson = nil, Lesson{}
	spareStages.Put(s)
}

// wait returns once all that was added is learned.
func (p *stages) wait() error {
	for p.running > 0 {
		p.awaitOldest()
	}
	if p.queue != nil {
		close(p.queue)
		p.queue = nil
	}
	return p.err
}

// mayOverlap reports whether a served model should now bind ahead, with so many points left.
func (m *Model) mayOverlap(lesson *Lesson, left int) bool {
	return lesson.overlap != nil && lesson.knownClasses && lesson.Served == nil && !m.spec.Novelty && m.lastSlots >= worthSlots &&
		left >= 2*worthOverlap && m.learner.Hosted().Calm() >= 2*worthOverlap && lesson.overlap()
}

// overlap learns some of a batch's points from first on, on two cores, and returns the number of the next.
// A drift takes a snapshot, in which binder and learners must agree, so it binds no point that could bring one.
func (m *Model) overlap(batch *point.Batch, first int, lesson *Lesson) (next int, err error) {
	m.lock()
	calm := m.learner.Hosted().Calm()
	p, step := stages{calmUntil: first + calm}, max(worthOverlap, calm/maxStages)
	end := min(len(batch.Points), first+max(2*worthOverlap, overlapWork/m.work(0, m.lastSlots)))
	for next = first; next < end && err == nil && (next == first || lesson.overlap()); {
		until := min(end, next+step)
		for until > p.calmUntil && p.running > 0 {
			p.awaitOldest()
		}
		if until > p.calmUntil {
			break
		}
		next, err = p.add(m, batch, next, until, lesson)
	}
	return next, cmp.Or(p.wait(), err)
}

// A Pipeline teaches a model that nothing else uses. It binds a batch while the learners train on
// the ones before, and leaves the model as [Model.Learn] would. After an error the model must be thrown away.
type Pipeline struct {
	model *Model
	stages
	known  spelling.Cache // each text's place in labels
	labels []string       // texts that name a class of the model
}

// NewPipeline returns a Pipeline for m.
func NewPipeline(m *Model) *Pipeline { return &Pipeline{model: m} }

// Learn teaches a batch, which it does not keep. The model may be looked at only
// after [Pipeline.Wait], which may also be the first to tell of an error.
func (p *Pipeline) Learn(batch *point.Batch, lesson Lesson) (err error) {
	small := len(batch.Points) < worthOverlap
	// Novelty reads the binder while it learns.
	if small || lesson.Watch != nil || lesson.Served != nil || p.model.spec.Novelty || !p.ownLabels(batch) {
		if err = p.Wait(); err == nil {
			err = p.model.Learn(batch, lesson)
		}
		if err == nil && !small {
			p.noteLabels(batch)
		}
		return err
	}
	p.model.lock()
	for next := 0; next < len(batch.Points) && err == nil; {
		next, err = p.add(p.model, batch, next, len(batch.Points), &lesson)
	}
	return err
}

// Wait returns once all that was given to Learn is learned.
func (p *Pipeline) Wait() error {
	defer p.model.unlock()
	return p.wait()
}

// ownLabels reports whether the batch is sure to bring no new class. It
// replaces its labels with equal ones that outlive it.
func (p *Pipeline) ownLabels(batch *point.Batch) bool {
	for i := range batch.Points {
		at := p.known.Find(batch.Points[i].Label)
		if at < 0 {
			return false
		}
		batch.Points[i].Label = p.labels[at]
	}
	return true
}

// noteLabels takes note of the labels of a batch that [Model.Learn] has just learned.
func (p *Pipeline) noteLabels(batch *point.Batch) {
	for i := range batch.Points {
		if label := batch.Points[i].Label; p.known.Find(label) < 0 {
			if _, ok := p.model.learner.Class(label); ok && p.known.Add(label, len(p.labels)) {
				p.labels = append(p.labels, strings.Clone(label))
			}
		}
	}
}
