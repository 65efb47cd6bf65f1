package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/margin/margin/online"
)

// printRobustness shows what odd units and a wild value do to accuracy.
func printRobustness(streams []*stream) {
	printRow("change in accuracy", "%14s", []string{"×1e6, +1e9", "1e30 first", "1e30 tenth"})
	for _, s := range streams {
		plain := s.accuracy(online.Default)
		units := s.edited(func(_ int, x []float64) { x[0], x[1] = x[0]*1e6, x[1]+1e9 })
		printRow(s.name, "%14.2f", []float64{units.accuracy(online.Default) - plain, s.withWildValue(0) - plain, s.withWildValue(9) - plain})
	}
	fmt.Println()
}

// withWildValue returns the accuracy with 1e30 at one place of each order.
func (s *stream) withWildValue(at int) (mean float64) {
	for _, order := range s.orders {
		wild := s.edited(func(i int, x []float64) {
			if i == order[at] {
				x[0] = 1e30
			}
		})
		wild.orders = [][]int{order}
		mean += wild.accuracy(online.Default) / float64(len(s.orders))
	}
	return mean
}

// printNonlinear shows the nonlinear preset's accuracy, and each of its
// learners' expected calibration error, on the streams with over 1,000 points.
func printNonlinear(streams []*stream) {
	printRow("", "%16s", []string{"nonlinear", "ECE perceptron", "ECE svm", "ECE kernel"})
	for _, s := range streams {
		if len(s.points) > 1000 {
			fmt.Printf("%-18s%16.2f", s.name, s.accuracy(online.Nonlinear))
			for _, e := range s.calibrationErrors() {
				fmt.Printf("%16.3f", e)
			}
			fmt.Println()
		}
	}
	fmt.Println()
}

// calibrationErrors tests and then trains in the stream's first order, and
// sorts the probabilities into ten bins of equal width.
func (s *stream) calibrationErrors() []float64 {
	model := must(online.New(online.Config{Preset: online.Nonlinear}))
	learners := model.Learners()
	surplus := make([][10]float64, len(learners))
	var c online.Classifier
	for _, i := range s.orders[0] {
		for k, l := range learners {
			if c.Reset(model, l) != nil {
				continue // the first point has no answer
			}
			a := c.Classify(s.points[i])
			bin := &surplus[k][min(int(10*a.Probability), 9)]
			if *bin += a.Probability; isRight(a, s.labels[i]) {
				*bin--
			}
		}
		must(model.Learn(s.points[i], s.labels[i]))
	}
	errors := make([]float64, len(learners))
	for k := range errors {
		for _, sum := range surplus[k] {
			errors[k] += math.Abs(sum) / float64(len(s.points))
		}
	}
	return errors
}

func isRight(a online.Answer, label string) bool {
	return online.Compare(a.Label, online.ParseLabel(label)) == 0
}

// printDrift flips the labels after 100,000 points, and also runs a million
// points that do not change.
func printDrift(seed uint64) {
	g := newGenerator(seed)
	printRow("labels flipped", "%16s", []string{"before", "500 points on", "drift events", "if not flipped"})
	for _, c := range []struct {
		name string
		next source
	}{
		{"2 columns", g.blobs(2, 2, 1.5)},
		{"10, separable", g.plane(10, 0, 0)},
		{"50, noisy", g.plane(50, 0.3, 0)},
		{"words", g.words(5000, 2)},
	} {
		flipped := func(i int) (online.Point, int) {
			p, class := c.next(i)
			return p, 1 - class
		}
		model, steady := must(online.New(online.Config{})), must(online.New(online.Config{}))
		teach(model, 100_000, c.next)
		before := holdout(model, c.next)
		teach(model, 500, flipped)
		after := holdout(model, flipped)
		teach(model, 20_000, flipped)
		teach(steady, 1_000_000, c.next)
		fmt.Printf("%-18s%16.2f%16.2f%16d%16d\n", c.name, before, after, model.Info(false).Drifts, steady.Info(false).Drifts)
	}
}

func teach(model *online.Model, n int, next source) {
	for i := range n {
		p, class := next(i)
		must(model.Learn(p, strconv.Itoa(class)))
	}
}

// holdout returns the champion's accuracy on fresh points, in percent.
func holdout(model *online.Model, next source) float64 {
	c := must(model.Classifier(""))
	var e online.Evaluation
	for i := range 20_000 {
		p, class := next(i)
		e.Add(strconv.Itoa(class), c.Classify(p))
	}
	return 100 * e.Report().Accuracy
}

// partition splits streams into those with columns and those of text alone.
func partition(streams []*stream) (numeric, text []*stream) {
	isText := func(s *stream) bool { return len(s.points[0].Dense) == 0 }
	return slices.DeleteFunc(slices.Clone(streams), isText),
		slices.DeleteFunc(slices.Clone(streams), func(s *stream) bool { return !isText(s) })
}
