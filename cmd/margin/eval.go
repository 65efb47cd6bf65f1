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
	reading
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
		var anonymous point.Batch
		report, err := evaluate(ctx, c.File, &c.reading, expectation, func(batch *point.Batch) ([]wire.Answer, error) {
			// Without ids, a model that remembers what it classifies keeps none of these.
			anonymous.Columns, anonymous.Points = batch.Columns, append(anonymous.Points[:0], batch.Points...)
			for i := range anonymous.Points {
				anonymous.Points[i].ID, anonymous.Points[i].Label = "", ""
			}
			answers, err := conn.ClassifyBatch(ctx, c.name(), &anonymous, question)
			if err != nil {
				return nil, inFile(c.File, err)
			}
			question.Learner = answers[0].Learner // scores of two learners do not rank together
			return answers, nil
		})
		return show(c.JSON, report, err, printReport)
	})
}

// evaluate scores a labelled file by the answers of classify.
func evaluate(ctx context.Context, path string, r *reading, e wire.Expectation, classify func(*point.Batch) ([]wire.Answer, error)) (online.Report, error) {
	var evaluation online.Evaluation
	bar := newProgress("scoring", true)
	defer bar.end()
	_, err := load.Stream(ctx, path, fit.Asking(r.options(bar), e, true), func(batch *point.Batch) error {
		if len(batch.Points) == 0 {
			return nil
		}
		answers, err := classify(batch)
		for i := 0; err == nil && i < len(answers); i++ {
			a := &answers[i]
			evaluation.Add(batch.Points[i].Label, online.Answer{Label: a.Label, Score: a.Score, Probability: a.Probability, OneClass: a.OneClass})
		}
		return err
	})
	return evaluation.Report(), err
}
