package online_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
)

// withoutPoints are the ways in which a trained model comes to have no raw point.
var withoutPoints = map[string]func(t *testing.T, m *online.Model) *online.Model{
	"forbidden": func(_ *testing.T, m *online.Model) *online.Model {
		m.KeepPoints(false)
		return m
	},
	"imported": func(t *testing.T, m *online.Model) *online.Model {
		learned := page.Set{}
		m.Hosted().SaveLearned(learned.Put)
		copied, err := online.Load(learned)
		if err != nil {
			t.Fatal(err)
		}
		return copied
	},
}

func TestARunOfARareOrNewClassDoesNotWreckAModelWithoutPoints(t *testing.T) {
	for way, strip := range withoutPoints {
		for _, preset := range []online.Preset{online.Default, online.Linear} {
			next := steadyStreams["2% positives"](3)
			grown, test := trained(t, online.Config{Preset: preset}, 10_000, next), take(4000, next)
			for name, run := range map[string]source{
				"rare": only(next, func(_ online.Point, label string) bool { return label == "1" }),
				"new":  edited(next, func(_ int, _ *online.Point, label *string) { *label = "new" }),
			} {
				m := strip(t, clone(t, grown))
				feed(t, m, 200, run)
				atLeast(t, fmt.Sprint(way, ", ", preset, ", ", name), accuracyOn(t, m, test), accuracyOn(t, grown, test)-0.02)
			}
		}
	}
}

func TestTreesThatCannotBeRenewedAreStillJudged(t *testing.T) {
	m := trained(t, online.Config{}, 5000, rings(1))
	m.KeepPoints(false)
	before := m.Info(false).Learners[online.Forest]
	feed(t, m, 100, rings(2))
	if after := m.Info(false).Learners[online.Forest]; after.Trees != before.Trees || after.Updates < before.Updates+90 {
		t.Errorf("%+v, and before %+v", after, before)
	}
}

func TestTheLongGroveIsRenewedAfterAChangeToTracking(t *testing.T) {
	m := trained(t, online.Config{}, 30_000, rings(1))
	if err := m.SetConfig(online.Config{Preset: online.Tracking}); err != nil {
		t.Fatal(err)
	}
	before := pagesOf(m)
	feed(t, m, 15_000, rings(2))
	for key, data := range pagesOf(m) {
		if len(data) > 1000 && slices.Equal(data, before[key]) && !strings.Contains(key, "points") {
			t.Errorf("%s is as it was", key)
		}
	}
}

func TestSavesOfChangesFollowAChangeOfConfig(t *testing.T) {
	m, stored, next := newModel(t, online.Config{}), page.Set{}, rings(1)
	for _, preset := range []online.Preset{online.Default, online.Linear, online.Default, online.Tracking, online.Linear} {
		if err := m.SetConfig(online.Config{Preset: preset}); err != nil {
			t.Fatal(err)
		}
		for _, keep := range []bool{true, false} {
			feed(t, m, 1000, next)
			m.KeepPoints(keep)
			m.Save(stored.Put, false)
			if whole := pagesOf(m); !maps.EqualFunc(stored, whole, slices.Equal) {
				t.Fatalf("%s: %d pages are stored, and differ from the model's %d", preset, len(stored), len(whole))
			}
		}
		m.KeepPoints(true)
	}
}
