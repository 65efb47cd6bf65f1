package testenv

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// Ready is in the line that a daemon logs once it answers.
const Ready = `"message":"ready"`

// A Daemon is a margin serve that can be stopped and started again.
type Daemon struct {
	*Process
	// URL is that of its NATS server, Page that of its page, and Data its folder.
	URL, Page, Data string
	// Args follow "serve", and Env is added to the environment. Both count from the next start.
	Args, Env []string

	tb testing.TB
}

// NewDaemon returns a daemon on free ports and an empty folder, not yet started.
// It runs its own NATS server, unless args has "--server" and a URL.
func NewDaemon(tb testing.TB, args ...string) *Daemon {
	tb.Helper()
	page := FreeAddress(tb)
	d := &Daemon{tb: tb, Page: "http://" + page, Data: tb.TempDir()}
	d.Args = []string{"--data", d.Data, "--http", page}
	if i := slices.Index(args, "--server"); i >= 0 {
		d.URL = args[i+1]
	} else {
		address := FreeAddress(tb)
		d.URL, d.Args = "nats://"+address, append(d.Args, "--listen", address)
	}
	d.Args = append(d.Args, args...)
	return d
}

// StartDaemon returns a [NewDaemon] that is ready.
func StartDaemon(tb testing.TB, args ...string) *Daemon {
	tb.Helper()
	d := NewDaemon(tb, args...)
	d.Start()
	return d
}

// Command returns the command that runs the daemon.
func (d *Daemon) Command() *exec.Cmd {
	cmd := Command(d.tb, append([]string{"serve"}, d.Args...)...)
	cmd.Env = append(cmd.Env, d.Env...)
	return cmd
}

// Launch starts the daemon, and does not wait for it.
func (d *Daemon) Launch() { d.Process = Start(d.tb, d.Command()) }

// Start starts the daemon, and waits until it is ready.
func (d *Daemon) Start() {
	d.tb.Helper()
	d.Launch()
	d.Await(Ready)
}

// Margin runs a command against the daemon, as the function [Margin] does.
func (d *Daemon) Margin(args ...string) string {
	d.tb.Helper()
	return Margin(d.tb, append(args, "--server", d.URL)...)
}

// Try runs a command against the daemon, which may fail.
func (d *Daemon) Try(args ...string) Outcome {
	d.tb.Helper()
	return Run(d.tb, Command(d.tb, append(args, "--server", d.URL)...))
}

// Conn returns a plain connection to the daemon's server.
func (d *Daemon) Conn(options ...nats.Option) *nats.Conn {
	d.tb.Helper()
	return Connect(d.tb, d.URL, options...)
}

// Connect returns a plain connection, which comes back after a restart.
func Connect(tb testing.TB, url string, options ...nats.Option) *nats.Conn {
	tb.Helper()
	conn, err := nats.Connect(url, append([]nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond)}, options...)...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(conn.Close)
	return conn
}

// A NATS is a nats-server process that can be stopped and started again.
type NATS struct {
	*Process
	URL string

	tb   testing.TB
	args []string
}

// NewNATS returns the nats-server on PATH, on a free port and not yet started.
func NewNATS(tb testing.TB, args ...string) *NATS {
	tb.Helper()
	address := FreeAddress(tb)
	host, port, _ := strings.Cut(address, ":")
	return &NATS{tb: tb, URL: "nats://" + address, args: append([]string{Program(tb, "nats-server"), "-a", host, "-p", port}, args...)}
}

// StartNATS returns a [NewNATS] that is ready.
func StartNATS(tb testing.TB, args ...string) *NATS {
	tb.Helper()
	n := NewNATS(tb, args...)
	n.Start()
	return n
}

// Start starts the server, and waits until it is ready.
func (n *NATS) Start() {
	n.tb.Helper()
	n.Process = Start(n.tb, exec.Command(n.args[0], n.args[1:]...))
	n.Await("Server is ready")
}
