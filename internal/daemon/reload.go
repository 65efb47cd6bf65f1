package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/margin/margin/internal/config"
)

// Reload takes on a new config. After an error the old one stays, whole.
func (d *Daemon) Reload(ctx context.Context, next config.Config) (err error) {
	if d.config.NeedsRestart(next) {
		return errors.New("only models, log_level and the NATS config file's contents can change without a restart")
	}
	defer d.resubscribe()
	if d.server == nil {
		err = d.trySources(next)
	} else {
		// The server goes first, since its config holds the daemon's rights.
		err = d.server.Reload(func() error { d.awaitOwnServer(ctx); return d.trySources(next) })
	}
	if err != nil {
		return err
	}
	if err := d.define(ctx, next); err != nil {
		return err
	}
	return d.subscriptions.set(d, func() { d.subscriptions.config = next })
}

// resubscribe asks again for any subscription that the server has taken away,
// since the right may be back, or the source gone.
func (d *Daemon) resubscribe() {
	for _, conn := range d.conns {
		if conn.denied.Load() != nil {
			_ = conn.ForceReconnect() // it fails only on a closed connection, which ends the daemon
		}
	}
}

// awaitOwnServer gives the connections time to come back, if a new login has ended them.
func (d *Daemon) awaitOwnServer(ctx context.Context) {
	away := func(conn *connection) bool { return conn.FlushTimeout(time.Second) != nil }
	for end := time.Now().Add(lockedOutAfter); slices.ContainsFunc(d.conns, away) && ctx.Err() == nil && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
}

// trySources returns why some subject of a config could not be read. A stream
// is no such case: as at a start, its source waits for it.
func (d *Daemon) trySources(c config.Config) error {
	current := d.subscriptions.config // which only a reload changes
	for name, model := range c.Models {
		if source := model.Source; source.Subject != "" && source.Stream == "" && (d.server != nil || source != current.Models[name].Source) {
			if err := d.intake.TryObserve(source.Subject); err != nil {
				return fmt.Errorf("the source of model %q: %w", name, err)
			}
		}
	}
	return nil
}
