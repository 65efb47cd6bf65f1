package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// quickWork is how long work may take without a bar.
const quickWork = 300 * time.Millisecond

// terminal lets notes and the one bar that is showing take turns on standard error.
var terminal struct {
	sync.Mutex
	bar *progressbar.ProgressBar
}

// note tells the user something that is not a result.
func note(line string) {
	terminal.Lock()
	defer terminal.Unlock()
	if terminal.bar != nil {
		_ = terminal.bar.Clear() // a bar is only decoration
	}
	fmt.Fprintln(os.Stderr, printable(line))
}

// progress draws a bar for work that proves long, if standard error is a terminal.
type progress struct {
	what    string
	bytes   bool
	start   time.Time
	enabled bool
	bar     *progressbar.ProgressBar
}

func newProgress(what string, bytes bool) *progress {
	return &progress{what: what, bytes: bytes, start: time.Now(), enabled: term.IsTerminal(int(os.Stderr.Fd()))}
}

// set records how far the work has come. A total of -1 is unknown.
func (p *progress) set(done, total int64) {
	if !p.enabled || time.Since(p.start) < quickWork {
		return
	}
	terminal.Lock()
	defer terminal.Unlock()
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.what),
			progressbar.OptionShowBytes(p.bytes), progressbar.OptionShowCount(), progressbar.OptionSetWidth(24),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
		terminal.bar = p.bar
	}
	_ = p.bar.Set64(done) // a bar is only decoration
}

// end removes the bar.
func (p *progress) end() {
	terminal.Lock()
	defer terminal.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear() // a bar is only decoration
		terminal.bar, p.bar = nil, nil
	}
}
