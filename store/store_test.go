package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func open(tb testing.TB, dir string) *Store {
	tb.Helper()
	s, err := Open(dir)
	testenv.Must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

// pages is what a store should hold.
type pages map[string][]byte

// change makes a random commit, and applies it to p.
func (p pages) change(r *rand.Rand) Commit {
	c := Commit{Pages: map[string][]byte{}}
	if r.IntN(8) == 0 {
		c.Drop = []string{fmt.Sprintf("m%d/", r.IntN(4))}
		maps.DeleteFunc(p, func(key string, _ []byte) bool { return strings.HasPrefix(key, c.Drop[0]) })
	}
	for range r.IntN(20) {
		key := fmt.Sprintf("m%d/%d", r.IntN(4), r.IntN(40))
		if r.IntN(6) == 0 {
			c.Pages[key] = nil
			delete(p, key)
			continue
		}
		data := make([]byte, r.IntN(1<<r.IntN(14)))
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		c.Pages[key], p[key] = data, data
	}
	return c
}

func (p pages) check(tb testing.TB, s *Store) {
	tb.Helper()
	got, err := s.Read("")
	testenv.Must(tb, err)
	if !maps.EqualFunc(got, p, bytes.Equal) {
		tb.Fatalf("the store's %d pages are not the %d that were written", len(got), len(p))
	}
}

// filled returns a store after some random commits, and what it holds.
func filled(tb testing.TB, dir string, commits int) (*Store, pages) {
	s, want, r := open(tb, dir), pages{}, rand.New(rand.NewPCG(1, 2))
	for range commits {
		testenv.Must(tb, s.Write(want.change(r)))
	}
	return s, want
}

func TestStoreHoldsWhatWasCommitted(t *testing.T) {
	dir, want, r := filepath.Join(t.TempDir(), "new", "folder"), pages{}, rand.New(rand.NewPCG(3, 4))
	for range 20 {
		s := open(t, dir)
		want.check(t, s)
		for range 10 {
			testenv.Must(t, s.Write(want.change(r)))
			want.check(t, s)
		}
		testenv.Must(t, s.Close())
	}
}

func TestReadCutsItsPrefix(t *testing.T) {
	s := open(t, t.TempDir())
	testenv.Must(t, s.Write(Commit{Pages: pages{"a/1": []byte("x"), "ab/1": []byte("y"), "b/1": []byte("z")}}))
	got, err := s.Read("a/")
	if err != nil || len(got) != 1 || string(got["1"]) != "x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailedCommitChangesNothing(t *testing.T) {
	s, want := filled(t, t.TempDir(), 10)
	if s.Write(Commit{Drop: []string{"m"}, Pages: pages{strings.Repeat("k", 1<<16): {1}}}) == nil {
		t.Fatal("a key past bbolt's limit was taken")
	}
	want.check(t, s)
	testenv.Must(t, s.Write(want.change(rand.New(rand.NewPCG(5, 6)))))
	want.check(t, s)
}

func TestSecondOpenIsRefused(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestWriteNoticesThatItsFileIsGone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	s, want := filled(t, dir, 5)
	testenv.Must(t, os.RemoveAll(dir))
	if err := s.Write(Commit{}); err == nil || !strings.Contains(err.Error(), "removed or replaced") {
		t.Fatalf("got %v", err)
	}
	backup, err := s.Backup()
	testenv.Must(t, err)
	defer backup.Close()
	_, err = Restore(backup, dir, false)
	testenv.Must(t, err)
	want.check(t, open(t, dir))
	if s.Write(Commit{}) == nil {
		t.Error("a write to the old file passed for one to the new")
	}
}

func TestTrimDeletesAPrefixAPartAtATime(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	c := Commit{Pages: map[string][]byte{"a": {1}, "b0": {2}}}
	for i := range 5 * trimBytes / leastTrimmed / 2 {
		c.Pages[fmt.Sprint("b/", i)] = []byte{3}
	}
	commits := 0
	for left := true; left && err == nil; c, commits = (Commit{Trim: "b/"}), commits+1 {
		if err = s.Write(c); err == nil {
			left, err = s.Holds("b/")
		}
	}
	pages, _ := s.Read("")
	if err = errors.Join(err, s.Close(), Check(filepath.Join(dir, FileName))); err != nil || commits != 4 || len(pages) != 2 {
		t.Errorf("%v, with %d pages left after %d commits", err, len(pages), commits)
	}
}
