package transport

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
)

// A testStream is a user's stream, "orders", on the subjects under that name.
type testStream struct {
	jetstream.Stream
	js jetstream.JetStream
}

func createStream(t *testing.T, conn *nats.Conn, retention jetstream.RetentionPolicy) testStream {
	t.Helper()
	js := newJetStream(t, conn)
	stream, err := js.CreateStream(patient(t), jetstream.StreamConfig{Name: "orders", Subjects: []string{"orders.>"}, Retention: retention})
	testenv.Must(t, err)
	return testStream{stream, js}
}

// store adds a message to the stream, and returns its position.
func (s testStream) store(t *testing.T, msg *nats.Msg) entry.Position {
	t.Helper()
	ack, err := s.js.PublishMsg(patient(t), msg)
	testenv.Must(t, err)
	return positionOf(t, s, ack.Sequence)
}

// add stores a message for each word, and returns the position of the last.
func (s testStream) add(t *testing.T, words string) (last entry.Position) {
	t.Helper()
	for word := range strings.FieldsSeq(words) {
		last = s.store(t, message("orders.new", word))
	}
	return last
}

// recreate replaces the stream with an empty one, which uses the same sequence numbers again.
func (s testStream) recreate(t *testing.T) testStream {
	t.Helper()
	testenv.Must(t, s.js.DeleteStream(patient(t), "orders"))
	return createStream(t, s.js.Conn(), jetstream.LimitsPolicy)
}

func positionOf(t *testing.T, stream jetstream.Stream, sequence uint64) entry.Position {
	t.Helper()
	msg, err := stream.GetMsg(patient(t), sequence)
	testenv.Must(t, err)
	return entry.Position{Sequence: sequence, Time: msg.Time.UnixNano()}
}

// troubles keeps what a follower reports, apart from nil.
type troubles chan error

func (c troubles) report(err error) {
	if err != nil && len(c) < cap(c) {
		c <- err
	}
}

// await waits for a trouble with the phrase. A stalled machine may cause others first.
func (c troubles) await(t *testing.T, phrase string) {
	t.Helper()
	testenv.Eventually(t, phrase, func() bool { return len(c) > 0 && strings.Contains((<-c).Error(), phrase) })
}

// newFollower returns a follower of "orders" that resumes after the last message that accept took.
func newFollower(conn *nats.Conn, accept func(body string) error) (*Follower, <-chan string, troubles) {
	delivered, trouble := make(chan string, 100), make(troubles, 100)
	var last entry.Position
	return &Follower{
		Conn: conn, Stream: "orders", Trouble: trouble.report,
		Start: func(context.Context, jetstream.Stream) (jetstream.ConsumerConfig, error) {
			return jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: last.Sequence + 1}, nil
		},
		Deliver: func(_ context.Context, msg jetstream.Msg, at entry.Position) error {
			err := accept(string(msg.Data()))
			if err == nil {
				last = at
				delivered <- fmt.Sprintf("%d:%s", at.Sequence, msg.Data())
			}
			return err
		},
	}, delivered, trouble
}

func expect(t *testing.T, delivered <-chan string, words string) {
	t.Helper()
	for word := range strings.FieldsSeq(words) {
		equal(t, "delivered", next(t, delivered), word)
	}
}

func TestAFollowerWaitsForItsStreamAndLeavesNoConsumer(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	f, delivered, trouble := newFollower(s.daemonConn(t), func(string) error { return nil })
	stop := background(t, f.Run)
	trouble.await(t, "stream not found")
	stream := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy)
	stream.add(t, "a b c")
	expect(t, delivered, "1:a 2:b 3:c")
	stop()
	testenv.Eventually(t, "the consumer to go", func() bool {
		info, err := stream.Info(patient(t))
		return err == nil && info.State.Consumers == 0
	})
}

func TestAFailedDeliveryIsMadeAgainAndReportedUnlessMended(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	createStream(t, s.daemonConn(t), jetstream.LimitsPolicy).add(t, "a b c d")
	mendable, lasting := errors.New("mendable"), errors.New("lasting")
	failures := map[string]error{"b": mendable, "d": lasting}
	f, delivered, trouble := newFollower(s.daemonConn(t), func(body string) error {
		defer delete(failures, body)
		return failures[body]
	})
	f.Recover = func(_ context.Context, err error) error {
		if errors.Is(err, mendable) {
			return nil
		}
		return err
	}
	stop := background(t, f.Run)
	expect(t, delivered, "1:a 2:b 3:c 4:d")
	stop()
	close(trouble)
	var reported error
	for err := range trouble {
		reported = errors.Join(reported, err)
	}
	if !errors.Is(reported, lasting) || errors.Is(reported, mendable) {
		t.Errorf("it reported %v", reported)
	}
}

func TestAFollowerStartsAnewAfterItsConnectionBreaks(t *testing.T) {
	t.Parallel()
	s := startServer(t, withJetStream)
	stream, conn := createStream(t, s.daemonConn(t), jetstream.LimitsPolicy), s.daemonConn(t)
	f, delivered, trouble := newFollower(conn, func(string) error { return nil })
	background(t, f.Run)
	stream.add(t, "a")
	expect(t, delivered, "1:a")
	testenv.Must(t, conn.ForceReconnect())
	testenv.Eventually(t, "the connection", func() bool { return conn.Stats().Reconnects > 0 })
	stream.add(t, "b c")
	expect(t, delivered, "2:b 3:c")
	if len(trouble) == 0 {
		t.Error("it read on as if nothing could have been missed")
	}
}

func TestHoldsKnowsAMessageFromAnotherWithItsNumber(t *testing.T) {
	t.Parallel()
	stream := createStream(t, startServer(t, withJetStream).daemonConn(t), jetstream.LimitsPolicy)
	at := stream.add(t, "a")
	holds := func(what string, want bool) {
		t.Helper()
		held, err := Holds(patient(t), stream, at)
		testenv.Must(t, err)
		equal(t, what, held, want)
	}
	holds("its own stream", true)
	stream = stream.recreate(t)
	holds("an empty stream", false)
	stream.add(t, "a")
	holds("a stream that was made again", false)
	stream.js.Conn().Close()
	_, err := Holds(patient(t), stream, at)
	testenv.Is(t, err, nats.ErrConnectionClosed)
}
