package config

import (
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

// isolate keeps the environment of whoever runs the tests out of them.
func isolate(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	for _, name := range []string{"STATE_DIRECTORY", "XDG_STATE_HOME", "CREDENTIALS_DIRECTORY"} {
		t.Setenv(name, "")
	}
}

func loadText(t *testing.T, text string, given Settings) (Config, error) {
	t.Helper()
	return Load(testenv.File(t, "margin.toml", text), given)
}

func mustLoad(t *testing.T, text string, given Settings) Config {
	t.Helper()
	c, err := loadText(t, text, given)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantFault(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v, want one with %q", err, phrase)
	}
}
