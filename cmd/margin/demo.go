package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/daemon"
	"github.com/margin/margin/internal/demo"
	"github.com/margin/margin/internal/logging"
	"github.com/margin/margin/point"
)

type demoCmd struct {
	For time.Duration `placeholder:"TIME" help:"Stop after this long (default: at Ctrl-C)."`
}

func (*demoCmd) Help() string {
	return `The daemon runs on free ports and keeps nothing.

Examples:

	margin demo
	margin demo --for 10s`
}

// Each stream sends demoBatch points every demoTick, and is asked about one every demoAskEvery ticks.
const (
	demoTick     = 100 * time.Millisecond
	demoBatch    = 10
	demoAskEvery = 20
)

func (c *demoCmd) Run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "margin-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	settings, err := config.Load("", config.Settings{Data: dir, Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	settings.Models = map[string]config.Model{}
	for _, s := range demo.Streams() {
		settings.Models[s.Model] = config.Model{Spec: s.Spec}
	}
	d, err := daemon.Start(ctx, daemon.Options{Config: settings, Version: version(), Log: logging.New(logging.Auto).Level(zerolog.WarnLevel)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Stop()) }()
	conn, err := client.Connect(d.URL(), client.Options{})
	if err != nil {
		return err
	}
	defer conn.Close()

	for _, s := range demo.Streams() {
		printf("%s is learning %s.\n", s.Model, s.About)
	}
	printf("\nWatch at %s\nAsk with: margin classify blobs --point=-4,1 --server %s\nStop with Ctrl-C.\n", d.PageURL(), d.URL())
	if c.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer time.AfterFunc(c.For, cancel).Stop()
	}
	if err := feed(ctx, conn); ctx.Err() == nil {
		return err
	}
	return nil
}

// feed publishes the streams until something fails or ctx ends.
func feed(ctx context.Context, conn *client.Client) error {
	random, streams := rand.New(rand.NewPCG(1, 2)), demo.Streams()
	ticks := time.Tick(demoTick)
	for tick := 0; ; tick++ {
		for _, s := range streams {
			points := make([]point.Point, demoBatch)
			for i := range points {
				x, y, label := s.Next(random, tick*demoBatch+i)
				points[i] = point.Vector(x, y).Labelled(label)
			}
			if tick%demoAskEvery == 3 {
				if err := ask(ctx, conn, s.Model, points[0], s.Model == streams[0].Model); err != nil {
					return err
				}
			}
			if _, err := conn.Learn(ctx, s.Model, points...); err != nil {
				return err
			}
		}
		if err := stdout.Flush(); err != nil {
			return err
		}
		<-ticks
	}
}

// ask prints the answer for a point that the model has not yet learned.
func ask(ctx context.Context, conn *client.Client, model string, p point.Point, first bool) error {
	answer, err := conn.Classify(ctx, model, p)
	if err != nil {
		return err
	}
	info, err := conn.Brief(ctx, model)
	if err != nil {
		return err
	}
	if first {
		printf("\n")
	}
	printf("%s  (%5.2f, %5.2f) is %-5s with probability %.2f (truly %s); %s, %d points, recent accuracy %.3f\n",
		model, p.Values[0], p.Values[1], answer.Label, answer.Probability, p.Label, answer.Learner, answer.Seen, info.RecentAccuracy)
	return nil
}
