package online_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/margin/margin/online"
)

var labPoints = []online.Point{dense(-3, 3), dense(-5, 2), dense(2, 4), dense(3, 2)}

func TestLab(t *testing.T) {
	// Whichever side the first label is taken for, the greater one ends up positive.
	for _, c := range []struct {
		first, second string
		sign          float64
	}{{"1", "-1", 1}, {"0", "-1", 1}, {"spam", "ham", 1}, {"ham", "spam", -1}, {"2", "4", -1}, {"false", "true", -1}} {
		m := newModel(t, online.Config{Preset: online.Textbook})
		for pass := range 10_000 {
			for i, p := range labPoints {
				e := online.Example{Point: p, Label: []string{c.first, c.second}[i/2], Importance: 1, Repeat: pass > 0}
				if _, err := m.Train(&e); err != nil {
					t.Fatal(err)
				}
			}
		}
		info := m.Info(true)
		for learner, want := range map[online.Learner][]float64{
			online.Perceptron: {-0.5, -0.1, 0},
			online.SVM:        {-0.38987422, -0.05357053, -0.007},
		} {
			l := info.Learners[learner]
			for i, got := range append(l.Weights, l.Bias) {
				within(t, fmt.Sprint(c.first, " first: ", learner, " ", i), got, c.sign*want[i], 5e-9)
			}
		}
		if info.Seen != 4 || info.Repeats != 39_996 || info.Learners[online.Perceptron].Updates != 2 {
			t.Errorf("%s first: %+v", c.first, info)
		}
	}
}

func TestLabTrace(t *testing.T) {
	m := newModel(t, online.Config{Preset: online.Textbook})
	var trace []string
	for i := range 8 {
		if teach(t, m, labPoints[i%4], []string{"1", "-1"}[i%4/2]).Updated.Has(online.Perceptron) {
			l := m.Info(true).Learners[online.Perceptron]
			trace = append(trace, fmt.Sprintf("%d %.8f %.8f", i+1, l.Weights, l.Bias))
		}
	}
	want := []string{"1 [-0.30000000 0.30000000] 0.10000000", "3 [-0.50000000 -0.10000000] 0.00000000"}
	if !slices.Equal(trace, want) {
		t.Errorf("trace = %q", trace)
	}
}

func TestPointOnTheBoundaryIsPositive(t *testing.T) {
	for _, order := range [][]string{{"0", "1"}, {"1", "0"}} {
		m := newModel(t, online.Config{Preset: online.Textbook})
		teach(t, m, dense(-1), order[0])
		teach(t, m, dense(1), order[1])
		if a := classifier(t, m, online.Perceptron).Classify(dense(0)); a.Score != 0 || a.Label.String() != "1" {
			t.Errorf("labels %v: %+v", order, a)
		}
	}
}

// The weights carry their shrinking in a factor, which is folded in now and then.
func TestTextbookSVMMatchesThePlainLoop(t *testing.T) {
	const rate, lambda = 0.05, 0.1
	m := newModel(t, online.Config{Preset: online.Textbook, SVM: online.SVMConfig{Rate: rate, Lambda: new(lambda)}})
	w, next := make([]float64, 21), sides(1, 20, 0.3)
	for range 10_000 {
		p, label := next()
		teach(t, m, p, label)
		x, y, score := append(slices.Clone(p.Dense), 1), map[string]float64{"true": 1, "false": -1}[label], 0.0
		for j := range x {
			score += w[j] * x[j]
		}
		for j := range x {
			if j < 20 {
				w[j] *= 1 - 2*rate*lambda
			}
			if y*score < 1 {
				w[j] += rate * y * x[j]
			}
		}
	}
	l := m.Info(true).Learners[online.SVM]
	for j, got := range append(l.Weights, l.Bias) {
		within(t, fmt.Sprint("weight ", j), got, w[j], 1e-10)
	}
}

func TestALearnerAloneLearnsWhatItDoesInCompany(t *testing.T) {
	for _, l := range []online.Learner{online.Perceptron, online.SVM} {
		alone := newModel(t, online.Config{Preset: online.Textbook, Learners: []online.Learner{l}})
		both, next := newModel(t, online.Config{Preset: online.Textbook}), sides(1, 20, 0.5)
		for i := range 5000 {
			p, label := next()
			e := online.Example{Point: p, Label: label, Importance: 1, Repeat: i > 100}
			if i%500 == 499 {
				p.Dense[0] = []float64{math.NaN(), math.Inf(1)}[i/500%2]
			}
			a, errAlone := alone.Train(&e)
			b, errBoth := both.Train(&e)
			if a.Updated.Has(l) != b.Updated.Has(l) || (errAlone == nil) != (errBoth == nil) {
				t.Fatalf("%s at point %d: %+v, %v; in company %+v, %v", l, i, a, errAlone, b, errBoth)
			}
		}
		if a, b := alone.Info(true), both.Info(true); !reflect.DeepEqual(a.Learners[l], b.Learners[l]) || a.Repeats != b.Repeats {
			t.Errorf("alone %+v\nin company %+v", a, b)
		}
	}
}
