package client_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func newWriter(t *testing.T, c *client.Client) *client.Writer {
	t.Helper()
	w, err := c.NewWriter(t.Context(), "m")
	testenv.Must(t, err)
	return w
}

func alone(p point.Point) client.Message {
	return client.Message{Data: (&point.Batch{Points: []point.Point{p}}).AppendFrame(nil), Format: point.Binary}
}

// sameAsOneLearn checks that the model holds the first points of the stream, once each and in order.
func sameAsOneLearn(t *testing.T, c *client.Client, count int) {
	t.Helper()
	_, err := c.Learn(t.Context(), "whole", run(count)...)
	testenv.Must(t, err)
	if got, want := brief(t, c, "m"), brief(t, c, "whole"); got.Seen != want.Seen || got.Digest != want.Digest {
		t.Errorf("seen %d with the digest %s, want %d with %s", got.Seen, got.Digest, want.Seen, want.Digest)
	}
}

func TestWriterKeepsOrderHoweverItIsCalled(t *testing.T) {
	t.Parallel()
	c := connect(t, testenv.StartDaemon(t).URL, client.Options{})
	w, points, r := newWriter(t, c), run(40_000), rand.New(rand.NewPCG(1, 1))
	for rest := points; len(rest) > 0; {
		n := min(len(rest), r.IntN(1<<r.IntN(16)))
		testenv.Must(t, w.Write(rest[:n]...))
		if rest = rest[n:]; len(rest) > 0 && r.IntN(2) == 0 {
			testenv.Must(t, w.WriteMessage(alone(rest[0])))
			rest = rest[1:]
		}
		if r.IntN(5) == 0 {
			if testenv.Must(t, w.Flush()); w.Learned().Learned != len(points)-len(rest) {
				t.Fatalf("after a flush of %d points: %+v", len(points)-len(rest), w.Learned())
			}
		}
	}
	testenv.Must(t, w.Close())
	sameAsOneLearn(t, c, len(points))
	testenv.Is(t, w.Write(nth(0)), client.ErrClosed)
}

func TestWriterSendsALonePointByItself(t *testing.T) {
	t.Parallel()
	w := newWriter(t, connect(t, testenv.StartDaemon(t).URL, client.Options{}))
	for n := range 3 {
		testenv.Must(t, w.Write(nth(n)))
		testenv.Eventually(t, "the point", func() bool { return w.Learned().Learned == n+1 })
	}
	testenv.Must(t, w.Close())
}

func TestWriterTakesManyGoroutines(t *testing.T) {
	t.Parallel()
	c := connect(t, testenv.StartDaemon(t).URL, client.Options{})
	w := newWriter(t, c)
	var writing sync.WaitGroup
	for range 8 {
		writing.Go(func() {
			for n := range 2000 {
				testenv.Is(t, w.Write(nth(n)), nil)
			}
			testenv.Is(t, w.Flush(), nil)
		})
	}
	writing.Wait()
	if testenv.Must(t, w.Close()); brief(t, c, "m").Seen != 16_000 {
		t.Errorf("got %+v", w.Learned())
	}
}

func TestWriterLearnsNothingAfterABadMessage(t *testing.T) {
	t.Parallel()
	for want, bad := range map[error]client.Message{
		client.ErrBadInput: alone(point.Vector(1, 2, 3).Labelled("true")),
		client.ErrTooLarge: {Data: make([]byte, wire.MaxMessage+1)},
	} {
		c := connect(t, testenv.StartDaemon(t).URL, client.Options{})
		w := newWriter(t, c)
		for n := range 200 {
			if n == 100 {
				testenv.Must(t, w.WriteMessage(bad))
			}
			if err := w.WriteMessage(alone(nth(n))); err != nil {
				testenv.Is(t, err, want)
			}
		}
		testenv.Is(t, w.Close(), want)
		testenv.Is(t, w.Write(nth(0)), want)
		if got := w.Learned().Learned; got != 100 {
			t.Errorf("it counts %d points, want 100", got)
		}
		sameAsOneLearn(t, c, 100)
	}
}

