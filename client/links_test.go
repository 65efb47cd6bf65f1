package client_test

import (
	"os/exec"
	"strings"
	"testing"
)

// A program that only talks to a daemon pays for no learner, server or store.
func TestAClientLinksNoLearner(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../wire", "../point").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "margin/wire/plain") {
		t.Fatalf("%v: %s", err, out)
	}
	for path := range strings.FieldsSeq(string(out)) {
		for _, heavy := range []string{"gonum.org", "margin/online", "nats-server", "bbolt"} {
			if strings.Contains(path, heavy) {
				t.Errorf("it links %s", path)
			}
		}
	}
}
