package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

// running starts a daemon in the test's process, so that a test can hold a model still.
func running(t *testing.T, settings config.Settings) *Daemon {
	t.Helper()
	if settings.HTTP = config.Off; settings.Data == "" {
		settings.Data = t.TempDir()
	}
	if settings.Server == "" {
		settings.Listen = "127.0.0.1:0"
	}
	c, err := config.Load("", settings)
	testenv.Must(t, err)
	d, err := Start(t.Context(), Options{Config: c, Version: "0.0.0", Log: zerolog.Nop()})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, d.Stop()) })
	return d
}

// hold keeps a model's next message from ending, as if it were heavy, until release is called.
func hold(t *testing.T, d *Daemon, name string) (release func()) {
	t.Helper()
	testenv.Eventually(t, "the model "+name, func() bool { _, err := d.engine().Model(name); return err == nil })
	m, _ := d.engine().Model(name)
	held, released := make(chan struct{}), make(chan struct{})
	go m.Look(func(model.View) {
		close(held)
		<-released
	})
	<-held
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

// reply sends a request, and returns the body of its reply and its code, which is "" for success.
func reply(t *testing.T, conn *nats.Conn, subject, data string, header nats.Header) (body []byte, code string) {
	t.Helper()
	msg, err := conn.RequestMsg(&nats.Msg{Subject: subject, Data: []byte(data), Header: header}, testenv.Patience)
	testenv.Must(t, err)
	return msg.Data, msg.Header.Get("Nats-Service-Error-Code")
}

func teach(t *testing.T, conn *nats.Conn, subject string) (learned wire.Learned) {
	t.Helper()
	body, code := reply(t, conn, subject, "1,2,a", nil)
	if testenv.Must(t, json.Unmarshal(body, &learned)); code != "" {
		t.Fatalf("%s: %s", subject, body)
	}
	return learned
}

// sendLater sends a learn whose reply comes to the subscription returned.
func sendLater(t *testing.T, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	testenv.Must(t, err)
	testenv.Must(t, conn.PublishRequest(subject, replies.Subject, []byte("3,4,b")))
	return replies
}

func unanswered(t *testing.T, replies *nats.Subscription) {
	t.Helper()
	if n, _, err := replies.Pending(); n > 0 || err != nil {
		t.Fatalf("the held model answered: %v", err)
	}
}

// crashed returns a data folder with what a daemon would leave if it were killed now.
func crashed(t *testing.T, d *Daemon) string {
	t.Helper()
	file, err := d.store().Backup()
	testenv.Must(t, err)
	defer file.Close()
	dir := t.TempDir()
	_, err = store.Restore(file, dir, false)
	testenv.Must(t, err)
	return dir
}

func seen(d *Daemon) string {
	var all []string
	for _, s := range d.summaries() {
		all = append(all, fmt.Sprint(s.Model, "=", s.Seen))
	}
	return strings.Join(all, " ")
}

func TestAModelIsAcknowledgedWhileOthersAreBusy(t *testing.T) {
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.URL())
	var waiting []*nats.Subscription
	var releases []func()
	var want string
	for i := range d.scheduler.cores + 1 { // more than there are cores
		name := fmt.Sprintf("a%03d", i)
		teach(t, conn, "margin.learn."+name)
		releases, want = append(releases, hold(t, d, name)), want+name+"=1 "
		waiting = append(waiting, sendLater(t, conn, "margin.learn."+name))
	}
	for i := range int64(20) {
		if got := teach(t, conn, "margin.learn.b").Seen; got != i+1 {
			t.Fatalf("seen %d after %d learns", got, i+1)
		}
	}
	if got := seen(running(t, config.Settings{Data: crashed(t, d)})); got != want+"b=20" {
		t.Errorf("the disk has %s", got)
	}
	for i, replies := range waiting {
		unanswered(t, replies)
		releases[i]()
		_, err := replies.NextMsg(testenv.Patience)
		testenv.Must(t, err)
	}
}

func TestReplicasServeAModelWhileAnotherIsBusy(t *testing.T) {
	settings := config.Settings{Replicated: new(true), Server: testenv.StartNATS(t, "-js", "-sd", t.TempDir()).URL}
	group := []*Daemon{running(t, settings), running(t, settings)}
	conn := testenv.Connect(t, settings.Server)
	via := func(d *Daemon, name string) string { return wire.DefaultPrefix.LearnVia(d.id, name) }
	teach(t, conn, via(group[0], "a"))
	teach(t, conn, via(group[1], "a"))
	testenv.Eventually(t, "both learns", func() bool { return seen(group[0]) == "a=2" })
	releases := []func(){hold(t, group[0], "a"), hold(t, group[1], "a")}
	waiting := sendLater(t, conn, via(group[0], "a"))
	teach(t, conn, via(group[0], "b")) // so the held learn is in the stream
	testenv.Must(t, conn.PublishRequest(wire.DefaultPrefix.Model(wire.Compare, ""), conn.NewInbox(), nil))

	// More entries than a replica may append beyond those that it has taken.
	const learns = 600
	var after nats.Header
	for i := range learns {
		after = nats.Header{wire.HeaderAfter: {teach(t, conn, via(group[i%2], "b")).Position}}
	}
	for range 10 {
		if body, code := reply(t, conn, "margin.classify.b", "1,2", after); code != "" || !strings.Contains(string(body), fmt.Sprint(`"seen":`, learns+1)) {
			t.Fatalf("a classify got %s", body)
		}
	}
	if body, code := reply(t, conn, "margin.classify.a", "1,2", after); code != "503" {
		t.Errorf("a classify of the model that is behind got %s", body)
	}
	for _, d := range group {
		if problem := d.Status().Problem; problem != "" {
			t.Errorf("a replica is out of service: %s", problem)
		}
	}
	unanswered(t, waiting)

	// This one starts with b far ahead of a, and must give each what it lacks.
	settings.Data = crashed(t, group[1])
	for _, release := range releases {
		release()
	}
	_, err := waiting.NextMsg(testenv.Patience)
	testenv.Must(t, err)
	group = append(group, running(t, settings))
	digests := map[string]bool{}
	for _, d := range group {
		testenv.Eventually(t, "every learn", func() bool { return seen(d) == fmt.Sprint("a=3 b=", learns+1) })
		testenv.Eventually(t, "the comparison", func() bool { return d.Status().Position >= group[2].Status().Position })
		compared := d.Status().Digests
		digests[compared[len(compared)-1].Digest] = true
	}
	if len(digests) != 1 {
		t.Errorf("the digests differ: %v", digests)
	}
}

