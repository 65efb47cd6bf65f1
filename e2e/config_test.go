package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestConfigPrecedence(t *testing.T) {
	t.Parallel()
	config := "MARGIN_CONFIG=" + testenv.File(t, "margin.toml", "prefix = 'file'")
	for _, c := range []struct {
		want      string
		env, args []string
	}{
		{"file", []string{config, "MARGIN_PREFIX="}, nil},
		{"env", []string{config, "MARGIN_PREFIX=env"}, nil},
		{"flag", []string{config, "MARGIN_PREFIX=env"}, []string{"--prefix", "flag"}},
		{"margin", []string{"NATS_URL=nats://" + testenv.FreeAddress(t), "NATS_PASSWORD=unused"}, nil},
	} {
		d := testenv.NewDaemon(t, c.args...)
		d.Env = c.env
		d.Start()
		says(t, string(request(t, d.Conn(), c.want+".learn.m", `{"a":1,"label":1}`).Data), `"seen":1`)
	}
}

func TestConfigFaultsExitWith2AndTouchNothing(t *testing.T) {
	t.Parallel()
	for path, cause := range map[string]string{
		testenv.File(t, "margin.toml", "\nlisen = 1"):        "margin.toml line 2: unknown key",
		testenv.File(t, "margin.toml", "creds = 'no.creds'"): "no.creds",
		filepath.Join(t.TempDir(), "absent.toml"):            "absent.toml",
	} {
		for _, check := range []string{"--check", "--check=false"} {
			d := testenv.NewDaemon(t, "--config", path, check)
			got := testenv.Run(t, d.Command())
			files, err := os.ReadDir(d.Data)
			if says(t, got.Stderr, cause); got.Status != 2 || err != nil || len(files) > 0 {
				t.Errorf("%s: got %+v, the files %v and %v", check, got, files, err)
			}
		}
	}
}

// The unit checks the config beside a running daemon, which holds its ports and its data.
func TestConfigCheckOpensNothing(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "configuration.md"))
	testenv.Must(t, err)
	documented := regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(manual)[1]
	d := testenv.StartDaemon(t)
	for _, path := range []string{filepath.Join(testenv.Root(), "configs", "margin.toml"), testenv.File(t, "margin.toml", string(documented))} {
		check := d.Command()
		check.Args = append(check.Args, "--check", "--config", path)
		if got := testenv.Run(t, check); got != (testenv.Outcome{}) {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}
