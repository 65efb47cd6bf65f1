package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/transport"
)

// lockedOutAfter is far longer than a reconnect takes.
const lockedOutAfter = 10 * time.Second

// A connection is one of the daemon's to NATS.
type connection struct {
	*nats.Conn
	lost   atomic.Pointer[time.Time] // when it last broke
	denied atomic.Pointer[error]     // a subscription that it has been refused since
}

func (d *Daemon) dial(ctx context.Context, target transport.Target, name string, lost, back func()) (_ *nats.Conn, err error) {
	c := new(connection)
	c.Conn, err = transport.Dial(ctx, target, name, transport.Watcher{
		Lost: func() {
			c.lost.Store(new(time.Now()))
			c.denied.Store(nil)
			lost()
		},
		Back: back, Closed: d.fail, Denied: func(err error) { c.denied.Store(&err) },
	}, d.log)
	if err == nil {
		d.conns = append(d.conns, c)
		d.onStop(func() error { c.Close(); return nil })
	}
	return c.Conn, err
}

// lockedOut returns an error if a server is there, and yet does not let the
// daemon work. A restart reads the credentials again, and subscribes again.
func (d *Daemon) lockedOut() error {
	for _, conn := range d.conns {
		if denied := conn.denied.Load(); denied != nil {
			return fmt.Errorf("the daemon has lost a subscription: %w", *denied)
		}
		if lost := conn.lost.Load(); lost == nil || time.Since(*lost) < lockedOutAfter {
			continue
		}
		if err := transport.Refusal(conn.Conn); err != nil {
			return fmt.Errorf("NATS refuses to take the daemon back: %w", err)
		} else if d.server != nil && !conn.IsConnected() {
			return errors.New("the daemon cannot get back into its own NATS server")
		}
	}
	return nil
}