func TestOnlyTheModelThatIsFarBehindIsRefused(t *testing.T) {
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.URL())
	teach(t, conn, "margin.learn.a")
	release := hold(t, d, "a")
	large := []byte("1,2,a" + strings.Repeat(" ", 1<<20))
	const sent = maxQueued>>20 + 1
	for range sent {
		testenv.Must(t, conn.Publish("margin.learn.a", large))
	}
	testenv.Eventually(t, "the lane to fill", func() bool { return d.obstacleTo("a") != nil })
	if body, code := reply(t, conn, "margin.learn.a", "1,2,a", nil); code != "503" {
		t.Errorf("got %s", body)
	}
	teach(t, conn, "margin.learn.b")
	release()
	testenv.Eventually(t, "every publish", func() bool { return seen(d) == fmt.Sprint("a=", sent+1, " b=1") })
	teach(t, conn, "margin.learn.a")
}

func TestSnapshotsAreEvictedWhileAModelIsBusy(t *testing.T) {
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.URL())
	d.scheduler.holds(func() bool {
		d.scheduler.snapshotLimit = 7 * model.Room(wire.Snapshot{}) / 2
		return true
	})
	teach(t, conn, "margin.learn.a")
	teach(t, conn, "margin.learn.b")
	hold(t, d, "a")
	waiting := sendLater(t, conn, "margin.learn.a")
	for range 6 {
		reply(t, conn, "margin.model.snapshot.b", "", nil)
	}
	testenv.Eventually(t, "the oldest three to go", func() bool {
		list, err := d.engine().History("b")
		return err == nil && len(list.Snapshots) == 3 && list.Snapshots[0].ID == 4
	})
	unanswered(t, waiting)
}

func TestACrashInTheMiddleOfALargeSaveKeepsWhatWasAcknowledged(t *testing.T) {
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.URL())
	digest := func(d *Daemon) string {
		m, err := d.engine().Model("large")
		testenv.Must(t, err)
		return m.Info(true).Digest
	}
	var rows []byte
	for i := range 40_000 {
		if i%100 == 0 {
			rows = fmt.Appendf(rows, "\n%d", i/100%32)
		}
		rows = fmt.Appendf(rows, " %d:1", 10_000+i)
	}
	reply(t, conn, "margin.learn.large", string(rows), nil)
	reply(t, conn, "margin.model.snapshot.large", "", nil)
	whole := []string{digest(d)}
	reply(t, conn, "margin.learn.large", "1 10000:1", nil)
	whole = append(whole, digest(d))
	teach(t, conn, "margin.learn.small")

	// Each rollback undoes the one before.
	testenv.Eventually(t, "a copy with a journal that counts", func() bool {
		reply(t, conn, "margin.model.rollback.large", "", nil)
		dir, want := crashed(t, d), digest(d)
		file, err := store.Open(dir)
		testenv.Must(t, err)
		halfway, err := file.Holds("j/large/head")
		testenv.Must(t, errors.Join(err, file.Close()))
		if got := digest(running(t, config.Settings{Data: dir})); got != want || !slices.Contains(whole, got) {
			t.Fatalf("the copy has the digest %s, want %s", got, want)
		}
		return halfway
	})
}

func TestNoRestKeepsAPointFromTheDisk(t *testing.T) {
	d := running(t, config.Settings{})
	conn := testenv.Connect(t, d.URL())
	teach(t, conn, "margin.learn.a")
	hold(t, d, "a")
	sendLater(t, conn, "margin.learn.a") // so that the daemon stays behind
	d.scheduler.mu.Lock()
	d.scheduler.busyRested = time.Now().Add(time.Hour)
	d.scheduler.mu.Unlock()

	teach(t, conn, "margin.learn.b")
	testenv.Must(t, conn.Publish("margin.learn.c", []byte("1,2,a")))
	testenv.Eventually(t, "the plain publish on disk", func() bool {
		found, err := d.store().Holds("m/c/")
		return found && err == nil
	})
}
