package testenv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for a condition. It is far more than any
// should take, so that only a hang fails.
const Patience = 2 * time.Minute

// Eventually waits until condition holds.
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for end := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// FreeAddress returns a loopback address that nothing listens on. Its port lies
// below those that the system hands out, so it stays free across a restart.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 10_000+rand.IntN(22_000))
		if _, given := addresses.LoadOrStore(address, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	tb.Fatal("found no free port")
	return ""
}

var addresses sync.Map

// A Process is a program that runs until it is stopped or its test ends.
type Process struct {
	tb   testing.TB
	cmd  *exec.Cmd
	done chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start starts a command, and collects all that it prints.
func Start(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{tb: tb, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	dieWithTest(cmd)
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Wait reports the status
		close(p.done)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if output := p.Output(); strings.Contains(output, "WARNING: DATA RACE") || strings.Contains(output, "\npanic: ") {
			tb.Errorf("%s crashed:\n%s", cmd, output)
		} else if tb.Failed() {
			tb.Logf("%s printed:\n%s", cmd, output[max(0, len(output)-2500):])
		}
	})
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await waits until the process has printed text.
func (p *Process) Await(text string) {
	p.tb.Helper()
	Eventually(p.tb, text, func() bool {
		exited := p.Exited()
		found := strings.Contains(p.Output(), text)
		if exited && !found {
			p.tb.Fatalf("the process ended without printing %q", text)
		}
		return found
	})
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns the exit status, once there is one.
func (p *Process) Wait() int {
	p.tb.Helper()
	Eventually(p.tb, "the process to end", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process with SIGKILL.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop ends the process with SIGTERM, and returns its exit status.
func (p *Process) Stop() int {
	p.tb.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}
