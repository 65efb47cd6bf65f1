package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

type classifyCmd struct {
	modelArg
	File    string         `arg:"" optional:"" help:"A file of points, whose labels are ignored; - is standard input."`
	Point   []string       `sep:"none" placeholder:"X,Y,…" help:"A point, as a row or as JSON. May be repeated."`
	Learner online.Learner `placeholder:"NAME" help:"Ask this learner, not the champion."`
	Explain bool           `help:"Add every class's probability, and the features that weighed most."`
	asking
	remote
}

func (*classifyCmd) Help() string {
	return `It prints CSV with the columns label, score and probability, after id where the points have one.
A model that gives risk, unsure or novelty has those columns too; with --point, unsure is there only if an answer is.

Examples:

	margin classify blobs --point=-4,1
	margin classify spam --point '{"text":"free prize"}' --explain --json
	margin classify churn customers.csv > answers.csv`
}

func (c *classifyCmd) Run(ctx context.Context) error {
	if c.File != "" && len(c.Point) > 0 {
		return usage("give a file of points or --point, not both")
	}
	if c.File == "" && len(c.Point) == 0 {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return usage("give a file of points, or --point")
		}
		c.File = "-"
	}
	question := client.Question{Learner: c.Learner, Explain: c.Explain}
	return c.with(func(conn *client.Client) error {
		out := answerPrinter{json: c.JSON, explain: c.Explain}
		if c.File == "" {
			answers, err := c.askPoints(ctx, conn, question)
			return errors.Join(out.print(answers), err)
		}
		expectation, err := conn.Expectation(ctx, c.name())
		if err != nil {
			return err
		}
		out.unsure = expectation.Spec.Decide.Unsure > 0
		bar := newProgress("classifying", true)
		bar.enabled = bar.enabled && !term.IsTerminal(int(os.Stdout.Fd()))
		defer bar.end()
		_, err = load.Stream(ctx, c.File, fit.Asking(reading(c.asking).options(bar), expectation, false), func(batch *point.Batch) ([]wire.Answer, error) {
			answers, err := conn.ClassifyBatch(ctx, c.name(), batch, question)
			return answers, inFile(c.File, err)
		}, func(_ *point.Batch, answers []wire.Answer) error { return out.print(answers) })
		return err
	})
}

// askPoints returns the answers up to the first error. It only classifies, which may be all that the user is allowed.
func (c *classifyCmd) askPoints(ctx context.Context, conn *client.Client, question client.Question) (all []wire.Answer, err error) {
	for _, text := range c.Point {
		answers, err := conn.ClassifyMessage(ctx, c.name(), client.Message{Data: []byte(text)}, question)
		if err != nil {
			return all, err
		}
		all = append(all, answers...)
	}
	return all, nil
}

func fileName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// inFile names the file that a daemon's "line 7" is about.
func inFile(path string, err error) error {
	if err != nil && strings.HasPrefix(err.Error(), "line ") {
		return fmt.Errorf("%s %w", fileName(path), err)
	}
	return err
}
