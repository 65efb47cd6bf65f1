package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

// eraseKey is in the meta bucket while the last commit is one with [Commit.Erase],
// so that [Open] finishes what a kill has cut short.
var eraseKey = []byte("erase")

const (
	// The file is written anew once one page in shrinkShare is free. So a long run
	// of erasures copies a bounded multiple of what it frees.
	shrinkShare = 8
	// eraseStep bounds the memory for overwriting, and shrinkStep that for copying.
	eraseStep  = 64 * pageSize
	shrinkStep = 16 << 20
)

// erase overwrites all that earlier commits have left in the file, which needs no
// room on the disk. Then it gives the free pages back, if it can. Nothing else may
// use the store meanwhile.
func (s *Store) erase() error {
	free, size, err := s.freePages()
	if err != nil {
		return err
	}
	var spare int64
	zeros, old := make([]byte, eraseStep), make([]byte, eraseStep)
	for _, run := range free {
		at, n := int64(run.start), int64(run.end-run.start)
		spare += n
		if _, err := s.file.ReadAt(old[:n], at); err != nil {
			return err
		}
		if bytes.Equal(old[:n], zeros[:n]) {
			continue
		}
		if _, err := s.file.WriteAt(zeros[:n], at); err != nil {
			return err
		}
	}
	// A commit that was cut short may have written past the last page.
	if err := errors.Join(s.file.Truncate(size), s.file.Sync()); err != nil {
		return err
	}
	if s.unshrunk = nil; spare*shrinkShare >= size {
		s.unshrunk = s.shrink()
	}
	return syncFolder(filepath.Dir(s.path))
}

// freePages returns the runs of pages that the last commit does not use, each of
// at most eraseStep bytes, and where its last page ends.
func (s *Store) freePages() (free []extent, size int64, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		size = tx.Size()
		for at := uint64(2 * pageSize); at < uint64(size); at += pageSize {
			page, err := tx.Page(int(at / pageSize))
			switch last := len(free) - 1; {
			case err != nil:
				return err
			case page.Type != "free":
				at += uint64(page.OverflowCount) * pageSize
			case last >= 0 && free[last].end == at && at-free[last].start < eraseStep:
				free[last].end += pageSize
			default:
				free = append(free, extent{at, at + pageSize})
			}
		}
		return nil
	})
	return free, size, err
}

// shrink puts a copy of the pages in use in the file's place. After an error the file is as it was.
func (s *Store) shrink() error {
	old, err := os.Lstat(s.path)
	if err != nil {
		return err
	} else if !old.Mode().IsRegular() {
		return fmt.Errorf("%s is a link", s.path)
	}
	temp, err := os.CreateTemp(filepath.Dir(s.path), tempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	db, err := openBolt(temp)
	if err != nil {
		return errors.Join(err, temp.Close())
	}
	db.NoSync, db.NoGrowSync = true, true
	err = bolt.Compact(db, s.db, shrinkStep)
	db.NoSync, db.NoGrowSync = false, false
	if err == nil {
		err = errors.Join(handOver(temp, filepath.Dir(s.path)), temp.Chmod(old.Mode()), temp.Sync())
	}
	if err == nil {
		err = os.Rename(temp.Name(), s.path)
	}
	if err == nil {
		s.db, s.file, db, temp = db, temp, s.db, s.file
	}
	_, _ = db.Close(), temp.Close() // whichever file has no name now
	return err
}

// finishErasing erases again if the last commit asked for that.
func (s *Store) finishErasing() error {
	var asked bool
	err := s.db.View(func(tx *bolt.Tx) error {
		asked = tx.Bucket(metaBucket).Get(eraseKey) != nil
		return nil
	})
	if err != nil || !asked {
		return err
	}
	return s.erase()
}

// Unshrunk returns why the last erasure could not give the file's free room back, or nil.
func (s *Store) Unshrunk() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.unshrunk
}

// Kept returns the paths of the earlier data files that [Restore] has kept beside this one.
func (s *Store) Kept() (paths []string, err error) {
	dir := filepath.Dir(s.path)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if kept, _ := filepath.Match(FileName+".old*", entry.Name()); kept {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
