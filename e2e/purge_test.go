package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

const confided = "zxqconfided"

// confide puts a word in every part of a model: its columns, classes, words, ids,
// waiting points, snapshots, an import under way, and a rejection.
func confide(t *testing.T, conn *nats.Conn, model string) {
	t.Helper()
	answer[wire.Changed](t, request(t, conn, "margin.model.define."+model, `{"remember":{}}`))
	for i := range 30 {
		body := fmt.Sprintf(`{"x":{"text":"%s word%d","%[1]s":%[2]d},"label":"%[1]s%[3]d"}`, confided, i, i%2)
		answer[wire.Learned](t, request(t, conn, "margin.learn."+model, body, wire.HeaderID, fmt.Sprint(confided, i)))
	}
	request(t, conn, "margin.classify."+model, fmt.Sprintf(`{"id":%q,"x":{"text":%[1]q}}`, confided))
	answer[wire.Changed](t, request(t, conn, "margin.model.snapshot."+model, fmt.Sprintf(`{"snapshot":%q}`, confided)))
	answer[wire.Changed](t, request(t, conn, "margin.model.import."+model, confided, wire.HeaderPart, "1/2"))
	refused(t, request(t, conn, "margin.model.rollback."+model, fmt.Sprintf(`{"snapshot":"no-%s"}`, confided)), 404, confided)
}

// traces returns the files under a path that hold the confided word.
func traces(t *testing.T, root string) (paths []string) {
	t.Helper()
	testenv.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		if bytes.Contains(data, []byte(confided)) {
			paths = append(paths, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return paths
}

func noTrace(t *testing.T, d *testenv.Daemon) {
	t.Helper()
	backup := filepath.Join(t.TempDir(), "margin.bak")
	d.Margin("backup", backup)
	if found := append(traces(t, d.Data), traces(t, backup)...); len(found) > 0 {
		t.Errorf("the word is still in %v", found)
	}
}

func pageState(t *testing.T, d *testenv.Daemon) string {
	t.Helper()
	reply, err := http.Get(d.Page + "/api/state")
	testenv.Must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	testenv.Must(t, err)
	return string(body)
}

func TestAPurgeLeavesNoByte(t *testing.T) {
	t.Parallel()
	for _, deleted := range []bool{false, true} {
		d := testenv.StartDaemon(t)
		teachRun(t, d, "mm", 100)
		other := info(t, d, "mm")
		d.Stop()
		// A crash in the middle of a snapshot leaves such a page.
		file, err := store.Open(d.Data)
		testenv.Must(t, err)
		testenv.Must(t, errors.Join(file.Write(store.Commit{Pages: map[string][]byte{"s/m/77/spec": []byte(confided)}}), file.Close()))
		d.Start()
		conn := d.Conn()
		if confide(t, conn, "m"); deleted {
			d.Margin("model", "delete", "m")
		}
		if says(t, pageState(t, d), confided); len(traces(t, d.Data)) == 0 {
			t.Fatal("the word was never stored")
		}

		says(t, d.Margin("model", "delete", "m", "--purge"), "m: purged", "left: backups and exports")
		if noTrace(t, d); strings.Contains(pageState(t, d), confided) {
			t.Error("the page still shows the word")
		}
		d.Kill()
		d.Start()
		refused(t, request(t, conn, "margin.model.rollback.m", ""), 404)
		sameModel(t, info(t, d, "mm"), other)
		says(t, d.Try("model", "delete", "m", "--purge").Stderr, "no model or snapshot had that name")
		refused(t, request(t, conn, "margin.model.delete.mm", `{"purge":"yes"}`), 400, `{"purge":true}`)
	}
}

func TestANameIsOfUseAtOnceAfterItsPurge(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	confide(t, conn, "m")
	// These are sent together, so that one commit is likely to hold them all.
	for _, step := range [][2]string{{"snapshot", ""}, {"delete", `{"purge":true}`}, {"define", `{"window":7}`}, {"snapshot", ""}} {
		testenv.Must(t, conn.PublishRequest("margin.model."+step[0]+".m", "ignored", []byte(step[1])))
	}
	answer[wire.Changed](t, request(t, conn, "margin.model.define.m", `{}`))
	d.Kill()
	d.Start()
	d.Margin("model", "rollback", "m", "1")
	if noTrace(t, d); info(t, d, "m").Spec.WindowPoints() != 7 {
		t.Error("the snapshot is not the new model's")
	}
}

func TestAPurgeNamesWhatItLeavesAndReadsNothingBack(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-js", "-sd", t.TempDir())
	js, err := jetstream.New(testenv.Connect(t, server.URL))
	testenv.Must(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"events"}})
	testenv.Must(t, err)
	publish := func(label string) {
		_, err := js.Publish(t.Context(), "events", fmt.Appendf(nil, `{"x":[1],"label":%q}`, label))
		testenv.Must(t, err)
	}
	d := testenv.StartDaemon(t, "--server", server.URL, "--config", testenv.File(t, "margin.toml", "[models.m]\nsource = {stream = \"EVENTS\"}"))
	publish(confided)
	publish(confided)
	awaitSeen(t, d.URL, "m", 2)
	export := filepath.Join(t.TempDir(), "export")
	for _, pair := range [][2]string{{"m", "twin"}, {"twin", "triplet"}} {
		d.Margin("model", "export", pair[0], export)
		d.Margin("model", "import", pair[1], export)
	}
	d.Margin("backup", export)
	d.Stop()
	testenv.Margin(t, "restore", export, "--data", d.Data, "--force")
	d.Start()

	says(t, d.Margin("model", "delete", "m", "--purge"), dataFile(d)+".old1", "the model twin", "the model triplet", "source stream EVENTS")
	d.Margin("model", "delete", "triplet", "--purge")
	d.Margin("model", "delete", "twin", "--purge")
	if again := d.Margin("model", "delete", "m", "--purge"); strings.Contains(again, "the model") {
		t.Errorf("purged copies are named:\n%s", again)
	}
	d.Kill()
	testenv.Must(t, os.Remove(dataFile(d)+".old1"))
	d.Start()
	publish("later")
	awaitSeen(t, d.URL, "m", 1)
	noTrace(t, d)
}

