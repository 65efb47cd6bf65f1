package daemon

import (
	"context"
	"io"
	"os"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/replica"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

// replicate makes the daemon a replica. The stream gets a connection of its
// own, so that a flood on intake cannot hold up the entries that relieve it.
func (d *Daemon) replicate(ctx context.Context, target transport.Target) error {
	conn, err := d.dial(ctx, target, "entries", func() {}, func() {})
	if err != nil {
		return err
	}
	entries, err := transport.NewEntries(conn, d.config.Prefix)
	if err != nil {
		return err
	}
	entries.Domain = d.config.JSDomain
	d.replica = replica.New(replica.Options{
		Host: host{d}, Entries: entries, Backlog: d.intake.Backlog, ID: d.id, Started: d.started, Seed: d.seed, TempDir: d.config.Data, Log: d.log,
	})
	return nil
}

// reached returns nil if a request for a model, or with "" for all, would see the
// entries up to a client's position. Otherwise it returns a function that waits for that.
func (d *Daemon) reached(name, position string) func(context.Context) error {
	if d.replica == nil || d.replica.Passed(position) {
		return nil
	}
	s, routed := d.scheduler, d.replica.Reached(position)
	applied := func() bool { return !s.engine.Behind(name, position) }
	if routed == nil && s.holds(applied) {
		return nil
	}
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, replica.AfterTimeout)
		defer cancel()
		if routed != nil {
			if err := routed(ctx); err != nil {
				return err
			}
		}
		// A list shows a model that is in a long message as it is, and does not fail for it.
		if s.await(ctx, applied) != nil && name != "" {
			return wire.ErrBusy.With("this replica's model %q has not yet reached that position; try again", name)
		}
		return nil
	}
}

// host is the daemon as its replica sees it.
type host struct{ d *Daemon }

func (h host) Engine() *engine.Engine { return h.d.engine() }
func (h host) Flush() error           { return h.d.service.Flush() }
func (h host) Gap()                   { h.d.gaps.Add(1) }

func (h host) Adopt(file io.Reader, keep bool) (entry.Place, error) { return h.d.replace(file, keep) }

func (h host) Copy(ctx context.Context) (*os.File, entry.Place, error) {
	file := h.d.store() // if it is replaced meanwhile it is closed, and the copy fails
	place, err := h.d.scheduler.flush(ctx)
	if err != nil {
		return nil, place, err
	}
	copied, err := file.Backup()
	return copied, place, err
}

func (h host) Announce(notices model.Result) {
	h.d.reports.answers(notices.Answers)
	for _, event := range notices.Events {
		h.d.reports.event(event)
		h.d.reports.unflushed.Store(true)
	}
}

func (h host) Overhear(events []wire.Event) {
	for _, event := range events {
		h.d.monitor.Event(event)
	}
}

func (h host) Serve(answering, taking bool) {
	wanted := &h.d.subscriptions
	if err := wanted.set(h.d, func() { wanted.answering, wanted.taking = answering, taking }); err != nil {
		h.d.log.Error().Err(err).Msg("cannot confirm the subscriptions")
	}
	if h.d.ready.Load() {
		h.d.log.Info().Bool("answering", answering).Bool("learning", taking).Msg("this replica's service has changed")
	}
}
