package main

import (
	"cmp"
	"context"
	"time"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type statusCmd struct{ remote }

func (*statusCmd) Help() string {
	return `Lost counts plain publishes that found no room. Gaps counts the times that some may have been missed uncounted, as when NATS was away.

Examples:

	margin status
	margin status --json`
}

// daemons is what status prints.
type daemons struct {
	Daemons []wire.Status `json:"daemons"`
}

func (c *statusCmd) Run(ctx context.Context) error {
	return query(&c.remote, printDaemons, func(conn *client.Client) (list daemons, err error) {
		list.Daemons, err = conn.Status(ctx)
		return list, err
	})
}

func printDaemons(list daemons) {
	rows := [][]string{{"daemon", "version", "up", "models", "position", "backlog", "learned", "rejected", "lost", "gaps", "state"}}
	for _, d := range list.Daemons {
		rows = append(rows, []string{
			d.ID, d.Version, time.Since(d.Started).Round(time.Second).String(), integer(d.Models), integer(d.Position), integer(d.Backlog),
			integer(d.Learned), integer(d.Rejected), integer(d.Lost), integer(d.Gaps), cmp.Or(d.Problem, "ok"),
		})
	}
	printTable(rows)
}
