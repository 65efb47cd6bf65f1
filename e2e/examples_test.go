package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestNodeExample(t *testing.T) {
	t.Parallel()
	node, dir := testenv.Program(t, "node"), t.TempDir()
	for _, name := range []string{"example.js", "package.json", "package-lock.json"} {
		text, err := os.ReadFile(example("node/" + name))
		testenv.Must(t, err)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	install := exec.Command(testenv.Program(t, "npm"), "ci", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", "--fetch-retries=0")
	install.Dir = dir
	if got := testenv.Run(t, install); got.Status != 0 {
		testenv.Absent(t, "the example's packages from npm:\n"+got.Stderr)
	}

	d := testenv.StartDaemon(t)
	run := func() testenv.Outcome {
		cmd := exec.Command(node, "example.js")
		cmd.Dir, cmd.Env = dir, append(testenv.Environ(), "NATS_URL="+d.URL)
		return testenv.Run(t, cmd)
	}
	got := run()
	if says(t, got.Stdout, "learned 4 points\napple, with probability "); got.Status != 0 {
		t.Fatalf("got %+v", got)
	}

	d.Margin("model", "define", "fruit", "--spec", testenv.File(t, "spec.toml", `classes = ["pear", "plum"]`))
	got = run()
	if says(t, got.Stderr, "400: ", "apple"); got.Status == 0 {
		t.Errorf("a refusal ended as %+v", got)
	}
}
