package main

import (
	"math"
	"slices"

	"github.com/margin/margin/online"
)

const (
	// late is the score of answers given delay points before their labels are learned.
	late  = "late"
	delay = 1000
	// maxEndless caps the two files of 200,000 points, for the sake of the peers.
	maxEndless = 20_000
)

func (b bench) late() ([]*table, error) {
	return b.inOwnOrder("Late labels", online.Default, late)
}

func (b bench) tracking() ([]*table, error) {
	return b.inOwnOrder("Instant labels", online.Preset("tracking"), instant)
}

func (b bench) inOwnOrder(title string, preset online.Preset, score string) ([]*table, error) {
	whole, err := b.read(math.MaxInt, "elec.csv", "outdoor.csv.gz", "keystroke.csv")
	if err != nil {
		return nil, err
	}
	capped, err := b.read(maxEndless, "chessboard.csv.gz", "moving_squares.csv.gz")
	if err != nil {
		return nil, err
	}
	c := comparison{[]online.Preset{preset}, ownOrder, score}
	public, err := b.compare(title+": public", c, slices.Concat(whole, capped))
	if err != nil {
		return nil, err
	}
	generated, err := b.compare(title+": generated", c, changingStreams(b.seed))
	return []*table{public, generated}, err
}

// ownOrder gives both the instant and the late score from one pass. The first
// delay points have no late answer, since no label has come by their time.
func ownOrder(points int) []trial {
	var t trial
	for i := range points {
		t.Steps = append(t.Steps, step{Test: []int{i}, Score: instant})
		if i+delay < points {
			t.Steps = append(t.Steps, step{Test: []int{i + delay}, Score: late})
		}
		t.Steps = append(t.Steps, step{Learn: []int{i}})
	}
	return []trial{t}
}
