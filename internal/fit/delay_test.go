package fit

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// The library, driven by hand, is the reference. The file is several batches long.
func TestADelayScoresEachAnswerBeforeItsLabelIsLearned(t *testing.T) {
	const n = 30_000
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("a,b,label\n")
	points, labels := make([]online.Point, n), make([]string, n)
	for i := range points {
		a, b := float64(random.IntN(2001)-1000), float64(random.IntN(2001)-1000)
		points[i], labels[i] = online.Point{Dense: []float64{a, b}}, fmt.Sprint(a > 0 == (i/3000%2 == 0))
		text = fmt.Appendf(text, "%g,%g,%s\n", a, b, labels[i])
	}
	file, spec := testenv.File(t, "flips.csv", string(text)), wire.Spec{Config: online.Config{Preset: online.Textbook}}
	accuracy := map[int]float64{}
	for _, delay := range []int{0, 1, 1000, 2 * n} {
		reference, err := online.New(spec.Config)
		if err != nil {
			t.Fatal(err)
		}
		served, right := make([]string, n), 0
		for i := range n + delay {
			if i < n {
				served[i] = "none"
				if answer, err := reference.Classify(points[i]); err == nil {
					served[i] = answer.Label.String()
				}
				if served[i] == labels[i] {
					right++
				}
			}
			if due := i - delay; due >= 0 {
				if _, err := reference.Train(&online.Example{Point: points[due], Label: labels[due], Importance: 1, Served: served[due]}); err != nil {
					t.Fatal(err)
				}
			}
		}
		result, err := File(t.Context(), file, Options{Name: "m", Spec: spec, Epochs: 1, Delay: delay, Load: load.Options{InOrder: true}})
		if err != nil {
			t.Fatal(err)
		}
		got := result.Model.Scores()
		if accuracy[delay] = got.Accuracy; got.Seen != n || got.Accuracy != float64(right)/n {
			t.Errorf("delay %d: seen %d with accuracy %v, want %v", delay, got.Seen, got.Accuracy, float64(right)/n)
		}
	}
	if accuracy[1000] > accuracy[0]-0.1 || accuracy[2*n] != 0 {
		t.Errorf("the accuracy at each delay is %v", accuracy)
	}
}
