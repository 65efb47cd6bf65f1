package daemon

import (
	"context"
	"io"
	"os"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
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
	d.replica = replica.New(replica.Options{
		Host: host{d}, Entries: entries, Backlog: d.intake.Backlog, ID: d.id, Started: d.started, Seed: d.seed, TempDir: d.config.Data, Log: d.log,
	})
	return nil
}

// host is the daemon as its replica sees it.
type host struct{ d *Daemon }

func (h host) Engine() *engine.Engine { return h.d.engine() }
func (h host) Flush() error           { return h.d.service.Flush() }
func (h host) Gap()                   { h.d.gaps.Add(1) }

func (h host) Adopt(file io.Reader, keep bool) (entry.Place, error) { return h.d.replace(file, keep) }

func (h host) Copy() (file *os.File, place entry.Place, err error) {
	err = h.d.fold.between(func() error {
		place = h.d.engine().Place()
		file, err = h.d.store().Backup()
		return err
	})
	return file, place, err
}

func (h host) Announce(notices engine.Result) {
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
	doors := &h.d.doors
	if err := doors.set(h.d, func() { doors.answering, doors.taking = answering, taking }); err != nil {
		h.d.log.Error().Err(err).Msg("cannot confirm the subscriptions")
	}
	if h.d.ready.Load() {
		h.d.log.Info().Bool("answering", answering).Bool("learning", taking).Msg("this replica's service has changed")
	}
}
