package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestAFileIsWrittenThroughALink(t *testing.T) {
	target, link := testenv.File(t, "target", "old"), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if err := writeBytes(link, 0o600, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(target); err != nil || string(got) != "new" {
		t.Errorf("the link's target holds %q, %v", got, err)
	}
}
