package transport

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// A Server is the embedded NATS server.
type Server struct {
	options ServerOptions
	nats    *server.Server
	relay   *relay // nil with a config file
	own     *ownLogin
	applied atomic.Pointer[server.Options] // a copy of those in force, for undoing a reload
}

// shutdownWait is the longest that a stop waits for clients to take what the server holds for them.
const shutdownWait = 1500 * time.Millisecond

// StartServer starts the server, and returns once it takes connections. Without
// a config file they are served only from [Server.Admit] on, so that nothing is
// published before the daemon subscribes.
func StartServer(o ServerOptions, log zerolog.Logger) (_ *Server, err error) {
	opts, own, err := o.first()
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, own: own}
	s.applied.Store(opts.Clone())
	if s.nats, err = server.NewServer(opts); err != nil {
		return nil, fmt.Errorf("the NATS server: %w", err)
	}
	logger := &serverLog{log: log, fatal: make(chan string, 1)}
	s.nats.SetLoggerV2(logger, false, false, false)
	defer func() {
		if err != nil {
			s.Shutdown()
		}
	}()
	if o.ConfigFile == "" {
		listener, err := net.Listen("tcp", o.Listen)
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, portInUse(o.Listen)
		} else if err != nil {
			return nil, fmt.Errorf("cannot listen on %s: %w", o.Listen, err)
		}
		s.relay = newRelay(listener, s.nats)
	}
	s.nats.Start()
	for !s.nats.ReadyForConnections(50 * time.Millisecond) {
		select {
		case reason := <-logger.fatal:
			if strings.Contains(reason, syscall.EADDRINUSE.Error()) && strings.Contains(reason, ":"+strconv.Itoa(opts.Port)) {
				return nil, portInUse(net.JoinHostPort(opts.Host, strconv.Itoa(opts.Port)))
			}
			return nil, fmt.Errorf("the NATS server: %s", reason)
		default:
		}
	}
	return s, nil
}

func portInUse(address string) error {
	return fmt.Errorf("%s is in use; if that is a NATS server, join it with --server nats://%[1]s, or else choose another address with --listen", address)
}

// Admit starts to serve clients, and slows those that teach while gate says so.
func (s *Server) Admit(gate Gate) {
	if s.relay != nil {
		s.relay.start(gate)
	}
}

// Lossless reports whether publishers are slowed before anything is dropped.
func (s *Server) Lossless() bool { return s.relay != nil }

// NeedsLogin reports whether the config in force asks clients who they are, by a secret or a certificate.
func (s *Server) NeedsLogin() bool {
	o := s.applied.Load()
	return asksForLogin(o) || o.TLSConfig != nil && o.TLSConfig.ClientAuth != tls.NoClientCert
}

// URL returns the address for clients.
func (s *Server) URL() string {
	if s.relay != nil {
		return "nats://" + s.relay.listener.Addr().String()
	}
	return s.nats.ClientURL()
}

// Target returns how the daemon connects to this server.
func (s *Server) Target() Target {
	var pipes nats.InProcessConnProvider = s.nats
	if s.relay != nil {
		pipes = s.relay
	}
	return Target{Options: append([]nats.Option{nats.InProcessServer(pipes)}, s.own.options()...)}
}

// Pending returns the bytes that the server has yet to write to a connection.
func (s *Server) Pending(conn *nats.Conn) int {
	id, err := conn.GetClientID()
	if err != nil {
		return 0
	}
	list, err := s.nats.Connz(&server.ConnzOptions{CID: id, Limit: 1})
	if err != nil || len(list.Conns) == 0 {
		return 0
	}
	return list.Conns[0].Pending
}

// Reload reads the config file again, and then calls confirm. After an error
// from either, the old config stays.
func (s *Server) Reload(confirm func() error) error {
	if s.options.ConfigFile == "" {
		return confirm()
	}
	opts, err := s.options.read()
	if err != nil {
		return err
	}
	next, err := s.own.admit(opts, s.options.Login)
	if err != nil {
		return err
	}
	applied, previous := opts.Clone(), s.own.secret.Swap(&next)
	if err = s.nats.ReloadOptions(opts); err != nil {
		s.own.secret.Store(previous)
		return fmt.Errorf("the NATS config: %w", err)
	}
	if err = confirm(); err != nil {
		s.own.secret.Store(previous)
		return errors.Join(err, s.nats.ReloadOptions(s.applied.Load().Clone()))
	}
	s.applied.Store(applied)
	return nil
}

// Quiesce takes no new clients, and waits for what the others have sent to pass.
func (s *Server) Quiesce() {
	if s.relay != nil {
		s.relay.quiesce()
	}
}

// Shutdown stops the server, after it has passed on what it holds. The server
// itself would wait out the write deadline of a client that has stopped reading.
func (s *Server) Shutdown() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.nats.Shutdown()
		s.nats.WaitForShutdown()
	}()
	select {
	case <-done:
	case <-time.After(shutdownWait):
	}
	if s.relay != nil {
		s.relay.close()
	}
}

// serverLog passes the server's log on. Its notices are routine.
type serverLog struct {
	log   zerolog.Logger
	fatal chan string
}

func (l *serverLog) Noticef(format string, v ...any) { l.log.Debug().Msgf(format, v...) }
func (l *serverLog) Errorf(format string, v ...any)  { l.log.Error().Msgf(format, v...) }
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Tracef(string, ...any)           {}

func (l *serverLog) Warnf(format string, v ...any) {
	if !strings.HasPrefix(format, "Maximum payloads") { // margin chose that itself
		l.log.Warn().Msgf(format, v...)
	}
}

// Fatalf is the only way in which the server reports that it cannot start.
func (l *serverLog) Fatalf(format string, v ...any) {
	l.log.Error().Msgf(format, v...)
	select {
	case l.fatal <- fmt.Sprintf(format, v...):
	default:
	}
}
