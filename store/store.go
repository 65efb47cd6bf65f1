// Package store keeps named pages of bytes in one bbolt file.
//
// A [Store] takes one [Commit] at a time, each whole or not at all. Every page
// has a checksum, and the file holds the sum of them all, so [Open] either
// returns exactly what the last commit left or says that the file is damaged.
//
// The ways to get hurt: a folder holds one store for one process, and a file
// that is refused must be restored or moved away by hand, because starting
// afresh in silence would lose what was learned.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

// Format is the version of the file's layout and of the pages in it.
const Format = 2

// FileName is the name of the data file in its folder.
const FileName = "margin.db"

// The reasons for which a file is refused.
var (
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("written by a newer margin")
	ErrLocked  = errors.New("in use by another margin")
	ErrExists  = errors.New("already holds data")
)

// ErrUnmapped marks a commit that failed for want of memory, and not of disk.
var ErrUnmapped = errors.New("the file cannot be mapped into memory")

var (
	pagesBucket = []byte("pages")
	metaBucket  = []byte("meta")
)

// A Store is an open data file.
type Store struct {
	path string
	// mu is held alone while db and file are replaced, and while free pages are overwritten.
	mu       sync.RWMutex
	db       *bolt.DB
	file     *os.File // that db has mapped
	closed   bool
	unshrunk error
	// unsettled is set from a failed commit until the disk is known to agree with memory.
	unsettled atomic.Bool
	// written counts the bytes committed since the map was last let go of.
	written int
}

// A Commit is one change to a store.
type Commit struct {
	// Drop lists key prefixes whose pages are all deleted, first.
	Drop []string
	// Pages are then written. Nil data deletes a page.
	Pages map[string][]byte
	// Trim, unless empty, is a key prefix of which as many pages are deleted, first,
	// as can be in a few milliseconds. [Store.Holds] tells whether any is left.
	Trim string
	// Erase then leaves no byte in the file of any page that was ever deleted or
	// replaced, and makes the file smaller if much of it is free.
	Erase bool
}

// trimBytes is how much one [Commit.Trim] deletes. A page counts as at least leastTrimmed.
const (
	trimBytes    = 8 << 20
	leastTrimmed = 4 << 10
)

// fill is how full a split leaves bbolt's pages. Its own half would double what many small models write and map.
const fill = 0.9

// mostSpare bounds the room that a file gains beyond its need. A smaller file gains its own size.
const mostSpare = 16 << 20

// Open opens the store in dir, creating both if need be, and checks all of it.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		if err := create(dir); err != nil {
			return nil, fmt.Errorf("cannot create %s: %w", path, err)
		}
	}
	s, err := openChecked(path)
	if err != nil {
		return nil, err
	}
	sweep(dir)
	if err := s.finishErasing(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot finish a purge in %s: %w", path, err), s.Close())
	}
	return s, nil
}

// Path returns the path of the data file.
func (s *Store) Path() string { return s.path }

// Close releases the file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return errors.Join(s.db.Close(), s.file.Close())
}

// Read returns the pages whose keys start with prefix, without that prefix.
func (s *Store) Read(prefix string) (map[string][]byte, error) {
	pages := map[string][]byte{}
	return pages, s.Each(prefix, func(key string, data []byte) { pages[key] = data })
}

// Each passes to put, in order of key, what [Store.Read] would return.
func (s *Store) Each(prefix string, put func(key string, data []byte)) error {
	return s.view(func(tx *bolt.Tx) error {
		return walk(tx, prefix, func(key, data []byte, _ uint32) { put(string(key[len(prefix):]), bytes.Clone(data)) })
	})
}

// Holds reports whether the key of any page starts with prefix.
func (s *Store) Holds(prefix string) (found bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		key, _ := tx.Bucket(pagesBucket).Cursor().Seek([]byte(prefix))
		found = key != nil && bytes.HasPrefix(key, []byte(prefix))
		return nil
	})
	return found, err
}

// Write makes a commit durable. After an error the commit may or may not be in
// the file, and must be tried again before any other.
func (s *Store) Write(c Commit) error {
	err := s.use(c.Erase, func() error { return s.commit(c) })
	if err != nil && !s.mapped() {
		return fmt.Errorf("%w: %w", ErrUnmapped, err)
	}
	return err
}

func (s *Store) commit(c Commit) error {
	// Where only its last sync failed, bbolt goes on from a commit that the disk
	// may lack, and would reuse the pages of the one that the disk has. An empty
	// commit overwrites no page, and brings the two together first.
	if s.unsettled.Load() {
		if err := s.db.Update(func(*bolt.Tx) error { return nil }); err != nil {
			return err
		}
	}
	err := s.write(c)
	if s.unsettled.Store(err != nil); err != nil {
		return err
	}
	s.releaseMap(c)
	if err := s.named(); err != nil || !c.Erase {
		return err
	}
	return s.erase()
}

func (s *Store) write(c Commit) error {
	var sealed arena
	defer sealed.free()
	return s.db.Update(func(tx *bolt.Tx) error {
		total, err := readTally(tx)
		if err != nil {
			return err
		}
		s.db.AllocSize = int(min(tx.Size(), mostSpare))
		w := writer{tx.Bucket(pagesBucket), total, &sealed}
		w.pages.FillPercent = fill
		for _, prefix := range c.Drop {
			if err := w.drop([]byte(prefix), math.MaxInt64); err != nil {
				return err
			}
		}
		if c.Trim != "" {
			if err := w.drop([]byte(c.Trim), trimBytes); err != nil {
				return err
			}
		}
		// bbolt splits a node only at commit, so keys out of order would cost
		// quadratic time.
		for _, key := range slices.Sorted(maps.Keys(c.Pages)) {
			if err := w.put([]byte(key), c.Pages[key]); err != nil {
				return err
			}
		}
		if c.Erase {
			err = putMeta(tx, eraseKey)
		} else {
			err = tx.Bucket(metaBucket).Delete(eraseKey)
		}
		// The file may be of an earlier format, whose programs cannot read these pages.
		return errors.Join(err, putMeta(tx, formatKey, Format), w.total.write(tx))
	})
}

// writer changes pages and keeps their tally in step.
type writer struct {
	pages  *bolt.Bucket
	total  tally
	sealed *arena // holds what is put, which bbolt needs until it has committed
}

func (w *writer) put(key, data []byte) error {
	if old := w.pages.Get(key); len(old) >= checksumSize {
		w.total.remove(storedChecksum(old))
	}
	if data == nil {
		return w.pages.Delete(key)
	}
	value := appendSealed(w.sealed.room(checksumSize+len(data)), key, data)
	w.total.add(storedChecksum(value))
	return w.pages.Put(key, value)
}

// drop deletes the pages under prefix, until they have come to so many bytes.
func (w *writer) drop(prefix []byte, most int64) error {
	var keys [][]byte
	cursor := w.pages.Cursor()
	for key, value := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix) && most > 0; key, value = cursor.Next() {
		keys, most = append(keys, bytes.Clone(key)), most-int64(max(len(value), leastTrimmed))
	}
	for _, key := range keys {
		if err := w.put(key, nil); err != nil {
			return err
		}
	}
	return nil
}
