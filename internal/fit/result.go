package fit

import (
	"context"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

var errTooLarge = fmt.Errorf("the file is %w, which takes up to %d points and %d values; leave out --learner exact",
	online.ErrExactLimit, online.MaxExactPoints, online.MaxExactValues)

// solve finds the exact SVM over the window, which was made to hold the whole file.
func (f *fitter) solve(ctx context.Context) (err error) {
	options := online.ExactOptions{C: f.C}
	f.Model.Look(func(v model.View) {
		f.Samples, options.Columns, options.Slots = v.Window.Samples(), v.Learner.Columns(), v.Learner.Slots()
	})
	if len(f.Samples) < f.weighty {
		return errTooLarge
	}
	f.Exact, err = online.SolveExact(ctx, f.Samples, options)
	return err
}

// Classify answers for each point: by the exact SVM if there is one, else by the champion.
func (r *Result) Classify(batch *point.Batch) (answers []wire.Answer, err error) {
	answers = slices.Grow(answers, len(batch.Points))
	if r.Exact == nil {
		err = new(model.Asker).Each(r.Model, batch, model.Question{}, func(_ int, answer *wire.Answer) error {
			answers = append(answers, *answer)
			return nil
		})
		return answers, err
	}
	r.Model.Look(func(v model.View) {
		var reader features.Reader
		for i := 0; i < len(batch.Points) && err == nil; i++ {
			var p online.Point
			p, err = v.Binder.Read(&reader, batch, i)
			got := r.Exact.Classify(p)
			answers = append(answers, wire.Answer{Label: got.Label, Score: got.Score, Learner: plot.Exact, Seen: v.Learner.Seen()})
		}
	})
	return answers, err
}

// Scene works out the picture of the model and its points.
func (r *Result) Scene(ctx context.Context) (scene *plot.Scene, err error) {
	r.Model.Look(func(v model.View) {
		subject := plot.Subject{Name: r.Model.Name(), Model: v.Learner, Samples: r.Samples, FeatureName: v.Binder.Name, Exact: r.Exact}
		if r.Exact == nil {
			subject.Samples = v.Window.Samples()
		}
		scene, err = plot.Compose(ctx, subject)
	})
	return scene, err
}
