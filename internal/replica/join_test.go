package replica

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
)

const unchecked = "its digest unchecked"

// startPair returns a running replica and a stopped one, which have both learned the model m.
func startPair(t *testing.T) (running, stopped *testenv.Daemon) {
	t.Helper()
	args := []string{"--server", testenv.StartNATS(t, "-js", "-sd", t.TempDir()).URL, "--replicated"}
	running = testenv.StartDaemon(t, args...)
	if strings.Contains(running.Output(), unchecked) {
		t.Error("the first replica waited for a vote, with nobody to give one")
	}
	running.Margin("learn", "m", testenv.File(t, "m.csv", "x,label\n1,a\n2,b\n"))
	stopped = testenv.StartDaemon(t, args...)
	stopped.Stop()
	return running, stopped
}

func TestADivergedReplicaHaltsBeforeItAnswers(t *testing.T) {
	t.Parallel()
	_, odd := startPair(t)
	file, err := store.Open(odd.Data)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(file.Write(store.Commit{Drop: []string{"m/m/"}}), file.Close()); err != nil {
		t.Fatal(err)
	}
	odd.Start()
	odd.Await("has diverged")
	// On a crowded machine the vote may come late, and then the log must say so.
	if log, _, _ := strings.Cut(odd.Output(), testenv.Ready); !strings.Contains(log, "has diverged") && !strings.Contains(log, unchecked) {
		t.Error("it was ready before its digest was compared")
	}
}

func TestAFrozenReplicaDoesNotKeepAnotherFromStarting(t *testing.T) {
	t.Parallel()
	frozen, other := startPair(t)
	frozen.Signal(syscall.SIGSTOP)
	other.Start()
	if !strings.Contains(other.Output(), unchecked) {
		t.Error("it did not wait for a vote")
	}
}
