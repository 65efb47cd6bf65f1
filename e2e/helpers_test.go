package e2e

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func example(name string) string { return filepath.Join(testenv.Root(), "examples", name) }

func info(t *testing.T, d *testenv.Daemon, model string) wire.Info {
	t.Helper()
	return testenv.JSON[wire.Info](t, d.Margin("model", "info", model, "--json"))
}

// connect returns a Go client of the server at url.
func connect(t *testing.T, url string) *client.Client {
	t.Helper()
	c, err := client.Connect(url, client.Options{Patience: testenv.Patience})
	testenv.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

// request sends a plain request, with headers given as pairs.
func request(t *testing.T, conn *nats.Conn, subject, body string, headers ...string) *nats.Msg {
	t.Helper()
	msg := nats.NewMsg(subject)
	msg.Data = []byte(body)
	for i := 0; i < len(headers); i += 2 {
		msg.Header.Set(headers[i], headers[i+1])
	}
	reply, err := conn.RequestMsg(msg, testenv.Patience)
	if err != nil {
		t.Fatalf("%s: %v", subject, err)
	}
	return reply
}

// answer returns a reply that must be no refusal, as a T.
func answer[T any](t *testing.T, reply *nats.Msg) T {
	t.Helper()
	if reply.Header.Get(micro.ErrorCodeHeader) != "" {
		t.Fatalf("refused: %s", reply.Data)
	}
	return testenv.JSON[T](t, string(reply.Data))
}

// refused checks that a reply has the code, in its header and body, and says each phrase.
func refused(t *testing.T, reply *nats.Msg, code int, phrases ...string) {
	t.Helper()
	var body wire.ErrorReply
	if json.Unmarshal(reply.Data, &body) != nil || body.Error == nil || body.Error.Code != code || reply.Header.Get(micro.ErrorCodeHeader) != strconv.Itoa(code) {
		t.Fatalf("got %.300s with the headers %v, want a %d", reply.Data, reply.Header, code)
	}
	says(t, body.Error.Description, phrases...)
}

// says checks that text holds each phrase.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%.2000s", phrase, text)
		}
	}
}
