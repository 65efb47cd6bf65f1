package main

import (
	_ "embed"
	"encoding/json"
	"math"

	"github.com/margin/margin/online"
)

//go:embed forests.py
var forestScript string

// A forest is a peer of forests.py. It sits out the sets that would take it too long.
type forest struct {
	name, environment     string
	maxPoints, maxClasses int
}

var (
	adaptiveForest   = forest{"River ARF", "river", math.MaxInt, math.MaxInt}
	randomPatches    = forest{"River SRP", "river", 6000, math.MaxInt}
	refittedForest   = forest{"refitted forest", "vw", math.MaxInt, math.MaxInt}
	refittedBoosting = forest{"refitted boosting", "vw", math.MaxInt, 10}
)

func (f forest) columns() []string { return []string{f.name} }

func (f forest) results(dir string, s *stream, trials []trial) ([]scores, error) {
	if len(s.rows) > f.maxPoints || len(s.classCounts()) > f.maxClasses {
		return []scores{nil}, nil
	}
	input := struct {
		peerInput
		Peer string `json:"peer"`
	}{peerInput{s.forPeers(), trials}, f.name}
	return peerGroup{forestScript, []string{f.environment}, f.columns()}.play(dir, s.name, must(json.Marshal(input)))
}

// forests sets margin beside ensembles of trees: shuffled, with late labels and with instant ones.
func (b bench) forests() ([]*table, error) {
	sets, err := b.read(math.MaxInt,
		"banana.csv", "diamonds.csv.gz", "digits.csv", "mammography.csv", "phishing.csv", "segment.csv", "wdbc.csv")
	if err != nil {
		return nil, err
	}
	streams, err := b.publicStreams(maxEndless)
	if err != nil {
		return nil, err
	}
	whole, err := b.publicStreams(math.MaxInt)
	if err != nil {
		return nil, err
	}
	oneShuffle := func(points int) []trial { return []trial{testThenTrain(shuffle(points, 0))} }
	steady, tracking := []online.Preset{online.Default, online.Linear}, []online.Preset{online.Tracking}
	river, classic := []peer{adaptiveForest}, classicStreams(b.seed)
	return b.compare(
		comparison{"Shuffled: beside forests", sets, steady, []peer{adaptiveForest, randomPatches, refittedForest, refittedBoosting}, oneShuffle, instant},
		comparison{"Instant labels: whole streams", whole, tracking, nil, ownOrder, instant},
		comparison{"Instant labels: beside a forest", streams, tracking, river, ownOrder, instant},
		comparison{"Instant labels: classic streams", classic, tracking, river, ownOrder, instant},
		comparison{"Late labels: classic streams", classic, steady, river, ownOrder, late},
		comparison{"Late labels: beside forests", streams, steady, []peer{adaptiveForest, refittedForest, refittedBoosting}, ownOrder, late},
	)
}
