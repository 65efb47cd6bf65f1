package transport

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

const (
	prefix      = wire.DefaultPrefix
	anyPort     = "127.0.0.1:0"
	smallServer = "max_payload: 64KB"
	// withJetStream states its limits, so that the server does not size itself to the machine.
	withJetStream = "jetstream { max_mem: 64MB, max_file: 256MB }"
)

func says(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// patient returns a context whose deadline replaces the libraries' short ones.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

// next returns the next value from a channel.
func next[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-patient(t).Done():
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

// background runs work until the test ends, or stop is called.
func background(t *testing.T, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { defer close(done); work(ctx) }()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

// serverOptions describe a server on loopback: with a config file, or behind the relay if config is empty.
func serverOptions(t *testing.T, config string) ServerOptions {
	o := ServerOptions{Listen: anyPort, StoreDir: t.TempDir()}
	if config != "" {
		o.ConfigFile = testenv.File(t, "nats.conf", config)
	}
	return o
}

// A testServer is a [Server] that may be shut down before its test ends.
type testServer struct {
	*Server
	stopped bool
}

func (s *testServer) Shutdown() {
	if !s.stopped {
		s.stopped = true
		s.Server.Shutdown()
	}
}

func startWith(t *testing.T, o ServerOptions) *testServer {
	t.Helper()
	started, err := StartServer(o, zerolog.Nop())
	testenv.Must(t, err)
	s := &testServer{Server: started}
	t.Cleanup(s.Shutdown)
	return s
}

func startServer(t *testing.T, config string) *testServer {
	t.Helper()
	return startWith(t, serverOptions(t, config))
}

var unwatched = Watcher{Lost: func() {}, Back: func() {}, Closed: func(error) {}, Denied: func(error) {}}

// daemonConn connects as the daemon does, inside the process.
func (s *testServer) daemonConn(t *testing.T) *nats.Conn {
	t.Helper()
	target := s.Target()
	target.Options = append(target.Options, nats.Timeout(testenv.Patience))
	conn, err := Dial(patient(t), target, "test", unwatched, zerolog.Nop())
	testenv.Must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// userConn connects as a user does, through a socket.
func (s *testServer) userConn(t *testing.T, options ...nats.Option) *nats.Conn {
	t.Helper()
	return testenv.Connect(t, s.URL(), append(options, nats.NoReconnect(), nats.Timeout(testenv.Patience))...)
}

func flush(t *testing.T, conn *nats.Conn) {
	t.Helper()
	testenv.Must(t, conn.FlushTimeout(testenv.Patience))
}

// message returns a message with the headers, given as pairs.
func message(subject, data string, headers ...string) *nats.Msg {
	msg := nats.NewMsg(subject)
	for msg.Data = []byte(data); len(headers) > 0; headers = headers[2:] {
		msg.Header.Set(headers[0], headers[1])
	}
	return msg
}

// subscribe returns the messages on a subject, once the server knows of the subscription.
func subscribe(t *testing.T, conn *nats.Conn, subject string) <-chan *nats.Msg {
	t.Helper()
	messages := make(chan *nats.Msg, 1<<14)
	_, err := conn.ChanSubscribe(subject, messages)
	testenv.Must(t, err)
	flush(t, conn)
	return messages
}

// refusal returns the error in a reply, or nil, having checked that its header and its body agree.
func refusal(t *testing.T, reply *nats.Msg) error {
	t.Helper()
	code := reply.Header.Get(micro.ErrorCodeHeader)
	if code == "" {
		return nil
	}
	var body wire.ErrorReply
	testenv.Must(t, json.Unmarshal(reply.Data, &body))
	equal(t, "the code in the header", code, strconv.Itoa(body.Error.Code))
	return body.Error
}

func newJetStream(t *testing.T, conn *nats.Conn) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(conn)
	testenv.Must(t, err)
	return js
}
