package main

import (
	_ "embed"
	"encoding/json"
	"math"
	"strings"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
)

//go:embed text.py
var textScript string

var textPeers = peerGroup{textScript, []string{"fasttext", "vw"}, []string{"fastText", "fastText, pairs, 25 passes", "TF-IDF, LinearSVC"}}

// lastFifth is the score on a set's last fifth, after the first four are learned.
const lastFifth = "last fifth"

func (b bench) text() ([]*table, error) {
	streams, err := b.read(math.MaxInt, "banking77.csv.gz", "zh_waimai.csv.gz", "sms.tsv")
	if err != nil {
		return nil, err
	}
	t := &table{title: "Text", columns: []string{code(online.Default)}}
	if b.peers != "" {
		t.columns = append(t.columns, textPeers.names...)
	}
	for _, s := range streams {
		cut := len(s.rows) * 4 / 5
		split := step{Learn: span(0, cut), Test: span(cut, len(s.rows)), Score: lastFifth}
		row := []float64{s.play(newModel(online.Default), []trial{{Steps: []step{split}}}).accuracy(lastFifth)}
		if b.peers != "" {
			results, err := textPeers.play(b.peers, s.name, s.forTextPeers(split))
			if err != nil {
				return nil, err
			}
			for _, result := range results {
				row = append(row, result.accuracy(lastFifth))
			}
		}
		t.add(s.name, row...)
	}
	t.addMean()
	return []*table{t}, nil
}

func (s *stream) forTextPeers(split step) []byte {
	input := struct {
		step
		Texts  []string `json:"texts"`
		Labels []string `json:"labels"`
	}{step: split, Texts: s.texts}
	for _, r := range s.rows {
		input.Labels = append(input.Labels, r.label)
	}
	return must(json.Marshal(input))
}

func textOf(p *point.Point) string {
	var text strings.Builder
	for _, field := range p.Fields {
		text.WriteString(field.Text + " ")
	}
	return text.String()
}
