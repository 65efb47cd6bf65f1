package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// labelColumns names the label of each file in which it is not the usual column.
var labelColumns = map[string]string{"penguins.csv": "species"}

// read returns up to the first n points of each public file, in the file's order.
func (b bench) read(n int, files ...string) ([]*stream, error) {
	if b.data == "" {
		return nil, nil
	}
	var streams []*stream
	for _, file := range files {
		s, err := readFile(filepath.Join(b.data, file), labelColumns[file], n)
		if err != nil {
			return nil, err
		}
		s.name, _, _ = strings.Cut(file, ".")
		streams = append(streams, s)
	}
	return streams, nil
}

// readFile gives margin the features that it would make of the file itself.
func readFile(path, label string, n int) (*stream, error) {
	ctx, binder, words := context.Background(), features.New(wire.Spec{}), vocabulary{}
	set, err := load.Open(ctx, []string{path}, load.Options{Label: label, InOrder: true})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	s := &stream{}
	return s, set.Each(ctx, func(batch *point.Batch) error {
		for i := range min(len(batch.Points), n-len(s.rows)) {
			var p online.Point
			if err := binder.Bind(batch, i, s, &p); err != nil {
				return err
			}
			p = online.Point{Dense: slices.Clone(p.Dense), Index: slices.Clone(p.Index), Value: slices.Clone(p.Value)}
			s.rows = append(s.rows, row{p, words.plain(&batch.Points[i]), strings.Clone(batch.Points[i].Label)})
			s.texts = append(s.texts, textOf(&batch.Points[i]))
		}
		return nil
	})
}

// AddZeroColumns implements [features.Target].
func (s *stream) AddZeroColumns(n int) {
	for i := range s.rows {
		s.rows[i].point.Dense = append(s.rows[i].point.Dense, make([]float64, n)...)
	}
}

// Forget implements [features.Target]. These files never reach the slot limit.
func (*stream) Forget(int32) {}

// SlotLimit implements [features.Target].
func (*stream) Expect([]int32) {}

func (*stream) SlotLimit() int { return online.MaxSlots }
