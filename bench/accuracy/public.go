package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// publicSets lists the public files. Those with no shuffles keep their order.
var publicSets = []struct {
	file, label string
	shuffles    int
}{
	{"banana.csv", "", 10},
	{"digits.csv", "", 10},
	{"elec.csv", "", 0},
	{"heart_scale", "", 10},
	{"iris.csv", "", 10},
	{"mammography.csv", "", 10},
	{"penguins.csv", "species", 10},
	{"phishing.csv", "", 10},
	{"segment.csv", "", 10},
	{"wdbc.csv", "", 10},
	{"wine.csv", "", 10},
	{"sms.tsv", "", 0},
}

func readPublic(dir string) ([]*stream, error) {
	var streams []*stream
	for _, set := range publicSets {
		s, err := readFile(filepath.Join(dir, set.file), set.label)
		if err != nil {
			return nil, err
		}
		streams = append(streams, s.shuffled(set.shuffles))
	}
	return streams, nil
}

// readFile turns a file into features as margin does. The peers get the same ones.
func readFile(path, label string) (*stream, error) {
	ctx, binder := context.Background(), features.New(wire.Spec{})
	set, err := load.Open(ctx, []string{path}, load.Options{Label: label, InOrder: true})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	s := &stream{name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	return s, set.Each(ctx, func(batch *point.Batch) error {
		for i := range batch.Points {
			var p online.Point
			if err := binder.Bind(batch, i, s, &p); err != nil {
				return err
			}
			s.add(p, strings.Clone(batch.Points[i].Label))
		}
		return nil
	})
}

// AddZeroColumns implements [features.Target].
func (s *stream) AddZeroColumns(n int) {
	for i := range s.points {
		s.points[i].Dense = append(s.points[i].Dense, make([]float64, n)...)
	}
}

// Forget implements [features.Target]. These files never reach the slot limit.
func (*stream) Forget(int32) {}

// SlotLimit implements [features.Target].
func (*stream) SlotLimit() int { return online.MaxSlots }
