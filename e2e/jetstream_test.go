package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
)

const ordersSource = "models.m.source.stream = 'ORDERS'"

// serverDaemon returns a daemon, not yet started, whose own server has the config.
func serverDaemon(t *testing.T, conf string, args ...string) *testenv.Daemon {
	t.Helper()
	return testenv.NewDaemon(t, append(args, "--nats-config", testenv.File(t, "nats.conf", conf))...)
}

// fillStream makes a stream, and publishes points on its first subject.
func fillStream(t *testing.T, url string, config jetstream.StreamConfig, points int) jetstream.Stream {
	t.Helper()
	js, err := jetstream.New(testenv.Connect(t, url))
	testenv.Must(t, err)
	stream, err := js.CreateStream(t.Context(), config)
	testenv.Must(t, err)
	for range points {
		_, err := js.Publish(t.Context(), config.Subjects[0], []byte(onePoint))
		testenv.Must(t, err)
	}
	return stream
}

// streamNamed returns what JetStream knows of a stream, or nil.
func streamNamed(t *testing.T, url, name string) *jetstream.StreamInfo {
	t.Helper()
	conn := testenv.Connect(t, url)
	defer conn.Close()
	js, err := jetstream.New(conn)
	testenv.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if stream, err := js.Stream(ctx, name); err == nil {
		return stream.CachedInfo()
	}
	return nil
}

func TestReplicasAndSourcesWorkWithinJetStreamsLimits(t *testing.T) {
	t.Parallel()
	const account = "accounts { A { users: [{user: u, password: p}], jetstream { max_bytes_required: true, %s } } }, no_auth_user: u, jetstream { max_file: 200MB }"
	for name, conf := range map[string]string{
		"a size for each stream":   fmt.Sprintf(account, "max_file: 60MB"),
		"only the server's limit":  fmt.Sprintf(account, ""),
		"a most for each stream":   fmt.Sprintf(account, "disk_max_stream_bytes: 8MB"),
		"a most for each pull":     "jetstream { limits { max_request_batch: 1000 } }",
		"a most of unacknowledged": "jetstream { limits { max_ack_pending: 10 } }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := serverDaemon(t, conf, "--replicated", "--config", testenv.File(t, "margin.toml", ordersSource))
			d.Start()
			limits := jetstream.StreamConsumerLimits{InactiveThreshold: time.Second, MaxAckPending: 5}
			fillStream(t, d.URL, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders"}, MaxBytes: 1 << 20, ConsumerLimits: limits}, 2500)
			awaitSeen(t, d.URL, "m", 2500)
		})
	}
}

func TestAStreamWithASizeIsPurgedBeforeItIsFull(t *testing.T) {
	t.Parallel()
	d := serverDaemon(t, "accounts { A { users: [{user: u, password: p}], jetstream { max_bytes_required: true, max_file: 9MB } } }, no_auth_user: u, jetstream {}", "--replicated")
	d.Start()
	d.Margin("model", "define", "m", "--preset", "linear") // a forest's points would not fit in the checkpoints' 2 MiB
	conn := d.Conn()
	for size := streamNamed(t, d.URL, "margin-entries"); size.State.Bytes < uint64(size.Config.MaxBytes)*6/10 && size.State.FirstSeq <= 1; size = streamNamed(t, d.URL, "margin-entries") {
		var rows strings.Builder
		for i := range 5000 {
			fmt.Fprintf(&rows, "%d,%d,%d\n", i*7919%10007, int(size.State.LastSeq)*i%9973, i%2)
		}
		answer[struct{}](t, request(t, conn, "margin.learn.m", rows.String()))
	}
	testenv.Eventually(t, "a purge behind a checkpoint", func() bool { return streamNamed(t, d.URL, "margin-entries").State.FirstSeq > 1 })
}

func TestTwoServersMakeAClusterAndAThirdGetsACopy(t *testing.T) {
	t.Parallel()
	routes := []string{testenv.FreeAddress(t), testenv.FreeAddress(t), testenv.FreeAddress(t)}
	member := func(i int) *testenv.Daemon {
		d := serverDaemon(t, fmt.Sprintf("server_name: s%d, jetstream {}, cluster { name: c, listen: %q, routes: [\"nats://%s\", \"nats://%s\"] }", i, routes[i], routes[0], routes[1]), "--replicated")
		d.Launch()
		return d
	}
	first, second := member(0), member(1)
	first.Await(testenv.Ready)
	second.Await(testenv.Ready)
	first.Margin("learn", "m", example("blobs.csv"))
	awaitSeen(t, second.URL, "m", 50)
	copies := func(n int) func() bool {
		return func() bool {
			s := streamNamed(t, first.URL, "margin-entries")
			return s != nil && s.Config.Replicas == n
		}
	}
	testenv.Eventually(t, "two copies", copies(2))
	member(2).Await(testenv.Ready)
	testenv.Eventually(t, "three copies", copies(3))
}

func TestALeafNodeUsesItsHubsDomain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own  bool
		conf string
		args []string
	}{
		"its own server":     {own: true},
		"another's":          {},
		"beside a local one": {own: true, conf: "jetstream { domain: leaf }", args: []string{"--js-domain", "hub"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := testenv.FreeAddress(t)
			hub := testenv.StartNATS(t, "-c", testenv.File(t, "hub.conf", fmt.Sprintf("jetstream { domain: hub, store_dir: %q }, leafnodes { listen: %q }", t.TempDir(), link)))
			fillStream(t, hub.URL, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders"}}, 20)
			leaf := fmt.Sprintf("leafnodes { remotes: [{url: \"nats://%s\"}] }\n%s", link, c.conf)
			args := append([]string{"--replicated", "--config", testenv.File(t, "margin.toml", ordersSource)}, c.args...)
			d := serverDaemon(t, leaf, args...)
			if !c.own {
				server := testenv.StartNATS(t, "-c", testenv.File(t, "leaf.conf", leaf))
				server.Await("Leafnode connection created")
				d = testenv.NewDaemon(t, append(args, "--server", server.URL)...)
			}
			d.Start()
			awaitSeen(t, d.URL, "m", 20)
			d.Stop()
			d.Args = append(d.Args, "--seed") // which saves a checkpoint before it is ready
			if d.Start(); streamNamed(t, hub.URL, "OBJ_margin-checkpoints").State.Msgs == 0 {
				t.Error("the hub has no checkpoint")
			}
		})
	}
}

func TestAWorkQueueThatRepublishesIsLearnedAndKeepsItsMessages(t *testing.T) {
	t.Parallel()
	d := serverDaemon(t, "jetstream {}", "--config", testenv.File(t, "margin.toml", ordersSource))
	d.Start()
	fillStream(t, d.URL, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"copy.jobs.>"}}, 0)
	fillStream(t, d.URL, jetstream.StreamConfig{
		Name: "JOBS", Subjects: []string{"jobs.new"}, Retention: jetstream.WorkQueuePolicy,
		RePublish: &jetstream.RePublish{Source: "jobs.>", Destination: "copy.jobs.>"},
	}, 30)
	awaitSeen(t, d.URL, "m", 30)
	if left := streamNamed(t, d.URL, "JOBS").State.Msgs; left != 30 {
		t.Errorf("the queue has %d of its 30 messages", left)
	}
}
