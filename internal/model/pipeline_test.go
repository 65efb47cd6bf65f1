package model

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func TestAPipelineLeavesWhatLearnWould(t *testing.T) {
	for seed, preset := range []online.Preset{"", online.Textbook, online.Nonlinear} {
		random, spec := rand.New(rand.NewPCG(uint64(seed), 7)), wire.Spec{Config: online.Config{Preset: preset}}
		piped, _ := New("m", spec)
		plain, _ := New("m", spec)
		p, overlapped := NewPipeline(piped), 0
		var batch point.Batch // every batch is decoded into this memory, as a file's are
		for round := range 24 {
			var data []byte
			for range []int{150, worthOverlap, 90, 200, 100, worthOverlap - 1}[round%6] {
				class := random.IntN(2 + round/10)
				data = fmt.Appendf(data, `{"a":%.3f,"n%d":1,"t":"w%d c%d","label":%[4]d}`+"\n", random.NormFloat64(), random.IntN(1+round), random.IntN(500), class)
			}
			lesson := Lesson{Repeat: round%7 == 6}
			err := batch.Decode(data, point.Options{})
			if err == nil {
				err = plain.Learn(&batch, lesson)
			}
			if err == nil {
				err = p.Learn(&batch, lesson)
			}
			if err != nil {
				t.Fatal(err)
			}
			overlapped = max(overlapped, p.running)
		}
		if err := p.Wait(); err != nil || overlapped != maxStages {
			t.Fatalf("%v, with at most %d batches under way", err, overlapped)
		}
		if got, want := piped.Info(true).Digest, plain.Info(true).Digest; got != want {
			t.Errorf("preset %q: the digest is %s, want %s", preset, got, want)
		}
	}
}
