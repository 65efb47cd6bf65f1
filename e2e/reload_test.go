package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
)

// reloadable returns a daemon with a config, not yet started, and a function
// that replaces the config, reloads it and returns what the daemon logged meanwhile.
func reloadable(t *testing.T, config string, args ...string) (*testenv.Daemon, func(config string) string) {
	t.Helper()
	path := testenv.File(t, "margin.toml", config)
	d := testenv.NewDaemon(t, append(args, "--config", path)...)
	return d, func(config string) (logged string) {
		t.Helper()
		testenv.Must(t, os.WriteFile(path, []byte(config), 0o600))
		before := len(d.Output())
		d.Signal(syscall.SIGHUP)
		testenv.Eventually(t, "the reload", func() bool {
			logged = d.Output()[before:]
			return strings.Contains(logged, "reloaded the config") || strings.Contains(logged, "refused the new config")
		})
		return logged
	}
}

// publishUntilSeen publishes one point on a source's subject, and waits for the model's count.
func publishUntilSeen(t *testing.T, d *testenv.Daemon, subject, model string, seen int64) {
	t.Helper()
	testenv.Must(t, d.Conn().Publish(subject, []byte(`{"a":1,"label":"x"}`)))
	awaitSeen(t, d.URL, model, seen)
}

func TestReloadTakesOnModelsAndSources(t *testing.T) {
	t.Parallel()
	d, reload := reloadable(t, "models.old.source.subject = 'first'")
	d.Start()
	publishUntilSeen(t, d, "first", "old", 1)

	says(t, reload("[models.old]\nchampion = 'perceptron'\n[models.new]\nclasses = ['x', 'y']\nsource.subject = 'first'"), "reloaded the config")
	publishUntilSeen(t, d, "first", "new", 1)
	refused(t, request(t, d.Conn(), "margin.learn.new", `{"a":1,"label":"z"}`), 400, "z")
	if old := info(t, d, "old"); old.Seen != 1 || old.Champion != "perceptron" {
		t.Errorf("the old model has seen %d, and its champion is %s", old.Seen, old.Champion)
	}
}

func TestReloadRefusesABadConfigWhole(t *testing.T) {
	t.Parallel()
	d, reload := reloadable(t, "models.old.source.subject = 'first'")
	d.Start()
	seen := int64(0)
	for config, cause := range map[string]string{
		"lisen = 'x'":              "line 1: unknown key",
		"prefix = ":                "line 1",
		"models.b.preset = 'deep'": "models.b: preset",
		"prefix = 'other'":         "restart",
	} {
		says(t, reload(config+"\nmodels.new = {}"), `"level":"error"`, "refused the new config", cause)
		refused(t, request(t, d.Conn(), "margin.classify.new", "[1]"), 404)
		seen++
		publishUntilSeen(t, d, "first", "old", seen)
	}
}

func TestReloadNeverDiscardsLearning(t *testing.T) {
	t.Parallel()
	d, reload := reloadable(t, "[models.lab]")
	d.Start()
	d.Margin("learn", "lab", example("lab.csv"))
	before := info(t, d, "lab").Digest
	reload("models.lab.preset = 'textbook'")
	d.Await("would discard what the model has learned")
	reload("")
	if after := info(t, d, "lab").Digest; after != before {
		t.Errorf("the digest went from %s to %s", before, after)
	}
}

func TestReloadChangesTheLogLevel(t *testing.T) {
	t.Parallel()
	d, reload := reloadable(t, "log_level = 'error'")
	systemd := listenAsSystemd(t, d)
	d.Launch()
	systemd.until("READY=1")
	if reload("log_level = 'info'"); strings.Contains(d.Output(), testenv.Ready) {
		t.Errorf("the level was info from the start:\n%s", d.Output())
	}
}

func TestReloadRereadsTheNATSConfig(t *testing.T) {
	t.Parallel()
	users := func(password string) string {
		return "authorization { users = [{user: ada, password: " + password + "}] }"
	}
	path := testenv.File(t, "nats.conf", users("old"))
	d, reload := reloadable(t, "", "--nats-config", path)
	d.Start()
	testenv.Must(t, os.WriteFile(path, []byte(users("new")), 0o600))
	says(t, reload(""), "reloaded the config")
	if conn, err := nats.Connect(d.URL, nats.UserInfo("ada", "old")); err == nil {
		conn.Close()
		t.Error("the old password still works")
	}

	testenv.Must(t, os.WriteFile(path, []byte("authorization {"), 0o600))
	says(t, reload(""), "refused the new config", "NATS config")
	says(t, string(request(t, d.Conn(nats.UserInfo("ada", "new")), "margin.learn.m", `{"a":1,"label":1}`).Data), `"seen":1`)
}
