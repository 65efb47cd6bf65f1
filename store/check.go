package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// options are the same for every file. bbolt's list of free pages has no
// checksum, and a wrong one would overwrite live pages, so none is stored:
// opening works it out from the pages in use.
func options(readOnly bool) *bolt.Options {
	return &bolt.Options{
		Timeout:        200 * time.Millisecond, // without one, a locked file blocks for ever
		ReadOnly:       readOnly,
		NoFreelistSync: true,
		FreelistType:   bolt.FreelistMapType,
		PageSize:       pageSize,
		NoStatistics:   true,
	}
}

// Check reads a whole data file, without changing it, and reports any damage.
func Check(path string) (err error) {
	defer func() { err = describe(path, err) }()
	// bbolt trusts the file, so damage shows as a panic or a memory fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%w: its structure is broken (%.80v)", ErrDamaged, fault)
		}
	}()

	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.Size() < 2*pageSize {
		return fmt.Errorf("%w: it has only %d bytes", ErrDamaged, info.Size())
	}
	db, err := bolt.Open(path, 0o600, options(true))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := checkLayout(path); err != nil {
		return err
	}
	return db.View(checkPages)
}

func describe(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bolterrors.ErrTimeout):
		err = ErrLocked
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		err = fmt.Errorf("%w, or not a data file: %w", ErrDamaged, err)
	case !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer):
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	return fmt.Errorf("%s is %w", path, err)
}

func checkPages(tx *bolt.Tx) error {
	if tx.Bucket(metaBucket) == nil {
		return fmt.Errorf("%w, or not a data file: it has no format version", ErrDamaged)
	}
	var format uint64
	if err := getMeta(tx, formatKey, &format); err != nil {
		return err
	}
	if format > Format {
		return fmt.Errorf("%w: it has format %d, and this one reads up to %d", ErrNewer, format, Format)
	}
	want, err := readTally(tx)
	if err != nil {
		return err
	}
	var got tally
	if err := walk(tx, "", func(_, _ []byte, sum uint32) { got.add(sum) }); err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%w: its %d pages are not the %d that were written", ErrDamaged, got.count, want.count)
	}
	return nil
}

// The layout of a bbolt file, as far as checkLayout reads it.
const (
	pageSize     = 4096
	pageHeader   = 16 // id, flags, count, overflow
	elementSize  = 16
	bucketHeader = 16
	metaRoot     = 16 // offsets into a meta page's body
	metaPages    = 40
	metaTx       = 48
	metaChecksum = 56
	branchFlag   = 1
	leafFlag     = 2
)

// checkLayout finds the damage that bbolt would pass over or die of. Where the
// newer of its two meta pages is broken, bbolt opens the commit before without
// a word, which would lose acknowledged points. And it walks the tree on a
// goroutine of its own, where a broken page is a panic that nobody can catch.
func checkLayout(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	order := binary.NativeEndian
	var newest []byte
	for id := range int64(2) {
		meta := make([]byte, metaChecksum+8)
		if _, err := file.ReadAt(meta, id*pageSize+pageHeader); err != nil {
			return err
		}
		sum := fnv.New64a()
		sum.Write(meta[:metaChecksum])
		if sum.Sum64() != order.Uint64(meta[metaChecksum:]) {
			return fmt.Errorf("%w: the record of a commit fails its checksum", ErrDamaged)
		}
		if newest == nil || order.Uint64(meta[metaTx:]) > order.Uint64(newest[metaTx:]) {
			newest = meta
		}
	}
	pages := order.Uint64(newest[metaPages:])
	if have := uint64(info.Size()) / pageSize; have < pages {
		return fmt.Errorf("%w: it was cut from %d bytes to %d", ErrDamaged, pages*pageSize, info.Size())
	}
	t := tree{file: file, used: make([]bool, pages)}
	_, _, err = t.check(order.Uint64(newest[metaRoot:]))
	return err
}
