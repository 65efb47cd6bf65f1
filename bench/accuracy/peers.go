package main

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed peers.py
var peerScript string

// peerNames are the set-ups in peers.py.
var peerNames = []string{"vw-sq", "vw-hinge", "vw-log", "river-log", "river-pa", "sklearn"}

// runPeers returns each set-up's accuracy on the stream, in percent. The peers
// are slow, so a result is kept for as long as the stream and the script stay the same.
func runPeers(dir string, s *stream) (map[string]float64, error) {
	input := must(json.Marshal(s.forPeers()))
	results := map[string]float64{}
	for _, environment := range []string{"vw", "river"} {
		cache := filepath.Join(dir, "accuracy", fmt.Sprintf("%s-%x", environment, sha256.Sum256(append(input, peerScript...))))
		output, err := os.ReadFile(cache)
		if err != nil {
			if output, err = runScript(dir, environment, input, cache); err != nil {
				return nil, fmt.Errorf("%s on %s: %w (run bench/install-peers.sh, or pass -peers '')", environment, s.name, err)
			}
		}
		if err := json.Unmarshal(output, &results); err != nil {
			return nil, fmt.Errorf("%s: %w", cache, err)
		}
	}
	return results, nil
}

func runScript(dir, environment string, input []byte, cache string) ([]byte, error) {
	cmd := exec.Command(filepath.Join(dir, environment, "bin", "python"), "-c", peerScript, environment)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(cache), 0o755); err != nil {
		return nil, err
	}
	return output, os.WriteFile(cache, output, 0o644)
}

type peerInput struct {
	Points []peerPoint `json:"points"`
	Orders [][]int     `json:"orders"`
}

type peerPoint struct {
	Columns map[int]float64   `json:"columns"` // without the missing ones
	Slots   map[int32]float64 `json:"slots"`
	Class   int               `json:"class"`
}

func (s *stream) forPeers() peerInput {
	classes := slices.Compact(slices.Sorted(slices.Values(s.labels)))
	in := peerInput{Orders: s.orders}
	for i, p := range s.points {
		q := peerPoint{map[int]float64{}, map[int32]float64{}, slices.Index(classes, s.labels[i])}
		for j, x := range p.Dense {
			if !math.IsNaN(x) {
				q.Columns[j] = x
			}
		}
		for n, slot := range p.Index {
			q.Slots[slot] = p.Value[n]
		}
		in.Points = append(in.Points, q)
	}
	return in
}
