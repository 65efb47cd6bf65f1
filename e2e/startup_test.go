package e2e

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
)

// failsToStart runs a daemon that must exit with status 1 and say each phrase.
func failsToStart(t *testing.T, d *testenv.Daemon, phrases ...string) {
	t.Helper()
	d.Launch()
	if status := d.Wait(); status != 1 || strings.Contains(d.Output(), testenv.Ready) {
		t.Errorf("exit status %d", status)
	}
	says(t, d.Output(), phrases...)
}

func TestSecondDaemonFailsAndSaysWhy(t *testing.T) {
	t.Parallel()
	first := testenv.StartDaemon(t)
	teachRun(t, first, "m", 10)
	address, page := strings.TrimPrefix(first.URL, "nats://"), strings.TrimPrefix(first.Page, "http://")

	failsToStart(t, testenv.NewDaemon(t, "--data", first.Data), first.Data, "in use by another margin", "--data")
	failsToStart(t, testenv.NewDaemon(t, "--server", first.URL), "another margin", "--prefix", "--replicated")
	failsToStart(t, testenv.NewDaemon(t, "--listen", address), address+" is in use", "--server")
	failsToStart(t, testenv.NewDaemon(t, "--listen", address, "--nats-config", testenv.File(t, "nats.conf", "max_connections: 10")), address+" is in use", "--server")
	failsToStart(t, testenv.NewDaemon(t, "--http", page), page+" is in use", "--http")

	testenv.StartDaemon(t, "--server", first.URL, "--prefix", "other")
	teachRun(t, first, "m", 10)
	if seen := info(t, first, "m").Seen; seen != 20 {
		t.Errorf("seen %d, want 20", seen)
	}
}

func TestOfDaemonsThatStartTogetherAtMostOneServes(t *testing.T) {
	t.Parallel()
	server, folder := testenv.StartNATS(t), t.TempDir()
	for _, shared := range [][]string{{"--server", server.URL}, {"--data", folder}} {
		var daemons []*testenv.Daemon
		for range 3 {
			daemons = append(daemons, testenv.NewDaemon(t, shared...))
		}
		for _, d := range daemons {
			d.Launch()
		}
		serving := 0
		for _, d := range daemons {
			testenv.Eventually(t, "a verdict", func() bool { return d.Exited() || strings.Contains(d.Output(), testenv.Ready) })
			if d.Exited() {
				says(t, d.Output(), "another margin")
			} else {
				serving++
			}
		}
		if serving > 1 {
			t.Errorf("with %s, %d serve", shared[0], serving)
		}
	}
}

func TestADaemonThatComesBackLooksOnceForAnother(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t)
	d := testenv.StartDaemon(t, "--server", server.URL)
	cutOff := func(meanwhile func()) {
		d.Signal(syscall.SIGSTOP)
		server.Kill()
		server.Start()
		meanwhile()
		d.Signal(syscall.SIGCONT)
	}
	var conn *nats.Conn
	var looks atomic.Int64
	cutOff(func() {
		conn = d.Conn(nats.NoReconnect())
		_, err := conn.Subscribe("margin.status", func(*nats.Msg) { looks.Add(1) })
		testenv.Must(t, errors.Join(err, conn.Flush()))
	})
	testenv.Eventually(t, "both connections, and a look", func() bool { return strings.Count(d.Output(), "back on NATS") == 2 && looks.Load() > 0 })
	teachRun(t, d, "m", 10)
	testenv.Must(t, conn.Drain())
	if testenv.Eventually(t, "the last look", conn.IsClosed); looks.Load() != 1 {
		t.Errorf("it looked %d times", looks.Load())
	}

	cutOff(func() { testenv.StartDaemon(t, "--server", server.URL) })
	if status := d.Wait(); status != 1 {
		t.Errorf("exit status %d", status)
	}
	says(t, d.Output(), "already serves")
}
