package main

import (
	"context"
	"fmt"
	"slices"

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
Average precision is that of decide.class, or else of the rarer of two classes.
With the preset novelty, the rarer class marks the outliers, and is the answer above a novelty of 0.99.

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
	evaluation := online.Evaluation{Labels: e.Labels}
	if watched := e.Spec.Decide.Class; watched != nil {
		if at := slices.IndexFunc(e.Classes, func(class online.Label) bool { return class.Key() == e.Labels.Parse(watched.String()).Key() }); at >= 0 {
			evaluation.Watched = &e.Classes[at]
		} else {
			note(fmt.Sprintf("decide.class is %q, which the model has not learned", watched))
		}
	}
	bar := newProgress("scoring", true)
	defer bar.end()
	if e.Spec.Preset == online.Novelty {
		return evaluateNovelty(ctx, path, fit.Asking(r.options(bar), e, true), classify)
	}
	_, err := load.Stream(ctx, path, fit.Asking(r.options(bar), e, true), classify, func(batch *point.Batch, answers []wire.Answer) error {
		for i := range answers {
			a := &answers[i]
			answer := online.Answer{Label: a.Label, Score: a.Score, Probability: a.Probability, OneClass: a.OneClass}
			if a.Risk != nil {
				answer.Risk = *a.Risk
			}
			evaluation.Add(batch.Points[i].Label, answer)
		}
		return nil
	})
	report := evaluation.Report()
	if err == nil {
		bar.end()
		err = checkTestLabels(path, report, e.Labels.Apply(e.Classes))
	}
	return report, err
}

// checkTestLabels tells of labels that are no class of the model, whose points can
// only be wrong. If all are so, the score would mean nothing.
func checkTestLabels(path string, report online.Report, classes []online.Label) error {
	var known, unknown []string
	for _, class := range classes {
		known = append(known, class.String())
	}
	points := int64(0)
	for i, label := range report.Classes {
		if !slices.ContainsFunc(classes, func(class online.Label) bool { return class.Key() == label.Key() }) && report.PerClass[i].Count > 0 {
			unknown, points = append(unknown, label.String()), points+report.PerClass[i].Count
		}
	}
	finding := fmt.Sprintf("%s: the labels %s are not among the model's classes, %s", fileName(path), point.List(unknown), point.List(known))
	if points == report.Points {
		return fmt.Errorf("%s; write them as the model learned them, or name the right column with --label", finding)
	}
	if points > 0 {
		note(fmt.Sprintf("%s, so %d of %d points can only be wrong", finding, points, report.Points))
	}
	return nil
}
