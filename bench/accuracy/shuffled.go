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
	steadyPresets = []online.Preset{online.Default, online.Linear, online.Nonlinear}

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
	return b.compare(
		comparison{"Shuffled: public numbers", numeric, steadyPresets, linearPeers, shuffles, instant},
		comparison{"Shuffled: public text", text, steadyPresets, linearPeers, shuffles, instant},
		comparison{"Shuffled: generated", steadyStreams(b.seed), steadyPresets, linearPeers, shuffles, instant},
	)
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
