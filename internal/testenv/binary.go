package testenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// build returns the path of the margin binary, which the Go tool builds into its cache.
var build = sync.OnceValues(func() (string, error) {
	// The test cache watches the files that a test looks at, and no others.
	err := filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
	var out []byte
	// The first call may name a temporary file. By the second, the cache has it.
	for try := 0; try < 2 && err == nil; try++ {
		cmd := exec.Command("go", "tool", "-n", "margin")
		cmd.Dir, cmd.Stderr = Root(), os.Stderr
		cmd.Env = append(os.Environ(), fmt.Sprintf("GOFLAGS=%s -race=%t", os.Getenv("GOFLAGS"), Race))
		out, err = cmd.Output()
	}
	return strings.TrimSpace(string(out)), err
})

// Binary returns the path of the margin binary.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatalf("cannot build margin: %v", err)
	}
	return path
}

// Environ returns this process's environment without margin's settings.
func Environ() []string {
	clean := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "MARGIN_") || strings.HasPrefix(pair, "NATS_") || strings.HasPrefix(pair, "NOTIFY_SOCKET=")
	})
	return append(clean, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
}

// Command returns a command that runs margin.
func Command(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.Command(Binary(tb), args...)
	cmd.Env = Environ()
	dieWithTest(cmd)
	return cmd
}

// An Outcome is what a command printed, and its exit status.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command to its end.
func Run(tb testing.TB, cmd *exec.Cmd) Outcome {
	tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	dieWithTest(cmd)
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			tb.Fatalf("%s: %v", cmd, err)
		}
	}
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Margin runs margin, which must succeed, and returns its standard output.
func Margin(tb testing.TB, args ...string) string {
	tb.Helper()
	got := Run(tb, Command(tb, args...))
	if got.Status != 0 {
		tb.Fatalf("margin %s: exit status %d\n%s", strings.Join(args, " "), got.Status, got.Stderr)
	}
	return got.Stdout
}

// JSON parses text, which must be a T.
func JSON[T any](tb testing.TB, text string) (value T) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatalf("%v in %.500s", err, text)
	}
	return value
}

// File writes a file into a temporary folder, and returns its path.
func File(tb testing.TB, name, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
