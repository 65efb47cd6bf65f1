package exact

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire/plain"
)

// exactByLibsvm returns the weights and then the bias that svm-train finds.
func exactByLibsvm(t *testing.T, samples []plain.Sample, c float64) []float64 {
	t.Helper()
	var text []byte
	for _, s := range samples {
		text = fmt.Append(text, s.Label)
		for j, x := range s.Dense {
			text = fmt.Appendf(text, " %d:%v", j+1, x)
		}
		text = append(text, '\n')
	}
	data, model := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(data, text, 0o600); err != nil {
		t.Fatal(err)
	}
	train := exec.CommandContext(t.Context(), testenv.Program(t, "svm-train"), "-t", "0", "-e", "1e-8", "-c", fmt.Sprint(c), data, model)
	if out, err := train.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	text, err := os.ReadFile(model)
	if err != nil {
		t.Fatal(err)
	}
	number := func(s string) float64 {
		x, err := strconv.ParseFloat(s, 64)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	head, vectors, _ := strings.Cut(string(text), "\nSV\n")
	words := strings.Fields(head)
	plane := make([]float64, len(samples[0].Dense)+1)
	plane[len(plane)-1] = -number(words[slices.Index(words, "rho")+1])
	for line := range strings.Lines(vectors) {
		fields := strings.Fields(line)
		for _, field := range fields[1:] {
			index, value, _ := strings.Cut(field, ":")
			plane[int(number(index))-1] += number(fields[0]) * number(value)
		}
	}
	floats.Scale(number(words[slices.Index(words, "label")+1]), plane) // its first label is its positive one
	return plane
}

func TestExactAgreesWithLibsvm(t *testing.T) {
	for seed := range uint64(5) {
		d := 2 + 2*int(seed)
		separable, overlapping := exactBlobs(seed, 100, d, 9), exactBlobs(seed, 300, d, 1.5)
		for _, c := range []struct {
			name    string
			samples []plain.Sample
			c       float64
			hard    bool
		}{
			{"separable", separable, 0, true},
			{"overlapping", overlapping, 0, false},
			{"a large C", overlapping, 10, false},
			{"no point on a margin", overlapping, 1e-4, false},
			{"duplicates", slices.Concat(overlapping, overlapping[:100], overlapping[:7]), 0, false},
			{"one point under both labels", append(slices.Clone(separable), exactSample(1, separable[0].Dense...)), 0, false},
		} {
			t.Run(fmt.Sprint(c.name, "/", d), func(t *testing.T) {
				e := exactSolve(t, c.samples, Options{C: c.c})
				if e.HardMargin != c.hard {
					t.Fatalf("hard margin: %v", e.HardMargin)
				}
				cost := e.C
				if c.hard {
					cost = 1e6
				}
				// libsvm keeps its kernel in float32, which limits its precision.
				got, want := slices.Concat(e.Weights, []float64{e.Bias}), exactByLibsvm(t, c.samples, cost)
				if floats.Distance(got, want, math.Inf(1)) > 2e-4*floats.Norm(want, 2) {
					t.Errorf("got %v, and libsvm %v", got, want)
				}
			})
		}
	}
}
