package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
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

// fillPast adds messages, which share one body, until the backlog holds more than that many bytes.
func fillPast(t *testing.T, b *Backlog, bytes int64) {
	t.Helper()
	for m := (entry.Message{Verb: entry.Learn, Data: make([]byte, min(maxBundle, b.messageLimit))}); b.bytes.Load() <= bytes; {
		testenv.Must(t, b.Add(&m))
	}
}

func TestTheBacklogIsBounded(t *testing.T) {
	b := NewBacklog(maxBundle)
	testenv.Is(t, b.Add(&entry.Message{Data: make([]byte, maxBundle+headerRoom)}), wire.ErrTooLarge)
	equal(t, "messages after a refusal", b.Len(), 0)
	fillPast(t, b, maxBacklog)
	testenv.Is(t, b.Add(&entry.Message{}), wire.ErrBusy)
	e, _ := b.Take()
	equal(t, "messages in a full bundle", len(e.Messages), 1)
	testenv.Must(t, b.Add(&entry.Message{}))
}

func TestAddWhenFreeWaitsForRoomOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, results := NewBacklog(maxBundle), make(chan error, 2)
		fillPast(t, b, highWater)
		before := b.Len()
		impatient, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{t.Context(), impatient} {
			go func() { results <- b.AddWhenFree(ctx, &entry.Message{}) }()
		}
		synctest.Wait()
		equal(t, "messages while there is no room", b.Len(), before)
		cancel()
		testenv.Is(t, <-results, context.Canceled)
		b.Take()
		testenv.Must(t, <-results)
		equal(t, "messages", b.Len(), before+1)
	})
}

func TestAMarkPassesOnceAllBeforeItIsDone(t *testing.T) {
	b := NewBacklog(maxBundle)
	equal(t, "a mark on an empty backlog", b.Mark()(), true)
	testenv.Must(t, b.Add(&entry.Message{}))
	passed := b.Mark()
	e, _ := b.Take()
	testenv.Must(t, b.Add(&entry.Message{}))
	equal(t, "the mark, with its message taken", passed(), false)
	b.Done(e)
	equal(t, "the mark, with its message done", passed(), true)
	equal(t, "messages", b.Len(), 1)
}

// The clock of a bubble stands still, so every entry is taken at the same moment.
func TestAReaderThatWaitsOnFilledMissesNothingAndNoTimeRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBacklog(maxBundle)
		fillPast(t, b, 3*maxBundle)
		b.Close()
		var times []int64
		for more := true; more; {
			<-b.Filled()
			var e *entry.Entry
			if e, more = b.Take(); e != nil {
				times = append(times, e.Time)
			}
		}
		equal(t, "different times", len(slices.Compact(times)), 3)
	})
}

func TestOnlyLearnsAreGroupedByModel(t *testing.T) {
	for verb, wantRuns := range map[wire.Verb]int{entry.Learn: 4, wire.Reset: worthGrouping} {
		b := NewBacklog(maxBundle)
		for i := range worthGrouping {
			m := entry.Message{Verb: entry.Learn, Model: fmt.Sprint(i % 4)}
			if i == worthGrouping/2 {
				m.Verb = verb
			}
			testenv.Must(t, b.Add(&m))
		}
		e, _ := b.Take()
		runs := slices.CompactFunc(e.Messages, func(a, b entry.Message) bool { return a.Model == b.Model })
		equal(t, "runs of one model, with a "+string(verb)+" among them", len(runs), wantRuns)
	}
}

func TestBundlesAreLargerOnlyWhereModelsTakeTurns(t *testing.T) {
	for _, c := range []struct{ models, messageLimit, want int }{
		{1, 8 << 20, maxBundle}, {10, 8 << 20, maxMixedBundle}, {10, 2 << 20, 2 << 20},
	} {
		b, m := NewBacklog(c.messageLimit), entry.Message{Verb: entry.Learn}
		for i := 0; b.bytes.Load() <= maxMixedBundle; i++ {
			m.Model = fmt.Sprint(i % c.models)
			testenv.Must(t, b.Add(&m))
		}
		e, _ := b.Take()
		equal(t, fmt.Sprintf("messages in a bundle of %+v", c), len(e.Messages), c.want/m.Size())
	}
}
