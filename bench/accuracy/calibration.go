package main

import (
	"math"
	"slices"

	"github.com/margin/margin/online"
)

// minCalibrated is the fewest points that fill the bins of a calibration error.
const minCalibrated = 1000

// calibrated are the learners whose probabilities are judged, all in one model.
var calibrated = []online.Learner{online.Perceptron, online.SVM, online.Kernel, online.Forest}

// calibration shows the expected calibration error of each learner.
func (b bench) calibration() ([]*table, error) {
	streams, err := b.read(maxShuffled, slices.Concat(numericFiles, textFiles)...)
	if err != nil {
		return nil, err
	}
	t := &table{title: "Calibration"}
	for _, l := range calibrated {
		t.columns, t.digits = append(t.columns, code(l)), append(t.digits, 3)
	}
	for _, s := range streams {
		if len(s.rows) >= minCalibrated {
			t.add(s.name, s.calibrationErrors()...)
		}
	}
	return []*table{t}, nil
}

// calibrationErrors tests and then trains in one shuffled order, and sorts the
// probabilities into ten bins of equal width.
func (s *stream) calibrationErrors() []float64 {
	m := &model{Model: must(online.New(online.Config{Learners: calibrated}))}
	surplus := make([][10]float64, len(calibrated))
	var c online.Classifier
	for _, r := range s.sample(len(s.rows)).rows {
		for k, l := range calibrated {
			if c.Reset(m.Model, l) != nil {
				continue // the first point has no answer
			}
			a := c.Classify(r.point)
			bin := &surplus[k][min(int(10*a.Probability), 9)]
			if *bin += a.Probability; names(a, r.label) {
				*bin--
			}
		}
		m.learn(r)
	}
	errors := make([]float64, len(calibrated))
	for k := range errors {
		for _, sum := range surplus[k] {
			errors[k] += math.Abs(sum) / float64(len(s.rows))
		}
	}
	return errors
}
