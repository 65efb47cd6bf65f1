package engine

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/wire"
)

var specs = []string{"", `{"preset":"textbook"}`, `{"preset":"nonlinear"}`, `{"remember":{"count":20,"for":"1h","otherwise":"c0"}}`}

func anyMessage(random *rand.Rand) entry.Message {
	m := entry.Message{Verb: entry.Learn, Model: fmt.Sprint("m", random.IntN(4))}
	switch n := random.IntN(60); {
	case n < 5:
		m.Verb, m.Data = wire.Define, []byte(specs[min(n, len(specs)-1)])
	case n < 11:
		m.Verb = []wire.Verb{wire.Reset, wire.Delete, wire.Snap, wire.Rollback, wire.Compare, entry.Tick}[n-5]
	case n < 13:
		m = model.Eviction(m.Model, wire.Snapshot{ID: 1 + random.IntN(3)})
	case n < 14:
		m.Model = "a.b"
	case n > 55:
		m.Verb, m.Data = wire.Promote, fmt.Appendf(nil, `{"from":"m%d"}`, random.IntN(4))
	case n < 17:
		m.Data = fmt.Appendf(nil, `{"id":%d,"label":"c1"}`, random.IntN(30))
	default:
		if n < 30 {
			m.Verb = []wire.Verb{entry.Remember, entry.Remember, entry.Observe}[n%3]
		}
		for range 1 + random.IntN(6) {
			m.Data = fmt.Appendf(m.Data, `{"id":%d,"a":%.2f,"t":"w%d","label":"c%d"}`+"\n", random.IntN(30), random.NormFloat64(), random.IntN(50), random.IntN(3))
		}
		m.ID = fmt.Sprint(random.IntN(300))
	}
	return m
}

// anyStream returns entries of two replicas. Some were appended twice, some were
// made with no room left, and the servers' clocks disagree.
func anyStream(random *rand.Rand, anyMessage func(*rand.Rand) entry.Message) (stream []entry.Entry) {
	var now int64
	for n := uint64(1); n <= 60; n++ {
		now += int64(1+random.IntN(15)) * int64(time.Minute)
		en := streamed(n)
		en.Origin, en.Time = fmt.Sprint("replica", random.IntN(2)), now
		if random.IntN(12) == 0 {
			en.Usage.Bytes = wire.MaxTotalSize * int64(4+random.IntN(3)) / 4
		} else if random.IntN(6) == 0 {
			en.Usage.Bytes, en.Usage.Windows = wire.MaxTotalSize-2000, 1<<20
		}
		for i := range random.IntN(8) {
			m := anyMessage(random)
			if m.Verb != entry.Tick {
				m.Reply = fmt.Sprintf("%d.%d", n, i)
			}
			en.Messages = append(en.Messages, m)
		}
		if n > 1 && random.IntN(15) == 0 {
			en = stream[len(stream)-1]
		}
		en.Position = entry.Position{Sequence: n, Time: int64(10 + n + random.Uint64N(4))}
		stream = append(stream, en)
	}
	return stream
}

// shuffle applies a stream with its steps in a random order: entries are routed
// far ahead, one model dawdles, tasks run at once, and commits come at any time.
// It returns how often the store was ahead of its place at a crash.
func (h *harness) shuffle(stream []entry.Entry, random *rand.Rand, crashes bool) (ahead int) {
	var tasks []*Task
	var running sync.WaitGroup
	var writing *Commit
	for h.Place().Sequence < uint64(len(stream)) || h.Applied() < h.Routed() || len(tasks) > 0 || writing != nil {
		switch n := random.IntN(100); {
		case n < 10 && h.Place().Sequence < uint64(len(stream)):
			h.route(stream[h.Place().Sequence])
		case n < 50:
			if t := new(Task); h.Next(t) {
				tasks = append(tasks, t)
				running.Go(func() { h.run(t) })
			}
		case n < 85 && len(tasks) > 0:
			i := random.IntN(len(tasks))
			if running.Wait(); tasks[i].Unit.Name() != "m0" || random.IntN(8) == 0 {
				h.done(tasks[i])
				tasks = slices.Delete(tasks, i, i+1)
			}
		case n < 85:
		case n < 90:
			h.AskSaves(Need(n % 3))
		case n < 99 && writing == nil:
			running.Wait()
			writing = h.Commit(n%4 == 0)
			h.store(writing)
		case n < 99:
			h.written(writing)
			writing = nil
		case crashes && random.IntN(3) == 0:
			running.Wait()
			tasks, writing = nil, nil
			if h.crash(); len(h.ahead) > 0 {
				ahead++
			}
		}
	}
	return ahead
}

func TestEveryOrderOfTasksGivesWhatOneAfterAnotherDoes(t *testing.T) {
	tryEveryOrder(t, func(random *rand.Rand) []entry.Entry { return anyStream(random, anyMessage) })
}

func tryEveryOrder(t *testing.T, anyStream func(*rand.Rand) []entry.Entry) {
	ahead, compared, recovered := 0, 0, 0
	for seed := range uint64(40) {
		random, crashes := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
		stream := anyStream(random)
		serial, parallel := newHarness(t), newHarness(t)
		for _, en := range stream {
			serial.route(en)
			serial.finish()
		}
		if seed%4 > 1 {
			parallel.slicing = slicing{sliceBytes: 12 << 10, largeBytes: 4 << 10}
		}
		ahead += parallel.shuffle(stream, random, crashes)
		serial.commitAll()
		parallel.commitAll()

		// A crash loses what was said between a commit and the end of an entry, but changes none of it.
		same(t, seed, "verdicts", parallel.verdicts, serial.verdicts, false)
		same(t, seed, "events", parallel.events, serial.events, crashes)
		same(t, seed, "digests", parallel.digests, serial.digests, crashes)
		compared, recovered = compared+len(parallel.digests), recovered+parallel.recovered
		equal(t, "usage", parallel.Usage(), serial.Usage())
		equal(t, "pending", parallel.Pending(), Pending{})
		for _, key := range slices.Concat(slices.Collect(maps.Keys(serial.disk)), slices.Collect(maps.Keys(parallel.disk))) {
			// A model's pages depend on when it was saved, and a crash may leave an unlisted snapshot.
			if !bytes.Equal(parallel.disk[key], serial.disk[key]) && strings.ContainsAny(key[:1], "eghjkp") {
				t.Fatalf("seed %d: the page %s differs", seed, key)
			}
		}
		for _, h := range []*harness{serial, parallel} {
			h.crash()
			h.route(streamed(1000, entry.Message{Verb: wire.Compare}))
			h.drain()
		}
		equal(t, fmt.Sprintf("seed %d: the stored digest", seed), parallel.digests[1000], serial.digests[1000])
	}
	if ahead < 20 || compared < 40 || recovered < 20 {
		t.Errorf("only %d crashes left a model ahead, %d left a journal, and %d digests were compared", ahead, recovered, compared)
	}
}

func same[K comparable, V any](t *testing.T, seed uint64, what string, got, want map[K]V, orFewer bool) {
	t.Helper()
	for key, value := range got {
		if !reflect.DeepEqual(value, want[key]) {
			t.Fatalf("seed %d: %s differ at %v: got %+v, want %+v", seed, what, key, value, want[key])
		}
	}
	if !orFewer && len(got) != len(want) {
		t.Fatalf("seed %d: got %d %s, want %d", seed, len(got), what, len(want))
	}
}
