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
	missed  chan string
}

func followSource(t *testing.T, s *testServer, source StreamSource) testSource {
	t.Helper()
	f := testSource{newIntake(t, s, IntakeOptions{}), make(troubles, 100), make(chan string, 100)}
	source.Model, source.Stream, source.Trouble = "m", "orders", f.trouble.report
	source.Missed = func(first, last uint64) { f.missed <- fmt.Sprint(first, " to ", last) }
	background(t, func(ctx context.Context) { f.Follow(ctx, source) })
	return f
}

func TestASourceQueuesItsSubjectsWithTheirPositionsAndPassesABadMessage(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
	stream.store(t, message("orders.old", "filtered out"))
	stream.store(t, message("orders.new", "refused", wire.HeaderRepeat, "perhaps"))
	at := stream.store(t, message("orders.new", "1,2,a", wire.HeaderContentType, "text/csv"))
	source := followSource(t, s, StreamSource{Filter: "orders.new", Answers: "orders.answers"})
	want := []entry.Message{{
		Verb: entry.Observe, Model: "m", Data: []byte("1,2,a"), Reply: "orders.answers", ContentType: "text/csv",
		Source: &entry.Source{Stream: "orders", Position: at},
	}}
	if got := source.take(t, 1); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	is(t, next(t, source.refused), wire.ErrBadInput)
}

func TestASourceResumesAfterWhatItHasRead(t *testing.T) {
	t.Parallel()
	purgeBefore := func(sequence uint64) func(*testing.T, testStream) {
		return func(t *testing.T, s testStream) { must(t, s.Purge(patient(t), jetstream.WithPurgeSequence(sequence))) }
	}
	for name, c := range map[string]struct {
		meanwhile    func(*testing.T, testStream)
		want, missed string
	}{
		"nothing has happened":        {func(*testing.T, testStream) {}, "c d e", ""},
		"what it had read is gone":    {purgeBefore(3), "c d e", ""},
		"more than that is gone":      {purgeBefore(5), "e", "3 to 4"},
		"its numbers were used again": {func(t *testing.T, s testStream) { s.recreate(t).add(t, "x y z") }, "x y z", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, withJetStream)
			stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
			read := stream.add(t, "a b")
			stream.add(t, "c d e")
			c.meanwhile(t, stream)
			source := followSource(t, s, StreamSource{From: read})
			equal(t, "queued", bodies(source.take(t, (len(c.want)+1)/2)), c.want)
			missed := ""
			if len(source.missed) > 0 {
				missed = <-source.missed
			}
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
	equal(t, "queued", bodies(source.take(t, 2)), "a b")
	must(t, source.o.Conn.ForceReconnect())
	testenv.Eventually(t, "the connection", func() bool { return source.o.Conn.Stats().Reconnects > 0 })
	stream.add(t, "c")
	equal(t, "queued after a reconnect", bodies(source.take(t, 1)), "c")
	stream.recreate(t).add(t, "x y z")
	equal(t, "queued from a stream that was made again", bodies(source.take(t, 3)), "x y z")
}

func TestASourceRefusesAStreamThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		retention jetstream.RetentionPolicy
		source    StreamSource
		phrase    string
	}{
		"a work queue":                {jetstream.WorkQueuePolicy, StreamSource{}, "workqueue retention"},
		"interest retention":          {jetstream.InterestPolicy, StreamSource{}, "interest retention"},
		"its own answers":             {jetstream.LimitsPolicy, StreamSource{Answers: "orders.answers"}, "its own answers"},
		"a filter that lets those in": {jetstream.LimitsPolicy, StreamSource{Filter: "orders.*", Answers: "orders.answers"}, "its own answers"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, withJetStream)
			_, err := createStream(t, s.daemonConn(t), c.retention).js.Publish(patient(t), "orders.new", nil)
			must(t, err)
			source := followSource(t, s, c.source)
			source.trouble.await(t, c.phrase)
			equal(t, "queued", source.Len(), 0)
		})
	}
}
