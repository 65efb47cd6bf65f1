package e2e

import (
	"encoding/json"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

// Go's run time can be told to act as on a processor without the newer instructions.
func TestTheDigestDoesNotDependOnTheProcessor(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"default", "linear", "tracking", "textbook", "nonlinear", "novelty"} {
		digests := map[string]string{}
		for _, setting := range []string{"", "cpu.fma=off", "cpu.all=off"} {
			cmd := testenv.Command(t, "fit", example("blobs.csv"), "--preset", preset, "--json")
			cmd.Env = append(cmd.Environ(), "GODEBUG="+setting)
			var got struct{ Digest string }
			testenv.Must(t, json.Unmarshal([]byte(testenv.Run(t, cmd).Stdout), &got))
			digests[got.Digest] = setting
		}
		if _, none := digests[""]; none || len(digests) != 1 {
			t.Errorf("%s: the digests, with a GODEBUG that gives each, are %q", preset, digests)
		}
	}
}
