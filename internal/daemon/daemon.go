// Package daemon joins the parts of a running margin: the store, the engine,
// NATS and the page. It owns the fold's loop, the timing of commits, health and
// shutdown.
package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/web"
	"github.com/margin/margin/store"
	"github.com/margin/margin/transport"
)

// A Daemon is a running margin.
type Daemon struct {
	config  config.Config // as it was at the start
	id      string
	version string
	started time.Time
	log     zerolog.Logger

	store   *store.Store
	engine  *engine.Engine
	server  *transport.Server // nil when joining another
	conns   []*nats.Conn
	intake  *transport.Intake
	service *transport.Service
	fold    *fold
	sources sources
	reports reports
	monitor *web.Monitor
	askers  sync.Pool

	url, pageURL string
	ready        atomic.Bool
	gaps         atomic.Uint64
	failed       chan error
	undo         []func() error // what Stop does, last first
}

// Start returns a daemon once its store is open and its service answers. A
// start that fails undoes itself. The version is SemVer, with no "v".
func Start(ctx context.Context, c config.Config, version string, log zerolog.Logger) (*Daemon, error) {
	d := &Daemon{
		config: c, id: strings.ToLower(rand.Text()[:10]), version: version, started: time.Now().UTC(), log: log,
		monitor: web.NewMonitor(), failed: make(chan error, 1),
	}
	d.askers.New = func() any { return new(engine.Asker) }
	d.reports.init(d)
	for _, step := range []func(context.Context) error{d.openStore, d.joinNATS, d.claimPrefix, d.startFold, d.serveHTTP, d.serveNATS} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, d.Stop())
		}
	}
	d.ready.Store(true)
	log.Info().Str("nats", d.url).Str("page", d.pageURL).Str("prefix", string(c.Prefix)).Str("data", d.store.Path()).
		Int("models", d.engine.Count()).Str("version", version).Msg("ready")
	return d, nil
}

// openStore comes first, because its lock also guards the server's own files.
func (d *Daemon) openStore(context.Context) (err error) {
	if d.store, err = store.Open(d.config.Data); err != nil {
		return d.advise(err)
	}
	d.onStop(d.store.Close)
	if d.engine, err = engine.Load(d.store.Read); err != nil {
		return d.advise(fmt.Errorf("%s: %w", d.store.Path(), err))
	}
	return nil
}

// advise adds the way back to a refusal of the data file.
func (d *Daemon) advise(err error) error {
	switch {
	case errors.Is(err, store.ErrLocked):
		return fmt.Errorf("%w; stop that one, or give this one its own folder with --data", err)
	case errors.Is(err, store.ErrNewer):
		return fmt.Errorf("%w; run the newer margin, or restore an older backup: margin restore FILE --data %s --force", err, d.config.Data)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, page.ErrDamaged):
		return fmt.Errorf("%w; it was left as it is. Restore a backup (margin restore FILE --data %s --force), or move the file away to start with no models", err, d.config.Data)
	}
	return err
}

func (d *Daemon) joinNATS(ctx context.Context) error {
	target := transport.Target{URL: d.config.Server}
	var err error
	if target.URL == "" {
		if d.server, err = transport.StartServer(d.config.ServerOptions(), d.log.With().Str("from", "nats-server").Logger()); err != nil {
			return err
		}
		d.onStop(func() error { d.server.Shutdown(); return nil })
		target, d.url = d.server.Target(), d.server.URL()
	} else if d.url, err = config.PublicURL(target.URL); err != nil {
		return err
	}
	credentials := d.config.Credentials
	if d.server != nil { // no TLS is needed inside the process
		credentials.TLSCert, credentials.TLSKey, credentials.TLSCA, credentials.TLSFirst = "", "", "", false
	}
	login, err := credentials.Options()
	if err != nil {
		return err
	}
	target.Options = append(target.Options, login...)

	intake, err := d.dial(ctx, target, "intake", func() { d.gaps.Add(1) })
	if err != nil {
		return err
	}
	service, err := d.dial(ctx, target, "service", func() {})
	if err != nil {
		return err
	}
	d.intake = transport.NewIntake(transport.IntakeOptions{
		Conn: intake, Prefix: d.config.Prefix, Server: d.server, Obstacle: d.obstacle, Refused: d.reports.turnedAway,
	})
	d.fold = newFold(d, d.intake)
	d.service, err = transport.NewService(transport.ServiceOptions{
		Conn: service, Prefix: d.config.Prefix, ID: d.id, Version: d.version,
		Classify: d.classify, Change: d.change, Read: d.read, Backup: d.backup, Status: d.status,
		Reached: func(string) func(context.Context) error { return nil },
		Refused: d.reports.refused, Guarded: d.sources.cover,
	})
	if err == nil {
		d.onStop(func() error { d.service.Stop(); return nil })
	}
	return err
}

func (d *Daemon) dial(ctx context.Context, target transport.Target, name string, lost func()) (*nats.Conn, error) {
	conn, err := transport.Dial(ctx, target, name, transport.Watcher{Lost: lost, Closed: d.fail}, d.log)
	if err == nil {
		d.conns = append(d.conns, conn)
		d.onStop(func() error { conn.Close(); return nil })
	}
	return conn, err
}

// claimPrefix refuses to start beside another daemon, with which this one would
// learn every point twice over and answer from two different models.
func (d *Daemon) claimPrefix(ctx context.Context) error {
	other, found := d.service.Neighbour(ctx)
	if !found {
		return nil
	}
	return fmt.Errorf("another margin (id %s, version %s) already serves the prefix %q on %s; stop it, or choose another --prefix, or run both with --replicated",
		other.ID, other.Version, d.config.Prefix, d.url)
}

func (d *Daemon) startFold(ctx context.Context) error {
	go d.fold.run()
	d.onStop(func() error {
		d.intake.Close()
		return d.fold.wait()
	})
	// The config's models come before any point for them.
	return d.define(ctx, d.config)
}

func (d *Daemon) serveNATS(context.Context) error {
	d.onStop(func() error {
		if d.server != nil {
			d.server.Quiesce()
		}
		d.intake.Drain()
		d.sources.stop()
		return nil
	})
	if err := errors.Join(d.intake.Listen(), d.sources.update(d, d.config), d.service.Start()); err != nil {
		return err
	}
	if d.server != nil {
		d.server.Admit(d.intake)
	}
	return nil
}

// Reload takes on a new config. After an error the old one stays.
func (d *Daemon) Reload(ctx context.Context, next config.Config) error {
	if d.config.NeedsRestart(next) {
		return errors.New("only models, log_level and the NATS config file's contents can change without a restart")
	}
	if d.server != nil {
		if err := d.server.Reload(); err != nil {
			return err
		}
	}
	if err := d.define(ctx, next); err != nil {
		return err
	}
	return d.sources.update(d, next)
}

// URL returns the address of the NATS server, without any secret.
func (d *Daemon) URL() string { return d.url }

// PageURL returns the address of the page, or nothing if there is none.
func (d *Daemon) PageURL() string { return d.pageURL }

// Failed yields a fault after which the daemon cannot go on.
func (d *Daemon) Failed() <-chan error { return d.failed }

func (d *Daemon) fail(err error) {
	select {
	case d.failed <- err:
	default:
	}
}

func (d *Daemon) onStop(undo func() error) { d.undo = append(d.undo, undo) }

// Stop learns and commits all that was received, answers it, and frees everything.
func (d *Daemon) Stop() error {
	d.ready.Store(false)
	var errs []error
	for _, undo := range slices.Backward(d.undo) {
		errs = append(errs, undo())
	}
	d.undo = nil
	return errors.Join(errs...)
}
