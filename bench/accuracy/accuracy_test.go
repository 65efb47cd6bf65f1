package main

import (
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
)

func TestPublicSets(t *testing.T) {
	streams, err := readPublic(testenv.Data(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	floors := map[string]float64{"phishing": 87, "wdbc": 93, "sms": 98.1, "banana": 88}
	for _, s := range streams {
		preset := online.Default
		if s.name == "banana" {
			preset = online.Nonlinear
		}
		if floor, ok := floors[s.name]; ok && s.accuracy(preset) < floor {
			t.Errorf("%s: accuracy %.2f is below %v", s.name, s.accuracy(preset), floor)
		}
		if len(s.points) <= 1000 {
			continue
		}
		for learner, e := range s.calibrationErrors() {
			if e >= 0.05 {
				t.Errorf("%s: learner %d has a calibration error of %.3f", s.name, learner, e)
			}
		}
	}
}
