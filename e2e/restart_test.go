package e2e

import (
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestKillKeepsDigestAndAnswers(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("model", "define", "curved", "--preset", "nonlinear")
	state := func() (text string) {
		for _, model := range []string{"plain", "curved"} {
			text += d.Margin("model", "info", model, "--json") + d.Margin("classify", model, example("blobs.csv")) + d.Margin("model", "support", model)
		}
		return text
	}
	d.Margin("learn", "plain", example("blobs.csv"))
	d.Margin("learn", "curved", example("blobs.csv"))
	before := state()
	d.Kill()
	d.Start()
	if after := state(); after != before {
		t.Errorf("before the kill:\n%s\nafter it:\n%s", before, after)
	}
	if seen := info(t, d, "plain").Seen; seen != 50 {
		t.Errorf("seen %d, want 50", seen)
	}
}
