package main

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peers.py
var peerScript string

// A peerGroup is a script, the environments that it runs in, and the set-ups that it reports on.
type peerGroup struct {
	script              string
	environments, names []string
}

var linearPeers = []peer{peerGroup{
	peerScript, []string{"vw", "river"},
	[]string{"VW squared", "VW hinge", "VW logistic", "River logistic", "River PA", "scikit-learn"},
}}

func (g peerGroup) columns() []string { return g.names }

func (g peerGroup) results(dir string, s *stream, trials []trial) ([]scores, error) {
	return g.play(dir, s.name, must(json.Marshal(peerInput{s.forPeers(), trials})))
}

// play returns the scores of each of g.names, given the script's input on a set.
func (g peerGroup) play(dir, set string, input []byte) ([]scores, error) {
	byName := map[string]scores{}
	for _, name := range g.names {
		byName[name] = scores{}
	}
	for _, environment := range g.environments {
		output, err := g.output(dir, environment, set, input)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(output) {
			var result struct {
				Peer, Score string
				tally
			}
			if err := json.Unmarshal(line, &result); err != nil {
				return nil, fmt.Errorf("the output of %s on %s: %w", environment, set, err)
			}
			byName[result.Peer].add(result.Score, result.tally)
		}
	}
	var results []scores
	for _, name := range g.names {
		results = append(results, byName[name])
	}
	return results, nil
}

// output returns what the script prints. The peers are slow, so that is kept for
// as long as the input and the script stay the same.
func (g peerGroup) output(dir, environment, set string, input []byte) ([]byte, error) {
	cache := filepath.Join(dir, "accuracy", fmt.Sprintf("%s-%x", environment, sha256.Sum256(append(input, g.script...))))
	if output, err := os.ReadFile(cache); err == nil {
		return output, nil
	}
	fmt.Fprintf(os.Stderr, "running the peers in %s on %s\n", environment, set)
	cmd := exec.Command(filepath.Join(dir, environment, "bin", "python"), "-c", g.script, environment)
	// The script forks, which is safe only while it has one thread.
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w (run bench/install-peers.sh, or pass -peers '')", environment, set, err)
	}
	if err := os.MkdirAll(filepath.Dir(cache), 0o755); err != nil {
		return nil, err
	}
	return output, os.WriteFile(cache, output, 0o644)
}

type peerInput struct {
	Points []peerPoint `json:"points"`
	Trials []trial     `json:"trials"`
}

type peerPoint struct {
	Columns map[int]float64   `json:"columns"` // without the missing ones
	Slots   map[int32]float64 `json:"slots"`
	Class   int               `json:"class"` // counted in the order of their first points
}

func (s *stream) forPeers() []peerPoint {
	var points []peerPoint
	classes := map[string]int{}
	for _, r := range s.rows {
		if _, ok := classes[r.label]; !ok {
			classes[r.label] = len(classes)
		}
		q := peerPoint{map[int]float64{}, map[int32]float64{}, classes[r.label]}
		for j, x := range r.plain.Dense {
			if isKnown(x) {
				q.Columns[j] = x
			}
		}
		for n, slot := range r.plain.Index {
			q.Slots[slot] = r.plain.Value[n]
		}
		points = append(points, q)
	}
	return points
}
