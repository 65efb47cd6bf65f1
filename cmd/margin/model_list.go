package main

import (
	"context"
	"slices"

	"github.com/margin/margin/client"
	"github.com/margin/margin/wire"
)

type listCmd struct {
	Fleet string `placeholder:"NAME" help:"List each model that this fleet has made, and no other."`
}

func (c *listCmd) Run(ctx context.Context, r *remote) error {
	return query(r, c.print, func(conn *client.Client) (list wire.Models, err error) {
		if list.Models, err = conn.List(ctx); err != nil || c.Fleet == "" {
			return list, err
		}
		known := slices.ContainsFunc(list.Models, func(m wire.Summary) bool { return m.Model == c.Fleet })
		if list.Models = slices.DeleteFunc(list.Models, func(m wire.Summary) bool { return m.Fleet != c.Fleet }); !known && len(list.Models) == 0 {
			err = wire.ErrNotFound.With("there is no fleet %q; `margin model list` shows those that exist", c.Fleet)
		}
		return list, err
	})
}

func (c *listCmd) print(list wire.Models) {
	switch {
	case len(list.Models) == 0 && c.Fleet != "":
		note(c.Fleet + " has made no model")
	case len(list.Models) == 0:
		note("there is no model yet; `margin learn MODEL FILE` makes one")
	case c.Fleet != "":
		printSummaries(list.Models)
	default:
		others, fleets := wire.SumFleets(list.Models)
		printSummaries(others)
		for _, f := range fleets {
			printFleet(f)
		}
	}
}

func printFleet(f wire.Fleet) {
	printf("\nfleet %s: %s, %s; list them with --fleet %[1]s\n", f.Name, count(f.Models, "model"), count(f.Seen, "point"))
	if len(f.Worst) > 0 {
		printf("mean accuracy %s, recently %s. The worst:\n", share(f.Accuracy), share(f.RecentAccuracy))
		printSummaries(f.Worst)
	}
}

// printSummaries prints a table of models, which are all of a fleet or all of none.
func printSummaries(models []wire.Summary) {
	if len(models) == 0 {
		return
	}
	rows := [][]string{{"model", "seen", "features", "classes", "champion", "accuracy", "recent"}}
	if models[0].Fleet != "" {
		rows[0] = append(rows[0], "key")
	}
	for _, m := range models {
		row := []string{m.Model, integer(m.Seen), integer(m.Features), integer(m.Classes), string(m.Champion), share(m.Accuracy), share(m.RecentAccuracy), printable(m.Key)}
		if m.Champion == "" { // the preset novelty, which has no accuracy
			row[4], row[5], row[6] = "-", "-", "-"
		}
		rows = append(rows, row[:len(rows[0])])
	}
	printTable(rows)
}
