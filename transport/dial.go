package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// A Target is a NATS server and the way into it.
type Target struct {
	// URL is empty for the embedded server. It may hold a secret: do not log it.
	URL     string
	Options []nats.Option
	// Ping is the time between pings. After two without an answer, the server is given up.
	Ping time.Duration
}

// Watcher hears what becomes of a connection.
type Watcher struct {
	// Lost is called when the connection breaks. It is tried again for ever.
	Lost func()
	// Back is called when it is made again.
	Back func()
	// Closed is called if it ends for good, other than by its own Close.
	Closed func(error)
	// Denied is called if the server refuses a subscription, or takes one away.
	Denied func(error)
}

const redialEvery = 250 * time.Millisecond

// Dial connects, waiting for a server that is not up yet. One that answers and
// refuses is an error.
func Dial(ctx context.Context, target Target, name string, watcher Watcher, log zerolog.Logger) (*nats.Conn, error) {
	log = log.With().Str("connection", name).Logger()
	noisy := log.Sample(&zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second})
	options := append([]nats.Option{
		nats.Name("margin " + name),
		// A daemon must not answer its own question of who else is there.
		nats.NoEcho(),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(redialEvery),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Error().Err(err).Msg("lost NATS, and will keep trying; plain publishes cannot arrive meanwhile")
			watcher.Lost()
		}),
		nats.ReconnectHandler(func(c *nats.Conn) {
			log.Info().Str("server", c.ConnectedAddr()).Msg("back on NATS")
			watcher.Back()
		}),
		nats.ClosedHandler(func(c *nats.Conn) {
			watcher.Closed(fmt.Errorf("NATS closed the connection: %w", c.LastError()))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			noisy.Error().Err(err).Msg("NATS reports an error")
			if deniesSubscription(err) && !strings.Contains(err.Error(), trialQueue) {
				watcher.Denied(err)
			}
		}),
	}, target.Options...)
	if target.Ping > 0 {
		options = append(options, nats.PingInterval(target.Ping))
	}
	for attempt := 0; ; attempt++ {
		conn, err := nats.Connect(target.URL, options...)
		if err == nil {
			return conn, nil
		}
		if !unreachable(err) {
			return nil, fmt.Errorf("cannot join NATS: %w", err)
		}
		if attempt%100 == 0 {
			log.Warn().Err(err).Msg("waiting for the NATS server")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(redialEvery):
		}
	}
}

// Refusal returns why a server turned a broken connection away at its last try.
// It is nil while the connection stands, and while no server answers.
func Refusal(conn *nats.Conn) error {
	if err := conn.LastError(); err != nil && conn.IsReconnecting() && !unreachable(err) {
		return err
	}
	return nil
}

func deniesSubscription(err error) bool {
	return errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), "for Subscription to")
}

// unreachable reports whether a connection failed for want of a server, which time may mend.
func unreachable(err error) bool {
	op, network := errors.AsType[*net.OpError](err)
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || network && op.Op != "remote error"
}
