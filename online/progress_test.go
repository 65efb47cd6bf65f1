package online_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

func TestProgressSpansTheStreamAndMarksItsDrift(t *testing.T) {
	const points, flipAt = 60_000, 30_000
	m := newModel(t, online.Config{Preset: online.Linear})
	if curve := m.Progress(); curve != nil {
		t.Errorf("before any point: %v", curve)
	}
	feed(t, m, points, edited(blobs(1, 2, 2, 5), func(i int, _ *online.Point, label *string) {
		if i >= flipAt {
			*label = map[string]string{"0": "1", "1": "0"}[*label]
		}
	}))
	curve := m.Progress()
	first, last := curve[0], curve[len(curve)-1]
	if len(curve) > 193 || first.Seen > points/40 || last.Seen != points {
		t.Errorf("%d readings, from %d to %d", len(curve), first.Seen, last.Seen)
	}
	for i, name := range m.Learners() {
		within(t, string(name), float64(last.Accuracy[i]), m.Info(false).Learners[name].RecentAccuracy, 1e-4)
	}
	drifts := slices.DeleteFunc(slices.Clone(curve), func(r online.Reading) bool { return !r.Drift })
	if len(drifts) != 1 || drifts[0].Seen < flipAt || drifts[0].Seen > flipAt+1000 || drifts[0].Accuracy[1] > 0.8 {
		t.Errorf("the drifts are %+v", drifts)
	}
	loaded, err := online.Load(pagesOf(m))
	if testenv.Must(t, err); !reflect.DeepEqual(loaded.Progress(), curve) {
		t.Error("the curve did not survive a save")
	}
}
