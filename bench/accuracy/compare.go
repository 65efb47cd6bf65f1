package main

import (
	"math"
	"slices"

	"github.com/margin/margin/online"
)

// A peer is one or more learners that are not margin.
type peer interface {
	columns() []string
	// results has an item for each column, which is nil if that learner sits the set out.
	results(dir string, s *stream, trials []trial) ([]scores, error)
}

// installed returns the peers, unless they are to be left out.
func (b bench) installed(peers []peer) []peer {
	if b.peers == "" {
		return nil
	}
	return peers
}

// learnerNames heads a column for each preset, and then for each peer.
func (b bench) learnerNames(presets []online.Preset, peers []peer) []string {
	var names []string
	for _, preset := range presets {
		names = append(names, code(preset))
	}
	for _, p := range b.installed(peers) {
		names = append(names, p.columns()...)
	}
	return names
}

// playAll returns the scores of the learners that learnerNames lists.
func (b bench) playAll(presets []online.Preset, peers []peer, s *stream, trials []trial) ([]scores, error) {
	var results []scores
	for _, preset := range presets {
		results = append(results, s.play(newModel(preset), trials))
	}
	for _, p := range b.installed(peers) {
		theirs, err := p.results(b.peers, s, trials)
		if err != nil {
			return nil, err
		}
		results = append(results, theirs...)
	}
	return results, nil
}

// A comparison sets one score of some presets beside that of some peers.
type comparison struct {
	title   string
	streams []*stream
	presets []online.Preset
	peers   []peer
	trials  func(points int) []trial
	score   string
}

// compare returns a table for each comparison, with a row for each stream. Its
// last column is the first preset's lead over that row's best peer.
func (b bench) compare(comparisons ...comparison) ([]*table, error) {
	var tables []*table
	for _, c := range comparisons {
		t := &table{title: c.title, columns: b.learnerNames(c.presets, c.peers)}
		hasPeers := len(t.columns) > len(c.presets)
		if hasPeers {
			t.columns = append(t.columns, "lead over the best")
		}
		for _, s := range c.streams {
			results, err := b.playAll(c.presets, c.peers, s, c.trials(len(s.rows)))
			if err != nil {
				return nil, err
			}
			var row []float64
			for _, result := range results {
				row = append(row, result.accuracy(c.score))
			}
			if hasPeers {
				row = append(row, row[0]-slices.Max(slices.DeleteFunc(slices.Clone(row[len(c.presets):]), math.IsNaN)))
			}
			t.add(s.name, row...)
		}
		t.addMean()
		tables = append(tables, t)
	}
	return tables, nil
}
