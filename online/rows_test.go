package online_test

import (
	"math"
	"strings"
	"testing"

	"github.com/margin/margin/online"
)

var textbookAlone = online.Config{Preset: online.Textbook, Learners: []online.Learner{online.SVM}}

func TestFitIsTrainOnEachRow(t *testing.T) {
	for _, c := range []online.Config{textbookAlone, {}} {
		for _, width := range []int{2, 20} {
			examples := benchExamples(3000, edited(blobs(1, width, 2, 2), func(i int, p *online.Point, label *string) {
				switch i {
				case 700, 701:
					p.Dense[1] = math.NaN()
				case 900:
					*label += ".0"
				case 2500:
					p.Dense[0] = 1e200
				case 2800:
					*label = "third"
				}
			}))
			bulk, single := newModel(t, c), newModel(t, c)
			if err := bulk.Fit(asRows(examples)); err != nil {
				t.Fatal(err)
			}
			for _, e := range examples {
				e.Repeat = true
				if _, err := single.Train(&e); err != nil {
					t.Fatal(err)
				}
			}
			if digest(bulk) != digest(single) {
				t.Errorf("%+v at width %d: Fit and Train differ", c, width)
			}
		}
	}
}

func TestFitRefusesBadRows(t *testing.T) {
	m := trained(t, textbookAlone, 1000, blobs(1, 2, 2, 2))
	for want, rows := range map[string][]float64{
		"3 values do not make 2 rows": {1, 2, 3},
		"row 1: column 0 is infinite": {1, 2, math.Inf(1), 4},
	} {
		if err := m.Fit(rows, []string{"0", "1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := m.Fit(nil, nil); err != nil || m.Info(false).Repeats != 1 {
		t.Errorf("got %v and %d repeats, want only the row before the bad one", err, m.Info(false).Repeats)
	}
}
