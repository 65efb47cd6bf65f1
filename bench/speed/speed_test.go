package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func TestSummariseJudgesTheMedianRatio(t *testing.T) {
	runs := func(goal target, accuracy float64, ours ...float64) []pair {
		return each(ours, func(value float64) pair {
			return pair{"", figure{value, perSecond, accuracy, 0}, "peer", figure{1e6, perSecond, 0.9, 0}, goal}
		})
	}
	for want, same := range map[string][]pair{
		"| 3.00 M/s, 90.0% | peer | 1.00 M/s, 90.0% | 3.00x (1.00–9.00) | ≥ 2x | yes |": runs(target{least: 2}, 0.9, 9e6, 1e6, 3e6),
		"| 1.50x (1.00–9.00) | ≥ 2x | **no** |":                                         runs(target{least: 2}, 0.9, 9e6, 1e6, 1.5e6),
		"| ≤ 1.15x | **no** |":                                                          runs(target{most: 1.15}, 0.9, 1.2e6),
		"| ≥ 2x | **less accurate** |":                                                  runs(target{least: 2, asAccurate: true}, 0.89, 3e6),
		"| 200 MB |  |  |  | ≤ 150 MB | **no** |":                                       {{ours: figure{value: 200, unit: megabytes}, target: target{most: 150}}},
	} {
		if got := summarise("work", same); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want it to end in %s", got, want)
		}
	}
}

func TestASideThatLearnedNothingFailsItsRow(t *testing.T) {
	d := narrow.generate("test", 1000)
	guess := row{"guess", func(*scope) round {
		return func(*scope) []pair {
			d.score("the guesser", slices.Repeat([]string{"1"}, d.points))
			return nil
		}
	}}
	if _, err := guess.run(1); err == nil || !strings.Contains(err.Error(), "no better than chance") {
		t.Fatalf("got %v", err)
	}
}

// The first 80,000 pairs of words in the SMS Spam Collection hold 7,700 different words and 41,000 different pairs.
func TestTextIsAsVariedAsRealText(t *testing.T) {
	d := text.generate("test", 80_000/(text.width-1))
	words, pairs := map[int32]bool{}, map[[2]int32]bool{}
	for i := range d.points {
		for j, word := range d.indices(i)[1:] {
			words[word], pairs[[2]int32{d.indices(i)[j], word}] = true, true
		}
	}
	t.Log(len(words), "words and", len(pairs), "pairs")
	if len(words) < 7_000 || len(words) > 14_000 || len(pairs) < 37_000 || len(pairs) > 45_000 {
		t.Error("want 7,000 to 14,000 words, and 37,000 to 45,000 pairs")
	}
}

func TestEveryFormatHoldsTheSamePoints(t *testing.T) {
	d := manyClasses.generate("test", 100)
	for _, f := range []format{asJSON, asCSV, asLIBSVM} {
		i := 0
		for _, m := range d.batches(f, 30) {
			var batch point.Batch
			if err := batch.Decode(m.Data, point.Options{Format: m.Format}); err != nil {
				t.Fatal(err)
			}
			for _, p := range batch.Points {
				if !slices.Equal(p.Values, d.vector(i)) || p.Label != d.label(i) {
					t.Fatalf("%s: point %d is %+v", f, i, p)
				}
				i++
			}
		}
		if i != d.points {
			t.Errorf("%s: got %d points, want %d", f, i, d.points)
		}
	}
}
