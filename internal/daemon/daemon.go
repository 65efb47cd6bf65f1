// Package daemon joins the parts of a running margin: the store, the engine,
// NATS and the page. It runs the models on the cores, and owns the timing of
// commits, health and shutdown.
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

	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/replica"
	"github.com/margin/margin/internal/web"
	"github.com/margin/margin/transport"
)

// A Daemon is a running margin.
type Daemon struct {
	config  config.Config // as it was at the start
	id      string
	version string
	seed    bool
	started time.Time
	log     zerolog.Logger

	data          atomic.Pointer[data]
	replica       *replica.Replica  // nil for a single daemon
	server        *transport.Server // nil when joining another
	conns         []*connection
	intake        *transport.Intake
	service       *transport.Service
	scheduler     *scheduler
	subscriptions subscriptions
	sources       sources
	reports       reports
	kept          keptPoints
	monitor       *web.Monitor
	askers        sync.Pool
	lastClassify  atomic.Int64 // when one came

	awaitApplied func(context.Context) error // waits until all that is queued is applied

	url, pageURL string
	ready        atomic.Bool
	gaps         atomic.Uint64
	refusal      atomic.Pointer[roomRefusal]             // the latest
	tables       atomic.Pointer[map[string]config.Model] // the latest config's
	unapplied    []string                                // what the config asks of models in vain
	failed       chan error
	undo         []func() error // what Stop does, last first
}

// Options describe a daemon.
type Options struct {
	Config config.Config
	// Version is SemVer, with no "v".
	Version string
	// Seed makes this daemon's data that of all replicas.
	Seed bool
	Log  zerolog.Logger
}

// Start returns a daemon once its store is open and its service answers. A
// start that fails undoes itself.
func Start(ctx context.Context, o Options) (*Daemon, error) {
	c, version, log := o.Config, o.Version, o.Log
	d := &Daemon{
		config: c, id: strings.ToLower(rand.Text()[:10]), version: version, seed: o.Seed, started: time.Now().UTC(), log: log,
		monitor: web.NewMonitor(), failed: make(chan error, 1),
		// A replica answers only once it has caught up.
		subscriptions: subscriptions{config: c, taking: true, answering: !*c.Replicated},
	}
	d.askers.New = func() any { return new(model.Asker) }
	d.reports.init(d)
	for _, step := range []func(context.Context) error{d.openStore, d.joinNATS, d.claimPrefix, d.serveHTTP, d.startScheduler, d.serveNATS} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, d.Stop())
		}
	}
	d.ready.Store(true)
	log.Info().Str("nats", d.url).Str("page", d.pageURL).Str("prefix", string(c.Prefix)).Str("data", d.store().Path()).
		Int("models", d.engine().Usage().Models).Str("version", version).Msg("ready")
	return d, nil
}

// findServer starts the daemon's own server unless it joins another, and returns the way in.
func (d *Daemon) findServer() (target transport.Target, err error) {
	if d.config.Server == "" {
		if d.server, err = transport.StartServer(d.config.ServerOptions(), d.log.With().Str("from", "nats-server").Logger()); err != nil {
			return target, err
		}
		d.onStop(func() error { d.server.Shutdown(); return nil })
		d.url = d.server.URL()
		return d.server.Target(), nil
	}
	if d.url, err = config.PublicURL(d.config.Server); err != nil {
		return target, err
	}
	target = transport.Target{URL: d.config.Server, Ping: 10 * time.Second}
	if *d.config.Replicated { // there are other servers to turn to
		target.Ping = 2 * time.Second
	}
	target.Options, err = d.config.Options()
	return target, err
}

func (d *Daemon) joinNATS(ctx context.Context) error {
	target, err := d.findServer()
	if err != nil {
		return err
	}
	intake, err := d.dial(ctx, target, "intake", func() { d.gaps.Add(1) }, func() {})
	if err != nil {
		return err
	}
	// Others find this daemon through the service, so only its absence can let one in.
	service, err := d.dial(ctx, target, "service", func() {}, d.reclaimPrefix)
	if err != nil {
		return err
	}
	queue := ""
	if *d.config.Replicated {
		queue = string(d.config.Prefix)
	}
	d.intake = transport.NewIntake(transport.IntakeOptions{
		Conn: intake, Prefix: d.config.Prefix, Queue: queue, ID: d.id, Domain: d.config.JSDomain, Server: d.server,
		Obstacle: d.obstacleTo, Refused: d.reports.turnedAway,
	})
	d.scheduler = newScheduler(d, single{d.intake.Backlog})
	d.awaitApplied = d.scheduler.awaitApplied
	if *d.config.Replicated {
		if err := d.replicate(ctx, target); err != nil {
			return err
		}
		d.scheduler.feed, d.awaitApplied = d.replica, d.replica.AwaitApplied
	}
	endpoints := natsEndpoints{d}
	d.service, err = transport.NewService(transport.ServiceOptions{
		Conn: service, Prefix: d.config.Prefix, Queue: queue, ID: d.id, Version: d.version,
		Classify: endpoints.classify, Change: endpoints.change, Read: endpoints.read, Backup: endpoints.backup, Status: endpoints.status,
		Reached: d.reached, Refused: d.reports.refused, Guarded: d.sources.cover,
	})
	if err == nil {
		d.onStop(func() error { d.service.Stop(); return nil })
	}
	return err
}

// claimPrefix refuses to start beside another daemon, with which this one would
// learn every point twice over and answer from two different models.
func (d *Daemon) claimPrefix(ctx context.Context) error {
	other, found := d.service.Neighbour(ctx)
	if !found || other.Replicated && d.replica != nil {
		return nil
	}
	return fmt.Errorf("another margin (id %s, version %s) already serves the prefix %q on %s; stop it, or choose another --prefix, or run both with --replicated",
		other.ID, other.Version, d.config.Prefix, d.url)
}

// reclaimPrefix looks for a daemon that started while this one was cut off, and
// so could not find it. The one that comes back ends: the other has been answering.
func (d *Daemon) reclaimPrefix() {
	if d.ready.Load() {
		if err := d.claimPrefix(context.Background()); err != nil {
			d.fail(err)
		}
	}
}

func (d *Daemon) startScheduler(ctx context.Context) error {
	d.scheduler.start()
	d.onStop(func() error {
		d.intake.Close()
		d.scheduler.writer.giveUpSoon()
		var err error
		if d.replica != nil {
			err = d.replica.Leave()
		}
		return errors.Join(err, d.scheduler.stop())
	})
	if d.replica != nil {
		if err := d.replica.Join(ctx); err != nil {
			return err
		}
	}
	if err := d.detach(ctx); err != nil {
		return err
	}
	// The config's models come before any point for them.
	return d.define(ctx, d.config)
}

func (d *Daemon) serveNATS(context.Context) error {
	d.onStop(func() error {
		if d.server != nil {
			d.server.Quiesce()
		}
		return d.subscriptions.set(d, func() { d.subscriptions.running = false })
	})
	if err := d.subscriptions.set(d, func() { d.subscriptions.running = true }); err != nil {
		return err
	}
	if d.server != nil {
		d.server.Admit(d.intake)
	}
	return nil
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
