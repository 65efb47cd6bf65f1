package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

// limitProcess sets a soft limit, such as "--fsize=4096", on a running process.
func limitProcess(t *testing.T, p *testenv.Process, limit string) {
	t.Helper()
	if out, err := exec.Command(testenv.Program(t, "prlimit"), "--pid", strconv.Itoa(p.PID()), limit+":").CombinedOutput(); err != nil {
		t.Fatalf("prlimit: %v: %s", err, out)
	}
}

// startOnSlowDisk starts a daemon whose every sync takes that much longer.
func startOnSlowDisk(t *testing.T, d *testenv.Daemon, delay time.Duration) {
	t.Helper()
	serve := d.Command()
	// With -D the process is the daemon itself, and the tracer ends with it.
	cmd := exec.Command(testenv.Program(t, "strace"), append([]string{"-D", "-f", "--seccomp-bpf", "-qq", "-o", os.DevNull, "-e", "signal=none",
		"-e", "trace=fdatasync", "-e", fmt.Sprintf("inject=fdatasync:delay_enter=%d", delay.Microseconds())}, serve.Args...)...)
	cmd.Env = serve.Env
	d.Process = testenv.Start(t, cmd)
	d.Await(testenv.Ready)
}

// injectFault makes a running daemon's system call fail, until mend is called.
func injectFault(t *testing.T, d *testenv.Daemon, call, how string, more ...string) (mend func()) {
	t.Helper()
	tracer := testenv.Start(t, exec.Command(testenv.Program(t, "strace"), append(more, "-f", "-o", os.DevNull, "-p", strconv.Itoa(d.PID()),
		"-e", "trace="+call, "-e", "inject="+call+":"+how)...))
	testenv.Eventually(t, "strace", func() bool { return strings.Contains(tracer.Output(), "attached") || tracer.Exited() })
	if tracer.Exited() {
		testenv.Absent(t, "the right to trace a process: "+tracer.Output())
	}
	return func() { tracer.Stop() }
}

func dataFile(d *testenv.Daemon) string { return filepath.Join(d.Data, store.FileName) }

func dataSize(t *testing.T, d *testenv.Daemon) int64 {
	t.Helper()
	file, err := os.Stat(dataFile(d))
	testenv.Must(t, err)
	return file.Size()
}

func TestDiskFaultsStopAcknowledgementsAndNothingElse(t *testing.T) {
	t.Parallel()
	for reason, fault := range map[string]func(*testing.T, *testenv.Daemon) (mend func()){
		"file too large": func(t *testing.T, d *testenv.Daemon) func() {
			limitProcess(t, d.Process, "--fsize=8192")
			return func() { limitProcess(t, d.Process, "--fsize=unlimited") }
		},
		"no space left": func(t *testing.T, d *testenv.Daemon) func() { return injectFault(t, d, "pwrite64", "error=ENOSPC") },
		"output error":  func(t *testing.T, d *testenv.Daemon) func() { return injectFault(t, d, "fdatasync", "error=EIO") },
		"removed or replaced": func(t *testing.T, d *testenv.Daemon) func() {
			testenv.Must(t, os.Rename(dataFile(d), dataFile(d)+".away"))
			return func() { testenv.Must(t, os.Rename(dataFile(d)+".away", dataFile(d))) }
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			d := testenv.StartDaemon(t)
			f, conn := startFaculty(t, d.URL), d.Conn()
			mend := fault(t, d)
			d.Await("cannot write the data file")
			refused(t, request(t, conn, "margin.learn.refused", "1,2,a"), 503, reason)
			refused(t, request(t, conn, "margin.model.reset.raw", ""), 503, reason)
			answer[wire.Answer](t, request(t, conn, "margin.classify.raw", "[1,2]"))
			says(t, soleStatus(t, d).Problem, reason)
			testenv.Must(t, conn.Publish("margin.learn.plain", []byte("1,2,a")))

			mend()
			d.Await("can be written again")
			f.awaitProgress(t, facultyModels...)
			testenv.Must(t, learnUntilAnswered(conn, "plain", "last", "1,2,a"))
			d.Kill()
			d.Start()
			f.verify(t, d)
			if seen := seenBy(t, connect(t, d.URL)); seen["refused"] != 0 || seen["plain"] != 2 {
				t.Errorf("seen: %v", seen)
			}
		})
	}
}

// The file fills by itself here, in the middle of a commit, and the daemon dies before there is room.
func TestFullDiskThenCrashKeepsJustWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*testing.T, *testenv.Daemon){
		"SIGKILL": func(_ *testing.T, d *testenv.Daemon) { d.Kill() },
		"SIGTERM": func(t *testing.T, d *testenv.Daemon) {
			if status := d.Stop(); status != 1 {
				t.Errorf("exit status %d", status)
			}
			says(t, d.Output(), "never stored")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testenv.StartDaemon(t)
			limitProcess(t, d.Process, "--fsize=300000")
			conn := d.Conn()
			replies, err := conn.SubscribeSync(conn.NewInbox())
			testenv.Must(t, err)
			sent := 0
			for full := false; !full; sent++ {
				testenv.Must(t, conn.PublishRequest(fmt.Sprint("margin.learn.m", sent), replies.Subject, []byte(rowRun(0, 200))))
				testenv.Eventually(t, "an answer or a fault", func() bool {
					answers, _, _ := replies.Pending()
					full = strings.Contains(d.Output(), "cannot write the data file")
					return answers > sent || full
				})
			}
			stop(t, d)
			answers, _, _ := replies.Pending()
			d.Start()
			if models := len(seenBy(t, connect(t, d.URL))); answers == 0 || answers != sent-1 || models != answers {
				t.Errorf("%d sent, %d answered and %d kept", sent, answers, models)
			}
		})
	}
}

func TestSyncsThatFailNowAndThen(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	f := startFaculty(t, d.URL)
	// A commit has two syncs, so an odd period fails each of them in turn.
	mend := injectFault(t, d, "fdatasync", "error=EIO:when=2+13")
	testenv.Eventually(t, "several faults", func() bool { return strings.Count(d.Output(), "can be written again") >= 5 })
	d.Kill()
	mend()
	checkAcknowledged(t, d, f.acked())
	d.Start()
	f.verify(t, d)
}

func TestIdleDaemonWritesNothing(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 100)
	before, err := os.ReadFile(dataFile(d))
	testenv.Must(t, err)
	d.Margin("classify", "m", "--point=1,2")
	info(t, d, "m")
	d.Stop()
	d.Start()
	d.Stop()
	if after, _ := os.ReadFile(dataFile(d)); string(after) != string(before) {
		t.Error("the data file changed")
	}
}
