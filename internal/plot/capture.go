package plot

import (
	"context"
	"errors"
	"fmt"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

const (
	// MaxPoints is the most points drawn. Of more, a fair sample is.
	MaxPoints = 5000
	// A model up to copyBytes is copied, and read at leisure. A larger one is
	// read in place, which costs only a score for each point.
	copyBytes = 2 << 20
	// exactWork is about a quarter of a second, and ample for two features.
	exactWork = 250e6
)

// A Subject is what to draw.
type Subject struct {
	Name string
	// Model is not read if Exact is set.
	Model *online.Model
	// Samples are oldest first. They must not change afterwards.
	Samples []online.Sample
	// FeatureName may be nil.
	FeatureName func(int) string
	// Exact, if set, was solved over these Samples, and is drawn alone.
	Exact *online.Exact
	Options
}

// Options vary a picture. All are optional.
type Options struct {
	// Learner takes the lead in place of the champion.
	Learner online.Learner
	// NoExact leaves out the exact SVM, which is otherwise solved and drawn for
	// two classes that a line divides in a plane.
	NoExact bool
	// Rough traces curves on a coarser grid, for a picture that is redrawn often.
	Rough bool
	// Previous is the last picture of a moving model. Its axes are kept while
	// they still suit, so that the lines move and the frame does not.
	Previous *Scene
}

// Captured holds all that a picture needs, and nothing of the live model.
type Captured struct {
	subject Subject
	pages   page.Set // a copy of the model, or else
	sketch  *sketch  // what was read from it
	err     error
}

// Capture reads a model quickly, changing nothing. The model may go on
// learning as soon as it returns.
func Capture(s Subject) *Captured {
	if s.Exact != nil {
		s.Model = nil
	}
	names := [2]string{"x1", "x2"}
	for i := range min(2, s.columns()) {
		if s.FeatureName != nil {
			names[i] = s.FeatureName(i)
		}
	}
	s.FeatureName = func(i int) string { return names[i] }
	c := &Captured{subject: s}
	c.subject.Model = nil
	if s.Model != nil && s.Model.Size() <= copyBytes {
		c.pages = page.Set{}
		s.Model.Hosted().SaveLearned(c.pages.Put)
	} else {
		c.sketch, c.err = newSketch(s)
	}
	return c
}

// Compose works out the picture. Call it once.
func (c *Captured) Compose(ctx context.Context) (*Scene, error) {
	s, k, err := c.subject, c.sketch, c.err
	if c.pages != nil {
		if s.Model, err = online.Load(c.pages); err == nil {
			k, err = newSketch(s)
		}
	}
	if err == nil && s.Exact == nil && !s.NoExact && k.scene.SuitsExact() {
		err = k.solve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("plot: %w", err)
	}
	return &k.scene, nil
}

// Compose works out the picture of a model that nothing else is changing.
func Compose(ctx context.Context, s Subject) (*Scene, error) { return Capture(s).Compose(ctx) }

// SuitsExact reports whether the exact SVM would be a rival to the lines drawn.
func (s *Scene) SuitsExact() bool {
	return (s.View == Plane || s.View == Strip) && len(s.Classes) == 2 && !curved(s.Learner)
}

func (k *sketch) solve(ctx context.Context) error {
	exact, err := online.SolveExact(ctx, k.samples, online.ExactOptions{Work: exactWork, Columns: k.columns})
	switch {
	case errors.Is(err, online.ErrExactClasses), errors.Is(err, online.ErrExactLimit):
		return nil
	case err != nil:
		return err
	case !exact.Converged:
		k.note("The exact SVM would take too long, and is left out.")
	case exact.MarginWidth == 0:
		k.ring(exact, k.inPlane)
	default:
		k.divide(exactLearner(exact), false)
		k.ring(exact, k.inPlane)
	}
	return nil
}

func (s Subject) columns() int {
	switch {
	case s.Exact != nil:
		return len(s.Exact.Fill)
	case s.Model != nil:
		return s.Model.Columns()
	}
	return 0
}