// A kill at each system call of a purge in turn leaves the model whole, or no trace of it.
func TestAPurgeSurvivesAKillAtAnyStep(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "other", 100)
	other := info(t, d, "other")
	outcomes := map[bool]int{}
	for _, step := range []string{"pwrite64:1", "fdatasync:1", "fdatasync:2", "ftruncate:1", "fsync:1", "fchmod:1", "/^rename:1", "unlinkat:1"} {
		conn := d.Conn()
		confide(t, conn, "m")
		before := info(t, d, "m")
		call, nth, _ := strings.Cut(step, ":")
		mend := injectFault(t, d, call, "signal=KILL:when="+nth)
		replies, err := conn.SubscribeSync(conn.NewInbox())
		testenv.Must(t, err)
		testenv.Must(t, conn.PublishRequest("margin.model.delete.m", replies.Subject, []byte(`{"purge":true}`)))
		// Calls are counted for each thread, so a second may never come.
		testenv.Eventually(t, "a kill at "+step, func() bool { n, _, _ := replies.Pending(); return d.Exited() || n > 0 && nth != "1" })
		conn.Close()
		d.Kill()
		mend()
		d.Start()
		whole := d.Try("model", "snapshots", "m").Status == 0
		if outcomes[whole]++; whole {
			sameModel(t, info(t, d, "m"), before)
			d.Margin("model", "delete", "m", "--purge")
		}
		noTrace(t, d)
		sameModel(t, info(t, d, "other"), other)
	}
	if len(outcomes) != 2 {
		t.Errorf("left whole or not: %v", outcomes)
	}
}

