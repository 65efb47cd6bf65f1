package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/margin/margin/internal/engine"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/store"
)

// data is the data file, and the engine that was loaded from it. A replica
// replaces both when it starts from a checkpoint.
type data struct {
	store  *store.Store
	engine *engine.Engine
	// shared says that replicas wrote the file.
	shared bool
}

func (d *Daemon) store() *store.Store    { return d.data.Load().store }
func (d *Daemon) engine() *engine.Engine { return d.data.Load().engine }

// openStore comes first, because its lock also guards the server's own files.
func (d *Daemon) openStore(context.Context) error {
	if err := d.load(); err != nil {
		return err
	}
	d.onStop(func() error { return d.store().Close() })
	return nil
}

func (d *Daemon) load() error {
	file, err := store.Open(d.config.Data)
	if err != nil {
		return d.advise(err)
	}
	loaded, err := loadEngine(file)
	if err != nil {
		return errors.Join(d.advise(fmt.Errorf("%s: %w", file.Path(), err)), file.Close())
	}
	d.data.Store(&data{file, loaded, loaded.Furthest() != entry.Position{}})
	return nil
}

// loadEngine ends any save that a crash has left half written, and loads the models.
func loadEngine(file *store.Store) (*engine.Engine, error) {
	rest, err := engine.Recover(file.Each)
	if err == nil && rest != nil {
		err = file.Write(forStore(rest))
	}
	if err != nil {
		return nil, err
	}
	return engine.Load(file.Each)
}

// detach makes a file that replicas wrote a single daemon's. As a seed it then
// stands as it is, where theirs would be brought up to date from their stream.
func (d *Daemon) detach(ctx context.Context) error {
	if d.replica != nil || !d.data.Load().shared {
		return nil
	}
	if err := d.intake.Add(&entry.Message{Verb: entry.Tick}); err != nil {
		return err
	}
	if err := d.awaitApplied(ctx); err != nil {
		return err
	}
	_, err := d.scheduler.flush(ctx)
	return err
}

// advise adds the way back to a refusal of the data file.
func (d *Daemon) advise(err error) error {
	switch {
	case errors.Is(err, store.ErrLocked):
		return fmt.Errorf("%w; stop that one, or give this one its own folder with --data", err)
	case errors.Is(err, store.ErrNewer):
		return fmt.Errorf("%w; run the newer margin, or restore an older backup: margin restore FILE --data %s --force", err, d.config.Data)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, page.ErrDamaged):
		return fmt.Errorf("%w; it was left as it is. Restore a backup (margin restore FILE --data %s --force), or move the file away to start with no models", err, d.config.Data)
	}
	return err
}

// replace makes a data file the daemon's. With keep, the old one stays beside it.
func (d *Daemon) replace(file io.Reader, keep bool) (place entry.Place, err error) {
	err = d.scheduler.alone(func() error {
		if err := d.store().Close(); err != nil {
			return err
		}
		var old string
		var err error
		if !keep {
			err = store.Replace(file, d.config.Data)
		} else if old, err = store.Restore(file, d.config.Data, true); err == nil {
			d.log.Warn().Str("file", old).Msg("kept the data of the history before")
		}
		if lost := d.load(); lost != nil {
			d.fail(lost)
			return lost
		}
		place = d.engine().Place()
		return err
	})
	return place, err
}
