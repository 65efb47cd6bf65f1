package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"

	"github.com/margin/margin/online"
)

//go:embed rare.py
var rareScript string

const rareSplits = 5

// A rareJob is a set of two classes, and some splits of it. It is the input of rare.py.
type rareJob struct {
	Columns [][]float64 `json:"columns"`
	Rare    []bool      `json:"rare"`
	Splits  []step      `json:"splits"`
}

// rare shows how well scores rank a rare class: on the last third of a shuffle, after the rest.
func (b bench) rare() ([]*table, error) {
	streams, err := b.read(math.MaxInt, "mammography.csv")
	if err != nil || streams == nil {
		return nil, err
	}
	s, presets := streams[0], []online.Preset{online.Default, online.Linear}
	job := newRareJob(s)
	t := &table{title: "A rare class", columns: b.learnerNames(presets, nil), digits: []int{3, 3, 3}}
	var boosted [][]float64
	if b.peers != "" {
		t.columns = append(t.columns, "histogram boosting")
		output, err := peerGroup{script: rareScript}.output(b.peers, "vw", s.name, must(json.Marshal(job)))
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(output, &boosted); err != nil {
			return nil, fmt.Errorf("the output of rare.py: %w", err)
		}
	}
	for k, split := range job.Splits {
		var isRare []bool
		for _, i := range split.Test {
			isRare = append(isRare, job.Rare[i])
		}
		var row []float64
		for _, preset := range presets {
			row = append(row, averagePrecision(s.scoresAfter(preset, split), isRare))
		}
		if boosted != nil {
			row = append(row, averagePrecision(boosted[k], isRare))
		}
		t.add(fmt.Sprint("split ", k+1), row...)
	}
	t.addMean()
	return []*table{t}, nil
}

func newRareJob(s *stream) (job rareJob) {
	counts, n := s.classCounts(), len(s.rows)
	for _, r := range s.rows {
		job.Columns, job.Rare = append(job.Columns, r.plain.Dense), append(job.Rare, counts[r.label] < n/2)
	}
	for seed := range rareSplits {
		order := shuffle(n, seed)
		job.Splits = append(job.Splits, step{Learn: order[:2*n/3], Test: order[2*n/3:]})
	}
	return job
}

// scoresAfter returns the score of each test point. It is positive for the label that sorts last.
func (s *stream) scoresAfter(preset online.Preset, split step) (scores []float64) {
	m := newModel(preset)
	for _, i := range split.Learn {
		m.learn(s.rows[i])
	}
	for _, i := range split.Test {
		scores = append(scores, must(m.Classify(s.rows[i].point)).Score)
	}
	return scores
}

// averagePrecision returns the mean, over the wanted points, of the share that
// is wanted among the points that score at least as high.
func averagePrecision(scores []float64, wanted []bool) float64 {
	var precisions []float64
	for i, least := range scores {
		if !wanted[i] {
			continue
		}
		var found, taken float64
		for j, score := range scores {
			if score >= least {
				if taken++; wanted[j] {
					found++
				}
			}
		}
		precisions = append(precisions, found/taken)
	}
	return mean(precisions)
}
