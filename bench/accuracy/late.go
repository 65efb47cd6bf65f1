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
	return b.inOwnOrder("Instant labels", online.Tracking, instant)
}

func (b bench) inOwnOrder(title string, preset online.Preset, score string) ([]*table, error) {
	public, err := b.publicStreams(maxEndless)
	if err != nil {
		return nil, err
	}
	presets := []online.Preset{preset}
	return b.compare(
		comparison{title + ": public", public, presets, linearPeers, ownOrder, score},
		comparison{title + ": generated", changingStreams(b.seed), presets, linearPeers, ownOrder, score},
	)
}

// publicStreams returns the sets that have an order of their own, with up to n points of the two longest.
func (b bench) publicStreams(n int) ([]*stream, error) {
	whole, err := b.read(math.MaxInt, "elec.csv", "outdoor.csv.gz", "keystroke.csv")
	if err != nil {
		return nil, err
	}
	capped, err := b.read(n, "chessboard.csv.gz", "moving_squares.csv.gz")
	return slices.Concat(whole, capped), err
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