// lossyLink passes the learns under the prefix "lossy" to the daemon, and their
// answers back, but drops some of each and repeats others.
func lossyLink(t *testing.T, conn *nats.Conn) (faults *atomic.Int64) {
	t.Helper()
	faults = new(atomic.Int64)
	for seed, subject := range []string{"lossy.learn.m", "back.>"} {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		_, err := conn.Subscribe(subject, func(msg *nats.Msg) {
			next := &nats.Msg{Subject: strings.TrimPrefix(msg.Subject, "back."), Header: msg.Header, Data: msg.Data}
			if msg.Reply != "" {
				next.Subject, next.Reply = "margin.learn.m", "back."+msg.Reply
			}
			copies := 1
			if r.IntN(60) == 0 && faults.Add(1) < 12 {
				copies = 2 * r.IntN(2)
			}
			for range copies {
				_ = conn.PublishMsg(next) // a failure is one more loss
			}
		})
		testenv.Must(t, errors.Join(err, conn.Flush()))
	}
	return faults
}

func TestWriterSurvivesLostAndRepeatedMessages(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	faults := lossyLink(t, d.Conn())
	w := newWriter(t, connect(t, d.URL, client.Options{Prefix: "lossy"}))
	for n := range 600 {
		testenv.Must(t, w.WriteMessage(alone(nth(n))))
	}
	if testenv.Must(t, w.Close()); w.Learned().Learned != 600 || faults.Load() < 10 {
		t.Errorf("got %+v after %d faults", w.Learned(), faults.Load())
	}
	sameAsOneLearn(t, connect(t, d.URL, client.Options{}), 600)
}

func TestWriterWaitsForAStalledDaemonAndOutlivesIt(t *testing.T) {
	t.Parallel()
	const count = 2000
	d := testenv.StartDaemon(t)
	var retries, written atomic.Int64
	c := connect(t, d.URL, client.Options{Retrying: func(error) { retries.Add(1) }})
	w := newWriter(t, c)
	// Frozen before it has ever answered this client.
	d.Signal(syscall.SIGSTOP)
	done := make(chan error)
	go func() {
		var err error
		for n := 0; n < count && err == nil; n++ {
			err = w.WriteMessage(alone(nth(n)))
			written.Add(1)
		}
		done <- errors.Join(err, w.Close())
	}()
	testenv.Eventually(t, "a retry", func() bool { return retries.Load() > 0 })
	if n := written.Load(); n > count/2 {
		t.Errorf("it took %d messages that the daemon did not", n)
	}
	d.Kill()
	d.Start()
	testenv.Must(t, <-done)
	sameAsOneLearn(t, c, count)
}

func TestWriterEndsWithItsContext(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, err := connect(t, d.URL, client.Options{Retrying: func(error) { cancel() }}).NewWriter(ctx, "m")
	testenv.Must(t, errors.Join(err, w.Write(nth(0)), w.Flush()))
	d.Kill()
	for n := 0; err == nil; n++ {
		err = w.WriteMessage(client.Message{Data: fmt.Appendf(nil, "%d,2,a", n)})
	}
	testenv.Is(t, err, context.Canceled)
	testenv.Is(t, w.Close(), context.Canceled)
}

// The first server stands for one that is cut off from its cluster: it takes learns, and nobody answers.
func TestWriterLeavesAServerThroughWhichNothingGetsDone(t *testing.T) {
	t.Parallel()
	cutOff, d := testenv.StartDaemon(t, "--prefix", "other"), testenv.StartDaemon(t)
	conn := cutOff.Conn()
	_, err := conn.SubscribeSync("margin.learn.m")
	testenv.Must(t, errors.Join(err, conn.Flush()))
	c := connect(t, cutOff.URL+","+d.URL, client.Options{NATS: []nats.Option{nats.DontRandomize()}})
	w := newWriter(t, c)
	testenv.Must(t, errors.Join(w.Write(run(10)...), w.Close()))
	sameAsOneLearn(t, c, 10)
}
