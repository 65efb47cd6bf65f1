package transport

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
)

// A testGate takes every message on the subject "learn" for one that teaches.
type testGate struct {
	congested atomic.Bool
	checks    atomic.Int64
	chunks    atomic.Int64 // that teach
}

func (g *testGate) Teaches(chunk []byte) bool {
	teaches := bytes.Contains(chunk, []byte("PUB learn "))
	if teaches {
		g.chunks.Add(1)
	}
	return teaches
}

func (g *testGate) Congested() bool {
	g.checks.Add(1)
	return g.congested.Load()
}

// awaitHeld returns once a client is waiting at the gate, which it then checks again and again.
func (g *testGate) awaitHeld(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "a client to be held up", func() bool { return g.checks.Load() > 20 })
}

// startRelay returns a server behind a gate, and the messages that reach the subject "learn".
func startRelay(t *testing.T) (*testServer, *testGate, <-chan *nats.Msg) {
	t.Helper()
	s, gate := startServer(t, ""), new(testGate)
	learns := subscribe(t, s.daemonConn(t), "learn")
	s.Admit(gate)
	return s, gate, learns
}

func dialSocket(t *testing.T, s *testServer) *net.TCPConn {
	t.Helper()
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL(), "nats://"))
	testenv.Must(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket.(*net.TCPConn)
}

const hello = "CONNECT {\"verbose\":false}\r\n"

// flood writes count numbered learns of size bytes to a socket, and then ends its side of it.
func flood(t *testing.T, socket *net.TCPConn, count, size int) {
	background(t, func(ctx context.Context) {
		context.AfterFunc(ctx, func() { socket.Close() })
		w := bufio.NewWriter(socket)
		fmt.Fprint(w, hello)
		for i := range count {
			fmt.Fprintf(w, "PUB learn %d\r\n%-*d\r\n", size, size, i)
		}
		if w.Flush() == nil { // after a failure the test misses messages, or has ended
			_ = socket.CloseWrite()
		}
	})
}

func TestAFloodIsHeldUpAloneAndLosesNothing(t *testing.T) {
	t.Parallel()
	const total = 8 * gateCheckBytes
	for name, size := range map[string]int{"small messages": 1 << 10, "messages of many chunks": 8 * relayBuffer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, gate, learns := startRelay(t)
			gate.congested.Store(true)
			flood(t, dialSocket(t, s), total/size, size)
			gate.awaitHeld(t)

			// One who only asks is not held up, however much is sent.
			asker := s.userConn(t)
			testenv.Must(t, asker.Publish("classify", make([]byte, 2*gateCheckBytes)))
			flush(t, asker)
			if got := len(learns) * size; got > total/2 {
				t.Errorf("%d of %d bytes passed while intake was congested", got, total)
			}

			gate.congested.Store(false)
			for i := range total / size {
				equal(t, "the message", string(bytes.TrimSpace(next(t, learns).Data)), fmt.Sprint(i))
			}
		})
	}
}

func TestALonePointPassesAFlood(t *testing.T) {
	t.Parallel()
	s, gate, learns := startRelay(t)
	gate.congested.Store(true)
	flood(t, dialSocket(t, s), 2*gateCheckBytes>>10, 1<<10)
	gate.awaitHeld(t)
	testenv.Must(t, s.userConn(t).Publish("learn", []byte("lone")))
	testenv.Eventually(t, "the lone point", func() bool {
		for len(learns) > 0 {
			if string((<-learns).Data) == "lone" {
				return true
			}
		}
		return false
	})
}

func TestShutdownDoesNotWaitForCongestionToEnd(t *testing.T) {
	t.Parallel()
	s, gate, _ := startRelay(t)
	gate.congested.Store(true)
	flood(t, dialSocket(t, s), 2*gateCheckBytes>>10, 1<<10)
	gate.awaitHeld(t)
	s.Quiesce()
	s.Shutdown()
	equal(t, "open sockets", len(s.relay.sockets), 0)
}

func TestAClientThatComesBeforeAdmitLosesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	_, err := dialSocket(t, s).Write([]byte(hello + "PUB learn 5\r\nearly\r\n"))
	testenv.Must(t, err)
	learns := subscribe(t, s.daemonConn(t), "learn")
	s.Admit(new(testGate))
	equal(t, "the message", string(next(t, learns).Data), "early")
}

func TestAfterQuiesceNoFlushConfirmsALearn(t *testing.T) {
	t.Parallel()
	s, gate, learns := startRelay(t)
	teacher, asker := s.userConn(t), s.userConn(t)
	testenv.Must(t, teacher.Publish("learn", []byte("in time")))
	flush(t, teacher)
	s.Quiesce()
	equal(t, "the message", string(next(t, learns).Data), "in time")
	_, err := s.relay.listener.Accept()
	testenv.Is(t, err, net.ErrClosed)

	testenv.Must(t, teacher.Publish("learn", []byte("too late")))
	flushed := make(chan error, 1)
	go func() { flushed <- teacher.FlushTimeout(testenv.Patience) }()
	testenv.Eventually(t, "the late learn to reach the relay", func() bool { return gate.chunks.Load() == 2 })
	flush(t, asker)
	s.Shutdown()
	if next(t, flushed) == nil || len(learns) > 0 {
		t.Errorf("the flush succeeded, or %d late learns passed", len(learns))
	}
}
