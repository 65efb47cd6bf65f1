package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func TestDefaultsAreLoopback(t *testing.T) {
	t.Parallel()
	c, err := config.Load("", config.Settings{Data: t.TempDir()})
	if err != nil || !strings.HasPrefix(c.Listen, "127.0.0.1:") || !strings.HasPrefix(c.HTTP, "127.0.0.1:") {
		t.Errorf("%s and %s: %v", c.Listen, c.HTTP, err)
	}
}

// With --check nothing listens, whichever way it goes.
func TestOpenListenersAreRefused(t *testing.T) {
	t.Parallel()
	const users = "authorization { users: [{user: a, password: b}] }\n"
	for _, c := range []struct {
		args, conf string
		safe       bool
	}{
		{args: "--listen 0.0.0.0:14222"},
		{args: "--listen :14222"},
		{args: "--listen [::]:14222"},
		{safe: true, args: "--listen 0.0.0.0:14222 --token secret"},
		{args: "--http 0.0.0.0:14280"},
		{args: "--http :14280"},
		{conf: "listen: 0.0.0.0:14222"},
		{conf: "host: 0.0.0.0\nno_auth_user: a\n" + users},
		{conf: "host: 0.0.0.0\nauthorization { user: a }"},
		{conf: "host: 0.0.0.0\naccounts { $SYS { users: [{user: a, password: b}] } }"},
		{conf: "websocket { port: 14223, no_tls: true }"},
		{conf: "leafnodes { port: 14223 }"},
		{conf: users + "cluster { name: c, port: 14223 }"},
		{conf: users + "gateway { name: g, port: 14223 }"},
		{conf: users + "http: 0.0.0.0:14223"},
		{conf: users + "host: 0.0.0.0\nhttp_port: 14223"},
		{conf: users + "host: 0.0.0.0\nprof_port: 14223"},
		{safe: true, args: "--listen localhost:14222 --http [::1]:14280"},
		{safe: true, args: "--http 0.0.0.0:14280 --http-password secret"},
		{safe: true, conf: "port: 14222"}, // nats-server itself would take every address
		{safe: true, conf: users + "host: 0.0.0.0\nhttp: 127.0.0.1:14223"},
		{safe: true, conf: "host: 0.0.0.0\nauthorization { token: secret }"},
	} {
		args := append([]string{"serve", "--check", "--data", t.TempDir()}, strings.Fields(c.args)...)
		if c.conf != "" {
			args = append(args, "--nats-config", testenv.File(t, "nats.conf", c.conf))
		}
		got := testenv.Run(t, testenv.Command(t, args...))
		if c.safe && got.Status != 0 || !c.safe && (got.Status != 2 || !strings.Contains(got.Stderr, "open to the network")) {
			t.Errorf("%s %q: exit status %d: %s", c.args, c.conf, got.Status, got.Stderr)
		}
	}
}

func shippedNATSConfig(name string) string { return filepath.Join(testenv.Root(), "configs", name) }

func TestShippedUsersHaveJustTheirRights(t *testing.T) {
	t.Parallel()
	d := startWithUsers(t, shippedNATSConfig("nats-users.conf"))
	spy := d.Conn(nats.UserInfo("asker", "secret-asker"))
	overheard, err := spy.SubscribeSync("_INBOX.>")
	testenv.Must(t, errors.Join(err, spy.Flush()))
	backup := filepath.Join(t.TempDir(), "backup")
	d.Margin(as("teacher", "learn", "m", example("blobs.csv"))...)
	d.Margin(as("admin", "backup", backup)...)
	testenv.Must(t, spy.Flush())
	if heard, _, _ := overheard.Pending(); heard > 0 {
		t.Errorf("the asker heard %d replies to others", heard)
	}

	says(t, d.Margin(as("asker", "classify", "m", example("blobs.csv"))...), "label,score")
	for _, args := range [][]string{{"learn", "m", example("blobs.csv")}, {"model", "delete", "m"}, {"model", "export", "m"}, {"model", "list"}, {"backup", backup}} {
		if got := d.Try(as("asker", args...)...); got.Status != 1 || !strings.Contains(got.Stderr, "Permissions Violation") {
			t.Errorf("asker, %v: %+v", args, got)
		}
		if got := d.Try(as("teacher", args...)...); (got.Status == 0) != (args[0] == "learn") {
			t.Errorf("teacher, %v: %+v", args, got)
		}
	}
	if got := d.Try("classify", "m", "--point=1,2"); got.Status != 1 || !strings.Contains(got.Stderr, "Authorization Violation") {
		t.Errorf("a stranger: %+v", got)
	}
	testenv.Must(t, spy.PublishRequest("margin.classify.m", "margin.model.delete.m", []byte("[1,2]")))
	request(t, spy, "margin.classify.m", "[1,2]")
	if got := testenv.JSON[wire.Info](t, d.Margin(as("admin", "model", "info", "m", "--json")...)); got.Seen != 100 {
		t.Errorf("seen %d, want 100", got.Seen)
	}
}

