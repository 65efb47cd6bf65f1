package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func unitText(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "systemd", "margin.service"))
	testenv.Must(t, err)
	return string(text)
}

// unitValues returns every value that the unit gives a key.
func unitValues(t *testing.T, key string) (values []string) {
	t.Helper()
	for line := range strings.Lines(unitText(t)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

// analyzeUnit runs systemd-analyze on the unit, with the built binary in place of the installed one.
func analyzeUnit(t *testing.T, args ...string) testenv.Outcome {
	t.Helper()
	analyze := testenv.Program(t, "systemd-analyze")
	unit := testenv.File(t, "margin.service", strings.ReplaceAll(unitText(t), "/usr/bin/margin", testenv.Binary(t)))
	testenv.Must(t, os.Chmod(unit, 0o644))
	return testenv.Run(t, exec.Command(analyze, append(args, unit)...))
}

func TestUnitVerifies(t *testing.T) {
	t.Parallel()
	if got := analyzeUnit(t, "verify"); got != (testenv.Outcome{}) {
		t.Errorf("got %+v", got)
	}
}

func TestUnitIsConfined(t *testing.T) {
	t.Parallel()
	got := analyzeUnit(t, "security", "--offline=true", "--threshold=15") // in tenths
	if says(t, got.Stdout, "Overall exposure level"); got.Status != 0 {
		t.Errorf("the exposure is above 1.5:\n%s%s", got.Stdout, got.Stderr)
	}
}

// Each credential that the unit loads must be one that the daemon reads, and must be optional.
func TestUnitCredentials(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var names []string
	for _, load := range unitValues(t, "LoadCredential") {
		name, _, _ := strings.Cut(load, ":")
		says(t, unitText(t), "\nSetCredential="+name+":\\n\n")
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("\n"), 0o600))
		names = append(names, name)
	}
	if got := strings.Join(names, " "); got != "token password nkey creds tlscert tlskey tlsca http_password" {
		t.Errorf("the unit loads %s", got)
	}
	server := testenv.StartNATS(t, "--auth", "s3cret")
	d := testenv.NewDaemon(t, "--server", server.URL)
	d.Env = []string{"CREDENTIALS_DIRECTORY=" + dir}
	d.Launch()
	if status := d.Wait(); status != 1 {
		t.Errorf("with no token: exit status %d", status)
	}
	says(t, d.Output(), "Authorization Violation")

	testenv.Must(t, os.WriteFile(filepath.Join(dir, "token"), []byte("s3cret\n"), 0o600))
	if d.Start(); strings.Contains(d.Output(), "s3cret") {
		t.Errorf("the log holds the token:\n%s", d.Output())
	}
}

// The unit does not restart after status 2, so a crash must not end with it.
func TestUnitTellsACrashFromBadSettings(t *testing.T) {
	t.Parallel()
	says(t, unitText(t), "\nRestartPreventExitStatus=2\n", "\nLimitCORE=0\n")
	d := testenv.NewDaemon(t)
	d.Env = unitValues(t, "Environment")
	serve := d.Command()
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -c 0 && exec "$@"`, "sh"}, serve.Args...)...)
	cmd.Env = serve.Env
	p := testenv.Start(t, cmd)
	p.Await(testenv.Ready)
	p.Signal(syscall.SIGABRT)
	if status := p.Wait(); status != -1 {
		t.Errorf("got the exit status %d, want death by a signal", status)
	}
	says(t, p.Output(), "SIGABRT", "goroutine ")
}
