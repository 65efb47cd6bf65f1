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

const (
	// firstWait is how long a quick request first waits for its answer. Each
	// later try waits twice as long, up to longestWait.
	firstWait   = time.Second
	longestWait = 16 * time.Second
	// pause comes before trying again where the last try failed at once.
	pause = 50 * time.Millisecond
)

// pace says what silence means.
type pace int

const (
	// quick requests are harmless to repeat, and silence means that one was lost.
	quick pace = iota
	// slow requests may take long or must not happen twice, so they are sent
	// again only if they are known not to have arrived.
	slow
)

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

func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}

// deadline returns when to give up, if there is no progress from now on.
func (c *Client) deadline(ctx context.Context) time.Time {
	if end, ok := ctx.Deadline(); ok {
		return end
	}
	return time.Now().Add(c.o.Patience)
}

// request sends msg until it has an answer, or a refusal that trying again cannot mend.
func (c *Client) request(ctx context.Context, msg *nats.Msg, p pace) (*nats.Msg, error) {
	if err := c.checkSize(msg.Data); err != nil {
		return nil, err
	}
	end, wait := c.deadline(ctx), firstWait
	unsure := false // some try may have arrived
	for {
		if p == slow {
			wait = time.Until(end)
		}
		reply, err := c.try(ctx, msg, p, min(wait, time.Until(end)))
		if err == nil {
			return reply, nil
		}
		silent := errors.Is(err, ErrNoAnswer)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case silent:
			unsure, wait = true, min(2*wait, longestWait)
		case !c.passing(err) && (!unsure || !errors.Is(err, ErrNoDaemon)):
			return nil, err
		}
		if !time.Now().Add(pause).Before(end) || silent && p == slow {
			return nil, giveUp(ctx, err, unsure)
		}
		c.retrying(err)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// try sends msg once, and waits for its answer.
func (c *Client) try(ctx context.Context, msg *nats.Msg, p pace, wait time.Duration) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	before, reconnects := c.conn.LastError(), c.conn.Stats().Reconnects
	// A request is not told when the server forbids it, or when its connection breaks.
	watch := time.AfterFunc(pause, func() {
		for ticks := time.Tick(pause); ctx.Err() == nil; <-ticks {
			if c.forbidden(msg.Subject, before) != nil || p == quick && c.conn.Stats().Reconnects != reconnects {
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
	return reply, c.judge(reply, err)
}

// forbidden returns the server's refusal to pass a request on subject, made
// since its error before, or its refusal to pass any reply.
func (c *Client) forbidden(subject string, before error) error {
	last := c.conn.LastError()
	if !errors.Is(last, nats.ErrPermissionViolation) {
		return nil
	}
	inbox := cmp.Or(c.conn.Opts.InboxPrefix, "_INBOX")
	if strings.Contains(last.Error(), `Publish to "`+subject+`"`) && !errors.Is(last, before) ||
		strings.Contains(last.Error(), `Subscription to "`+inbox+".") && !c.answered.Load() {
		return last
	}
	return nil
}

// giveUp returns the last error, unless that would wrongly say that nothing was changed.
func giveUp(ctx context.Context, last error, unsure bool) error {
	if unsure && !errors.Is(last, ErrNoAnswer) {
		last = fmt.Errorf("%w, and then: %s", ErrNoAnswer, last.Error())
	}
	if _, ok := ctx.Deadline(); ok {
		return fmt.Errorf("%w: %w", context.DeadlineExceeded, last)
	}
	return last
}

func (c *Client) checkSize(data []byte) error {
	if limit := c.messageLimit(); len(data) > limit {
		return wire.ErrTooLarge.With("the message has %d bytes, and the limit is %d", len(data), limit)
	}
	return nil
}

// judge turns what a request came to into this package's errors.
func (c *Client) judge(reply *nats.Msg, err error) error {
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
	c.answered.Store(true)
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

// passing reports whether an error, after which nothing was applied, is worth waiting out.
func (c *Client) passing(err error) bool {
	return errors.Is(err, ErrBusy) || errors.Is(err, ErrNoDaemon) && c.answered.Load()
}

// read makes a request that changes nothing, and returns its whole reply.
func (c *Client) read(ctx context.Context, subject string, data []byte, p pace, headers ...string) ([]byte, error) {
	reply, err := c.request(ctx, newMsg(subject, data, append(headers, wire.HeaderChunked, "true", wire.HeaderAfter, c.reached())...), p)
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
		chunk, err := c.request(ctx, ask(offset), quick)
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

// parse reads a reply, unless getting it failed.
func parse[T any](data []byte, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("the reply is not margin's: %w", err)
	}
	return value, nil
}
