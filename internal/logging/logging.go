// Package logging sets up the daemon's log.
package logging

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// The formats of the log.
const (
	Auto = "auto" // text on a terminal, JSON elsewhere
	Text = "text"
	JSON = "json"
)

// New returns a log on standard error.
func New(format string) zerolog.Logger {
	var out io.Writer = os.Stderr
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	journalled, _ := journal.StderrIsJournalStream() // an error means that it is not
	if format == Text || format != JSON && terminal {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly, NoColor: !terminal || os.Getenv("NO_COLOR") != ""}
	}
	if journalled {
		out = &prioritised{Writer: out}
	}
	return zerolog.New(out).With().Timestamp().Logger()
}

// SetLevel drops, from every log, what is below a level that the config has checked.
func SetLevel(name string) {
	if level, err := zerolog.ParseLevel(name); err == nil {
		zerolog.SetGlobalLevel(level)
	}
}

// prioritised starts each line with the syslog priority that the journal reads.
type prioritised struct {
	io.Writer
	mu sync.Mutex
}

func (p *prioritised) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	priority := journal.PriInfo
	switch level {
	case zerolog.TraceLevel, zerolog.DebugLevel:
		priority = journal.PriDebug
	case zerolog.WarnLevel:
		priority = journal.PriWarning
	case zerolog.ErrorLevel:
		priority = journal.PriErr
	case zerolog.FatalLevel, zerolog.PanicLevel:
		priority = journal.PriCrit
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := fmt.Fprintf(os.Stderr, "<%d>", priority); err != nil {
		return 0, err
	}
	return p.Write(line)
}
