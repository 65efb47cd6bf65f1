package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

var secret = []byte("a secret")

// withSecrets returns a store in which pages under "x/" were written many times, among others.
func withSecrets(t *testing.T, dir string, seed uint64, ballast int) (*Store, pages) {
	t.Helper()
	s, want, r := open(t, dir), pages{}, rand.New(rand.NewPCG(seed, 1))
	for i := range ballast {
		want[fmt.Sprint("b", i)] = make([]byte, 3000)
	}
	testenv.Must(t, s.Write(Commit{Pages: want}))
	for i := range 12 {
		other := fmt.Sprint("y", r.IntN(5))
		want[other] = []byte{byte(i)}
		testenv.Must(t, s.Write(Commit{Pages: map[string][]byte{
			fmt.Sprint("x/", r.IntN(6)): bytes.Repeat(secret, 1+r.IntN(1500)), other: want[other],
		}}))
	}
	return s, want
}

func holdsSecret(t *testing.T, dir string) bool {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, FileName))
	testenv.Must(t, err)
	return bytes.Contains(data, secret)
}

func TestEraseLeavesNoByteWhetherOrNotTheFileShrinks(t *testing.T) {
	for seed := range uint64(6) {
		dir, large := t.TempDir(), seed%2 == 1
		s, want := withSecrets(t, dir, seed, int(seed%2)*1000)
		before, err := os.Stat(s.Path())
		testenv.Must(t, err)
		testenv.Must(t, s.Write(Commit{Drop: []string{"x/"}, Erase: true}))
		after, err := os.Stat(s.Path())
		if testenv.Must(t, errors.Join(err, s.Unshrunk())); holdsSecret(t, dir) || os.SameFile(before, after) != large {
			t.Errorf("seed %d: secret kept %t, from %d bytes to %d", seed, holdsSecret(t, dir), before.Size(), after.Size())
		}
		if _, err := Open(dir); !errors.Is(err, ErrLocked) {
			t.Errorf("a second open: %v", err)
		}
		want["later"] = []byte("written after")
		testenv.Must(t, s.Write(Commit{Pages: map[string][]byte{"later": want["later"]}}))
		testenv.Must(t, s.Close())
		want.check(t, open(t, dir))
	}
}

func TestOpenFinishesAnErasureThatWasCutShort(t *testing.T) {
	dir := t.TempDir()
	s, want := withSecrets(t, dir, 1, 1)
	testenv.Must(t, errors.Join(s.write(Commit{Drop: []string{"x/"}, Erase: true}), s.Close()))
	if !holdsSecret(t, dir) {
		t.Fatal("the commit alone has erased it")
	}
	if want.check(t, open(t, dir)); holdsSecret(t, dir) {
		t.Error("the secret is still there")
	}
}

func TestEraseGoesThroughALinkAndKeepsIt(t *testing.T) {
	dir, linked := t.TempDir(), t.TempDir()
	s, _ := withSecrets(t, dir, 1, 1)
	testenv.Must(t, errors.Join(s.Close(), os.Symlink(s.Path(), filepath.Join(linked, FileName))))
	s = open(t, linked)
	if testenv.Must(t, s.Write(Commit{Drop: []string{"x/"}, Erase: true})); holdsSecret(t, dir) || s.Unshrunk() == nil {
		t.Errorf("secret kept %t, not shrunk because: %v", holdsSecret(t, dir), s.Unshrunk())
	}
}
