package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/daemon"
	"github.com/margin/margin/internal/logging"
)

type serveCmd struct {
	Config   string          `short:"c" env:"MARGIN_CONFIG" placeholder:"FILE" help:"A TOML config file. Flags beat the environment, which beats the file."`
	Check    bool            `help:"Only check the settings."`
	Seed     bool            `help:"With --replicated, for one start: make this daemon's models those of all replicas."`
	Settings config.Settings `embed:"" envprefix:"MARGIN_"`
}

func (*serveCmd) Help() string {
	return `It runs its own NATS server, or joins yours. SIGHUP reloads the config.

Examples:

	margin serve
	margin serve --data ./data --server nats://nats.internal:4222 --creds margin.creds
	margin serve --config /etc/margin/margin.toml`
}

// A loggedError has been written to the log, and need not be printed again.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }

func (c *serveCmd) Run(ctx context.Context) error {
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	settings, err := c.load()
	if err == nil && c.Seed && !*settings.Replicated {
		return usage("--seed goes with --replicated")
	}
	if c.Check {
		return err
	}
	log := logging.New(settings.LogFormat)
	if err == nil {
		logging.SetLevel(settings.LogLevel)
		err = daemon.Serve(ctx, daemon.Service{
			Options: daemon.Options{Config: settings, Version: version(), Seed: c.Seed, Log: log}, Load: c.load, Reloads: reloads,
		})
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return nil
	}
	log.Error().Msg(printable(err.Error()))
	return loggedError{err}
}

func (c *serveCmd) load() (config.Config, error) { return config.Load(c.Config, c.Settings) }
