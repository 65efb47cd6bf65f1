package fit

import (
	"cmp"

	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/point"
)

const (
	// worthOverlap is the least number of points that repays a goroutine.
	worthOverlap = 64
	// maxStages is how many bound batches may wait for the learners.
	maxStages = 3
)

// A pipeline binds a batch while the learners train on the ones before, and
// leaves the model exactly as [model.Model.Learn] would.
type pipeline struct {
	model     *model.Model
	prebinder *model.Prebinder
	running   []*stage // oldest first
	spare     []*stage
	err       error
}

// A stage is a bound batch on its way through the learners.
type stage struct {
	bound model.Bound
	done  chan struct{}
	err   error
}

func newPipeline(m *model.Model) *pipeline {
	return &pipeline{model: m, prebinder: model.NewPrebinder(m)}
}

// learn teaches a batch, which it does not keep. The model may be looked at only
// after wait, which may also be the first to tell of an error.
func (p *pipeline) learn(batch *point.Batch, lesson model.Lesson) error {
	small := len(batch.Points) < worthOverlap
	if small || lesson.Watch != nil || lesson.Served != nil || !p.prebinder.Knows(batch) {
		err := p.wait()
		if err == nil {
			err = p.model.Learn(batch, lesson)
		}
		if err == nil && !small {
			p.prebinder.NoteLabels(batch)
		}
		return err
	}
	for next := 0; next < len(batch.Points) && p.err == nil; {
		s := p.free()
		var err error
		if next, err = p.prebinder.Bind(&s.bound, batch, next, lesson.Repeat); err != nil {
			return err
		}
		p.start(s)
	}
	return p.err
}

// free returns a stage that is not in use, and waits for one if need be.
func (p *pipeline) free() *stage {
	if len(p.running) == maxStages {
		p.awaitOldest()
	}
	last := len(p.spare) - 1
	if last < 0 {
		return new(stage)
	}
	s := p.spare[last]
	p.spare = p.spare[:last]
	return s
}

// start has a stage learned, after those that were started before it.
func (p *pipeline) start(s *stage) {
	var before chan struct{}
	if n := len(p.running); n > 0 {
		before = p.running[n-1].done
	}
	s.done, p.running = make(chan struct{}), append(p.running, s)
	go func() {
		defer close(s.done)
		if before != nil {
			<-before
		}
		s.err = p.prebinder.Train(&s.bound)
	}()
}

func (p *pipeline) awaitOldest() {
	s := p.running[0]
	<-s.done
	p.running, p.spare, p.err = p.running[1:], append(p.spare, s), cmp.Or(p.err, s.err)
}

// wait returns once all that was given to learn is learned.
func (p *pipeline) wait() error {
	for len(p.running) > 0 {
		p.awaitOldest()
	}
	return p.err
}
