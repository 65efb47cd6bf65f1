package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

type fitCmd struct {
	File string `arg:"" help:"A file of labelled points; - is standard input."`
	specifying
	Learner online.Learner `placeholder:"NAME" help:"Run only perceptron, svm, kernel or forest; or exact, which adds the exact SVM."`
	Rate    *float64       `placeholder:"R" help:"The step of the perceptron and of the svm."`
	Lambda  *float64       `placeholder:"L" help:"How strongly the svm shrinks its weights."`
	C       *float64       `name:"c" placeholder:"C" help:"For exact: the cost of a margin error (default: a hard margin, if there is one)."`
	Epochs  *epochs        `placeholder:"N" help:"Passes (default: as many as a small file needs, one over a large one, 10000 for textbook)."`
	Delay   int            `placeholder:"N" help:"Score each answer N points before its label is learned."`
	Test    string         `placeholder:"FILE" help:"Score the model on this labelled file."`
	Point   []string       `sep:"none" placeholder:"X,Y,…" help:"Classify this point. May be repeated."`
	Trace   bool           `help:"Print each update of the perceptron."`
	Plot    string         `placeholder:"F.svg|F.png" help:"Draw the model."`
	Export  string         `placeholder:"FILE" help:"Write the model, for margin model import."`
	JSON    bool           `help:"Print JSON."`
	reading
}

func (*fitCmd) Help() string {
	return `Examples:

	margin fit examples/lab.csv --preset textbook --trace
	margin fit examples/lab.csv --learner exact --plot lab.svg
	margin fit train.csv --test test.csv --export model.json`
}

func (c *fitCmd) Run(ctx context.Context) error {
	options, err := c.plan()
	if err != nil {
		return err
	}
	var out fitted
	if c.Trace && c.JSON {
		options.Trace = func(u fit.Update) { out.Trace = append(out.Trace, u) }
	} else if c.Trace {
		options.Trace = printUpdate
	}
	reading, passing := newProgress("reading", true), newProgress("passes", false)
	options.Load = c.options(reading)
	options.Progress = func(done, total int64) {
		reading.end()
		passing.set(done, total)
	}
	result, err := fit.File(ctx, c.File, options)
	reading.end()
	if passing.end(); err != nil {
		return err
	}
	out.Passes, out.Converged = result.Passes, result.Converged
	if err := c.try(ctx, result, &out); err != nil {
		return err
	}
	if err := c.save(ctx, result); err != nil {
		return err
	}
	out.Info = result.Model.Info(!c.JSON && result.Exact == nil && !small(result.Model.Scores()))
	if c.JSON {
		return out.printJSON(result.Exact)
	}
	if c.Trace {
		printf("\n")
	}
	out.print(result.Exact)
	return nil
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// plan turns the flags into options, and refuses those that make no sense together.
func (c *fitCmd) plan() (o fit.Options, err error) {
	if o.Spec, err = c.spec(); err != nil {
		return o, err
	}
	stem, _, _ := strings.Cut(filepath.Base(c.File), ".")
	if o.Name = notInName.ReplaceAllString(stem, "_"); !wire.ValidName(o.Name) || c.File == "-" {
		o.Name = "fit"
	}
	if !slices.Contains([]online.Learner{"", online.Perceptron, online.SVM, online.Kernel, online.Forest, plot.Exact}, c.Learner) {
		return o, usage("--learner %s is not perceptron, svm, kernel, forest or exact", c.Learner)
	}
	if o.Solve = c.Learner == plot.Exact; !o.Solve && c.Learner != "" {
		o.Spec.Learners, o.Spec.Champion = []online.Learner{c.Learner}, ""
		if c.Learner == online.Forest { // which brings the SVM along
			o.Spec.Champion = c.Learner
		}
	}
	if c.Rate != nil {
		o.Spec.Perceptron.Rate, o.Spec.SVM.Rate = *c.Rate, *c.Rate
	}
	if c.Lambda != nil {
		o.Spec.SVM.Lambda = c.Lambda
	}
	if c.C != nil {
		o.C = *c.C
	}
	o.Delay = c.Delay
	if c.Epochs != nil {
		o.Epochs = int(*c.Epochs)
	}
	if err := o.Spec.Validate(); err != nil {
		return o, usage("%s", err)
	}
	switch {
	case o.Spec.Preset == online.Novelty && (o.Solve || c.Delay > 0 || c.Plot != "" || o.Epochs > 1):
		return o, usage("the preset novelty learns no labels, in one pass, so --learner, --delay, --plot and --epochs do not apply")
	case c.Delay < 0:
		return o, usage("--delay must be at least 0")
	case c.Rate != nil && *c.Rate == 0:
		return o, usage("--rate must be above 0")
	case c.C != nil && (!o.Solve || !(o.C > 0)):
		return o, usage("--c takes a cost above 0, and goes with --learner exact")
	case c.Trace && !slices.Contains(o.Spec.Resolved().Learners, online.Perceptron):
		return o, usage("--trace follows the perceptron, which is not among the learners")
	case c.Export != "" && o.Solve:
		return o, usage("the exact SVM cannot go on learning, so it has no export; --json prints its weights")
	case c.Plot != "":
		_, err = pictureFormat(c.Plot)
	}
	return o, err
}

// try puts the model to the test file and the points.
func (c *fitCmd) try(ctx context.Context, result *fit.Result, out *fitted) error {
	if c.Test == "" && len(c.Point) == 0 {
		return nil
	}
	expectation := result.Model.Expectation()
	if c.Test != "" {
		report, err := evaluate(ctx, c.Test, c.reading, expectation, result.Classify)
		if err != nil {
			return err
		}
		out.Test = &report
	}
	for _, text := range c.Point {
		var batch point.Batch
		if err := batch.Decode([]byte(text), model.NewChecker(expectation).Options("", true)); err != nil {
			return fmt.Errorf("--point %s: %w", text, err)
		}
		answers, err := result.Classify(&batch)
		if err != nil {
			return fmt.Errorf("--point %s: %w", text, err)
		}
		out.Answers = append(out.Answers, answers...)
	}
	return nil
}

// save writes the picture and the export.
func (c *fitCmd) save(ctx context.Context, result *fit.Result) error {
	if c.Plot != "" {
		format, _ := pictureFormat(c.Plot) // plan has checked it
		scene, err := result.Scene(ctx)
		if err == nil {
			err = writeFile(c.Plot, 0o644, func(w io.Writer) error { return scene.Write(w, format) })
		}
		if err != nil {
			return err
		}
	}
	if c.Export == "" {
		return nil
	}
	return writeFile(c.Export, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(result.Model.Export()) })
}
