package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/wire"
)

type snapshotCmd struct {
	modelArg
	Name string `arg:"" optional:"" help:"A name to go back to it by."`
}

func (c *snapshotCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Snapshot(ctx, c.name(), c.Name) })
}

type snapshotsCmd struct{ modelArg }

func (c *snapshotsCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printHistory, func(conn *client.Client) (wire.History, error) { return conn.Snapshots(ctx, c.name()) })
}

func printHistory(h wire.History) {
	rows := [][]string{{"id", "time", "seen", "reason", "name"}}
	for _, s := range h.Snapshots {
		rows = append(rows, []string{integer(s.ID), s.Time.Local().Format(time.DateTime), integer(s.Seen), s.Reason, s.Name})
	}
	printTable(rows)
}

type rollbackCmd struct {
	modelArg
	Snapshot string `arg:"" optional:"" help:"The snapshot's id or name (default: the latest)."`
}

func (c *rollbackCmd) Run(ctx context.Context, r *remote) error {
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) { return conn.Rollback(ctx, c.name(), c.Snapshot) })
}

type exportCmd struct {
	modelArg
	File   string `arg:"" optional:"" help:"The file to write (default: standard output)."`
	Output string `short:"o" default:"-" placeholder:"FILE" help:"The same, as a flag."`
}

func (c *exportCmd) Run(ctx context.Context, r *remote) error {
	return r.with(func(conn *client.Client) error {
		export, err := conn.Export(ctx, c.name())
		if err != nil {
			return err
		}
		return writeBytes(cmp.Or(c.File, c.Output), 0o600, append(export, '\n'))
	})
}

type importCmd struct {
	modelArg
	File string `arg:"" default:"-" help:"An export; - is standard input."`
}

func (c *importCmd) Run(ctx context.Context, r *remote) error {
	file, err := openInput(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	export, err := io.ReadAll(config.Text(file))
	if err != nil {
		return err
	}
	return query(r, printChanged, func(conn *client.Client) (wire.Changed, error) {
		changed, err := conn.Import(ctx, c.name(), export)
		if errors.Is(err, client.ErrBadInput) {
			err = fmt.Errorf("%s: %w", file.Name(), err)
		}
		return changed, err
	})
}

// openInput opens a file, or standard input for "-".
func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}
