package web_test

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A daemon is the built binary, and a plain connection to it.
type daemon struct {
	*testenv.Daemon
	t    testing.TB
	nats *nats.Conn
}

func startDaemon(t testing.TB, args ...string) *daemon {
	t.Helper()
	d := testenv.StartDaemon(t, args...)
	return &daemon{d, t, d.Conn()}
}

func (d *daemon) publish(subject, body string) {
	d.t.Helper()
	if err := d.nats.Publish(subject, []byte(body)); err != nil {
		d.t.Fatal(err)
	}
}

func (d *daemon) request(subject, body string) {
	d.t.Helper()
	reply, err := d.nats.Request(subject, []byte(body), testenv.Patience)
	if err != nil {
		d.t.Fatal(err)
	} else if reply.Header.Get(micro.ErrorHeader) != "" {
		d.t.Fatalf("%s: %s", subject, reply.Data)
	}
}

func (d *daemon) info(model string) wire.Info {
	d.t.Helper()
	return testenv.JSON[wire.Info](d.t, d.Margin("model", "info", model, "--json"))
}
