package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/testenv"
)

// logLines passes on each line of a log.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestDialWaitsForAServerAndOutlivesItsRestart(t *testing.T) {
	t.Parallel()
	o := serverOptions(t, "authorization { user: u, password: s3cret }")
	o.Listen = testenv.FreeAddress(t)
	events, lines, dialled := make(chan string, 10), make(logLines, 100), make(chan *nats.Conn, 1)
	watcher := Watcher{Lost: func() { events <- "lost" }, Back: func() { events <- "back" }, Closed: func(error) { events <- "closed" }}
	background(t, func(ctx context.Context) {
		conn, err := Dial(ctx, Target{URL: "nats://u:s3cret@" + o.Listen, Ping: time.Hour}, "test", watcher, zerolog.New(lines))
		testenv.Is(t, err, nil)
		dialled <- conn
	})
	logged := func(phrase string) {
		t.Helper()
		if line := next(t, lines); !strings.Contains(line, phrase) || strings.Contains(line, "s3cret") {
			t.Errorf("it logged %s", line)
		}
	}
	logged("waiting for the NATS server")
	s := startWith(t, o)
	conn := next(t, dialled)
	defer conn.Close()
	equal(t, "the time between pings", conn.Opts.PingInterval, time.Hour)
	s.Shutdown()
	equal(t, "the event", next(t, events), "lost")
	logged("lost NATS")
	s = startWith(t, o)
	equal(t, "the event", next(t, events), "back")
	logged("back on NATS")
	meet(t, conn, s.daemonConn(t))
}

func TestDialEndsWithARefusalOrItsContext(t *testing.T) {
	t.Parallel()
	s := startServer(t, "authorization { token: t }")
	_, err := Dial(patient(t), Target{URL: s.URL()}, "test", unwatched, zerolog.Nop())
	testenv.Is(t, err, nats.ErrAuthorization)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Dial(ctx, Target{URL: "nats://" + testenv.FreeAddress(t)}, "test", unwatched, zerolog.Nop())
	testenv.Is(t, err, context.Canceled)
}

func TestAConnectionThatEndsForGoodIsReported(t *testing.T) {
	t.Parallel()
	s, closed := startServer(t, "max_control_line: 512"), make(chan error, 1)
	watcher := unwatched
	watcher.Closed = func(err error) { closed <- err }
	conn, err := Dial(patient(t), Target{URL: s.URL()}, "test", watcher, zerolog.Nop())
	testenv.Must(t, err)
	defer conn.Close()
	testenv.Must(t, conn.Publish(strings.Repeat("s", 600), nil))
	says(t, next(t, closed), "control line")
}

func TestOnlyAnAbsentServerIsWaitedFor(t *testing.T) {
	for err, want := range map[error]bool{
		nats.ErrNoServers: true, io.EOF: true, &net.OpError{Op: "dial", Err: errors.New("no such host")}: true,
		nats.ErrAuthorization: false, &net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}: false,
	} {
		equal(t, err.Error(), unreachable(err), want)
	}
}
