package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type statusCmd struct{ remote }

func (*statusCmd) Help() string {
	return `Replicas are asked to compare their digests at one position. Lost counts plain publishes that found no room. Gaps counts the times that some may have been missed, as when NATS was away, and missed the messages that source streams are known to have lost in them. Dropped counts points that were pushed out while they waited for a label.

Examples:

	margin status
	margin status --json`
}

// daemons is what status prints.
type daemons struct {
	Daemons []wire.Status `json:"daemons"`
	// Agreement is given for replicas that have a comparison to show.
	Agreement *client.Agreement `json:"agreement,omitempty"`
}

func (c *statusCmd) Run(ctx context.Context) error {
	return query(&c.remote, printDaemons, func(conn *client.Client) (list daemons, err error) {
		if list.Daemons, err = conn.Status(ctx); err != nil || !list.Daemons[0].Replicated {
			return list, err
		}
		list.Daemons, list.Agreement, err = conn.Compare(ctx)
		return list, err
	})
}

func printDaemons(list daemons) {
	rows := [][]string{{"daemon", "version", "up", "models", "position", "backlog", "learned", "rejected", "lost", "gaps", "missed", "dropped", "state"}}
	for _, d := range list.Daemons {
		rows = append(rows, []string{
			d.ID, d.Version, time.Since(d.Started).Round(time.Second).String(), integer(d.Models), integer(d.Position), integer(d.Backlog),
			integer(d.Learned), integer(d.Rejected), integer(d.Lost), integer(d.Gaps), integer(d.Missed), integer(d.Dropped), cmp.Or(d.Problem, "ok"),
		})
	}
	if list.Daemons[0].Replicated {
		rows[0] = slices.Insert(rows[0], 6, "behind", "digest")
		for i, d := range list.Daemons {
			digest := "-"
			if list.Agreement != nil {
				digest = fmt.Sprintf("%.12s", cmp.Or(list.Agreement.Digests[d.ID], digest))
			}
			rows[i+1] = slices.Insert(rows[i+1], 6, integer(d.Behind), digest)
		}
	}
	printTable(rows)
	if a := list.Agreement; a != nil {
		outcome := "agree"
		if !a.Agree {
			outcome = "DIFFER"
		}
		printf("the digests of %d of %s %s at position %d\n", len(a.Digests), count(len(list.Daemons), "replica"), outcome, a.Position)
	}
}
