package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// evaluateNovelty is [evaluate] for the preset novelty.
func evaluateNovelty(ctx context.Context, path string, o load.Options, classify func(*point.Batch) ([]wire.Answer, error)) (online.Report, error) {
	var evaluation online.NoveltyEvaluation
	_, err := load.Stream(ctx, path, o, classify, func(batch *point.Batch, answers []wire.Answer) error {
		for i, a := range answers {
			if a.Novelty == nil {
				return fmt.Errorf("the model was replaced while %s was scored", fileName(path))
			}
			if p := &batch.Points[i]; evaluation.Add(p.Label, *a.Novelty) != nil {
				return fmt.Errorf("%s line %d: the label %.40q is a third class, but novelty is scored against two; name their column with --label", fileName(path), p.Line, p.Label)
			}
		}
		return nil
	})
	if err != nil {
		return online.Report{}, err
	}
	report, err := evaluation.Report()
	if err != nil {
		err = fmt.Errorf("%s has only one label: %w", fileName(path), err)
	}
	return report, err
}

// printNoveltyInfo is [printInfo] for the preset novelty.
func printNoveltyInfo(info wire.Info) {
	printf("model %s: %s, %s, no labels: it answers with novelty\n", info.Model, count(info.Seen, "point"), count(info.FeatureCount, "feature"))
	printNotes(info.Notes)
	printf("digest %s\n", info.Digest)
}

// noveltyText writes a novelty with the digits that tell it from 1.
func noveltyText(novelty float64) string {
	for digits := 4; ; digits++ {
		if text := strconv.FormatFloat(novelty, 'f', digits, 64); text[len(text)-2:] != "99" && text[0] != '1' || digits == 16 {
			return text
		}
	}
}
