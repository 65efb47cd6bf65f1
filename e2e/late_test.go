package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func as(user string, args ...string) []string {
	return append(args, "--user", user, "--password", "secret-"+user)
}

// startWithUsers starts a daemon whose NATS config has the shipped users.
func startWithUsers(t *testing.T, config string) *testenv.Daemon {
	t.Helper()
	d := testenv.NewDaemon(t, "--nats-config", config, "--user", "margin")
	for _, user := range []string{"margin", "admin", "teacher", "asker"} {
		d.Env = append(d.Env, strings.ToUpper(user)+"_PASSWORD=secret-"+user)
	}
	d.Start()
	return d
}

// startWaiting returns a daemon whose model "late" has seen one point, and has the id k waiting.
func startWaiting(t *testing.T, config string) *testenv.Daemon {
	t.Helper()
	d := startWithUsers(t, config)
	d.Margin(as("admin", "model", "define", "late", "--spec", testenv.File(t, "spec.json", `{"remember":{}}`))...)
	d.Margin(as("teacher", "learn", "late", testenv.File(t, "first.csv", "x,label\n1,a\n"))...)
	d.Margin(as("teacher", "classify", "late", "--point", `{"id":"k","x":2}`)...)
	return d
}

func lateHasSeen(t *testing.T, d *testenv.Daemon, want int64) {
	t.Helper()
	if got := testenv.JSON[wire.Info](t, d.Margin(as("admin", "model", "info", "late", "--json")...)); got.Seen != want {
		t.Errorf("seen %d, want %d", got.Seen, want)
	}
}

func TestShippedTeacherSendsLateLabelsFromAFile(t *testing.T) {
	t.Parallel()
	d := startWaiting(t, shippedNATSConfig("nats-users.conf"))
	labels := testenv.File(t, "l.csv", "id,label\nk,b\n")
	d.Margin(as("teacher", "learn", "late", labels)...)
	lateHasSeen(t, d, 2)
	says(t, d.Try(as("teacher", "learn", "late", labels)...).Stderr, "l.csv line 2", "no point with the id", "--skip-bad")
}

func TestLateLabelsThatCannotBeCheckedAreNotBadRows(t *testing.T) {
	t.Parallel()
	shipped, err := os.ReadFile(shippedNATSConfig("nats-users.conf"))
	testenv.Must(t, err)
	without := regexp.MustCompile(`.*margin\.model\.waiting.*`).ReplaceAllString(string(shipped), "")
	d := startWaiting(t, testenv.File(t, "nats.conf", without))
	// With the second point, skipping the first would leave something to send.
	labels := testenv.File(t, "l.jsonl", `{"id":"k","label":"b"}`+"\n"+`{"x":3,"label":"a"}`)
	for _, skip := range []string{"--skip-bad=false", "--skip-bad"} {
		for _, c := range []struct {
			user, flag, cause string
			status            int
		}{
			{"teacher", "--patience=1s", "margin.model.waiting.late; either this user may not publish there", 1},
			{"admin", "--epochs=2", "takes no --epochs", 2},
		} {
			got := d.Try(as(c.user, "learn", "late", labels, skip, c.flag)...)
			if says(t, got.Stderr, c.cause); got.Status != c.status || strings.Contains(got.Stderr, "line 1") || strings.Contains(got.Stderr, "--skip-bad") {
				t.Errorf("%s %s: %+v", skip, c.flag, got)
			}
		}
	}
	lateHasSeen(t, d, 1)
}
