package store

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// openChecked opens a file for writing once it has proved sound.
func openChecked(path string) (*Store, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, describe(path, err)
	}
	s := &Store{path: path, file: file}
	if s.db, err = openBolt(file); err != nil {
		return nil, errors.Join(describe(path, err), file.Close())
	}
	// The lock came free because its holder had put a smaller file in this one's place.
	if s.named() != nil {
		return nil, errors.Join(fmt.Errorf("%s is %w", path, ErrLocked), s.Close())
	}
	return s, nil
}

// leastMap is how many addresses are set aside for a file, which takes no memory. bbolt
// would double its map from 32 KiB, and each time copy all of the commit in hand.
const leastMap = 64 << 20

// openBolt locks and maps a file, which stays open when the result is closed.
func openBolt(file *os.File) (*bolt.DB, error) {
	o := options(false)
	o.InitialMmapSize = leastMap
	o.OpenFile = func(name string, _ int, _ os.FileMode) (*os.File, error) {
		fd, err := syscall.Dup(int(file.Fd()))
		if err != nil {
			return nil, err
		}
		syscall.CloseOnExec(fd)
		return os.NewFile(uintptr(fd), name), nil
	}
	return bolt.Open(file.Name(), 0o600, o)
}

// named returns an error if the open file has lost its name. It would take every
// write, and be gone at the next start.
func (s *Store) named() error {
	open, err := s.file.Stat()
	if now, missing := os.Stat(s.path); err != nil || missing != nil || !os.SameFile(now, open) {
		return fmt.Errorf("%s was removed or replaced while in use; put it back, or run margin backup before stopping", s.path)
	}
	return nil
}

// use calls work with the lock held. After one failed mmap bbolt refuses every
// transaction, so the file is then mapped anew and work is called again.
func (s *Store) use(alone bool, work func() error) error {
	if !alone {
		s.mu.RLock()
		err := work()
		s.mu.RUnlock()
		if !unmapped(err) {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := work(); !unmapped(err) || s.closed {
		return err
	}
	_ = s.db.Close() // it has nothing left to write
	db, err := openBolt(s.file)
	if err != nil {
		// Closing let go of the lock, which must keep a second daemon out meanwhile.
		return errors.Join(err, syscall.Flock(int(s.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
	}
	s.db = db
	return work()
}

func unmapped(err error) bool {
	return errors.Is(err, bolterrors.ErrInvalidMapping) || errors.Is(err, bolterrors.ErrDatabaseNotOpen)
}

func (s *Store) mapped() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return !unmapped(s.db.View(func(*bolt.Tx) error { return nil }))
}

func (s *Store) view(read func(*bolt.Tx) error) error {
	return s.use(false, func() error { return s.db.View(read) })
}
