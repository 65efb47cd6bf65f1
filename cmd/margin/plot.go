package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/plot"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

type plotCmd struct {
	modelArg
	Output  string         `short:"o" required:"" placeholder:"F.svg|F.png" help:"The file to write; - is SVG on standard output."`
	Learner online.Learner `placeholder:"NAME" help:"Let this learner take the lead, not the champion."`
	remote
}

func (*plotCmd) Help() string {
	return `Examples:

	margin plot blobs -o blobs.svg
	margin plot blobs -o blobs.png --learner perceptron`
}

func (c *plotCmd) Run(ctx context.Context) error {
	format, err := pictureFormat(c.Output)
	if err != nil {
		return err
	}
	return c.with(func(conn *client.Client) error {
		picture, err := conn.Plot(ctx, c.name(), wire.PlotRequest{Format: format, Learner: c.Learner})
		if err != nil {
			return err
		}
		return writeBytes(c.Output, 0o644, picture)
	})
}

// pictureFormat returns the format that a file's extension names.
func pictureFormat(path string) (string, error) {
	switch format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); {
	case path == "-":
		return plot.FormatSVG, nil
	case format == plot.FormatSVG || format == plot.FormatPNG:
		return format, nil
	}
	return "", usage("%s must end in .svg or .png", path)
}
