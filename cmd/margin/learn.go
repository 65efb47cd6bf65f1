package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/fit"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

type learnCmd struct {
	modelArg
	Files  []string `arg:"" name:"file" help:"CSV, TSV, JSON, JSON Lines, LIBSVM, ARFF or fastText's lines; gzip too; - is standard input."`
	Epochs epochs   `default:"1" placeholder:"N" help:"Passes over the files (default 1). Later ones train, but are not scored."`
	reading
	remote
}

func (*learnCmd) Help() string {
	return `The files are checked whole before any point is sent. If the daemon restarts meanwhile, the load goes on, and no point is learned twice.

Examples:

	margin learn blobs examples/blobs.csv
	margin learn churn customers.csv.gz --label churned --ignore name,email`
}

// taught is what a learn command did. Learned counts each point once.
type taught struct {
	wire.Learned
	Passes  int   `json:"passes"`
	Skipped int64 `json:"skipped"`
}

func (c *learnCmd) Run(ctx context.Context) error {
	return c.with(func(conn *client.Client) error {
		expectation, err := conn.Expectation(ctx, c.name())
		if err != nil && !errors.Is(err, client.ErrNotFound) {
			return err
		}
		bar := newProgress("checking", true)
		options := fit.Teaching(c.options(bar), expectation)
		if expectation.Spec.Remember != nil {
			late := lateLabels{ask: func(ids []string) ([]bool, error) { return c.waiting(ctx, conn, ids) }, once: c.Epochs == 1, others: options.Check}
			options.Check = late.check
		}
		set, err := load.Open(ctx, c.Files, options)
		if bar.end(); err != nil {
			return err
		}
		defer set.Close()
		learned, err := c.send(ctx, conn, set)
		return show(c.JSON, taught{learned, int(c.Epochs), set.Skipped}, err, func(t taught) {
			printf("learned %s in %s; %s has seen %d\n", count(t.Learned.Learned, "point"), count(t.Passes, "pass"), t.Model, t.Seen)
		})
	})
}

func (c *learnCmd) send(ctx context.Context, conn *client.Client, set *load.Set) (wire.Learned, error) {
	writer, err := conn.NewWriter(ctx, c.name())
	if err != nil {
		return wire.Learned{}, err
	}
	bar, total := newProgress("learning", false), set.Points*int64(c.Epochs)
	defer bar.end()
	for pass := 0; pass < int(c.Epochs) && err == nil; pass++ {
		err = set.Frames(ctx, conn.FrameSize(), func(frame []byte, _ int) error {
			bar.set(int64(writer.Learned().Learned), total)
			return writer.WriteMessage(client.Message{Data: frame, Format: point.Binary, Repeat: pass > 0})
		})
	}
	if closing := writer.Close(); err == nil {
		err = closing
	}
	learned := writer.Learned()
	if _, refused := errors.AsType[*wire.Error](err); refused {
		return learned, fmt.Errorf("learned %d of %d points, and no later one: %w", learned.Learned, total, err)
	} else if err != nil {
		return learned, fmt.Errorf("learned %d of %d points, and perhaps some that came next (`margin model info %s` counts them): %w", learned.Learned, total, c.name(), err)
	}
	learned.Learned = int(set.Points)
	return learned, nil
}
