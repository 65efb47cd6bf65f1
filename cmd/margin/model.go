package main

import (
	"context"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type modelCmd struct {
	List      listCmd      `cmd:"" aliases:"ls" help:"List the models."`
	Info      infoCmd      `cmd:"" help:"Show a model's scores and weights."`
	Define    defineCmd    `cmd:"" help:"Create a model, or give it a new spec."`
	Set       setCmd       `cmd:"" help:"Change some keys of a model's spec, and keep what it has learned."`
	Relabel   relabelCmd   `cmd:"" help:"Rename a class, or merge it into another."`
	Retire    retireCmd    `cmd:"" help:"Remove a class."`
	Reset     resetCmd     `cmd:"" help:"Make a model forget what it has learned."`
	Delete    deleteCmd    `cmd:"" help:"Remove a model."`
	Support   supportCmd   `cmd:"" help:"Solve the SVM exactly over a model's recent points."`
	Snapshot  snapshotCmd  `cmd:"" help:"Keep a model's present state."`
	Snapshots snapshotsCmd `cmd:"" help:"List a model's snapshots."`
	Rollback  rollbackCmd  `cmd:"" help:"Return a model to a snapshot."`
	Promote   promoteCmd   `cmd:"" help:"Give a live model what another has learned, in one step."`
	Rebuild   rebuildCmd   `cmd:"" help:"Learn a model's source stream again, while the old model answers."`
	Export    exportCmd    `cmd:"" help:"Write a model as JSON."`
	Import    importCmd    `cmd:"" help:"Read a model that was exported."`
	remote
}

func (*modelCmd) Help() string {
	return `A snapshot is taken before anything that discards learning, so rollback undoes it.

Examples:

	margin model define shapes --preset nonlinear
	margin model info shapes
	margin model reset shapes
	margin model rollback shapes
	margin model export shapes -o shapes.json`
}

// query prints what get returns.
func query[T any](r *remote, text func(T), get func(*client.Client) (T, error)) error {
	return r.with(func(conn *client.Client) error {
		value, err := get(conn)
		return show(r.JSON, value, err, text)
	})
}

type infoCmd struct{ modelArg }

func (c *infoCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printInfo, func(conn *client.Client) (wire.Info, error) {
		if !r.JSON {
			if brief, err := conn.Brief(ctx, c.name()); err != nil || !small(brief) {
				return brief, err
			}
		}
		return conn.Info(ctx, c.name())
	})
}

type defineCmd struct {
	modelArg
	specifying
}

func (c *defineCmd) Run(ctx context.Context, r *remote) error {
	spec, err := c.spec()
	if err != nil {
		return err
	}
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Define(ctx, c.name(), spec) })
}

type resetCmd struct{ modelArg }

func (c *resetCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Reset(ctx, c.name()) })
}

type deleteCmd struct {
	modelArg
	Purge bool `help:"Also remove its snapshots and every trace of it, even if it is already deleted. This cannot be undone."`
}

func (c *deleteCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) {
		if c.Purge {
			return conn.Purge(ctx, c.name())
		}
		return conn.Delete(ctx, c.name())
	})
}

func printChanged(c wire.Changed) {
	switch {
	case c.Result == wire.Saved:
		printf("%s: saved as snapshot %d, at %s\n", c.Model, c.Snapshot, count(c.Seen, "point"))
		if c.Displaced > 0 {
			note("snapshot " + integer(c.Displaced) + ", the oldest taken by hand, has made way for it; export a model to keep it for good")
		}
		return
	case c.Seen > 0:
		printf("%s: %s, with %s seen\n", c.Model, c.Result, count(c.Seen, "point"))
	default:
		printf("%s: %s\n", c.Model, c.Result)
	}
	if c.Snapshot > 0 {
		printf("to undo this: margin model rollback %s %d\n", c.Model, c.Snapshot)
	}
	for _, text := range c.Notes {
		note(text)
	}
	if c.Unknown {
		note("no model or snapshot had that name; if it is mistyped, `margin model list` shows the models")
	}
	for _, left := range c.Left {
		printf("left: %s\n", left)
	}
}

type supportCmd struct {
	modelArg
	C float64 `name:"c" placeholder:"C" help:"The cost of a margin error (default: a hard margin, if there is one)."`
}

func (c *supportCmd) Run(ctx context.Context, r *remote) error {
	return query(r, func(s wire.Solution) { printExact(s.Features, &s.Exact) }, func(conn *client.Client) (wire.Solution, error) {
		return conn.Support(ctx, c.name(), c.C)
	})
}
