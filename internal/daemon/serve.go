package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/logging"
)

// A Service is a daemon as a process runs it.
type Service struct {
	Config config.Config
	// Load reads the config again, each time that Reloads yields.
	Load    func() (config.Config, error)
	Reloads <-chan os.Signal
	Version string
	Log     zerolog.Logger
}

// statusEvery is the longest between two status lines for systemd.
const statusEvery = 5 * time.Second

// Serve runs a daemon until ctx ends or it fails, and keeps systemd informed.
func Serve(ctx context.Context, s Service) error {
	d, err := Start(ctx, s.Config, s.Version, s.Log)
	if err != nil {
		return err
	}
	var ticks <-chan time.Time // outside systemd, an idle daemon never wakes
	if notify(systemd.SdNotifyReady + "\n" + d.statusLine()) {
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
			if notify(d.statusLine()); d.Health() == nil {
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
	defer notify(systemd.SdNotifyReady)
	next, err := s.Load()
	if err == nil {
		err = d.Reload(ctx, next)
	}
	if err != nil {
		s.Log.Error().Err(err).Msg("refused the new config, and kept the old one")
		return
	}
	logging.SetLevel(next.LogLevel)
	s.Log.Info().Msg("reloaded the config")
}

// notify tells systemd something, and reports whether it is there to hear.
func notify(state string) bool {
	sent, _ := systemd.SdNotify(false, state) // if it fails, the watchdog acts
	return sent
}

func (d *Daemon) statusLine() string {
	s := d.Status()
	if s.Problem != "" {
		return fmt.Sprintf("STATUS=%+q", s.Problem)
	}
	return fmt.Sprintf("STATUS=models: %d, points learned: %d, backlog: %d, rejected: %d, lost: %d", s.Models, s.Learned, s.Backlog, s.Rejected, s.Lost)
}
