package main

import (
	"context"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

type evalCmd struct {
	modelArg
	File    string         `arg:"" help:"A file of labelled points; - is standard input."`
	Learner online.Learner `placeholder:"NAME" help:"Score this learner, not the champion."`
	asking
	remote
}

func (*evalCmd) Help() string {
	return `It prints accuracy, each class's precision and recall, the confusion matrix and, for two classes, AUC.

Examples:

	margin eval blobs examples/blobs.csv
	margin eval churn held-out.csv --json`
}

func (c *evalCmd) Run(ctx context.Context) error {
	return c.with(func(conn *client.Client) error {
		expectation, err := conn.Expectation(ctx, c.name())
		if err != nil {
			return err
		}
		question := client.Question{Learner: c.Learner}
		report, err := evaluate(ctx, c.File, reading(c.asking), expectation, func(batch *point.Batch) ([]wire.Answer, error) {
			// Without ids, a model that remembers what it classifies keeps none of these.
			for i := range batch.Points {
				batch.Points[i].ID = ""
			}
			answers, err := conn.ClassifyBatch(ctx, c.name(), &point.Batch{Columns: batch.Columns, Points: batch.Points}, question)
			if err == nil && question.Learner == "" {
				question.Learner = answers[0].Learner // scores of two learners do not rank together
			}
			return answers, inFile(c.File, err)
		})
		return show(c.JSON, report, err, printReport)
	})
}

// evaluate scores a labelled file by the answers of classify.
func evaluate(ctx context.Context, path string, r reading, e wire.Expectation, classify func(*point.Batch) ([]wire.Answer, error)) (online.Report, error) {
	var evaluation online.Evaluation
	bar := newProgress("scoring", true)
	defer bar.end()
	_, err := load.Stream(ctx, path, fit.Asking(r.options(bar), e, true), classify, func(batch *point.Batch, answers []wire.Answer) error {
		for i := range answers {
			a := &answers[i]
			evaluation.Add(batch.Points[i].Label, online.Answer{Label: a.Label, Score: a.Score, Probability: a.Probability, OneClass: a.OneClass})
		}
		return nil
	})
	return evaluation.Report(), err
}
