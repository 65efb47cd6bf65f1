package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience is far more than any step should take, so that only a hang fails.
const patience = time.Minute

func built(program string) string { return filepath.Join(work, program) }

func eventually(what string, condition func() bool) {
	for end := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			panic(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

// lastPort counts up from below the ports that the system hands out. All are
// free, as the network is this program's own.
var lastPort = 10_000

func newAddress() (address, port string) {
	lastPort++
	port = strconv.Itoa(lastPort)
	return net.JoinHostPort("127.0.0.1", port), port
}

// A process is a server that runs until it is stopped or its scope ends.
type process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func start(s *scope, args ...string) *process {
	log := must(os.Create(filepath.Join(s.folder(), "log")))
	defer log.Close()
	p := &process{exec.Command(args[0], args[1:]...), log.Name(), make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // await reports an early end
		close(p.done)
	}()
	end := syscall.SIGKILL
	if *pgo { // a profile is written at the exit
		end = syscall.SIGTERM
	}
	s.atEnd(func() { p.stop(end) })
	return p
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// stop signals the whole group, as VW's daemon forks.
func (p *process) stop(signal syscall.Signal) {
	if !p.ended() {
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // it fails only if they have ended
		<-p.done
	}
}

func (p *process) await(ready func() bool) {
	eventually(p.cmd.Args[0], func() bool {
		if p.ended() {
			panic(fmt.Errorf("%s ended: %s", p.cmd, must(os.ReadFile(p.log))))
		}
		return ready()
	})
}

func (p *process) awaitLog(text string) {
	p.await(func() bool { return bytes.Contains(must(os.ReadFile(p.log)), []byte(text)) })
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMemory returns a running command's peak resident size in MB, or 0 once it
// has ended. The figure that wait gives is no use: it starts from the parent's.
func peakMemory(cmd *exec.Cmd) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if found := highWater.FindSubmatch(status); found != nil {
		return must(strconv.ParseFloat(string(found[1]), 64)) * 1024 / 1e6
	}
	return 0
}

// An outcome is what a command printed, with its time and memory.
type outcome struct {
	figure
	output []byte
}

// command runs a program to its end, which must be a success.
func command(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd, done := exec.Command(args[0], args[1:]...), make(chan error)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var memory float64
	took := timed(func() {
		check(cmd.Start())
		go func() { done <- cmd.Wait() }()
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-tick:
				memory = max(memory, peakMemory(cmd))
			case err := <-done:
				if err != nil {
					panic(fmt.Errorf("%s: %w: %s", cmd, err, &stderr))
				}
				return
			}
		}
	})
	return outcome{figure{value: took.Seconds(), unit: seconds, memory: memory}, stdout.Bytes()}
}

func firstLine(text []byte) string {
	line, _, _ := strings.Cut(string(text), "\n")
	return line
}
