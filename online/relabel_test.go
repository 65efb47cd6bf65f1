package online_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

var classPresets = []online.Preset{online.Default, online.Linear, online.Tracking, online.Nonlinear, online.Textbook}

func renamed(points []labelled, from, to string) []labelled {
	points = slices.Clone(points)
	for i := range points {
		if points[i].label == from {
			points[i].label = to
		}
	}
	return points
}

func TestMergedClassesAnswerAsIfTaughtAsOne(t *testing.T) {
	for name, next := range map[string]source{"3 blobs": blobs(1, 4, 3, 2.5), "8 blobs": blobs(2, 10, 8, 3), "texts": texts(3, 5)} {
		apart, held := take(6000, next), renamed(take(3000, next), "0", "2")
		for _, preset := range classPresets[:4] {
			t.Run(fmt.Sprint(name, preset), func(t *testing.T) {
				t.Parallel()
				one := trained(t, online.Config{Preset: preset}, len(apart), replayed(renamed(apart, "0", "2")))
				m := trained(t, online.Config{Preset: preset}, len(apart), replayed(apart))
				var recent []online.Sample
				for _, p := range apart[4000:] {
					recent = append(recent, online.Sample{Point: p.Point, Label: online.ParseLabel(p.label)})
				}
				testenv.Must(t, m.Relabel("0", "2", recent))
				atLeast(t, "accuracy", accuracyOn(t, m, held), accuracyOn(t, one, held)-0.02)
				got, want := m.Info(false), one.Info(false)
				if within(t, "the model's own accuracy", got.Accuracy, want.Accuracy, 0.06); got.PerClass[1].Count != want.PerClass[1].Count || !slices.Equal(got.Classes, want.Classes) {
					t.Errorf("got %+v, want the counts of %+v", got.PerClass, want.PerClass)
				}
			})
		}
	}
}

// The new label sorts on the other side, which turns the lone score round.
func TestRenamingChangesNoAnswer(t *testing.T) {
	for _, preset := range classPresets {
		for _, classes := range []int{1, 2, 4} {
			next := blobs(4, 3, classes, 2)
			m := trained(t, online.Config{Preset: preset}, 1500, next)
			before := classifier(t, clone(t, m), "")
			testenv.Must(t, m.Relabel("0", "zero", nil))
			after := classifier(t, m, "")
			for _, p := range take(200, next) {
				want, got := before.Classify(p.Point), after.Classify(p.Point)
				if want.Label.String() == "0" {
					want.Label = online.ParseLabel("zero")
				}
				if got.Label != want.Label || got.Probability != want.Probability {
					t.Fatalf("%s, %d classes: got %+v, want %+v", preset, classes, got, want)
				}
			}
		}
	}
}

func TestRetiringATypoGivesBackTwoClasses(t *testing.T) {
	for _, preset := range classPresets {
		next := blobs(5, 3, 2, 3)
		m, held := trained(t, online.Config{Preset: preset}, 3000, next), take(2000, next)
		before := accuracyOn(t, m, held)
		p, _ := next()
		teach(t, m, p, "typo")
		feed(t, m, 100, next)
		testenv.Must(t, m.Retire("typo"))
		info := m.Info(true)
		if svm := info.Learners[online.SVM]; len(info.Classes) != 2 || len(svm.Weights) != 3 || svm.Hyperplanes != nil || len(info.Confusion) != 2 {
			t.Errorf("%s: got %+v", preset, info)
		}
		atLeast(t, "accuracy", accuracyOn(t, m, held), before-0.01)
		feed(t, m, 1000, next)
		atLeast(t, "accuracy later", accuracyOn(t, m, held), before-0.01)
	}
}

func TestRetiredClassComesBackOnlyWhenTaught(t *testing.T) {
	for _, preset := range classPresets {
		next := blobs(6, 4, 4, 4)
		m := trained(t, online.Config{Preset: preset}, 3000, next)
		testenv.Must(t, m.Retire("1"))
		others := only(next, func(_ online.Point, label string) bool { return label != "1" })
		atLeast(t, "accuracy on the others", accuracyOn(t, m, take(1000, others)), 0.97)
		if feed(t, m, 500, others); slices.Contains(m.Classes(), online.ParseLabel("1")) {
			t.Errorf("%s: the class is back", preset)
		}
		feed(t, m, 3000, next)
		atLeast(t, "accuracy on all", accuracyOn(t, m, take(1000, next)), 0.95)
	}
}

func TestRefusedChangeOfClassesChangesNothing(t *testing.T) {
	m := trained(t, online.Config{}, 50, blobs(7, 2, 1, 1))
	before := digest(m)
	for want, err := range map[error]error{
		online.ErrUnknownClass: m.Relabel("nobody", "0", nil),
		online.ErrLastClass:    m.Retire("0"),
		online.ErrLimit:        m.Relabel("0", fmt.Sprintf("%02000s", "x"), nil),
	} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if err := m.SetConfig(online.Config{Classes: labels("a", "b")}); err == nil || digest(m) != before {
		t.Errorf("the model changed, with the error %v", err)
	}
}
