package online_test

import (
	"fmt"
	"testing"

	"github.com/margin/margin/online"
)

// benchExamples returns too many examples for the processor to learn their
// branches by heart.
func benchExamples(n int, next source) []online.Example {
	examples := make([]online.Example, n)
	for i := range examples {
		p, label := next()
		examples[i] = online.Example{Point: p, Label: label, Importance: 1}
	}
	return examples
}

func asRows(examples []online.Example) (rows []float64, labels []string) {
	for _, e := range examples {
		rows, labels = append(rows, e.Dense...), append(labels, e.Label)
	}
	return rows, labels
}

func benchTrain(b *testing.B, c online.Config, examples []online.Example) {
	m := newModel(b, c)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i == len(examples) {
			i = 0
		}
		if _, err := m.Train(&examples[i]); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	for _, width := range []int{2, 32, 128, 1024} {
		examples := func() []online.Example { return benchExamples(min(50_000, 8<<20/width), blobs(1, width, 2, 2)) }
		b.Run(fmt.Sprintf("default/%d", width), func(b *testing.B) { benchTrain(b, online.Config{}, examples()) })
		b.Run(fmt.Sprintf("textbook svm/%d", width), func(b *testing.B) { benchTrain(b, textbookAlone, examples()) })
		b.Run(fmt.Sprintf("textbook svm unscored/%d", width), func(b *testing.B) {
			repeats := examples()
			for i := range repeats {
				repeats[i].Repeat = true
			}
			benchTrain(b, textbookAlone, repeats)
		})
		b.Run(fmt.Sprintf("textbook svm in bulk/%d", width), func(b *testing.B) {
			m := newModel(b, textbookAlone)
			rows, labels := asRows(examples())
			for b.Loop() {
				if err := m.Fit(rows, labels); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(labels)), "ns/op")
		})
	}
	b.Run("26 classes/2", func(b *testing.B) { benchTrain(b, online.Config{}, benchExamples(50_000, blobs(1, 2, 26, 4))) })
	b.Run("26 classes/32", func(b *testing.B) { benchTrain(b, online.Config{}, benchExamples(50_000, blobs(1, 32, 26, 4))) })
	b.Run("text", func(b *testing.B) { benchTrain(b, online.Config{}, benchExamples(50_000, texts(1, 2))) })
	b.Run("text, 26 classes", func(b *testing.B) { benchTrain(b, online.Config{}, benchExamples(50_000, texts(1, 26))) })
	b.Run("nonlinear/2", func(b *testing.B) {
		benchTrain(b, online.Config{Preset: online.Nonlinear}, benchExamples(50_000, rings(1)))
	})
}

func BenchmarkClassify(b *testing.B) {
	for _, width := range []int{2, 32, 1024} {
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			next := blobs(1, width, 2, 2)
			c, examples := classifier(b, trained(b, online.Config{}, 1000, next), ""), benchExamples(1024, next)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				c.Classify(examples[i%1024].Point)
			}
		})
	}
}
