package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/transport"
	"github.com/margin/margin/wire"
)

func (g *group) jetStream() jetstream.JetStream {
	g.t.Helper()
	js, err := jetstream.New(testenv.Connect(g.t, g.server.URL))
	testenv.Must(g.t, err)
	return js
}

func (g *group) awaitCheckpoint() {
	g.t.Helper()
	js := g.jetStream()
	testenv.Eventually(g.t, "a checkpoint", func() bool {
		objects, err := js.ObjectStore(g.t.Context(), "margin-checkpoints")
		if err == nil {
			_, err = objects.List(g.t.Context())
		}
		return err == nil
	})
}

func TestABackupOfReplicasIsRestoredToThem(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	g.teach(10)
	backup := filepath.Join(t.TempDir(), "margin.bak")
	g.replicas[0].Margin("backup", backup)
	g.teach(5)

	single := testenv.NewDaemon(t)
	testenv.Margin(t, "restore", backup, "--data", single.Data)
	single.Start()
	single.Stop()
	restored := testenv.NewDaemon(t, "--server", g.server.URL, "--replicated", "--data", single.Data)
	seed(restored)
	restored.Kill() // once it is ready, the others no longer need it
	g.add().Start()
	agree(t, g.client, 2, 10)
}

func TestReplicasOutliveAPurgeByHand(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	g.teach(10)
	stream := g.stream()
	// The last entry says that the events are out, and none follows it.
	testenv.Eventually(t, "the replica to fall idle", func() bool {
		last, err := stream.GetLastMsgForSubject(t.Context(), "margin.entries")
		return err == nil && time.Since(last.Time) > 2*time.Second
	})
	testenv.Must(t, stream.Purge(t.Context()))
	g.awaitCheckpoint()
	g.add().Start()
	agree(t, g.client, 2, 10)
}

func TestAFullStreamShowsInTheStatus(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	g.teach(10)
	config := g.stream().CachedInfo().Config
	limit := func(size int32) {
		config.MaxMsgSize = size
		_, err := g.jetStream().UpdateStream(t.Context(), config)
		testenv.Must(t, err)
	}
	limit(1)
	testenv.Must(t, testenv.Connect(t, g.server.URL).Publish("margin.learn.m", []byte("1,1,1")))
	testenv.Eventually(t, "status to show it", func() bool {
		return strings.Contains(g.replicas[0].Try("status").Stdout, "cannot append")
	})
	limit(-1)
	agree(t, g.client, 1, 11)
}

func TestAReplicaStopsWhileNATSIsDown(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 1)
	g.teach(10)
	d := g.replicas[0]
	g.server.Kill()
	d.Await("lost NATS")
	d.Stop()
	g.server.Start()
	d.Start()
	agree(t, g.client, 1, 10)
}

func TestReplicasLearnASourceStreamOnce(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 0)
	js, conn := g.jetStream(), testenv.Connect(t, g.server.URL)
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "SHOP", Subjects: []string{"shop"}})
	testenv.Must(t, err)
	config := testenv.File(t, "margin.toml", "[models.m]\nremember = {}\nsource = {stream = \"SHOP\", answers = \"answers\"}\n")
	for range 3 {
		d := g.add()
		d.Args = append(d.Args, "--config", config)
		d.Start()
	}
	answers, err := conn.SubscribeSync("answers")
	testenv.Must(t, err)
	testenv.Must(t, conn.Flush())
	publish := func(body string) {
		_, err := js.Publish(t.Context(), "shop", []byte(body))
		testenv.Must(t, err)
	}
	const each = 20
	for round, d := range g.replicas { // a rolling restart
		d.Stop()
		for i := round * each; i < (round+1)*each; i++ {
			publish(fmt.Sprintf(`{"x":[%d],"label":%d}`, i, i%2))
			publish(fmt.Sprintf(`{"x":[%d],"id":%[1]d}`, i))
			_, err := answers.NextMsg(testenv.Patience)
			testenv.Must(t, err)
			late := answer[wire.Learned](t, request(t, conn, "margin.learn.m", fmt.Sprintf(`{"id":%d,"label":1}`, i)))
			if late.Seen != int64(2*i+2) {
				t.Fatalf("late label %d has seen %d", i, late.Seen)
			}
		}
		d.Start()
	}
	agree(t, g.client, 3, 3*2*each)
	if n, _, _ := answers.Pending(); n > 0 {
		t.Errorf("%d answers went out twice", n)
	}
}

func TestACheckpointIsListedOnlyIfWhole(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 0)
	entries, err := transport.NewEntries(testenv.Connect(t, g.server.URL), "margin")
	testenv.Must(t, err)
	testenv.Must(t, entries.Create(t.Context()))
	const room = 2 << 20
	objects, err := g.jetStream().CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "margin-checkpoints", MaxBytes: room})
	testenv.Must(t, err)
	data := make([]byte, 2*room)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	save := func(name string, size int) error {
		return entries.SaveCheckpoint(t.Context(), g.stream(), transport.Checkpoint{Name: name}, bytes.NewReader(data[:size]))
	}
	if save("too large", len(data)) == nil {
		t.Error("saved more than there is room for")
	}
	testenv.Must(t, save("earlier", room/4))
	testenv.Must(t, save("later", room/2+1))
	list, err := entries.Checkpoints(t.Context())
	if testenv.Must(t, err); len(list) != 2 {
		t.Fatalf("listed %+v", list)
	}
	testenv.Must(t, entries.DeleteCheckpoints(t.Context(), list[:1], list[1]))
	if entries.FetchCheckpoint(t.Context(), list[0], io.Discard) == nil {
		t.Error("fetched a checkpoint that was deleted")
	}
	var ours bytes.Buffer
	testenv.Must(t, entries.FetchCheckpoint(t.Context(), list[1], &ours))
	stock, err := objects.GetBytes(t.Context(), "later")
	if testenv.Must(t, err); !bytes.Equal(ours.Bytes(), data[:room/2+1]) || !bytes.Equal(stock, ours.Bytes()) {
		t.Errorf("got %d bytes, and the stock client %d, which are not those saved", ours.Len(), len(stock))
	}
}
