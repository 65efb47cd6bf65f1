package daemon

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/margin/margin/wire"
)

// stuckAfter is far longer than the largest message or commit takes.
const stuckAfter = 5 * time.Minute

// Status describes the daemon. It never waits for a model.
func (d *Daemon) Status() wire.Status {
	s := wire.Status{
		ID: d.id, Version: d.version, Started: d.started, Problem: d.problem(), Models: d.engine().Usage().Models,
		Position: d.scheduler.position.Load(), Backlog: d.intake.Len(), Learned: d.scheduler.learned.Load(),
		Rejected: d.reports.rejected.Load(), Lost: d.intake.Lost(), Gaps: d.gaps.Load(),
		Missed: d.reports.missed.Load(), Dropped: d.reports.dropped.Load(),
	}
	if d.replica != nil {
		d.replica.Describe(&s)
	}
	return s
}

// problem says why the daemon is not fully at work, or nothing.
func (d *Daemon) problem() string {
	if err := d.lockedOut(); err != nil {
		return err.Error()
	}
	for _, conn := range d.conns {
		if !conn.IsConnected() {
			return "not connected to NATS"
		}
	}
	for _, err := range []error{d.obstacle(), d.Health(), d.sources.trouble(), d.shortage()} {
		if err != nil {
			return err.Error()
		}
	}
	if !d.ready.Load() {
		return "starting or stopping"
	}
	return ""
}

// obstacle returns why no change could be acknowledged now, or nil.
func (d *Daemon) obstacle() error {
	if fault := d.scheduler.writer.fault.Load(); fault != nil {
		return wire.ErrBusy.With("the data file cannot be written (%s)", *fault)
	}
	if d.replica != nil {
		if err := d.replica.Problem(); err != nil {
			return wire.ErrBusy.With("%s", err)
		}
	}
	return nil
}

// obstacleTo returns why no change to that model could be acknowledged now, or nil.
func (d *Daemon) obstacleTo(model string) error {
	if err := d.obstacle(); err != nil {
		return err
	}
	return d.scheduler.crowded(model)
}

// Health returns an error only if a restart is called for. A full disk or a
// missing server is none: a restart would lose what waits to be written.
func (d *Daemon) Health() error {
	for what, since := range map[string]*atomic.Int64{"a model's work on an entry": &d.scheduler.busySince, "a commit": &d.scheduler.writer.busySince} {
		if start := since.Load(); start != 0 && time.Since(time.Unix(0, start)) > stuckAfter {
			return fmt.Errorf("%s has taken more than %s", what, stuckAfter)
		}
	}
	return errors.Join(d.scheduler.writer.outOfMemory(), d.lockedOut())
}
