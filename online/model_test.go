package online_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/margin/margin/online"
)

// badExamples gives examples by what their errors must say.
func badExamples(x []float64) map[string]online.Example {
	example := func(p online.Point, label string, importance float64) online.Example {
		return online.Example{Point: p, Label: label, Importance: importance}
	}
	slot := func(index int32, value ...float64) online.Point {
		return online.Point{Dense: x, Index: []int32{index}, Value: value}
	}
	return map[string]online.Example{
		"label is empty":       example(dense(x...), " ", 1),
		"label has 257 bytes":  example(dense(x...), strings.Repeat("a", online.MaxLabel+1), 1),
		"column 0 is infinite": example(dense(append([]float64{math.Inf(1)}, x...)...), "new", 1),
		"slot 3 is infinite":   example(slot(3, math.Inf(-1)), "0", 1),
		"slot -1":              example(slot(-1, 1), "0", 1),
		"slot 4194304":         example(slot(online.MaxSlots, 1), "0", 1),
		"but 0 values":         example(slot(1), "0", 1),
		"65537 columns":        example(dense(make([]float64, online.MaxColumns+1)...), "0", 1),
		"importance is 0":      example(dense(x...), "0", 0),
		"importance is -1":     example(dense(x...), "new", -1),
		"importance is NaN":    example(dense(x...), "0", math.NaN()),
		"importance is +Inf":   example(dense(x...), "0", math.Inf(1)),
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one with %q", err, want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, preset := range []online.Preset{online.Default, online.Textbook} {
		m := trained(t, online.Config{Preset: preset}, 10, blobs(1, 2, 2, 1))
		for want, e := range badExamples([]float64{1}) {
			_, err := m.Train(&e)
			wantError(t, err, want)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for want, c := range map[string]online.Config{
		"preset:":          {Preset: "fast"},
		"learners:":        {Learners: []online.Learner{"tree"}},
		"champion:":        {Champion: online.Kernel},
		"are one class":    {Classes: labels("Spam", "ham", "spam")},
		"classes: the":     {Classes: labels("")},
		"perceptron.rate:": {Perceptron: online.PerceptronConfig{Rate: -1}},
		"svm.rate:":        {SVM: online.SVMConfig{Rate: math.NaN()}},
		"svm.lambda: -1":   {SVM: online.SVMConfig{Lambda: new(-1.0)}},
		"svm.lambda: 500":  {Preset: online.Textbook, SVM: online.SVMConfig{Lambda: new(500.0)}},
		"kernel.budget:":   {Kernel: online.KernelConfig{Budget: 1 << 20}},
		"kernel.width:":    {Kernel: online.KernelConfig{Width: math.Inf(1)}},
	} {
		_, err := online.New(c)
		wantError(t, err, want)
	}
}

func TestConfigsThatLearnAlikeResolveAlike(t *testing.T) {
	spelledOut := online.Config{
		Preset: online.Default, Learners: []online.Learner{online.Forest, online.SVM, online.Perceptron},
		Perceptron: online.PerceptronConfig{Rate: 0.1},
	}
	if got := (online.Config{}).Resolved(); !reflect.DeepEqual(got, spelledOut.Resolved()) || !reflect.DeepEqual(got, got.Resolved()) {
		t.Errorf("%+v differs from %+v", got, spelledOut.Resolved())
	}
}

func TestNoClassAndOneClass(t *testing.T) {
	for _, label := range []string{"a", "0", "false"} {
		m := newModel(t, online.Config{Preset: online.Nonlinear})
		if _, err := m.Classify(dense(1, 2)); !errors.Is(err, online.ErrNoClass) {
			t.Errorf("an empty model: %v", err)
		}
		if _, err := m.Classifier("tree"); !errors.Is(err, online.ErrNoLearner) {
			t.Errorf("an unknown learner: %v", err)
		}
		teach(t, m, dense(0, 0), label)
		feed(t, m, 1000, func() (online.Point, string) { return dense(1, 2), label })
		for _, l := range m.Learners() {
			if a := classifier(t, m, l).Classify(dense(-50, -50)); a.Label.String() != label || !a.OneClass || a.Probability != 1 {
				t.Errorf("%s: %+v", l, a)
			}
		}
		checkAnswers(t, m, dense(1, 2))
	}
}

func TestClassesKeepTheirFirstSpelling(t *testing.T) {
	m, created := newModel(t, online.Config{}), 0
	for _, label := range []string{"Spam", "+1", "spam ", "1.0", "1", "9007199254740993", "9007199254740992", "SPAM"} {
		created += count(teach(t, m, dense(1), label).NewClass)
	}
	if want := labels("1", "9007199254740992", "9007199254740993", "Spam"); !slices.Equal(m.Classes(), want) || created != 4 {
		t.Errorf("classes = %v, of which %d were announced", m.Classes(), created)
	}
	if class, ok := m.Class("sPAM"); !ok || class.String() != "Spam" {
		t.Errorf("sPAM is of class %q", class)
	}
}

func TestFixedClasses(t *testing.T) {
	m := newModel(t, online.Config{Classes: labels("spam", "Ham")})
	_, err := m.Learn(dense(1), "spma")
	wantError(t, err, `"spma" is not one of the model's classes, ["Ham" "spam"]`)
	if teach(t, m, dense(1), "HAM"); !slices.Equal(m.Classes(), labels("Ham")) {
		t.Errorf("classes = %v", m.Classes())
	}
}

func TestClassLimit(t *testing.T) {
	m := newModel(t, online.Config{})
	for class := range online.MaxClasses {
		teach(t, m, dense(float64(class)), strconv.Itoa(class))
	}
	if _, err := m.Learn(dense(0), "more"); !errors.Is(err, online.ErrLimit) {
		t.Errorf("one class too many: %v", err)
	}
	if loaded, err := online.Load(pagesOf(m)); err != nil || digest(loaded) != digest(m) {
		t.Errorf("a full model does not load: %v", err)
	}
}

func TestLabelsDoNotChangeAccuracy(t *testing.T) {
	want := running(t, 1000, blobs(1, 4, 2, 2))
	for _, pair := range [][]string{{"true", "false"}, {"2", "4"}, {"spam", "ham"}} {
		got := running(t, 1000, edited(blobs(1, 4, 2, 2), func(_ int, _ *online.Point, label *string) { *label = pair[count(*label == "1")] }))
		// A tie goes to the greater label, and only the first points can tie.
		within(t, fmt.Sprint("accuracy with ", pair), got, want, 0.005)
	}
}

func TestImportance(t *testing.T) {
	for name, c := range lawConfigs {
		plain, padded, next, junk := newModel(t, c), newModel(t, c), blobs(1, 3, 2, 1), blobs(2, 3, 5, 100)
		for i := range 2000 {
			p, label := next()
			teach(t, plain, p, label)
			teach(t, padded, p, label)
			if p, label = junk(); i >= 500 && i < 1500 {
				if _, err := padded.Train(&online.Example{Point: p, Label: label, Importance: float64(i % 2), CountOnly: true}); err != nil {
					t.Fatal(err)
				}
			}
		}
		if !reflect.DeepEqual(plain.Info(true).Learners, padded.Info(true).Learners) || padded.Seen() != 3000 {
			t.Errorf("%s: points of no importance changed the learners, or were not counted", name)
		}
	}

	recall := func(preset online.Preset, importance float64) float64 {
		m, next := newModel(t, online.Config{Preset: preset}), blobs(1, 2, 2, 1)
		for range 5000 {
			p, label := next()
			if _, err := m.Train(&online.Example{Point: p, Label: label, Importance: math.Pow(importance, float64(count(label == "1")))}); err != nil {
				t.Fatal(err)
			}
		}
		return m.Info(false).PerClass[1].Recall
	}
	for _, preset := range []online.Preset{online.Linear, online.Default} {
		atLeast(t, "the recall gained by an importance of 5", recall(preset, 5)-recall(preset, 1), 0.15)
	}
}

func TestChampion(t *testing.T) {
	m, next, changes := newModel(t, online.Config{Preset: online.Nonlinear}), rings(1), 0
	if m.Champion() != online.SVM {
		t.Errorf("the first champion is %s", m.Champion())
	}
	for range 3000 {
		p, label := next()
		changes += count(teach(t, m, p, label).NewChampion)
	}
	if m.Champion() != online.Kernel || changes != 1 {
		t.Errorf("the champion is %s, after %d changes", m.Champion(), changes)
	}
	before := digest(m)
	if err := m.SetChampion(online.Perceptron); err != nil || classifier(t, m, "").Learner() != online.Perceptron {
		t.Errorf("the pin did not hold: %v", err)
	}
	if loaded, err := online.Load(pagesOf(m)); err != nil || loaded.Champion() != online.Perceptron {
		t.Errorf("the pin was not saved: %v", err)
	}
	if err := m.SetChampion(""); err != nil || digest(m) != before {
		t.Errorf("pinning changed the model: %v", err)
	}
}

func TestUnknownFeaturesAreIgnored(t *testing.T) {
	m := trained(t, online.Config{Preset: online.Nonlinear}, 200, blobs(1, 2, 2, 2))
	for _, l := range m.Learners() {
		c := classifier(t, m, l)
		more := online.Point{Dense: []float64{1, 2, 3}, Index: []int32{5, -1}, Value: []float64{1, 1}}
		if a, b := c.Classify(dense(1, 2)), c.Classify(more); a != b {
			t.Errorf("%s: %+v, then %+v", l, a, b)
		}
	}
}
