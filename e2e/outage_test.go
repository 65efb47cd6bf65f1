package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// outageLength is how long NATS stays away. The long one outlasts a stock
// client's 60 reconnects, 2 s apart.
func outageLength() time.Duration { return sized(time.Second, time.Second, 3*time.Minute) }

// soleStatus returns what margin status says of the only daemon.
func soleStatus(t *testing.T, d *testenv.Daemon) wire.Status {
	t.Helper()
	daemons := testenv.JSON[struct{ Daemons []wire.Status }](t, d.Margin("status", "--json")).Daemons
	if len(daemons) != 1 {
		t.Fatalf("%d daemons", len(daemons))
	}
	return daemons[0]
}

func TestOutagesOfNATSLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	server := testenv.NewNATS(t)
	d := testenv.NewDaemon(t, "--server", server.URL)
	d.Launch()
	d.Await("waiting for the NATS server")
	server.Start()
	d.Await(testenv.Ready)

	f := startFaculty(t, server.URL)
	for _, outage := range []func(){
		server.Kill,
		func() { server.Stop() },
		func() { server.Kill(); time.Sleep(outageLength()) },
		func() { server.Kill(); d.Kill(); d.Launch(); d.Await("waiting for the NATS server") },
	} {
		outage()
		server.Start()
		f.awaitProgress(t, facultyModels...)
	}
	d.Kill()
	d.Start()
	f.awaitProgress(t, facultyModels...)
	f.verify(t, d)
}

func TestSigtermWhileNATSIsAway(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t)
	d := testenv.StartDaemon(t, "--server", server.URL)
	teachRun(t, d, "m", 100)
	server.Kill()
	d.Await("lost NATS")
	if status := d.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	d.Launch()
	d.Await("waiting for the NATS server")
	if status := d.Stop(); status != 0 {
		t.Errorf("exit status %d while waiting", status)
	}
}

func TestLossThroughAnotherServerIsShown(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-c", testenv.File(t, "nats.conf", "max_pending: 2MB\nwrite_deadline: \"1s\""))
	d := testenv.StartDaemon(t, "--server", server.URL)
	conn, rows := d.Conn(), []byte(rowRun(0, 5000))
	if status := soleStatus(t, d); status.Gaps+status.Lost != 0 {
		t.Errorf("before any loss: %+v", status)
	}
	d.Signal(syscall.SIGSTOP)
	testenv.Eventually(t, "the server to drop the daemon", func() bool {
		testenv.Must(t, conn.Publish("margin.learn.m", rows))
		return strings.Contains(server.Output(), "Slow Consumer")
	})
	d.Signal(syscall.SIGCONT)
	d.Await("back on NATS")
	says(t, d.Output(), `{"level":"error","connection":"intake"`, "plain publishes")
	if status := soleStatus(t, d); status.Gaps == 0 {
		t.Errorf("no gap in %+v", status)
	}
}

// Through another server nothing slows a publisher, so the backlog has an end.
func TestLossPastTheBacklogIsCounted(t *testing.T) {
	t.Parallel()
	if !*longRun {
		t.Skip("fills 512 MiB of backlog; pass -long")
	}
	server := testenv.StartNATS(t, "-c", testenv.File(t, "nats.conf", "max_pending: 1GB\nwrite_deadline: \"2m\""))
	d := testenv.StartDaemon(t, "--server", server.URL)
	conn, c := d.Conn(), connect(t, d.URL)
	// Points that are slow to learn, and padding that takes room but next to no time.
	d.Margin("model", "define", "slow", "--preset", "nonlinear")
	rows := []byte(rowRun(0, 50_000))
	for range 10 {
		testenv.Must(t, conn.Publish("margin.learn.slow", rows))
	}
	padded, sent := []byte(`{"x":[1,2],"label":1}`+strings.Repeat(" ", 1e6)), 0
	for ; !strings.Contains(d.Output(), "losing plain publishes"); sent++ {
		if sent%100 == 0 {
			testenv.Must(t, conn.Publish("margin.learn.slow", rows))
		}
		if testenv.Must(t, conn.Publish("margin.learn.m", padded)); sent > 20_000 {
			t.Fatal("20 GB found room")
		}
	}
	testenv.Must(t, conn.FlushTimeout(testenv.Patience))
	testenv.Must(t, learnUntilAnswered(conn, "last", "last", "1,2,a"))
	seen, status := seenBy(t, c), soleStatus(t, d)
	slowSent := 10 + (sent+99)/100
	if taken := seen["m"] + seen["slow"]/50_000; status.Lost == 0 || status.Gaps != 0 || taken+int64(status.Lost) != int64(sent+slowSent) {
		t.Errorf("%d sent, %d learned, and the status is %+v", sent+slowSent, taken, status)
	}
}
