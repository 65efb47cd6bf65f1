package transport

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/margin/margin/wire"
)

// ServerOptions describe the embedded server.
type ServerOptions struct {
	// Listen is its address. A config file that has one of its own wins.
	Listen string
	// ConfigFile is an ordinary nats-server config file, or empty.
	ConfigFile string
	// StoreDir is for JetStream, if the config file turns that on and names no folder.
	StoreDir string
	Login    Login
	// NeedsJetStream is true for a replica.
	NeedsJetStream bool
}

// daemonConnections is the most that a daemon makes.
const daemonConnections = 3

// CheckServer reports what [StartServer] would refuse in the options.
func CheckServer(o ServerOptions) error {
	opts, _, err := o.first()
	if err != nil {
		return err
	}
	// Only this call validates options without making a server.
	if err := server.CheckReload(opts.Clone(), opts); err != nil && !errors.Is(err, server.ErrConfigReloadNotSupported) {
		return fmt.Errorf("the NATS config: %w", err)
	}
	return nil
}

// first returns the options with which the server starts, and the daemon's way into it.
func (o ServerOptions) first() (*server.Options, *ownLogin, error) {
	opts, err := o.read()
	if err != nil {
		return nil, nil, err
	}
	own, err := newOwnLogin(opts, o.Login)
	return opts, own, err
}

// read returns the options of the server, once they have proved safe and usable.
func (o ServerOptions) read() (*server.Options, error) {
	opts := new(server.Options)
	if o.Login.given() {
		// Without this block, a server with a system account makes a user for strangers.
		if err := opts.ProcessConfigString("authorization {}"); err != nil {
			return nil, err
		}
	}
	if o.ConfigFile == "" {
		opts.DontListen = true
		// Room above what the relay lets through, and patience with a machine
		// that stalls: past either, the server would drop what intake is owed.
		opts.MaxPending, opts.WriteDeadline, opts.MaxPingsOut = 256<<20, 2*time.Minute, 10
		// A ping to a publisher that has hung up while it was slowed resets the
		// socket, with its last points still unread.
		opts.DisableShortFirstPing = true
	} else if err := opts.ProcessConfigFile(o.ConfigFile); err != nil {
		// The method fails on mere warnings too, which the function tells apart.
		if _, err := server.ProcessConfigFile(o.ConfigFile); err != nil {
			return nil, fmt.Errorf("the NATS config: %w", err)
		}
	}
	if err := o.fill(opts); err != nil {
		return nil, err
	}
	if err := o.Login.guard(opts); err != nil {
		return nil, err
	}
	if err := checkExposure(opts); err != nil {
		return nil, err
	}
	return opts, o.checkUsable(opts)
}

// fill sets what the config file has left open, and what is not its to choose.
func (o ServerOptions) fill(opts *server.Options) error {
	host, port, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return fmt.Errorf("listen: %w", err)
	}
	if opts.Port == 0 {
		if opts.Port, err = strconv.Atoi(port); err != nil {
			return fmt.Errorf("listen: %q is not a port", port)
		} else if opts.Port == 0 {
			opts.Port = server.RANDOM_PORT
		}
	}
	if opts.Host == "" {
		opts.Host = host
	}
	if opts.MaxPayload == 0 {
		// Above margin's own limit, so that it is margin that refuses, with a
		// reason, and not the server, by hanging up.
		opts.MaxPayload = 2 * wire.MaxMessage
		if opts.MaxPending > 0 { // one message must not make a slow consumer
			opts.MaxPayload = int32(min(int64(opts.MaxPayload), opts.MaxPending/2))
		}
	}
	if opts.StoreDir == "" {
		opts.StoreDir = o.StoreDir
	}
	// Without NoLog, a reload that changes debug or trace would replace the daemon's logger.
	opts.NoSigs, opts.NoLog, opts.AlwaysEnableNonce = true, true, true
	return nil
}

// checkUsable refuses a server that would start, but on which the daemon could not work.
func (o ServerOptions) checkUsable(opts *server.Options) error {
	switch {
	case opts.NoHeaderSupport:
		return errors.New("the NATS config has no_header_support, and margin's replies need headers; remove it")
	case opts.MaxConn != 0 && opts.MaxConn <= daemonConnections:
		return fmt.Errorf("the NATS config has max_connections: %d, and the daemon itself takes up to %d; raise it", opts.MaxConn, daemonConnections)
	case !o.NeedsJetStream || reachesJetStream(opts):
		return nil
	case o.ConfigFile == "":
		return errors.New("--replicated needs JetStream, which the daemon's own NATS server lacks; " +
			"join a server that has it with --server, or give --nats-config a file with a jetstream block")
	}
	return fmt.Errorf("--replicated needs JetStream, which %s does not turn on; add `jetstream {}` to it", o.ConfigFile)
}

// reachesJetStream reports whether a server has JetStream, or is linked to one that might.
func reachesJetStream(o *server.Options) bool {
	return o.JetStream || o.Cluster.Port|o.Gateway.Port|o.LeafNode.Port != 0 || len(o.LeafNode.Remotes) > 0
}
