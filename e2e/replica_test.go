package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/store"
	"github.com/margin/margin/wire"
)

const entriesStream = "margin-entries"

// A group is replicas on one JetStream server.
type group struct {
	t        *testing.T
	server   *testenv.NATS
	folder   string // the server's
	replicas []*testenv.Daemon
	client   *client.Client
}

func startGroup(t *testing.T, n int) *group {
	t.Helper()
	g := &group{t: t, folder: t.TempDir()}
	g.server = testenv.StartNATS(t, "-js", "-sd", g.folder)
	g.client = connect(t, g.server.URL)
	for range n {
		g.add().Start()
	}
	return g
}

func (g *group) add() *testenv.Daemon {
	d := testenv.NewDaemon(g.t, "--server", g.server.URL, "--replicated")
	g.replicas = append(g.replicas, d)
	return d
}

func (g *group) stream() jetstream.Stream {
	g.t.Helper()
	stream, err := g.jetStream().Stream(g.t.Context(), entriesStream)
	testenv.Must(g.t, err)
	return stream
}

// teach learns n points in a message each.
func (g *group) teach(n int) {
	g.t.Helper()
	for i := range n {
		_, err := g.client.Learn(g.t.Context(), "m", point.Vector(float64(i%2), float64(i)).Labelled(fmt.Sprint(i%2)))
		testenv.Must(g.t, err)
	}
}

// agree waits until n replicas are at work and have one digest, and checks what they have seen.
func agree(t *testing.T, c *client.Client, n int, seen int64) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(n, " replicas to agree"), func() bool {
		daemons, a, err := c.Compare(t.Context())
		for _, d := range daemons {
			if d.Problem != "" {
				return false
			}
		}
		return err == nil && a != nil && a.Agree && len(a.Digests) == n
	})
	got, err := c.Brief(t.Context(), "m")
	if testenv.Must(t, err); got.Seen != seen {
		t.Fatalf("seen %d, want %d", got.Seen, seen)
	}
}

func seed(d *testenv.Daemon) {
	d.Args = append(d.Args, "--seed")
	d.Start()
	d.Args = d.Args[:len(d.Args)-1]
}

func TestReplicasShareTheWorkAndSpeakOnce(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 3)
	conn := testenv.Connect(t, g.server.URL)
	events, err := conn.SubscribeSync("margin.events.m")
	testenv.Must(t, err)
	request(t, conn, "margin.model.define.m", `{"remember":{}}`)
	const classes = 60
	takers := map[string]bool{}
	for i := range int64(classes) {
		learned := answer[wire.Learned](t, request(t, conn, "margin.learn.m", fmt.Sprintf("%d,c%[1]d", i)))
		takers[learned.Replica] = true
		testenv.Eventually(t, "an answer", func() bool {
			reply := request(t, conn, "margin.classify.m", fmt.Sprintf(`{"x":[1],"id":%d}`, i), "Margin-After", learned.Position)
			if strings.Contains(string(reply.Data), `"code":503`) {
				return false
			}
			if seen := answer[wire.Answer](t, reply).Seen; seen != 2*i+1 {
				t.Fatalf("the answer has seen %d, after a learn that had seen %d", seen, learned.Seen)
			}
			return true
		})
		answer[wire.Learned](t, request(t, conn, "margin.learn.m", fmt.Sprintf(`{"id":%d,"label":"c0"}`, i)))
	}
	refused(t, request(t, conn, "margin.classify.m", "[1]", "Margin-After", "soon"), 400, "Margin-After")
	agree(t, g.client, 3, 2*classes)
	says(t, g.replicas[0].Margin("status"), "the digests of 3 of 3 replicas agree")

	// A newcomer replays every entry, and must repeat no event.
	g.add().Start()
	for _, d := range g.replicas {
		if status := d.Stop(); status != 0 {
			t.Errorf("exit status %d", status)
		}
	}
	testenv.Must(t, conn.Flush())
	count := map[wire.EventType]int{}
	for n, _, _ := events.Pending(); n > 0; n-- {
		msg, _ := events.NextMsg(testenv.Patience)
		count[answer[wire.Event](t, msg).Type]++
	}
	if count[wire.NewClass] != classes || len(takers) < 2 {
		t.Errorf("%v events for %d classes, taken in by %d replicas", count, classes, len(takers))
	}
}

