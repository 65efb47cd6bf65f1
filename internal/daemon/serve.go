package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/logging"
)

// A Service is a daemon as a process runs it.
type Service struct {
	Options
	// Load reads the config again, each time that Reloads yields.
	Load    func() (config.Config, error)
	Reloads <-chan os.Signal

	refused error // the last reload
}

// statusEvery is the longest between two status lines for systemd.
const statusEvery = 5 * time.Second

// heapFloor is how much garbage may gather, however small the models are. NATS
// allocates every message, and over a heap of a few megabytes the collector would
// run hundreds of times a second. Go has no setting for it, but an array of this
// size that is never touched does the same, and takes no memory itself.
const heapFloor = 24 << 20

// Serve runs a daemon until ctx ends or it fails, and keeps systemd informed.
func Serve(ctx context.Context, s Service) error {
	if s.Config.Server != "" || *s.Config.Replicated {
		notify("STATUS=waiting for NATS")
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	d, err := Start(ctx, s.Options)
	if err != nil {
		return err
	}
	var ticks <-chan time.Time // outside systemd, an idle daemon never wakes
	if notify(systemd.SdNotifyReady + "\n" + s.statusLine(d)) {
		every := statusEvery
		if watchdog, _ := systemd.SdWatchdogEnabled(false); watchdog > 0 { // an error means that there is none
			every = min(every, watchdog/3)
		}
		ticks = time.Tick(every)
	}
	for err == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case err = <-d.Failed():
		case <-s.Reloads:
			s.reload(ctx, d)
		case <-ticks:
			if notify(s.statusLine(d)); d.Health() == nil {
				notify(systemd.SdNotifyWatchdog)
			}
		}
	}
	notify(systemd.SdNotifyStopping)
	if err = errors.Join(err, d.Stop()); err == nil {
		s.Log.Info().Msg("stopped, with all that was received on disk")
	}
	return err
}

func (s *Service) reload(ctx context.Context, d *Daemon) {
	notify(systemd.SdNotifyReloading)
	defer func() { notify(systemd.SdNotifyReady + "\n" + s.statusLine(d)) }()
	next, err := s.Load()
	if err == nil {
		err = d.Reload(ctx, next)
	}
	if s.refused = err; err != nil {
		s.Log.Error().Err(err).Msg("refused the new config, and kept the old one")
		return
	}
	logging.SetLevel(next.LogLevel)
	if len(d.unapplied) > 0 {
		s.Log.Warn().Msg("reloaded the config only in part: " + strings.Join(d.unapplied, "; "))
		return
	}
	s.Log.Info().Msg("reloaded the config")
}

// notify tells systemd something, and reports whether it is there to hear.
func notify(state string) bool {
	sent, _ := systemd.SdNotify(false, state) // if it fails, the watchdog acts
	return sent
}

func (s *Service) statusLine(d *Daemon) string {
	now := d.Status()
	line := fmt.Sprintf("models: %d, points learned: %d, backlog: %d, rejected: %d, lost: %d", now.Models, now.Learned, now.Backlog, now.Rejected, now.Lost)
	switch {
	case now.Problem != "":
		line = now.Problem
	case s.refused != nil:
		line = "refused the new config: " + s.refused.Error()
	case len(d.unapplied) > 0:
		line += "; " + d.unapplied[0]
	}
	return "STATUS=" + strings.ReplaceAll(line, "\n", "; ") // a line break would start another field
}
