package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

// A commit writes pages, syncs, writes its record and syncs again. Where that
// last sync fails, no page may be written until a record is known to be on disk.
func TestNoPageIsWrittenAfterAFailedSyncUntilTheDiskHasSettled(t *testing.T) {
	const child = "STORE_TEST_FOLDER"
	commit := Commit{Pages: pages{"a": []byte("new")}}
	if dir := os.Getenv(child); dir != "" {
		runtime.LockOSThread() // strace counts calls by thread
		s := open(t, dir)
		if s.Write(commit) == nil {
			t.Fatal("a commit whose sync failed passed")
		}
		testenv.Must(t, s.Write(commit))
		return
	}
	strace := testenv.Program(t, "strace")
	dir, trace := t.TempDir(), filepath.Join(t.TempDir(), "trace")
	s, want := filled(t, dir, 5)
	testenv.Must(t, s.Close())
	cmd := exec.Command(strace, "-f", "-o", trace, "-s", "0", "-e", "trace=pwrite64,fdatasync", "-e", "signal=none", "-e", "inject=fdatasync:error=EIO:when=2",
		os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), child+"="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	calls, err := os.ReadFile(trace)
	testenv.Must(t, err)
	_, after, _ := strings.Cut(string(calls), "(INJECTED)\n")
	if !regexp.MustCompile(`^(\d+ +fdatasync.*\n)?\d+ +pwrite64\(.*, (0|4096)\) += 4096\n\d+ +fdatasync\(\d+\) += 0`).MatchString(after) {
		t.Errorf("after the failed sync came:\n%s", after)
	}
	want["a"] = commit.Pages["a"]
	want.check(t, open(t, dir))
}
