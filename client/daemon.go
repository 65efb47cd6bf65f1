package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

const (
	// statusWait is how long the first daemon has to answer a request for statuses.
	statusWait = 5 * time.Second
	// othersWait is how long each further replica has to give its status.
	othersWait = 300 * time.Millisecond
)

// Status returns the status of every daemon that answers, oldest first.
func (c *Client) Status(ctx context.Context) ([]wire.Status, error) {
	inbox, err := c.conn.SubscribeSync(c.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // it fails only on a closed connection
	before := c.conn.LastError()
	if err := c.conn.PublishRequest(c.o.Prefix.Status(), inbox.Subject, nil); err != nil {
		return nil, c.errorOf(nil, err)
	}
	var daemons []wire.Status
	for wait := statusWait; len(daemons) == 0 || daemons[0].Replicated; wait = othersWait {
		next, cancel := context.WithTimeout(ctx, wait)
		reply, err := inbox.NextMsgWithContext(next)
		cancel()
		if err = c.errorOf(reply, err); errors.Is(err, ErrNoAnswer) && len(daemons) > 0 {
			break
		} else if err != nil {
			return nil, cmp.Or(c.forbidden(c.o.Prefix.Status(), before), err)
		}
		status, err := parse[wire.Status](reply.Data, nil)
		if err != nil {
			return nil, err
		}
		daemons = append(daemons, status)
	}
	slices.SortFunc(daemons, func(a, b wire.Status) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return daemons, nil
}

// Backup writes to w a consistent copy of the daemon's data file, with every
// learn that was acknowledged before the call. Progress may be nil.
func (c *Client) Backup(ctx context.Context, w io.Writer, progress func(done, total int64)) error {
	offer, err := c.request(ctx, newMsg(c.o.Prefix.Backup(), nil, wire.HeaderChunked, "true", wire.HeaderAfter, c.latestPosition()), keepWaiting)
	if err != nil {
		return err
	}
	return c.fetch(ctx, offer.Data, w, progress)
}

// Events passes a model's events to handle, one at a time, from its return
// until ctx ends. With no model name, it passes those of every model.
func (c *Client) Events(ctx context.Context, model string, handle func(wire.Event)) error {
	if err := wire.CheckName(model); err != nil && model != "" {
		return err
	}
	sub, err := c.conn.Subscribe(c.o.Prefix.Events(cmp.Or(model, ">")), func(msg *nats.Msg) {
		if event, err := parse[wire.Event](msg.Data, nil); err == nil {
			handle(event)
		}
	})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() }) // it fails only on a closed connection
	return c.conn.Flush()
}
