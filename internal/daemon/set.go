package daemon

import (
	"strings"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

// table returns what the latest config says of a model, which may be nothing.
func (d *Daemon) table(name string) config.Model { return (*d.tables.Load())[name] }

// checkSet refuses a set of any key that the config gives, since a reload would undo it.
func (d *Daemon) checkSet(m *entry.Message) error {
	change, err := wire.ParseKeys(m.Data)
	if err != nil {
		return err
	}
	if keys := d.table(d.tableOf(m.Model)).Keys().Displaced(change); len(keys) > 0 {
		return wire.ErrWrongState.With("the config file sets %s for model %q; change it there, and reload", strings.Join(keys, ", "), m.Model)
	}
	return nil
}