func TestReplySubjectCannotCommandTheDaemon(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 100)
	conn, before := d.Conn(), info(t, d, "m")
	echoes, err := conn.SubscribeSync(">")
	testenv.Must(t, err)
	sent := 0
	for _, target := range []string{"margin.model.delete.m", "margin.model.reset.m", "margin.learn.m", "margin.learn.new", "$KV.bucket.key"} {
		for subject, body := range map[string]string{
			"margin.classify.m": "[1,2]", "margin.classify.none": "[1,2]", "margin.status": "", "margin.model.info.m": "", "margin.learn.other": "1,2,a",
		} {
			testenv.Must(t, conn.PublishRequest(subject, target, []byte(body)))
			sent++
		}
	}
	request(t, conn, "margin.learn.other", "1,2,a")
	sameModel(t, info(t, d, "m"), before)
	testenv.Must(t, conn.Flush())
	for n, _, _ := echoes.Pending(); n > 0; n-- {
		msg, err := echoes.NextMsg(testenv.Patience)
		if testenv.Must(t, err); msg.Reply == "" && !strings.HasPrefix(msg.Subject, "_INBOX.") && !strings.HasPrefix(msg.Subject, "margin.events.") {
			t.Errorf("the daemon published to %s", msg.Subject)
		}
		sent--
	}
	if sent > 0 {
		t.Error("the subscription missed messages")
	}
}

func TestReplySubjectCannotCommandAnotherDaemon(t *testing.T) {
	t.Parallel()
	victim := testenv.StartDaemon(t)
	teachRun(t, victim, "m", 100)
	testenv.StartDaemon(t, "--server", victim.URL, "--prefix", "other")
	conn, before := victim.Conn(), info(t, victim, "m")
	request(t, conn, "other.learn.m", "1,2,a")
	for _, target := range []string{"margin.model.reset.m", "margin.model.delete.m", "margin.model.define.m", "margin.learn.m"} {
		testenv.Must(t, conn.PublishRequest("other.classify.m", target, []byte("[1,2]")))
	}
	// Each of these is answered after what went before it on its subjects.
	request(t, conn, "other.classify.m", "[1,2]")
	request(t, conn, "margin.model.define.last", "")
	request(t, conn, "margin.learn.last", "1,2,a")
	sameModel(t, info(t, victim, "m"), before)
}

func TestNamesAndLabelsStayText(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn, c := d.Conn(), connect(t, d.URL)
	events, err := conn.SubscribeSync("margin.events.>")
	testenv.Must(t, err)
	for _, name := range []string{"a.b", "x/./y", "/etc/x", "a/o", "*", "a.>", "~", "é", "a\x00b", "$SYS"} {
		refused(t, request(t, conn, "margin.learn."+name, "1,2,a"), 400, "not a model name")
		refused(t, request(t, conn, "margin.model.define."+name, ""), 400)
		for range 2 {
			if event, err := events.NextMsg(testenv.Patience); err != nil || event.Subject != "margin.events."+wire.NoModel {
				t.Errorf("%q: the event is %v, %v", name, event, err)
			}
		}
	}
	for _, name := range []string{"a b", "a\r\nPUB margin.model.delete.m 0\r\n", ""} {
		if _, err := c.Learn(t.Context(), name, nthPoint(0)); !errors.Is(err, client.ErrBadInput) {
			t.Errorf("%q: %v", name, err)
		}
	}

	const label = "x\r\nEvil: 1\r\n\r\nPUB margin.model.delete.m 0\r\n\x1b[2J../y"
	_, err = c.Learn(t.Context(), "m", nthPoint(0).Labelled(label))
	testenv.Must(t, err)
	if got, err := c.Classify(t.Context(), "m", nthPoint(1)); err != nil || got.Label.String() != label {
		t.Errorf("got %q, %v", got.Label, err)
	}
	answer[wire.Changed](t, request(t, conn, "margin.model.define.fixed", `{"classes":["a\r\nEvil: 1","b"]}`))
	reply := request(t, conn, "margin.learn.fixed", `{"x":[1],"label":"c\r\nEvil: 2"}`)
	if refused(t, reply, 400, "Evil"); len(reply.Header) != 2 {
		t.Errorf("the headers are %v", reply.Header)
	}
	refused(t, request(t, conn, "margin.model.snapshot.m", `{"snapshot":"../x"}`), 400)

	d.Stop()
	for line := range strings.Lines(d.Output()) {
		testenv.JSON[struct{ Level string }](t, line)
	}
	if entries, _ := os.ReadDir(d.Data); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestDataIsPrivateToItsOwner(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	d := testenv.StartDaemon(t, "--data", filepath.Join(top, "new", "data"))
	teachRun(t, d, "m", 10)
	backup, restored := filepath.Join(top, "backup"), filepath.Join(top, "restored")
	d.Margin("backup", backup)
	testenv.Margin(t, "restore", backup, "--data", restored)
	testenv.Margin(t, "restore", backup, "--data", restored, "--force")
	checked := 0
	testenv.Must(t, filepath.Walk(top, func(path string, file fs.FileInfo, err error) error {
		if checked++; err == nil && path != top && file.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, file.Mode())
		}
		return err
	}))
	if checked != 8 {
		t.Errorf("found %d files and folders, want 8", checked)
	}
}
