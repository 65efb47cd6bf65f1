// Package fit teaches a model a file, with no daemon.
package fit

import (
	"cmp"
	"context"
	"slices"

	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

const (
	textbookPasses = 10_000
	// A file is passed over until about enoughPoints were learned, at most mostPasses times.
	enoughPoints = 50_000
	mostPasses   = 100
)

// Options say what to fit, and how.
type Options struct {
	Name string
	Spec wire.Spec
	// Load reads the file. Fit adds the model's own rules to it.
	Load load.Options
	// Epochs is how many passes to make. Zero chooses.
	Epochs int
	// Delay is how many more points are answered before each one's label is learned.
	Delay int
	// Solve also solves the SVM exactly over all points, with the cost C.
	Solve bool
	C     float64
	// Trace, unless nil, is told of each update of the perceptron.
	Trace func(Update)
	// Progress, unless nil, is told of each pass after the first.
	Progress func(done, total int64)
}

// An Update is a step of the perceptron, and where it led.
type Update struct {
	Update int64 `json:"update"`
	Pass   int   `json:"pass"`
	// Point counts from 1 within the pass.
	Point       int                 `json:"point"`
	Weights     []float64           `json:"weights,omitempty"`
	Bias        float64             `json:"bias"`
	Hyperplanes []online.Hyperplane `json:"hyperplanes,omitempty"`
}

// A Result is a fitted model.
type Result struct {
	Model  *model.Model
	Passes int
	// Converged is set for a perceptron that ran alone: true if its last pass made no update.
	Converged *bool
	// Exact, and the Samples that it was solved over, are set if it was asked for.
	Exact   *online.Exact
	Samples []online.Sample
}

type fitter struct {
	Options
	Result
	point    int // within the pass
	pipeline *model.Pipeline
	delay    delay // of the first pass
	weighty  int   // points of the first pass whose importance is not 0
}

// File learns the points of a file.
func File(ctx context.Context, path string, o Options) (*Result, error) {
	f := &fitter{Options: o}
	if o.Solve {
		f.Spec.Window = new(online.MaxExactPoints)
		f.Spec.Preset = cmp.Or(f.Spec.Preset, online.Linear) // a forest would take most of the time, and give no answer
	}
	if err := f.restart(); err != nil {
		return nil, err
	}
	defer func() { _ = f.pipeline.Wait() }() // after another error
	set, err := f.firstPass(ctx, path)
	if err != nil {
		return nil, err
	}
	defer set.Close()
	if err := f.delay.release(0, f.teach); err != nil {
		return nil, err
	}
	if err := f.laterPasses(ctx, set); err != nil {
		return nil, err
	}
	if err = f.pipeline.Wait(); err == nil && o.Solve {
		err = f.solve(ctx)
	}
	return &f.Result, err
}

func (f *fitter) restart() (err error) {
	if f.pipeline != nil {
		if err := f.pipeline.Wait(); err != nil {
			return err
		}
	}
	f.point, f.Passes, f.weighty, f.delay = 0, 1, 0, delay{points: f.Delay}
	f.Model, err = model.New(f.Name, f.Spec)
	f.pipeline = model.NewPipeline(f.Model)
	return err
}

func (f *fitter) firstPass(ctx context.Context, path string) (*load.Set, error) {
	options := Teaching(f.Load, wire.Expectation{Spec: f.Spec})
	if f.Trace == nil {
		return load.FirstPass(ctx, path, options, f.learn, f.restart)
	}
	// What is traced cannot be taken back, so the order must be known first.
	set, err := load.Open(ctx, []string{path}, options)
	if err != nil {
		return nil, err
	}
	if err := set.Each(ctx, f.learn); err != nil {
		set.Close()
		return nil, err
	}
	return set, nil
}

func (f *fitter) learn(batch *point.Batch) error {
	if f.Delay > 0 && f.Passes == 1 {
		return f.delay.pass(f.Model, batch, f.teach)
	}
	return f.teach(batch, nil)
}

// teach learns a batch. Served, unless nil, holds the answers that its points got earlier.
func (f *fitter) teach(batch *point.Batch, served []string) error {
	lesson := model.Lesson{Repeat: f.Passes > 1, Served: served}
	if f.Solve && f.point+len(batch.Points) > online.MaxExactPoints {
		return errTooLarge
	}
	for i := 0; !lesson.Repeat && i < len(batch.Points); i++ {
		if batch.Points[i].Importance > 0 {
			f.weighty++
		}
	}
	if f.Trace != nil {
		lesson.WatchAll, lesson.Watch = true, f.watch
	}
	err := f.pipeline.Learn(batch, lesson)
	f.point += len(batch.Points)
	return err
}

func (f *fitter) watch(i int, outcome online.Outcome, learner *online.Model) {
	if outcome.Updated.Has(online.Perceptron) {
		p := learner.Info(true).Learners[online.Perceptron]
		f.Trace(Update{p.Updates, f.Passes, f.point + i + 1, p.Weights, p.Bias, p.Hyperplanes})
	}
}

func (f *fitter) laterPasses(ctx context.Context, set *load.Set) error {
	config := f.Spec.Resolved()
	alone := slices.Equal(config.Learners, []online.Learner{online.Perceptron})
	passes := f.Epochs
	switch {
	case config.Preset == online.Novelty: // which learns nothing from a later pass
		passes = 1
	case passes > 0:
	case config.Preset == online.Textbook:
		passes = textbookPasses
	default:
		passes = min(max(enoughPoints/max(f.weighty, 1), 1), mostPasses)
	}
	for before := int64(0); ; {
		if alone {
			if err := f.pipeline.Wait(); err != nil {
				return err
			}
			updates := f.Model.Scores().Learners[online.Perceptron].Updates
			if f.Converged, before = new(updates == before), updates; *f.Converged {
				return nil
			}
		}
		if f.Passes >= passes {
			return nil
		}
		f.point = 0
		f.Passes++
		if err := set.Each(ctx, f.learn); err != nil {
			return err
		}
		if f.Progress != nil {
			f.Progress(int64(f.Passes), int64(passes))
		}
	}
}
