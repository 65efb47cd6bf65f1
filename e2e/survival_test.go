package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func passes(t *testing.T, d *testenv.Daemon, check string) bool {
	t.Helper()
	reply, err := http.Get(d.Page + check)
	testenv.Must(t, err)
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}

func TestAFailedMmapIsRecoveredFromOrCallsForARestart(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "first", 10)
	conn := d.Conn()
	mend := injectFault(t, d, "mmap", "error=ENOMEM", "-P", dataFile(d))
	wide := strings.Repeat("0.5,", 998)
	for i := range 100 { // the file outgrows its map, with a megabyte in each window
		testenv.Must(t, conn.Publish(fmt.Sprint("margin.learn.m", i), []byte(strings.Repeat(wide+"1,2,a\n", 200))))
	}
	d.Await("cannot allocate memory")
	answer[wire.Answer](t, request(t, conn, "margin.classify.first", "[1,2]"))
	testenv.Eventually(t, "the health check to fail", func() bool { return !passes(t, d, "/healthz") })
	second := testenv.NewDaemon(t, "--data", d.Data)
	failsToStart(t, second, "in use by another margin")

	mend()
	d.Await("can be written again")
	testenv.Must(t, learnUntilAnswered(conn, "m99", "last", wide+"1,2,a"))
	if !passes(t, d, "/healthz") {
		t.Error("the health check still fails")
	}
	d.Stop()
	d.Start()
	if seen := seenBy(t, connect(t, d.URL)); len(seen) != 101 || seen["m99"] != 201 {
		t.Errorf("seen: %v", seen)
	}
}

func TestTheLastOfThreeReplicasAnswersAndIsBackedUp(t *testing.T) {
	t.Parallel()
	daemons := startOwnCluster(t)
	last := daemons[0]
	conn, c := last.Conn(), connect(t, last.URL)
	_, err := c.Define(t.Context(), "m", testenv.JSON[wire.Spec](t, `{"remember":{}}`))
	testenv.Must(t, err)
	testenv.Must(t, learnUntilAnswered(conn, "m", "first", rowRun(0, 100)))
	agree(t, c, 3, 100)
	want := info(t, last, "m")
	daemons[1].Kill()
	daemons[2].Kill()

	testenv.Eventually(t, "status to say so", func() bool { return strings.Contains(soleStatus(t, last).Problem, "marked as stale") })
	if a := answer[wire.Answer](t, request(t, conn, "margin.classify.m", `{"id":7,"x":[1,2]}`)); !a.Stale || a.Seen != 100 {
		t.Errorf("got %+v", a)
	}
	says(t, last.Try("classify", "m", testenv.File(t, "two.csv", "1,2\n3,4\n")).Stderr, "stale")
	refused(t, request(t, conn, "margin.learn.m", "1,2,a"), 503, "cut off")
	if passes(t, last, "/readyz") || !passes(t, last, "/healthz") {
		t.Error("it must be healthy, and not ready")
	}
	backup, restored := filepath.Join(t.TempDir(), "margin.bak"), testenv.NewDaemon(t)
	last.Margin("backup", backup)
	testenv.Margin(t, "restore", backup, "--data", restored.Data)
	restored.Start()
	sameModel(t, info(t, restored, "m"), want)

	daemons[1].Start()
	testenv.Must(t, learnUntilAnswered(conn, "m", "label", `{"id":7,"label":"a"}`))
	agree(t, c, 2, 101)
	if a, err := c.Classify(t.Context(), "m", point.Vector(1, 2)); err != nil || a.Stale {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestA32BitDaemonKeepsItsFileWithinWhatItCanMap(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("needs a system that runs 386 programs")
	}
	binary := filepath.Join(t.TempDir(), "margin")
	build := exec.Command("go", "build", "-pgo=off", "-o", binary, "./cmd/margin")
	build.Dir, build.Env = testenv.Root(), append(os.Environ(), "GOARCH=386", "CGO_ENABLED=0")
	if got := testenv.Run(t, build); got.Status != 0 {
		t.Fatal(got.Stderr)
	}
	d := testenv.NewDaemon(t)
	start := func() {
		cmd := d.Command()
		cmd.Path = binary
		d.Process = testenv.Start(t, cmd)
		d.Await(testenv.Ready)
	}
	start()
	conn := d.Conn()
	answer[wire.Changed](t, request(t, conn, "margin.model.define.m", `{"preset":"linear"}`))
	const columns = 20_000
	var snapshot wire.Snapshot
	row := bytes.Repeat([]byte("1,2,"), columns/2)
	// Each class adds weights, until the model has over 100 MiB of them.
	for class := 0; snapshot.Bytes < 100<<20; {
		for range 20 {
			class++
			answer[wire.Learned](t, request(t, conn, "margin.learn.m", fmt.Sprintf("%sc%d", row, class)))
		}
		answer[wire.Changed](t, request(t, conn, "margin.model.snapshot.m", ""))
		list := answer[wire.History](t, request(t, conn, "margin.model.snapshots.m", "")).Snapshots
		snapshot = list[len(list)-1]
	}
	for range sized(5, 5, 25) {
		answer[wire.Changed](t, request(t, conn, "margin.model.snapshot.m", ""))
	}
	testenv.Eventually(t, "old snapshots to go", func() bool {
		return len(answer[wire.History](t, request(t, conn, "margin.model.snapshots.m", "")).Snapshots) == 2
	})
	d.Margin("backup", filepath.Join(t.TempDir(), "margin.bak"))
	d.Stop()
	start()
	d.Margin("model", "rollback", "m")
	t.Logf("a snapshot has %d MiB, and the file %d", snapshot.Bytes>>20, dataSize(t, d)>>20)
	if size := dataSize(t, d); size > 1<<30 {
		t.Errorf("the file has %d bytes", size)
	}
}
