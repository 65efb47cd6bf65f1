package main

import "github.com/margin/margin/online"

const (
	// maxShuffled caps the points of a set, for the sake of the peers.
	maxShuffled = 12_000
	// A small set is shuffled again, up to maxShuffles times, until there are enoughAnswers.
	maxShuffles   = 10
	enoughAnswers = 5000
)

// instant is the score of answers given just before their labels are learned.
const instant = "instant"

var (
	shuffledPresets = []online.Preset{online.Default, online.Nonlinear}

	numericFiles = []string{
		"banana.csv", "diamonds.csv.gz", "digits.csv", "heart_scale", "iris.csv", "mammography.csv",
		"penguins.csv", "phishing.csv", "segment.csv", "wdbc.csv", "wine.csv",
	}
	textFiles = []string{"sms.tsv", "zh_waimai.csv.gz"}
)

func (b bench) shuffled() ([]*table, error) {
	numeric, err := b.read(maxShuffled, numericFiles...)
	if err != nil {
		return nil, err
	}
	text, err := b.read(maxShuffled, textFiles...)
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, group := range []struct {
		title   string
		streams []*stream
	}{{"public numbers", numeric}, {"public text", text}, {"generated", steadyStreams(b.seed)}} {
		t, err := b.compare("Shuffled: "+group.title, comparison{shuffledPresets, shuffles, instant}, group.streams)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func shuffleCount(points int) int { return min(maxShuffles, (enoughAnswers+points-1)/points) }

func shuffles(points int) []trial {
	var trials []trial
	for seed := range shuffleCount(points) {
		trials = append(trials, testThenTrain(shuffle(points, seed)))
	}
	return trials
}

func testThenTrain(order []int) trial {
	var t trial
	for _, i := range order {
		t.Steps = append(t.Steps, step{Test: []int{i}, Score: instant}, step{Learn: []int{i}})
	}
	return t
}
