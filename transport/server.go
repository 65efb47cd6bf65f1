package transport

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/wire"
)

// ErrUnsafe marks a listener that would let anyone on the network in.
var ErrUnsafe = errors.New("would be open to the network without credentials")

// ServerOptions describe the embedded server.
type ServerOptions struct {
	// Listen is its address. A config file that has one of its own wins.
	Listen string
	// ConfigFile is an ordinary nats-server config file, or empty.
	ConfigFile string
	// StoreDir is for JetStream, if the config file turns that on and names no folder.
	StoreDir string
	// HasCredentials says that the daemon brings credentials of its own. Otherwise
	// it is made a user, where the config file asks for users.
	HasCredentials bool
}

// A Server is the embedded NATS server.
type Server struct {
	options     ServerOptions
	nats        *server.Server
	relay       *relay // nil with a config file
	ownPassword string // of ownUser
	login       []nats.Option
}

// ownUser is the daemon's user on its own server.
const ownUser = "margin-daemon"

// StartServer starts the server, and returns once it takes connections. Without
// a config file they are served only from [Server.Admit] on, so that nothing is
// published before the daemon subscribes.
func StartServer(o ServerOptions, log zerolog.Logger) (_ *Server, err error) {
	s := &Server{options: o, ownPassword: rand.Text()}
	opts, err := s.configure()
	if err != nil {
		return nil, err
	}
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

// CheckServer reports what [StartServer] would refuse in the options.
func CheckServer(o ServerOptions) error {
	_, err := (&Server{options: o}).configure()
	return err
}

// configure returns the options of the server, once they have proved safe.
func (s *Server) configure() (*server.Options, error) {
	opts := &server.Options{
		DontListen: true,
		// Room above what the relay lets through, and patience with a machine
		// that stalls: past either, the server would drop what intake is owed.
		MaxPending: 256 << 20, WriteDeadline: 2 * time.Minute, MaxPingsOut: 10,
		// A ping to a publisher that has hung up while it was slowed resets the
		// socket, with its last points still unread.
		DisableShortFirstPing: true,
	}
	if file := s.options.ConfigFile; file != "" {
		var err error
		if opts, err = server.ProcessConfigFile(file); err != nil {
			return nil, fmt.Errorf("the NATS config: %w", err)
		}
	}
	host, port, err := net.SplitHostPort(s.options.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if opts.Port == 0 {
		if opts.Port, err = strconv.Atoi(port); err != nil {
			return nil, fmt.Errorf("listen: %q is not a port", port)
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
	}
	if opts.StoreDir == "" {
		opts.StoreDir = s.options.StoreDir
	}
	opts.NoSigs = true
	if err := checkExposure(opts); err != nil {
		return nil, err
	}
	if !s.options.HasCredentials {
		err = s.addOwnLogin(opts)
	}
	return opts, err
}

// addOwnLogin finds the daemon a way into its own server.
func (s *Server) addOwnLogin(opts *server.Options) error {
	if opts.Username != "" { // its password may be hashed
		opts.Users = append(opts.Users, &server.User{Username: opts.Username, Password: opts.Password})
		opts.Username, opts.Password = "", ""
	}
	switch withUsers := userAccounts(opts); {
	case strings.HasPrefix(opts.Authorization, "$2"):
		return errors.New("the NATS config has only the hash of its token; give margin the token with --token")
	case opts.Authorization != "":
		s.login = []nats.Option{nats.Token(opts.Authorization)}
	case len(withUsers) == 0 || opts.NoAuthUser != "":
	case len(withUsers) > 1 && !slices.Contains(withUsers, nil):
		return errors.New("the NATS config has several accounts; give --user and --password of the one that margin is to serve")
	default:
		user := &server.User{Username: ownUser, Password: s.ownPassword}
		if len(withUsers) == 1 {
			user.Account = withUsers[0]
		}
		opts.Users, s.login = append(opts.Users, user), []nats.Option{nats.UserInfo(ownUser, s.ownPassword)}
	}
	return nil
}

// Loopback reports whether a host is reachable from this machine only.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Admit starts to serve clients, and slows those that teach while gate says so.
func (s *Server) Admit(gate Gate) {
	if s.relay != nil {
		s.relay.start(gate)
	}
}

// Lossless reports whether publishers are slowed before anything is dropped.
func (s *Server) Lossless() bool { return s.relay != nil }

// URL returns the address for clients.
func (s *Server) URL() string {
	if s.relay != nil {
		return "nats://" + s.relay.listener.Addr().String()
	}
	return s.nats.ClientURL()
}

// Target returns how the daemon connects to this server.
func (s *Server) Target() Target {
	return Target{Options: append([]nats.Option{nats.InProcessServer(s.nats)}, s.login...)}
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

// Reload reads the config file again. After an error the old one stays.
func (s *Server) Reload() error {
	if s.options.ConfigFile == "" {
		return nil
	}
	opts, err := s.configure()
	if err != nil {
		return err
	}
	return s.nats.ReloadOptions(opts)
}

// Quiesce takes no new clients, and waits for what the others have sent to pass.
func (s *Server) Quiesce() {
	if s.relay != nil {
		s.relay.quiesce()
	}
}

// Shutdown stops the server, after it has passed on what it holds.
func (s *Server) Shutdown() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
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
