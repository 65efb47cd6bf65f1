// Package client talks to a margin daemon over NATS.
//
// A [Client] teaches, asks and manages models, and is safe for concurrent use.
// A [Writer] teaches a long run of points at full speed. Both send each learn
// under an id and try again by themselves, so a point is learned exactly once
// even if the daemon restarts meanwhile.
//
// A daemon's refusal is a [*wire.Error], which [errors.Is] matches with
// [ErrNotFound] and its siblings; nothing was changed. The way to get hurt is
// any other error from a learn, such as [ErrNoAnswer] or the context's: those
// points may or may not have been learned. To be sure, send them again with
// [Client.LearnMessage] under an id of your own.
package client

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/wire"
)

// The daemon's refusals, by kind.
var (
	ErrBadInput   error = wire.ErrBadInput
	ErrNotFound   error = wire.ErrNotFound
	ErrWrongState error = wire.ErrWrongState
	ErrTooLarge   error = wire.ErrTooLarge
	ErrBusy       error = wire.ErrBusy
)

var (
	// ErrNoDaemon means that no daemon was there to take the request.
	ErrNoDaemon = errors.New("no margin daemon answers")
	// ErrNoAnswer means that the request went out, and patience ran out.
	ErrNoAnswer = errors.New("the daemon did not answer")
)

// DefaultPatience is the [Options.Patience] of a client that is given none.
const DefaultPatience = time.Minute

// Options are a client's settings. The zero value suits a daemon's defaults.
type Options struct {
	// Prefix is the start of the daemon's subjects.
	Prefix wire.Prefix
	// Patience is how long a request is tried again, or a [Writer] goes without
	// progress, unless the context has a deadline, which then decides. A client
	// that has never had an answer does not wait for a daemon to appear.
	Patience time.Duration
	// Retrying, unless nil, is told why a request is about to be sent again.
	Retrying func(error)
	// NATS holds options for [Connect], such as credentials.
	NATS []nats.Option
}

// A Client talks to one daemon, or to one group of replicas.
type Client struct {
	conn    *nats.Conn
	ownConn bool
	o       Options

	everAnswered atomic.Bool  // some daemon has replied, if only to refuse
	stuckSince   atomic.Int64 // the time of the first retry since the last success, in Unix nanoseconds, or 0
	mu           sync.Mutex
	position     string // the latest place in the replicas' stream that was acknowledged
}

// Connect returns a client with a connection of its own, which outlasts restarts of the server.
func Connect(url string, o Options) (*Client, error) {
	ping := 10 * time.Second
	if strings.Contains(url, ",") { // there are other servers to turn to
		ping = 2 * time.Second
	}
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name("margin client"), nats.MaxReconnects(-1), nats.ReconnectWait(100 * time.Millisecond), nats.PingInterval(ping),
		// A request that is buffered could be sent long after its sender gave up.
		nats.ReconnectBufSize(-1),
	}, o.NATS...)...)
	if errors.Is(err, nats.ErrNoServers) {
		return nil, fmt.Errorf("%w: there is no NATS server", ErrNoDaemon)
	} else if err != nil {
		return nil, err
	}
	c := New(conn, o)
	c.ownConn = true
	return c, nil
}

// New returns a client on a connection that stays the caller's.
func New(conn *nats.Conn, o Options) *Client {
	if o.Prefix == "" {
		o.Prefix = wire.DefaultPrefix
	}
	if o.Patience <= 0 {
		o.Patience = DefaultPatience
	}
	if o.Retrying == nil {
		o.Retrying = func(error) {}
	}
	return &Client{conn: conn, o: o}
}

// Close closes the connection, if [Connect] made it.
func (c *Client) Close() {
	if c.ownConn {
		c.conn.Close()
	}
}

// maxFrame is the size at which points are cut into messages. Larger ones are
// no quicker, and hold up other senders for longer.
const maxFrame = 256 << 10

// FrameSize returns a good size, in bytes, for a message of many points.
func (c *Client) FrameSize() int { return min(maxFrame, c.messageLimit()) }

func (c *Client) messageLimit() int { return wire.MessageLimit(c.conn.MaxPayload()) }

// notePosition records the position of an acknowledged change, so that later
// reads see that change on any replica.
func (c *Client) notePosition(position string) {
	if position != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.position = max(c.position, position)
	}
}

func (c *Client) latestPosition() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.position
}
