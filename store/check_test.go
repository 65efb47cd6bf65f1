package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/margin/margin/internal/testenv"
)

var everyByte = flag.Bool("every-byte", false, "flip a bit in every byte of the file")

// image returns the bytes of a data file, without the room at its end.
func image(tb testing.TB, commits int) ([]byte, pages) {
	s, want := filled(tb, tb.TempDir(), commits)
	data, err := os.ReadFile(s.Path())
	testenv.Must(tb, err)
	testenv.Must(tb, s.db.View(func(tx *bolt.Tx) error { data = data[:tx.Size()]; return nil }))
	return data, want
}

// refusedOrWhole checks the one law of damage, and reports whether the file was refused.
func refusedOrWhole(tb testing.TB, dir string, data []byte, want pages) bool {
	tb.Helper()
	path := filepath.Join(dir, FileName)
	testenv.Must(tb, os.WriteFile(path, data, 0o600))
	s, err := Open(dir)
	if err != nil {
		if after, _ := os.ReadFile(path); !errors.Is(err, ErrDamaged) || !bytes.Equal(after, data) {
			tb.Fatalf("got %v, and the file changed: %t", err, !bytes.Equal(after, data))
		}
		return true
	}
	defer s.Close()
	want.check(tb, s)
	// What opens must also take a commit that touches every page.
	s.db.NoSync = true
	testenv.Must(tb, s.Write(Commit{Drop: []string{""}, Pages: want}))
	want.check(tb, s)
	return false
}

func TestEveryFlippedBitIsRefusedOrHarmless(t *testing.T) {
	for _, commits := range []int{0, 1, 6} { // buckets within their parent's page, then a tree
		t.Run(fmt.Sprint(commits, " commits"), func(t *testing.T) {
			t.Parallel()
			data, want := image(t, commits)
			dir, r := t.TempDir(), rand.New(rand.NewPCG(7, 8))
			tried, refusals, at := 0, 0, 0
			defer func() { t.Logf("%d of %d refused, up to byte %d", refusals, tried, at) }()
			for ; at < len(data); at++ {
				// The start of a page holds its structure, and the rest mostly values.
				if dense := at%pageSize < 100 && !testenv.Race; !dense && r.IntN(300) != 0 && !*everyByte {
					continue
				}
				bit := byte(1) << r.IntN(8)
				data[at] ^= bit
				if tried++; refusedOrWhole(t, dir, data, want) {
					refusals++
				}
				data[at] ^= bit
			}
			if refusals == 0 {
				t.Error("no flip was noticed")
			}
		})
	}
}

func TestCutZeroedAndMisplacedPages(t *testing.T) {
	data, want := image(t, 12)
	older, _ := image(t, 9)
	dir := t.TempDir()
	for at := 0; at < len(data); at += pageSize {
		if !refusedOrWhole(t, dir, data[:at], want) || !refusedOrWhole(t, dir, data[:at+100], want) {
			t.Errorf("a file cut near byte %d was opened", at)
		}
		with := func(page []byte) {
			changed := bytes.Clone(data)
			copy(changed[at:], page[:pageSize])
			refusedOrWhole(t, dir, changed, want)
		}
		with(make([]byte, pageSize))
		if at >= 2*pageSize {
			with(data[at-pageSize:])
		}
		if at >= 2*pageSize && at < len(older) { // a write that the disk lost
			with(older[at:])
		}
	}
}

func TestForeignAndNewerFilesAreRefused(t *testing.T) {
	foreign := t.TempDir()
	db, err := bolt.Open(filepath.Join(foreign, FileName), 0o600, nil)
	testenv.Must(t, err)
	testenv.Must(t, db.Close())
	if _, err := Open(foreign); !errors.Is(err, ErrDamaged) {
		t.Errorf("another program's file: %v", err)
	}

	newer := t.TempDir()
	s := open(t, newer)
	testenv.Must(t, s.db.Update(func(tx *bolt.Tx) error { return putMeta(tx, formatKey, Format+1) }))
	testenv.Must(t, s.Close())
	if _, err := Open(newer); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer file: %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	data, want := image(f, 4)
	f.Add(uint32(2*pageSize+10), []byte{0xff, 0xff})
	f.Add(uint32(len(data)-pageSize+8), []byte{1, 0, 0, 0})
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		changed := bytes.Clone(data)
		copy(changed[int(at%uint32(len(data))):], patch)
		refusedOrWhole(t, t.TempDir(), changed, want)
	})
}
