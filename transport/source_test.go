package transport

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A testSource feeds the model "m" from a [testStream].
type testSource struct {
	testIntake
	trouble troubles
}

func followSource(t *testing.T, s *testServer, source StreamSource) testSource {
	t.Helper()
	f := testSource{newIntake(t, s, IntakeOptions{}), make(troubles, 100)}
	source.Model, source.Stream, source.Trouble = "m", "orders", f.trouble.report
	source.Due = func() int64 { return 0 }
	background(t, func(ctx context.Context) { f.Follow(ctx, source) })
	return f
}

// events returns the next n events that are queued, and how many were missed before
// them. Each message must follow the one before.
func (f testSource) events(t *testing.T, n int) (events []entry.Message, missed uint64) {
	t.Helper()
	var last *entry.Source
	testenv.Eventually(t, fmt.Sprint(n, " events"), func() bool {
		for e, _ := f.Take(); e != nil; e, _ = f.Take() {
			for _, m := range e.Messages {
				if last != nil {
					equal(t, "the position before", m.Source.After, last.Position)
				}
				if last, missed = m.Source, missed+m.Source.Missed; !m.Source.Passed {
					events = append(events, m)
				}
			}
		}
		return len(events) >= n
	})
	return events, missed
}

func (f testSource) bodies(t *testing.T, n int) string {
	t.Helper()
	events, missed := f.events(t, n)
	equal(t, "missed", missed, 0)
	return bodies(events)
}

func TestASourceQueuesItsSubjectsWithTheirPositionsAndPassesABadMessage(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
	stream.store(t, message("orders.old", "filtered out"))
	stream.store(t, message("orders.new", "refused", wire.HeaderRepeat, "perhaps"))
	stream.store(t, message("orders.new", "an answer", wire.HeaderOutput, "true"))
	at := stream.store(t, message("orders.new", "1,2,a", wire.HeaderContentType, "text/csv"))
	source := followSource(t, s, StreamSource{Source: Source{Filter: "orders.new", Answers: "orders.answers"}})
	want := []entry.Message{{
		Verb: entry.Observe, Model: "m", Data: []byte("1,2,a"), Reply: "orders.answers", ContentType: "text/csv",
		Source: &entry.Source{Stream: "orders", Position: at}, Event: &entry.Event{Subject: "orders.new"},
	}}
	got, _ := source.events(t, 1)
	if got[0].Source.Link = (entry.Link{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	testenv.Is(t, next(t, source.refused), wire.ErrBadInput)
}

func TestASourceResumesAfterWhatItHasRead(t *testing.T) {
	t.Parallel()
	purgeBefore := func(sequence uint64) func(*testing.T, testStream) {
		return func(t *testing.T, s testStream) {
			testenv.Must(t, s.Purge(patient(t), jetstream.WithPurgeSequence(sequence)))
		}
	}
	for name, c := range map[string]struct {
		meanwhile func(*testing.T, testStream)
		want      string
		missed    uint64
	}{
		"nothing has happened":             {func(*testing.T, testStream) {}, "c d e", 0},
		"what it had read is gone":         {purgeBefore(3), "c d e", 0},
		"more than that is gone":           {purgeBefore(5), "e", 2},
		"one in the middle is gone":        {func(t *testing.T, s testStream) { testenv.Must(t, s.DeleteMsg(patient(t), 4)) }, "c e", 1},
		"it was made again, and lost some": {func(t *testing.T, s testStream) { s = s.recreate(t); s.add(t, "x y z"); purgeBefore(2)(t, s) }, "y z", 1},
		"its numbers were used again":      {func(t *testing.T, s testStream) { s.recreate(t).add(t, "x y z") }, "x y z", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, withJetStream)
			stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
			read := stream.add(t, "a b")
			stream.add(t, "c d e")
			c.meanwhile(t, stream)
			source := followSource(t, s, StreamSource{From: read})
			events, missed := source.events(t, (len(c.want)+1)/2)
			equal(t, "queued", bodies(events), c.want)
			equal(t, "missed", missed, c.missed)
		})
	}
}

func TestASourceRepeatsAndSkipsNothingWhenReadingBreaksOff(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
	stream.add(t, "a b")
	source := followSource(t, s, StreamSource{})
	equal(t, "queued", source.bodies(t, 2), "a b")
	testenv.Must(t, source.o.Conn.ForceReconnect())
	testenv.Eventually(t, "the connection", func() bool { return source.o.Conn.Stats().Reconnects > 0 })
	stream.add(t, "c")
	equal(t, "queued after a reconnect", source.bodies(t, 1), "c")
	stream.recreate(t).add(t, "x y z")
	equal(t, "queued from a stream that was made again", source.bodies(t, 3), "x y z")
}

func TestASourceRefusesAStreamThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		retention jetstream.RetentionPolicy
		phrase    string
	}{
		"a work queue":       {jetstream.WorkQueuePolicy, "workqueue retention"},
		"interest retention": {jetstream.InterestPolicy, "interest retention"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, withJetStream)
			_, err := createStream(t, s.daemonConn(t), c.retention).js.Publish(patient(t), "orders.new", nil)
			testenv.Must(t, err)
			source := followSource(t, s, StreamSource{})
			source.trouble.await(t, c.phrase)
			equal(t, "queued", source.bodies(t, 0), "")
		})
	}
}
