package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func TestBackupOfManyChunksWhileLearning(t *testing.T) {
	t.Parallel()
	// This server's messages hold at most 1 MiB.
	d := testenv.StartDaemon(t, "--server", testenv.StartNATS(t).URL)
	conn, wide := d.Conn(), strings.Repeat("1,", 20_000)+"a\n"+strings.Repeat("2,", 20_000)+"b"
	least := sized[int64](4<<20, 12<<20, 250<<20)
	for n := 0; dataSize(t, d) < 2*least; n++ {
		answer[wire.Learned](t, request(t, conn, fmt.Sprint("margin.learn.wide", n), wide))
	}
	f, backup := startFaculty(t, d.URL), filepath.Join(t.TempDir(), "backup")
	acked := f.acked()
	size := testenv.JSON[struct{ Bytes int64 }](t, d.Margin("backup", backup, "--json")).Bytes
	if t.Logf("%d MiB", size>>20); size < least/2 {
		t.Errorf("the backup has only %d bytes", size)
	}
	f.verify(t, d)

	restored, calm := testenv.NewDaemon(t), testenv.StartDaemon(t)
	testenv.Margin(t, "restore", backup, "--data", restored.Data)
	restored.Start()
	sameModel(t, info(t, restored, "wide0"), info(t, d, "wide0"))
	for _, model := range []string{"raw", "client", "writer"} {
		got := info(t, restored, model)
		teachRun(t, calm, model, int(max(got.Seen, acked[model])))
		sameModel(t, got, info(t, calm, model))
	}
	if got := answer[wire.Learned](t, request(t, restored.Conn(), "margin.learn.raw", rowRun(0, 1), wire.HeaderID, "0-0")); !got.Duplicate {
		t.Errorf("the backup lacks the ids: %+v", got)
	}
}

func TestRestoreNeverOverwritesUnasked(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 10)
	copied := d.Margin("backup", "-")
	teachRun(t, d, "m", 10)
	restore := func(data string, status int, phrase string, flags ...string) {
		t.Helper()
		cmd := testenv.Command(t, append([]string{"restore", "-", "--data", d.Data}, flags...)...)
		cmd.Stdin = strings.NewReader(data)
		if got := testenv.Run(t, cmd); got.Status != status || !strings.Contains(got.Stdout+got.Stderr, phrase) {
			t.Errorf("got %+v, want %d and %q", got, status, phrase)
		}
	}
	restore(copied, 1, "stop that daemon", "--force")
	d.Stop()
	before, err := os.ReadFile(dataFile(d))
	testenv.Must(t, err)
	restore(copied, 1, "--force")
	restore(copied[:len(copied)-1], 1, "nothing was changed", "--force")
	restore("", 1, "nothing was changed", "--force")
	checkUntouched(t, d, before)

	restore(copied, 0, "margin.db.old1", "--force")
	if kept, _ := os.ReadFile(dataFile(d) + ".old1"); !bytes.Equal(kept, before) {
		t.Error("the old data was not kept")
	}
	d.Start()
	if seen := info(t, d, "m").Seen; seen != 10 {
		t.Errorf("seen %d, want 10", seen)
	}
}

func TestFailedBackupSparesTheLastOne(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 1000)
	backup := testenv.File(t, "backup", "the last one")
	limitProcess(t, d.Process, "--fsize=8192")
	if got := d.Try("backup", backup); got.Status != 1 || !strings.Contains(got.Stderr, "file too large") {
		t.Errorf("got %+v", got)
	}
	if data, _ := os.ReadFile(backup); string(data) != "the last one" {
		t.Error("the last backup was overwritten")
	}
	for _, dir := range []string{d.Data, filepath.Dir(backup)} {
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("%s holds %v", dir, entries)
		}
	}
}
