package online_test

import (
	"testing"

	"github.com/margin/margin/online"
)

func TestNoDriftComesWhileAModelIsCalm(t *testing.T) {
	for _, preset := range []online.Preset{online.Linear, online.Tracking} {
		m, next := newModel(t, online.Config{Preset: preset}), blobs(1, 3, 3, 4)
		var calmUntil, drifts, calm int
		for i := range 20_000 {
			calmUntil = max(calmUntil, i+m.Hosted().Calm())
			p, label := next()
			if swapped := map[string]string{"0": "1", "1": "0"}[label]; i/2500%2 == 1 && swapped != "" {
				label = swapped
			}
			switch drift := teach(t, m, p, label).Drift; {
			case drift && i < calmUntil:
				t.Fatalf("%s: a drift at point %d, where none was to come before %d", preset, i, calmUntil)
			case drift:
				drifts++
			case i < calmUntil:
				calm++
			}
		}
		if drifts == 0 || preset == online.Linear && calm < 15_000 {
			t.Errorf("%s: %d drifts, and %d points foreseen as calm", preset, drifts, calm)
		}
	}
}