func TestAnEventOutlivesTheReplicaThatOwedIt(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	owing, model := g.replicas[0], "m"
	testenv.Eventually(t, "a kill before the replica has said that its event went out", func() bool {
		if owing.Exited() {
			owing.Start()
		}
		model += "m"
		_, err := g.client.Learn(t.Context(), model, point.Vector(1).Labelled("a"))
		testenv.Must(t, err)
		owing.Kill()
		last, err := g.stream().GetLastMsgForSubject(t.Context(), "margin.entries")
		testenv.Must(t, err)
		return strings.Contains(string(last.Data), "learn")
	})
	events := make(chan wire.Event, 16)
	testenv.Must(t, g.client.Events(t.Context(), model, func(e wire.Event) { events <- e }))
	g.add().Start()
	testenv.Eventually(t, "the event", func() bool { return len(events) > 0 })
	if e := <-events; e.Type != wire.NewClass || e.ID == "" {
		t.Errorf("got %+v", e)
	}
}

func TestLatecomersStartFromACheckpoint(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	g.teach(10)
	away := g.replicas[1]
	away.Stop()

	const points, width = 5000, 1000 // 40 MB of entries
	writer, err := g.client.NewWriter(t.Context(), "wide")
	testenv.Must(t, err)
	random, x := rand.New(rand.NewPCG(1, 1)), make([]float64, width)
	for i := range points {
		x[i%width] = random.Float64()
		testenv.Must(t, writer.Write(point.Vector(x...).Labelled(fmt.Sprint(i%2))))
	}
	testenv.Must(t, writer.Close())
	stream := g.stream()
	// Messages that were sent again are entries too, so any amount up to the manual's 32 MiB may follow the last checkpoint.
	testenv.Eventually(t, "a purge", func() bool {
		info, err := stream.Info(t.Context())
		return err == nil && info.State.FirstSeq > 1 && info.State.Bytes <= 32<<20
	})
	g.teach(10)
	for _, d := range []*testenv.Daemon{away, g.add()} {
		d.Start()
		says(t, d.Output(), "started from a checkpoint")
	}
	agree(t, g.client, 3, 20)
}

func TestALostTailIsNeverSkippedInSilence(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	ahead, behind := g.replicas[0], g.replicas[1]
	g.teach(10)
	behind.Stop()
	g.server.Stop()
	synced := filepath.Join(t.TempDir(), "synced")
	testenv.Must(t, os.CopyFS(synced, os.DirFS(g.folder)))
	g.server.Start()
	g.teach(20)

	// The server's disk loses the last 20, which only one replica has.
	g.server.Kill()
	testenv.Must(t, os.RemoveAll(g.folder))
	testenv.Must(t, os.CopyFS(g.folder, os.DirFS(synced)))
	g.server.Start()
	behind.Start()
	ahead.Await("lost its tail")
	g.teach(30) // these take the lost entries' numbers
	says(t, behind.Margin("status"), "lost its tail", "--seed")
	for range 20 {
		if got, err := g.client.Brief(t.Context(), "m"); err != nil || got.Seen != 40 {
			t.Fatalf("the halted replica answered: seen %d, %v", got.Seen, err)
		}
	}

	ahead.Stop()
	seed(ahead)
	agree(t, g.client, 2, 60)
}

func TestAStreamThatIsMadeAgainHaltsTheReplicas(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	g.teach(10)
	agree(t, g.client, 2, 10)
	testenv.Must(t, g.jetStream().DeleteStream(t.Context(), entriesStream))
	g.add().Start() // it makes the stream again, and knows of no earlier one
	for _, d := range g.replicas[:2] {
		d.Await("this replica has halted")
	}
	g.client = connect(t, g.server.URL)
	g.teach(25)

	g.replicas[0].Stop()
	seed(g.replicas[0])
	agree(t, g.client, 3, 35)
}

