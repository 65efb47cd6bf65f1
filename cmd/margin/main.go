// Margin is a streaming classifier: it learns from labelled points on NATS,
// keeps its models on disk, and answers requests to classify.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/mem"
)

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve    serveCmd    `cmd:"" help:"Run the daemon."`
	Demo     demoCmd     `cmd:"" help:"Watch a throwaway daemon learn three live streams."`
	Learn    learnCmd    `cmd:"" help:"Teach a model the points in files."`
	Classify classifyCmd `cmd:"" help:"Ask a model about points."`
	Eval     evalCmd     `cmd:"" help:"Score a model on a labelled file, without learning."`
	Fit      fitCmd      `cmd:"" help:"Learn a file with no daemon, and print the model."`
	Model    modelCmd    `cmd:"" help:"Manage models."`
	Plot     plotCmd     `cmd:"" help:"Draw a model and its recent points."`
	Status   statusCmd   `cmd:"" help:"Show the daemons, their backlog, and any points lost."`
	Backup   backupCmd   `cmd:"" help:"Copy a running daemon's data to a file."`
	Restore  restoreCmd  `cmd:"" help:"Make a backup the data of a stopped daemon."`

	Completion completionCmd `cmd:"" help:"Print the script that completes margin's commands in a shell."`
}

const description = `A streaming classifier: it learns from labelled points on NATS, and answers requests to classify.

Examples:

	margin demo
	margin serve &
	margin learn blobs examples/blobs.csv
	margin classify blobs --point=-4,1`

// errUsage marks a command line that makes no sense.
var errUsage = errors.New("wrong usage")

func usage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errUsage, fmt.Sprintf(format, args...))
}

func main() {
	runtime.MemProfileRate = 0 // linking the NATS server turns the sampling on, and nothing reads it
	mem.BoundGarbage()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, os.Args[1:]); err != nil {
		os.Exit(report(err))
	}
	atSuccess()
}

// atSuccess is set by a build that profiles itself.
var atSuccess = func() {}

func run(ctx context.Context, args []string) error {
	var commands cli
	parser, err := kong.New(&commands, kong.Name("margin"), kong.Description(description),
		kong.Vars{"version": "margin " + version()}, kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&commands.Model.remote), // which the verbs of model share

		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 110}))
	if err != nil {
		return err
	}
	if len(args) == 0 {
		parser.Stdout, parser.Exit = os.Stderr, func(int) { os.Exit(exitUsage) }
		args = []string{"--help"}
	}
	switch args[0] {
	case "help":
		args = append(args[1:], "--help")
	case "version":
		args[0] = "--version"
	}
	command, err := parser.Parse(args)
	if mistake, ok := errors.AsType[*kong.ParseError](err); ok && mistake.Context != nil && mistake.Context.Selected() != nil {
		return usage("%s; see %s --help", err, mistake.Context.Selected().FullPath())
	} else if err != nil {
		return usage("%s; see margin --help", err)
	}
	return errors.Join(command.Run(), stdout.Flush())
}

// report prints an error, and returns the exit status that it calls for.
func report(err error) int {
	if _, logged := errors.AsType[loggedError](err); !logged {
		text := strings.TrimPrefix(err.Error(), errUsage.Error()+": ")
		if errors.Is(err, context.Canceled) {
			text = strings.Replace(text, context.Canceled.Error(), "interrupted", 1)
		}
		if errors.Is(err, client.ErrNoDaemon) {
			text += "; start one with `margin serve`, or name its server with --server"
		}
		for line := range strings.Lines(text) {
			fmt.Fprintln(os.Stderr, "margin:", printable(strings.TrimSuffix(line, "\n")))
		}
	}
	if errors.Is(err, errUsage) || errors.Is(err, config.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}
