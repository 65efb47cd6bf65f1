package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	backup, want := image(t, 10)
	dir := t.TempDir()
	s, old := filled(t, dir, 3)
	restore := func(data []byte, replace bool, want error) string {
		t.Helper()
		kept, err := Restore(bytes.NewReader(data), dir, replace)
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		return kept
	}
	restore(backup, true, ErrLocked)
	testenv.Must(t, s.Close())
	restore(backup, false, ErrExists)
	restore(backup[:len(backup)-1], true, ErrDamaged)
	restore(nil, true, ErrDamaged)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("refusals left %v", entries)
	}
	kept := restore(backup, true, nil)
	if again := restore(backup, true, nil); again == kept {
		t.Errorf("%s was used twice", kept)
	}
	want.check(t, open(t, dir))
	back := t.TempDir()
	testenv.Must(t, os.Rename(kept, filepath.Join(back, FileName)))
	old.check(t, open(t, back))
}

func TestRestoreByRootBelongsToTheFoldersOwner(t *testing.T) {
	dir := t.TempDir()
	if os.Chown(dir, 12345, 12345) != nil {
		t.Skip("needs root")
	}
	backup, _ := image(t, 1)
	_, err := Restore(bytes.NewReader(backup), dir, false)
	testenv.Must(t, err)
	info, err := os.Stat(filepath.Join(dir, FileName))
	testenv.Must(t, err)
	if owner := info.Sys().(*syscall.Stat_t).Uid; owner != 12345 {
		t.Errorf("the owner is %d", owner)
	}
}

func TestBackupRefusesToCopyDamage(t *testing.T) {
	s := open(t, t.TempDir())
	mark := bytes.Repeat([]byte("weights "), 1000)
	testenv.Must(t, s.Write(Commit{Pages: pages{"a": mark}}))
	data, err := os.ReadFile(s.Path())
	testenv.Must(t, err)
	file, err := os.OpenFile(s.Path(), os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("rot"), int64(bytes.Index(data, mark)))
	testenv.Must(t, err)
	if _, err := s.Backup(); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestOpenSweepsOnlyUnfinishedCopies(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{tempPrefix + "1", "backup-1", FileName + ".old1"} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	open(t, dir)
	if entries, _ := os.ReadDir(dir); len(entries) != 3 || entries[0].Name() != "backup-1" {
		t.Errorf("the folder holds %v", entries)
	}
}
