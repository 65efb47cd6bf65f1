package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/wire"
)

// watchEvery is how often a request that has no answer yet looks at its connection.
const watchEvery = 50 * time.Millisecond

// newMsg returns a request with the headers, given as pairs, that have a value.
func newMsg(subject string, data []byte, pairs ...string) *nats.Msg {
	msg := &nats.Msg{Subject: subject, Data: data, Header: make(nats.Header, len(pairs)/2)}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			msg.Header[pairs[i]] = pairs[i+1 : i+2]
		}
	}
	return msg
}

// boolHeader returns the value of a header that is left out when it is false.
func boolHeader(on bool) string {
	if on {
		return "true"
	}
	return ""
}

// request sends msg until it has an answer, or the [retrier] gives up.
func (c *Client) request(ctx context.Context, msg *nats.Msg, silence onSilence) (*nats.Msg, error) {
	if err := c.checkSize(msg.Data); err != nil {
		return nil, err
	}
	for retry := c.newRetrier(ctx, silence); ; retry.retrying() {
		reply, err := c.try(ctx, msg, silence, retry.timeout())
		if err == nil {
			return reply, nil
		}
		if err := cmp.Or(ctx.Err(), retry.failed(err)); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

// try sends msg once, and waits for its answer.
func (c *Client) try(ctx context.Context, msg *nats.Msg, silence onSilence, timeout time.Duration) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	before, reconnects := c.conn.LastError(), c.conn.Stats().Reconnects
	// A request is not told when the server forbids it, or when its connection breaks.
	watch := time.AfterFunc(watchEvery, func() {
		for ticks := time.Tick(watchEvery); ctx.Err() == nil; <-ticks {
			if c.forbidden(msg.Subject, before) != nil || silence == resend && c.conn.Stats().Reconnects != reconnects {
				cancel()
			}
		}
	})
	defer watch.Stop()
	reply, err := c.conn.RequestMsgWithContext(ctx, msg)
	if err != nil {
		if denial := c.forbidden(msg.Subject, before); denial != nil {
			return nil, denial
		} else if ctx.Err() != nil {
			return nil, ErrNoAnswer
		}
	}
	return reply, c.errorOf(reply, err)
}

// forbidden returns the server's refusal to pass a request on subject, or to
// pass any reply, or else nil. A connection keeps only its last error, so the
// caller gives the one that it had before the request, which does not count.
func (c *Client) forbidden(subject string, before error) error {
	last := c.conn.LastError()
	if !errors.Is(last, nats.ErrPermissionViolation) {
		return nil
	}
	inbox := cmp.Or(c.conn.Opts.InboxPrefix, "_INBOX")
	if strings.Contains(last.Error(), `Publish to "`+subject+`"`) && !errors.Is(last, before) ||
		strings.Contains(last.Error(), `Subscription to "`+inbox+".") && !c.everAnswered.Load() {
		return last
	}
	return nil
}

func (c *Client) checkSize(data []byte) error {
	if limit := c.messageLimit(); len(data) > limit {
		return wire.ErrTooLarge.With("the message has %d bytes, and the limit is %d", len(data), limit)
	}
	return nil
}

// errorOf turns a reply, or the failure to get one, into this package's error,
// which is nil for a reply that does not refuse. It notes that a daemon has answered.
func (c *Client) errorOf(reply *nats.Msg, err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders), err == nil && len(reply.Data) == 0 && reply.Header.Get("Status") == "503":
		return fmt.Errorf("%w under the prefix %q", ErrNoDaemon, c.o.Prefix)
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return fmt.Errorf("%w: the NATS server is away", ErrNoDaemon)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, nats.ErrDisconnected):
		return ErrNoAnswer
	case err != nil:
		if _, broken := errors.AsType[*net.OpError](err); broken {
			return fmt.Errorf("%w: %w", ErrNoAnswer, err)
		}
		return err
	}
	c.everAnswered.Store(true)
	if reply.Header.Get(micro.ErrorCodeHeader) == "" {
		c.stuckSince.Store(0)
		return nil
	}
	var refusal wire.ErrorReply
	if err := json.Unmarshal(reply.Data, &refusal); err != nil || refusal.Error == nil {
		return wire.ErrInternal.With("%s", reply.Header.Get(micro.ErrorHeader))
	}
	return refusal.Error
}

// read makes a request that changes nothing, and returns its whole reply.
func (c *Client) read(ctx context.Context, subject string, data []byte, silence onSilence, headers ...string) ([]byte, error) {
	reply, err := c.request(ctx, newMsg(subject, data, append(headers, wire.HeaderChunked, "true", wire.HeaderAfter, c.latestPosition())...), silence)
	if err != nil {
		return nil, err
	}
	if reply.Header.Get(wire.HeaderChunked) == "" {
		return reply.Data, nil
	}
	var whole bytes.Buffer
	err = c.fetch(ctx, reply.Data, &whole, nil)
	return whole.Bytes(), err
}

// fetch copies the transfer that offer describes to w.
func (c *Client) fetch(ctx context.Context, offer []byte, w io.Writer, progress func(done, total int64)) error {
	transfer, err := parse[wire.Transfer](offer, nil)
	if err != nil {
		return err
	}
	ask := func(offset int64) *nats.Msg {
		body, _ := json.Marshal(wire.Chunk{Token: transfer.Token, Offset: offset}) // a string and a number always encode
		return newMsg(transfer.Subject, body)
	}
	defer c.conn.PublishMsg(ask(transfer.Size)) //nolint:errcheck // a transfer that is not ended times out
	for offset := int64(0); offset < transfer.Size; {
		chunk, err := c.request(ctx, ask(offset), resend)
		if err != nil {
			return err
		}
		if len(chunk.Data) == 0 {
			return io.ErrUnexpectedEOF
		}
		if _, err := w.Write(chunk.Data); err != nil {
			return err
		}
		if offset += int64(len(chunk.Data)); progress != nil {
			progress(offset, transfer.Size)
		}
	}
	return nil
}

// parse decodes a JSON reply. It passes on err, so that it can wrap the call that got the reply.
func parse[T any](data []byte, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("the reply is not margin's: %w", err)
	}
	return value, nil
}
