package main

import (
	"context"
	"io"

	"github.com/margin/margin/client"
)

type backupCmd struct {
	File string `arg:"" help:"The file to write; - is standard output."`
	remote
}

func (*backupCmd) Help() string {
	return `The copy is consistent, and holds every learn that was acknowledged before it. The daemon goes on serving.

Examples:

	margin backup margin.bak
	margin backup - | gzip > margin.bak.gz`
}

type backedUp struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

func (c *backupCmd) Run(ctx context.Context) error {
	return c.with(func(conn *client.Client) error {
		result, bar := backedUp{File: c.File}, newProgress("copying", true)
		err := writeFile(c.File, 0o600, func(w io.Writer) error {
			return conn.Backup(ctx, w, func(done, total int64) {
				result.Bytes = done
				bar.set(done, total)
			})
		})
		if bar.end(); c.File == "-" {
			return err
		}
		return show(c.JSON, result, err, func(b backedUp) { printf("wrote %s to %s\n", count(b.Bytes, "byte"), b.File) })
	})
}
