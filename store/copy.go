package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

// Backup returns a consistent copy of the store in a nameless file, which
// vanishes when closed. The copy is made at the speed of the local disk,
// because a reader that lingers would block a commit that grows the file.
func (s *Store) Backup() (*os.File, error) {
	file, err := os.CreateTemp(filepath.Dir(s.Path()), "backup-*")
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Remove(file.Name()), s.db.View(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(file)
		return err
	}))
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Restore makes a backup the data file of dir. Unless replace is set, it
// refuses a folder that already has one. The backup is checked first, and the
// old file is kept beside the new one, under the name returned.
func Restore(backup io.Reader, dir string, replace bool) (kept string, err error) {
	path := filepath.Join(dir, FileName)
	_, statErr := os.Lstat(path)
	exists := statErr == nil
	if exists && !replace {
		return "", fmt.Errorf("%s %w", dir, ErrExists)
	}
	if exists {
		if err := Check(path); errors.Is(err, ErrLocked) {
			return "", err
		}
	}
	err = install(dir, func(temp *os.File) error {
		if _, err := io.Copy(temp, backup); err != nil {
			return err
		}
		if err := temp.Sync(); err != nil {
			return err
		}
		if err := Check(temp.Name()); err != nil {
			return errors.Unwrap(err) // the temporary name means nothing to the caller
		}
		if !exists {
			return os.Link(temp.Name(), path)
		}
		if kept, err = keep(path); err != nil {
			return err
		}
		return os.Rename(temp.Name(), path)
	})
	return kept, err
}

// keep gives the file at path a second name that is not yet taken.
func keep(path string) (string, error) {
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.old%d", path, n)
		if err := os.Link(path, name); !errors.Is(err, os.ErrExist) {
			return name, err
		}
	}
}

// create makes an empty store. The file gets its name only once it is whole,
// so a short file is always damage, never an interrupted first start.
func create(dir string) error {
	return install(dir, func(temp *os.File) error {
		db, err := bolt.Open(temp.Name(), 0o600, options(false))
		if err != nil {
			return err
		}
		if err := errors.Join(db.Update(initialise), db.Close()); err != nil {
			return err
		}
		// A link, unlike a rename, cannot replace the file of a daemon that started first.
		if err := os.Link(temp.Name(), filepath.Join(dir, FileName)); !errors.Is(err, os.ErrExist) {
			return err
		}
		return nil
	})
}

func initialise(tx *bolt.Tx) error {
	for _, name := range [][]byte{metaBucket, pagesBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return errors.Join(putMeta(tx, formatKey, Format), new(tally).write(tx))
}

// install gives place a new private file in dir to fill and to name, and makes that name durable.
func install(dir string, place func(temp *os.File) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := place(temp); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
