package main

import (
	"encoding/json"
	"slices"

	"github.com/margin/margin/online"
)

// learnerNames heads a column for each preset, and then for each peer.
func (b bench) learnerNames(presets []online.Preset) []string {
	var names []string
	for _, preset := range presets {
		names = append(names, code(preset))
	}
	if b.peers != "" {
		names = append(names, linearPeers.names...)
	}
	return names
}

// playAll returns the scores of the learners that learnerNames lists.
func (b bench) playAll(presets []online.Preset, s *stream, trials []trial) ([]scores, error) {
	var results []scores
	for _, preset := range presets {
		results = append(results, s.play(newModel(preset), trials))
	}
	if b.peers == "" {
		return results, nil
	}
	peers, err := linearPeers.play(b.peers, s.name, must(json.Marshal(peerInput{s.forPeers(), trials})))
	return append(results, peers...), err
}

// A comparison sets one score of some presets beside that of the peers.
type comparison struct {
	presets []online.Preset
	trials  func(points int) []trial
	score   string
}

// compare returns a table with a row for each stream. Its last column is the
// first preset's lead over that row's best peer.
func (b bench) compare(title string, c comparison, streams []*stream) (*table, error) {
	t := &table{title: title, columns: b.learnerNames(c.presets)}
	if b.peers != "" {
		t.columns = append(t.columns, "lead over the best")
	}
	for _, s := range streams {
		results, err := b.playAll(c.presets, s, c.trials(len(s.rows)))
		if err != nil {
			return nil, err
		}
		var row []float64
		for _, result := range results {
			row = append(row, result.accuracy(c.score))
		}
		if b.peers != "" {
			row = append(row, row[0]-slices.Max(row[len(c.presets):]))
		}
		t.add(s.name, row...)
	}
	t.addMean()
	return t, nil
}
