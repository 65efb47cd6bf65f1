package transport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

func TestTheBacklogKeepsEachModelsOrderAndEveryMessage(t *testing.T) {
	for seed := range uint64(20) {
		random, limit := rand.New(rand.NewPCG(seed, 0)), 1<<(14+seed%8)
		b, models := NewBacklog(limit), 1+random.IntN(100)
		sent, taken := map[string]int{}, map[string]int{}
		var last int64
		take := func() (more bool) {
			e, more := b.Take()
			if e == nil {
				return more
			}
			size := 0
			for _, m := range e.Messages {
				if size += m.Size(); m.ID != fmt.Sprint(taken[m.Model]) {
					t.Fatalf("seed %d: message %s of %s came as number %d", seed, m.ID, m.Model, taken[m.Model])
				}
				taken[m.Model]++
			}
			if size > limit || e.Time <= last {
				t.Fatalf("seed %d: an entry of %d bytes at %d, after %d", seed, size, e.Time, last)
			}
			last = e.Time
			b.Done(e)
			return true
		}
		for range 20_000 {
			m := entry.Message{Verb: entry.Learn, Model: fmt.Sprint(random.IntN(models))}
			if m.ID = fmt.Sprint(sent[m.Model]); random.IntN(5000) == 0 {
				m.Verb = wire.Reset
			}
			if sent[m.Model]++; b.Add(&m) != nil {
				t.Fatal("refused")
			}
			if random.IntN(2000) == 0 {
				take()
			}
		}
		b.Close()
		for more := true; more; {
			more = take()
		}
		if fmt.Sprint(taken) != fmt.Sprint(sent) || b.Len() != 0 || !errors.Is(b.Add(&entry.Message{}), wire.ErrBusy) {
			t.Fatalf("seed %d: sent %v, took %v", seed, sent, taken)
		}
	}
}
