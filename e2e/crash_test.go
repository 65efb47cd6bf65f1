package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

func rowsMessage(first, count int) client.Message {
	return client.Message{Data: []byte(rowRun(first, count))}
}

// patientClient outwaits the longest outage.
func patientClient(t *testing.T, url string) *client.Client {
	t.Helper()
	c, err := client.Connect(url, client.Options{Patience: testenv.Patience + outageLength()})
	testenv.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

// seenBy returns each model's seen.
func seenBy(t *testing.T, c *client.Client) map[string]int64 {
	t.Helper()
	models, err := c.List(t.Context())
	testenv.Must(t, err)
	seen := map[string]int64{}
	for _, m := range models {
		seen[m.Model] = m.Seen
	}
	return seen
}

func TestCrashesLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	f, r := startFaculty(t, d.URL), rand.New(rand.NewPCG(*crashSeed, 0))
	unanswered := 0 // kills after which the disk held a point that had no answer
	for kill := 0; kill < *killCount && !t.Failed(); kill++ {
		f.awaitProgress(t, facultyModels...)
		time.Sleep(time.Duration(r.Int64N(int64(30 * time.Millisecond))))
		d.Kill()
		if r.IntN(5) == 0 { // and once more while it starts
			d.Launch()
			time.Sleep(time.Duration(r.Int64N(int64(40 * time.Millisecond))))
			d.Kill()
		}
		if checkAcknowledged(t, d, f.acked()) {
			unanswered++
		}
		d.Start()
	}
	t.Logf("%d kills with the seed %d; %d fell between a commit and its answer", *killCount, *crashSeed, unanswered)
	f.verify(t, d)
}

// checkAcknowledged starts a daemon on the folder of a dead one, where no retry
// can reach it. It reports whether the disk holds more than was acknowledged.
func checkAcknowledged(t *testing.T, dead *testenv.Daemon, acked map[string]int64) (more bool) {
	t.Helper()
	aside := testenv.NewDaemon(t, "--data", dead.Data, "--http", "off")
	aside.Start()
	defer aside.Kill()
	c := connect(t, aside.URL)
	defer c.Close()
	seen := seenBy(t, c)
	for model, want := range acked {
		if seen[model] < want {
			t.Fatalf("%s has seen %d after a kill, and %d were acknowledged", model, seen[model], want)
		}
		more = more || model != "writer" && seen[model] > want
	}
	return more
}

func TestCrashesDoNotDisturbALoad(t *testing.T) {
	t.Parallel()
	const rows = 50_000
	file := testenv.File(t, "points.csv", rowRun(0, rows))
	// Slow commits make the load long enough to be hit.
	d, calm := testenv.NewDaemon(t), testenv.StartDaemon(t)
	startOnSlowDisk(t, d, 50*time.Millisecond)
	epochs := fmt.Sprint(sized(20, 40, 400))
	load := testenv.Start(t, testenv.Command(t, "learn", "m", file, "--epochs", epochs, "--server", d.URL, "--patience", "2m"))
	c, kills := connect(t, d.URL), 0
	for ; kills < sized(1, 2, 20) && !load.Exited(); kills++ {
		testenv.Eventually(t, "progress", func() bool {
			daemons, err := c.Status(t.Context())
			return load.Exited() || err == nil && daemons[0].Learned > 2*rows
		})
		d.Kill()
		startOnSlowDisk(t, d, 50*time.Millisecond)
	}
	if status := load.Wait(); status != 0 {
		t.Fatalf("exit status %d", status)
	}
	says(t, load.Output(), "trying again", "learned 50000 points")
	calm.Margin("learn", "m", file, "--epochs", epochs)
	sameModel(t, info(t, d, "m"), info(t, calm, "m"))
	t.Logf("%d kills", kills)
}

func TestRepeatGetsItsFirstAnswerAfterACrash(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	learn := func(model, id string) wire.Learned {
		return answer[wire.Learned](t, request(t, conn, "margin.learn."+model, rowRun(0, 3), wire.HeaderID, id))
	}
	want := learn("m", "a")
	learn("m", "b")
	d.Kill()
	d.Start()
	conn = d.Conn()
	if want.Duplicate = true; learn("m", "a") != want {
		t.Errorf("got %+v, want %+v", learn("m", "a"), want)
	}
	if got := learn("other", "a"); got.Duplicate {
		t.Error("an id counted for another model")
	}
}

func TestAnIDUnderAnHourOldIsKnownHoweverManyFollow(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	for n := range wire.RecentIDs + 1000 {
		testenv.Must(t, conn.PublishMsg(&nats.Msg{Subject: "margin.learn.m", Data: []byte("1,2,a"), Header: nats.Header{wire.HeaderID: {fmt.Sprint(n)}}}))
	}
	request(t, conn, "margin.learn.m", "1,2,a")
	d.Kill()
	d.Start()
	conn = d.Conn()
	for _, c := range []struct {
		id        string
		duplicate bool
	}{{"0", true}, {fmt.Sprint(wire.RecentIDs), true}, {"new", false}} {
		if got := answer[wire.Learned](t, request(t, conn, "margin.learn.m", "1,2,a", wire.HeaderID, c.id)); got.Duplicate != c.duplicate {
			t.Errorf("id %s: %+v", c.id, got)
		}
	}
}

func TestSigtermCommitsWhatWasReceived(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *testenv.Daemon{
		"own server": func(t *testing.T) *testenv.Daemon { return testenv.StartDaemon(t) },
		"joined server": func(t *testing.T) *testenv.Daemon {
			return testenv.StartDaemon(t, "--server", testenv.StartNATS(t).URL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, count := start(t), sized(20_000, 200_000, 500_000)
			conn := d.Conn()
			for range count {
				testenv.Must(t, conn.Publish("margin.learn.m", []byte("1,2,a")))
			}
			testenv.Must(t, conn.FlushTimeout(testenv.Patience))
			if status := d.Stop(); status != 0 {
				t.Errorf("exit status %d", status)
			}
			d.Start()
			if seen := info(t, d, "m").Seen; seen != int64(count) {
				t.Errorf("seen %d, want %d", seen, count)
			}
		})
	}
}

// A flush is all the acknowledgement that a plain publisher has.
func TestSigtermKeepsEveryFlushedPublish(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	var flushed atomic.Int64
	var publishers sync.WaitGroup
	for range 2 {
		conn := d.Conn(nats.NoReconnect())
		publishers.Go(func() {
			for conn.Publish("margin.learn.m", []byte("1,2,a")) == nil && conn.FlushTimeout(testenv.Patience) == nil {
				flushed.Add(1)
			}
		})
	}
	testenv.Eventually(t, "publishes", func() bool { return flushed.Load() > 100 })
	if status := d.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	publishers.Wait()
	d.Start()
	if seen := info(t, d, "m").Seen; seen < flushed.Load() {
		t.Errorf("seen %d, and %d were flushed", seen, flushed.Load())
	}
}