func TestASingleDaemonsDataMovesToReplicas(t *testing.T) {
	t.Parallel()
	single := testenv.StartDaemon(t)
	single.Margin("learn", "m", example("blobs.csv"))
	want := info(t, single, "m").Digest
	backup := filepath.Join(t.TempDir(), "margin.bak")
	single.Margin("backup", backup)

	g := startGroup(t, 0)
	restored := func() *testenv.Daemon {
		d := g.add()
		testenv.Margin(t, "restore", backup, "--data", d.Data)
		return d
	}
	restored().Start()
	g.add().Start()
	agree(t, g.client, 2, 50)
	if got := info(t, g.replicas[1], "m").Digest; got != want {
		t.Errorf("the digest is %s, and was %s", got, want)
	}

	g.teach(5)
	again := restored()
	says(t, testenv.Run(t, again.Command()).Stderr, "single daemon's", "--seed")
	says(t, testenv.Run(t, testenv.NewDaemon(t, "--server", g.server.URL).Command()).Stderr, "already serves")
	seed(again)
	agree(t, g.client, 3, 50)
}

func TestADivergedReplicaStopsAnswering(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 3)
	g.teach(10)
	g.replicas[0].Margin("learn", "other", example("lab.csv"))
	agree(t, g.client, 3, 10)
	odd := g.replicas[0]
	odd.Stop()
	file, err := store.Open(odd.Data)
	testenv.Must(t, err)
	testenv.Must(t, file.Write(store.Commit{Drop: []string{"m/m/"}}))
	testenv.Must(t, file.Close())

	odd.Launch()
	odd.Await("has diverged")
	testenv.Eventually(t, "HTTP to refuse too", func() bool { return bytes.Contains(v1(t, odd, "classify/other", "[1,1]").Data, []byte(`"code":503`)) })
	testenv.Eventually(t, "status to show it", func() bool { return strings.Contains(odd.Margin("status"), "3 of 3 replicas DIFFER") })
	for range 30 {
		_, err := g.client.Classify(t.Context(), "m", point.Vector(1, 1))
		testenv.Must(t, err)
	}
	g.awaitCheckpoint() // it replaces any that the diverged replica saved
	odd.Stop()
	testenv.Must(t, os.RemoveAll(odd.Data))
	odd.Start()
	agree(t, g.client, 3, 10)
}

// format1Entry returns a record of the replicas' stream, in format 1 and with another fingerprint.
func format1Entry(messages ...entry.Message) string {
	fingerprint, e := "other", entry.Entry{Origin: "old", Number: 1, Time: time.Now().UnixNano(), Messages: messages}
	const noAnnouncementOrVote = "\x00\x00"
	return "\x01" + string(page.Encode(func(c *page.Coder) { c.Text(&fingerprint); e.Code(c) })) + noAnnouncementOrVote
}

func TestAReplicaThatLearnsDifferentlyRefusesToJoin(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	g.teach(3)
	d := g.replicas[0]
	d.Stop()
	conn := testenv.Connect(t, g.server.URL)
	request(t, conn, "margin.entries", format1Entry(entry.Message{Verb: entry.Learn, Model: "old", Data: []byte(`{"a":1,"label":"1"}`)},
		entry.Message{Verb: entry.Learn, Model: "old", Data: []byte(`{"a":2,"label":"01"}`)}))
	failsToStart(t, d, "fingerprint", "architecture")
	seed(d) // as in an upgrade
	d.Await("another version may have learned")
	awaitSeen(t, g.server.URL, "old", 1)
	g.add().Start()
	agree(t, g.client, 2, 3)

	request(t, conn, "margin.entries", "\x03 a later format")
	d.Await("newer margin")
}

func TestReplicasNeedJetStream(t *testing.T) {
	t.Parallel()
	failsToStart(t, testenv.NewDaemon(t, "--server", testenv.StartNATS(t).URL, "--replicated"), "needs JetStream", "-js")
	for _, check := range []string{"--check", "--check=false"} {
		got := testenv.Run(t, testenv.NewDaemon(t, "--replicated", check).Command())
		if says(t, got.Stderr, "needs JetStream", "--server", "--nats-config"); got.Status != 2 {
			t.Errorf("%s: exit status %d", check, got.Status)
		}
	}
	testenv.StartDaemon(t, "--replicated", "--nats-config", testenv.File(t, "nats.conf", "jetstream {}"))
}
