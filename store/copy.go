package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// tempPrefix starts the name of each file that is not yet whole.
const tempPrefix = "." + FileName + ".part-"

// Backup returns a consistent, checked copy of the store in a nameless file,
// which vanishes when closed. The copy is made at the speed of the local disk,
// because a reader that lingers would block a commit that grows the file.
func (s *Store) Backup() (*os.File, error) {
	dir := filepath.Dir(s.Path())
	if err := os.MkdirAll(dir, 0o700); err != nil { // a backup is the way to save a store whose folder was removed
		return nil, err
	}
	file, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := s.copyTo(file); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot copy %s: %w", s.Path(), err), file.Close())
	}
	return file, nil
}

func (s *Store) copyTo(file *os.File) error {
	err := s.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(file)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	// Damage since the start must show now, and not on the day of the restore.
	return errors.Unwrap(Check(file.Name()))
}

// sweep removes what a backup or a restore left in dir when it was killed. The
// caller has the store's lock.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir) // what stays only takes room
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tempPrefix) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Restore makes a backup the data file of dir. Unless replace is set, it
// refuses a folder that already has one. The backup is checked first, and the
// old file is kept beside the new one, under the name returned.
func Restore(backup io.Reader, dir string, replace bool) (kept string, err error) {
	return restore(backup, dir, replace, keep)
}

// Replace is [Restore] that keeps nothing, even if it is killed.
func Replace(backup io.Reader, dir string) error {
	_, err := restore(backup, dir, true, func(string) (string, error) { return "", nil })
	return err
}

func restore(backup io.Reader, dir string, replace bool, keep func(path string) (string, error)) (kept string, err error) {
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
		if err := errors.Join(handOver(temp, dir), temp.Sync()); err != nil {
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

// handOver gives a file that root has made to the owner of dir, whose daemon
// could not open it otherwise.
func handOver(file *os.File, dir string) error {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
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
		path := filepath.Join(dir, FileName)
		err = os.Link(temp.Name(), path)
		if _, missing := os.Lstat(path); missing == nil {
			return nil
		}
		return err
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
	if err := makeFolder(filepath.Clean(dir)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := place(temp); err != nil {
		return err
	}
	return syncFolder(dir)
}

// makeFolder is [os.MkdirAll] with each new name made durable.
func makeFolder(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
