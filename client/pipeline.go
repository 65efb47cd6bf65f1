package client

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// A pipeline is the goroutine behind a [Writer]. It feeds an [inFlight] with the
// writer's messages, the daemon's replies and the passing of time.
type pipeline struct {
	flight   inFlight
	replies  chan *nats.Msg
	commands chan command
	stop     func()
	done     chan struct{} // closed when the goroutine has ended
	err      error         // why it ended; set before done is closed
}

// A command is a message to send or, if flushed is set, a call to close that
// channel once all earlier messages are acknowledged.
type command struct {
	message Message
	flushed chan struct{}
}

func startPipeline(ctx context.Context, c *Client, model string) (*pipeline, error) {
	p := &pipeline{
		flight: inFlight{
			c: c, model: model, idPrefix: rand.Text() + "-", inbox: c.conn.NewInbox() + ".",
			learned: wire.Learned{Model: model}, timer: time.NewTimer(0),
		},
		replies: make(chan *nats.Msg, 8*maxInFlight), commands: make(chan command), done: make(chan struct{}),
	}
	p.flight.timer.Stop()
	sub, err := c.conn.ChanSubscribe(p.flight.inbox+"*", p.replies)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancelCause(ctx)
	p.stop = func() { cancel(ErrClosed); <-p.done }
	go func() {
		defer close(p.done)
		p.err = p.run(running)
		_ = sub.Unsubscribe() // it fails only on a closed connection
	}()
	return p, nil
}

// send queues a message, once there is room in flight.
func (p *pipeline) send(m Message) error {
	return p.submit(command{message: m})
}

func (p *pipeline) submit(c command) error {
	select {
	case p.commands <- c:
		return nil
	case <-p.done:
		return p.err
	}
}

// flush returns once every message is acknowledged.
func (p *pipeline) flush() error {
	flushed := make(chan struct{})
	if err := p.submit(command{flushed: flushed}); err != nil {
		return err
	}
	select {
	case <-flushed:
		return nil
	case <-p.done:
		return p.err
	}
}

// failure returns the error that ended the pipeline, or nil while it runs.
func (p *pipeline) failure() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

func (p *pipeline) run(ctx context.Context) (err error) {
	f := &p.flight
	var flushed chan struct{}
	var tooLarge error // of a message that cannot be sent; those before it still finish
	reconnected := f.c.conn.StatusChanged(nats.CONNECTED)
	defer f.c.conn.RemoveStatusListener(reconnected)
	for err == nil {
		if f.empty() && tooLarge != nil {
			return tooLarge
		}
		if f.empty() && flushed != nil {
			close(flushed)
			flushed = nil
		}
		commands := p.commands
		if flushed != nil || tooLarge != nil || f.full() {
			commands = nil
		}
		select {
		case c := <-commands:
			if flushed = c.flushed; flushed == nil {
				if tooLarge = f.c.checkSize(c.message.Data); tooLarge == nil {
					err = f.add(ctx, c.message)
				}
			}
		case reply := <-p.replies:
			err = f.receive(ctx, reply)
		case <-f.timer.C:
			err = f.timerFired()
		case <-reconnected:
			if !f.empty() {
				err = f.failed(ErrNoAnswer)
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}
