package main

import (
	"errors"
	"fmt"

	"github.com/margin/margin/store"
)

type restoreCmd struct {
	File  string `arg:"" help:"A backup; - is standard input."`
	Data  string `required:"" env:"MARGIN_DATA" placeholder:"DIR" help:"The daemon's data folder."`
	Force bool   `help:"Replace the data that the folder holds. The old file is kept beside the new."`
}

func (*restoreCmd) Help() string {
	return `The backup is checked whole first.

Examples:

	margin restore margin.bak --data ./data
	margin restore margin.bak --data /var/lib/margin --force`
}

func (c *restoreCmd) Run() error {
	file, err := openInput(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	kept, err := store.Restore(file, c.Data, c.Force)
	switch {
	case errors.Is(err, store.ErrExists):
		return fmt.Errorf("%w; pass --force to replace it", err)
	case errors.Is(err, store.ErrLocked):
		return fmt.Errorf("%w; stop that daemon first", err)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrNewer):
		return fmt.Errorf("%s is %w; nothing was changed", c.File, err)
	case err != nil:
		return err
	}
	printf("restored %s to %s\n", c.File, c.Data)
	if kept != "" {
		printf("the data that was there is now %s\n", kept)
	}
	return nil
}
