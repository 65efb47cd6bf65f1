package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/margin/margin/internal/testenv"
)

// A notifySocket stands where systemd listens to a daemon.
type notifySocket struct {
	t    *testing.T
	conn *net.UnixConn
}

// listenAsSystemd gives a daemon that is yet to start a notify socket and a quick watchdog.
func listenAsSystemd(t *testing.T, d *testenv.Daemon) notifySocket {
	t.Helper()
	dir, err := os.MkdirTemp("", "notify") //nolint:usetesting // a test's folder is too long a path for a socket
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	address := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(dir, "socket")}
	conn, err := net.ListenUnixgram(address.Net, address)
	testenv.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	d.Env = append(d.Env, "NOTIFY_SOCKET="+address.Name, "WATCHDOG_USEC=300000")
	return notifySocket{t, conn}
}

// until returns all that the daemon says, up to the first message that holds text.
func (s notifySocket) until(text string) (said string) {
	s.t.Helper()
	testenv.Must(s.t, s.conn.SetReadDeadline(time.Now().Add(testenv.Patience)))
	for message := make([]byte, 4096); !strings.Contains(said, text); {
		n, err := s.conn.Read(message)
		if err != nil {
			s.t.Fatalf("waiting for %s after %.2000q: %v", text, said, err)
		}
		said += string(message[:n]) + "\n"
	}
	return said
}

func TestNotifyThroughALifetime(t *testing.T) {
	t.Parallel()
	d := testenv.NewDaemon(t)
	systemd := listenAsSystemd(t, d)
	d.Launch()
	says(t, systemd.until("READY=1"), "STATUS=models: 0, points learned: 0")
	// A plain request is not tried again, so this shows that ready means ready.
	says(t, string(request(t, d.Conn(), "margin.learn.m", `{"x":[1,2],"label":1}`).Data), `"seen":1`)
	systemd.until("STATUS=models: 1, points learned: 1")
	systemd.until("WATCHDOG=1")
	systemd.until("WATCHDOG=1")

	d.Signal(syscall.SIGHUP)
	systemd.until("RELOADING=1")
	systemd.until("READY=1")

	d.Signal(syscall.SIGTERM)
	systemd.until("STOPPING=1")
	if status := d.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

// systemd would otherwise wait for the end of the reload until it timed out.
func TestNotifyEndsARefusedReload(t *testing.T) {
	t.Parallel()
	d, reload := reloadable(t, "")
	systemd := listenAsSystemd(t, d)
	d.Start()
	reload("lisen = 1")
	systemd.until("RELOADING=1")
	systemd.until("READY=1")
}

func TestNotifyWaitsForTheServer(t *testing.T) {
	t.Parallel()
	server := testenv.NewNATS(t)
	d := testenv.NewDaemon(t, "--server", server.URL)
	systemd := listenAsSystemd(t, d)
	d.Launch()
	d.Await("waiting for the NATS server")
	_, err := systemd.conn.WriteTo([]byte("MARK"), systemd.conn.LocalAddr())
	testenv.Must(t, err)
	if said := systemd.until("MARK"); strings.Contains(said, "READY=1") {
		t.Errorf("with no server, the daemon said %q", said)
	}
	server.Start()
	systemd.until("READY=1")
	says(t, string(request(t, d.Conn(), "margin.learn.m", `{"x":[1,2],"label":1}`).Data), `"seen":1`)

	// A restart would not bring the server back, so the watchdog is still fed.
	server.Kill()
	systemd.until("not connected to NATS")
	systemd.until("WATCHDOG=1")
}

func TestJournalPriorities(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "text"} {
		server := testenv.NewNATS(t)
		d := testenv.NewDaemon(t, "--server", server.URL, "--log-format", format)
		logged := journalOf(t, d.Command())
		logged("<4>", "waiting for the NATS server")
		server.Start()
		logged("<6>", "ready")
		server.Kill()
		logged("<3>", "lost NATS")
	}
	journalOf(t, testenv.NewDaemon(t, "--log-level", "debug").Command())("<7>", "nats-server")
	journalOf(t, testenv.NewDaemon(t, "--log-level", "loud").Command())("<3>", "bad settings")
}

// The variable is inherited by a daemon whose log goes elsewhere.
func TestNoPrioritiesOutsideTheJournal(t *testing.T) {
	t.Parallel()
	d := testenv.NewDaemon(t)
	d.Env = []string{"JOURNAL_STREAM=1:1"}
	if d.Start(); !strings.HasPrefix(d.Output(), "{") {
		t.Errorf("got %s", d.Output())
	}
}

// journalOf starts cmd with a file for its journal. The function that it
// returns waits for a line with a phrase, and checks that line's priority.
func journalOf(t *testing.T, cmd *exec.Cmd) func(priority, phrase string) {
	t.Helper()
	journal, err := os.Create(filepath.Join(t.TempDir(), "journal"))
	testenv.Must(t, err)
	defer journal.Close()
	var stat syscall.Stat_t
	testenv.Must(t, syscall.Stat(journal.Name(), &stat))
	cmd.Stderr, cmd.Env = journal, append(cmd.Env, fmt.Sprintf("JOURNAL_STREAM=%d:%d", stat.Dev, stat.Ino))
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // it may have ended already
	return func(priority, phrase string) {
		t.Helper()
		testenv.Eventually(t, phrase, func() bool {
			text, err := os.ReadFile(journal.Name())
			testenv.Must(t, err)
			for line := range strings.Lines(string(text)) {
				if strings.Contains(line, phrase) {
					if !strings.HasPrefix(line, priority) {
						t.Errorf("got %q, want it to start with %s", line, priority)
					}
					return true
				}
			}
			return false
		})
	}
}
