package main

import (
	"context"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type relabelCmd struct {
	modelArg
	Old string `arg:"" help:"One of the model's classes."`
	New string `arg:"" help:"A new label for it, or the class that it is to join."`
}

func (*relabelCmd) Help() string {
	return `Put -- before a label that starts with a minus.

Examples:

	margin model relabel tickets biling billing
	margin model relabel churn -- -1 stayed`
}

func (c *relabelCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Relabel(ctx, c.name(), c.Old, c.New) })
}

type retireCmd struct {
	modelArg
	Class string `arg:"" help:"The class, which is not answered until it is taught again."`
}

func (c *retireCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Retire(ctx, c.name(), c.Class) })
}
