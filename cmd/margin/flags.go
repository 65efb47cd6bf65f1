package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// remote holds the flags of every command that talks to a daemon.
type remote struct {
	JSON     bool               `help:"Print JSON."`
	Server   string             `short:"s" group:"Connection" env:"NATS_URL" default:"nats://127.0.0.1:4222" placeholder:"URL" help:"NATS server (default ${default})."`
	Prefix   wire.Prefix        `group:"Connection" env:"MARGIN_PREFIX" default:"margin" placeholder:"NAME" help:"Start of the daemon's subjects (default ${default})."`
	Patience time.Duration      `group:"Connection" default:"1m" placeholder:"TIME" help:"How long to wait for a daemon that stops answering (default ${default})."`
	Login    config.Credentials `embed:"" group:"Connection" envprefix:"NATS_"`
}

// with calls work with a client.
func (r *remote) with(work func(*client.Client) error) error {
	if r.Server == "" { // an empty NATS_URL
		r.Server = "nats://" + config.DefaultListen
	}
	public, err := config.PublicURL(r.Server)
	if err != nil {
		return usage("--server: %s", err)
	}
	login, err := r.Login.Options()
	if err = errors.Join(err, r.Prefix.Validate()); err != nil {
		return usage("%s", err)
	}
	var told time.Time
	c, err := client.Connect(r.Server, client.Options{Prefix: r.Prefix, Patience: r.Patience, NATS: login, Retrying: func(cause error) {
		if time.Since(told) > 15*time.Second {
			told = time.Now()
			note(fmt.Sprintf("%s; trying again for up to %s", cause, r.Patience))
		}
	}})
	if err != nil {
		return fmt.Errorf("%s: %w", public, err)
	}
	defer c.Close()
	return work(c)
}

// columns holds the flags of every command that reads a file of points.
type columns struct {
	Label  string   `group:"Files" placeholder:"COLUMN" help:"Column of the labels (default: label, class or target, else the last)."`
	Ignore []string `group:"Files" placeholder:"COLUMN" help:"Columns to leave out."`
}

// reading holds the flags of the commands that learn a file.
type reading struct {
	columns
	SkipBad bool `group:"Files" help:"Leave out bad rows. Without this, a file with one teaches nothing."`
	InOrder bool `group:"Files" help:"Keep the rows' order even if they are sorted by class."`
}

// asking is [reading] for the commands that only ask about a file. They always
// keep its order, and take --in-order so that one set of flags serves all commands.
type asking struct {
	columns
	SkipBad bool `group:"Files" help:"Leave out bad rows. Without this, the first one ends the command."`
	InOrder bool `hidden:""`
}

func (r reading) options(bar *progress) load.Options {
	return load.Options{Label: r.Label, Ignore: r.Ignore, SkipBad: r.SkipBad, InOrder: r.InOrder, Note: note, Progress: bar.set}
}

// specifying holds the flags that describe a model.
type specifying struct {
	Preset online.Preset `placeholder:"NAME" help:"default, linear, tracking, nonlinear, textbook, or novelty for points without labels."`
	Spec   string        `placeholder:"FILE" help:"A spec, as TOML or JSON."`
}

func (s *specifying) spec() (spec wire.Spec, err error) {
	if s.Spec != "" {
		if spec, err = config.ReadSpec(s.Spec); err != nil {
			return spec, err
		}
	}
	if s.Preset != "" {
		spec.Preset = s.Preset
	}
	if err := spec.Validate(); err != nil {
		return spec, usage("%s", err)
	}
	return spec, nil
}

// modelArg is the first argument of every command about one model.
type modelArg struct {
	Model modelName `arg:"" help:"The model's name."`
}

type modelName string

// Validate makes a bad name a mistake of usage.
func (n modelName) Validate() error { return wire.CheckName(string(n)) }

func (a *modelArg) name() string { return string(a.Model) }

// epochs is a number of passes, where zero means that none was given.
type epochs int

// Validate runs only on a value that was given.
func (e epochs) Validate() error {
	if e < 1 {
		return errors.New("there must be at least one pass")
	}
	return nil
}