func TestPurgesGiveTheRoomBack(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn, models := d.Conn(), sized(200, 1000, 20_000)
	each := func(subject, body string) {
		var senders sync.WaitGroup
		for first := range 50 {
			senders.Go(func() {
				for i := first; i < models; i += 50 {
					reply, err := conn.Request(fmt.Sprint(subject, i), []byte(body), testenv.Patience)
					var refusal wire.ErrorReply
					if err != nil || json.Unmarshal(reply.Data, &refusal) != nil || refusal.Error != nil {
						t.Errorf("%s%d: %v %v", subject, i, err, refusal.Error)
						return
					}
				}
			})
		}
		senders.Wait()
	}
	each("margin.learn.m", rowRun(0, 20))
	each("margin.model.delete.m", "")
	full := dataSize(t, d)
	each("margin.model.delete.m", `{"purge":true}`)
	t.Logf("%d models: from %d bytes to %d", models, full, dataSize(t, d))
	if size := dataSize(t, d); size > 64<<10 || full < 256<<10 {
		t.Errorf("the file went from %d bytes to %d", full, size)
	}
}

// streamHolds reports whether any message of a stream has the confided word.
func streamHolds(t *testing.T, js jetstream.JetStream, name string) bool {
	t.Helper()
	stream, err := js.Stream(t.Context(), name)
	testenv.Must(t, err)
	for state, n := stream.CachedInfo().State, uint64(1); n <= state.LastSeq; n++ {
		if msg, err := stream.GetMsg(t.Context(), n); !errors.Is(err, jetstream.ErrMsgNotFound) {
			if testenv.Must(t, err); bytes.Contains(msg.Data, []byte(confided)) {
				return true
			}
		}
	}
	return false
}

func TestAPurgeClearsTheReplicasStreamAndCheckpoints(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	conn, js := testenv.Connect(t, g.server.URL), g.jetStream()
	g.teach(10)
	held := func() bool { return streamHolds(t, js, entriesStream) || streamHolds(t, js, "OBJ_margin-checkpoints") }
	confide(t, conn, "a")
	confide(t, conn, "b")
	g.replicas[0].Margin("model", "delete", "a", "--purge")
	if !streamHolds(t, js, "OBJ_margin-checkpoints") {
		t.Fatal("no checkpoint holds the other model")
	}
	confide(t, conn, "c")
	agree(t, g.client, 2, 10)
	away, last := g.replicas[0], g.replicas[1]
	away.Stop()

	// The only replica is killed once its own file is clear, and goes on when it starts.
	for _, model := range []string{"b", "c"} {
		testenv.Must(t, conn.PublishRequest("margin.model.delete."+model, "ignored", []byte(`{"purge":true}`)))
	}
	testenv.Eventually(t, "the data file to be clear", func() bool { return len(traces(t, last.Data)) == 0 })
	last.Kill()
	last.Start()
	testenv.Eventually(t, "the stream and the checkpoints to be clear", func() bool { return !held() })
	away.Start()
	agree(t, g.client, 2, 10)
	noTrace(t, away)

	confide(t, conn, "d")
	if out := last.Margin("model", "delete", "d", "--purge"); held() || strings.Contains(out, "still being cleared") {
		t.Errorf("the reply came before all was clear:\n%s", out)
	}
	noTrace(t, away)
	noTrace(t, last)
	if found := traces(t, g.folder); len(found) > 0 {
		t.Errorf("JetStream still has the word in %v", found)
	}
}

func TestAPurgeClearsTheFoldersOfDaemonsThatFormTheCluster(t *testing.T) {
	t.Parallel()
	daemons := startOwnCluster(t)
	conn := daemons[0].Conn()
	confide(t, conn, "a")
	confide(t, conn, "b")
	daemons[0].Margin("model", "delete", "a", "--purge")
	daemons[1].Margin("model", "delete", "b", "--purge")
	for _, d := range daemons {
		// Each server trims its log of the cluster by itself.
		testenv.Eventually(t, "a folder to be clear", func() bool { return len(traces(t, d.Data)) == 0 })
	}
}
