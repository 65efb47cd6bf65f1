package e2e

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// liveConfig has m, which reads one field, and trial, which reads both.
const liveConfig = `features = ['a']
source = {stream = 'ORDERS', answers = 'answers'}
[models.trial]
features = ['a', 'b']
source.stream = 'ORDERS'
`

// liveEvent has a label unless i is a multiple of 10.
func liveEvent(i int) string {
	a, b := i*7%23, i*11%29
	if i%10 == 0 {
		return fmt.Sprintf(`{"id":%d,"a":%d,"b":%d}`, i, a, b)
	}
	return fmt.Sprintf(`{"a":%d,"b":%d,"label":%t}`, a, b, a+b > 25)
}

func briefOf(t *testing.T, c *client.Client, model string) wire.Info {
	t.Helper()
	got, err := c.Brief(t.Context(), model)
	testenv.Must(t, err)
	return got
}

// eachKind runs a test on a single daemon and on two replicas, none of them started.
func eachKind(t *testing.T, test func(*testing.T, *sourceRig, []*testenv.Daemon)) {
	for name, args := range map[string][]string{"single": nil, "replicas": {"--replicated"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSourceRig(t, jetstream.StreamConfig{}, liveConfig, args...)
			daemons := []*testenv.Daemon{r.Daemon}
			if args != nil {
				daemons = append(daemons, testenv.NewDaemon(t, "--replicated", "--server", r.URL, "--config", r.Args[len(r.Args)-1]))
			}
			test(t, r, daemons)
		})
	}
}

// nonstop calls work again and again, and fails the test at its first error. Its
// first function waits for more calls, and the second ends them and returns how many there were.
func nonstop(t *testing.T, work func(ctx context.Context, i int) error) (more func(), stop func() int) {
	var calls atomic.Int64
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for ; !stopped.Load(); calls.Add(1) {
			if err := work(context.Background(), int(calls.Load())); err != nil {
				t.Error(err)
				return
			}
		}
	})
	stop = func() int { stopped.Store(true); running.Wait(); return int(calls.Load()) }
	t.Cleanup(func() { stop() })
	return func() {
		want := calls.Load() + 20
		testenv.Eventually(t, "more calls", func() bool { return calls.Load() >= want || t.Failed() })
	}, stop
}

// strictClient returns a client that fails the test if it is ever refused, even for a moment.
func strictClient(t *testing.T, url string) *client.Client {
	c, err := client.Connect(url, client.Options{Patience: testenv.Patience, Retrying: func(cause error) {
		if refusal := wire.AsError(cause); !refusal.Is(wire.ErrInternal) {
			t.Errorf("a request was refused: %v", cause)
		}
	}})
	testenv.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestNoRequestFailsThroughAPromoteAndARebuild(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, r *sourceRig, daemons []*testenv.Daemon) {
		const backlog = 2000
		answers, err := r.Conn().SubscribeSync("answers")
		testenv.Must(t, err)
		r.publish("orders.new", backlog, liveEvent)
		for _, d := range daemons {
			d.Start()
		}
		awaitSeen(t, r.URL, "trial", backlog*9/10)
		awaitSeen(t, r.URL, "m", backlog*9/10)
		c, teacher, asker := connect(t, r.URL), strictClient(t, r.URL), strictClient(t, r.URL)
		p := point.Point{Fields: []point.Field{point.NumberField("a", 1), point.NumberField("b", 2)}}
		moreEvents, stopEvents := nonstop(t, func(ctx context.Context, i int) error {
			_, err := r.js.Publish(ctx, "orders.new", []byte(liveEvent(backlog+i)))
			time.Sleep(time.Millisecond) // a flood would leave nothing to catch up with
			return err
		})
		nonstop(t, func(ctx context.Context, _ int) error { _, err := asker.Classify(ctx, "m", p); return err })

		moreEvents()
		says(t, r.Margin("model", "promote", "trial", "m"), "m: promoted", "to undo this: margin model rollback m")
		moreEvents()
		events := backlog + stopEvents()
		labelled := int64(events - (events+9)/10)
		awaitSeen(t, r.URL, "trial", labelled)
		awaitSeen(t, r.URL, "m", labelled)
		if got, want := info(t, r.Daemon, "m"), info(t, r.Daemon, "trial"); got.Digest != want.Digest {
			t.Errorf("m has %v and trial %v, with other digests", got.Features, want.Features)
		}

		// What is learned by request before the rebuild is lost, and what comes during it is kept.
		learn := func(ctx context.Context, _ int) error {
			_, err := teacher.Learn(ctx, "m", p.Labelled("true"))
			return err
		}
		moreLearns, stopLearns := nonstop(t, learn)
		moreLearns()
		says(t, r.Try("model", "promote", "m", "m").Stderr, "another model")
		says(t, r.Try("model", "rebuild", "m").Stderr, "from elsewhere", "--force")
		began, err := c.Rebuild(t.Context(), "m", wire.RebuildRequest{Force: true})
		testenv.Must(t, err)
		_, err = c.AwaitRebuild(t.Context(), "m", nil)
		testenv.Must(t, err)
		moreLearns()
		awaitSeen(t, r.URL, "m", labelled+int64(stopLearns())-(began.Seen-labelled))
		if got := info(t, r.Daemon, "m").Features; len(got) != 1 {
			t.Errorf("the config names one feature, and the model has %v", got)
		}

		moreLearns, stopLearns = nonstop(t, learn)
		moreLearns()
		says(t, r.Margin("model", "promote", "trial", "m"), "m: promoted")
		moreLearns()
		stopLearns()
		last := briefOf(t, teacher, "m")
		if last.FeatureCount != 2 || last.Seen <= labelled {
			t.Errorf("after a promote among learns, m has %d features and has seen %d", last.FeatureCount, last.Seen)
		}
		if len(daemons) > 1 {
			agree(t, teacher, len(daemons), last.Seen)
		}

		// Event 0 came before any class.
		ids := map[string]bool{}
		for len(ids) < (events+9)/10-1 {
			msg, err := answers.NextMsg(testenv.Patience)
			testenv.Must(t, err)
			ids[msg.Header.Get(wire.HeaderID)] = true
		}
		if n, _, _ := answers.Pending(); n > 0 && len(daemons) == 1 {
			t.Errorf("%d more answers came", n)
		}
	})
}

func TestAPromoteAndARebuildSurviveKills(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, r *sourceRig, daemons []*testenv.Daemon) {
		const skipped = 100
		events := sized(2000, 6000, 200_000)
		labelled := int64(events) * 9 / 10
		killAll := func() {
			for _, d := range daemons {
				d.Kill()
			}
			for _, d := range daemons {
				d.Start()
			}
		}
		for range events / 2000 {
			r.publish("orders.new", 2000, liveEvent)
		}
		r.publish("orders.wrong", skipped, func(int) string { return `{"a":1,"b":1,"label":"wrong"}` })
		for _, d := range daemons {
			d.Start()
		}
		c := connect(t, r.URL)
		testenv.Eventually(t, "a point", func() bool { return briefOf(t, c, "trial").Seen > 0 })
		r.Margin("model", "promote", "trial", "m")
		killAll()
		awaitSeen(t, r.URL, "trial", labelled+skipped)
		awaitSeen(t, r.URL, "m", labelled+skipped)
		if got, want := info(t, r.Daemon, "m"), info(t, r.Daemon, "trial"); got.Digest != want.Digest || daemonStatus(t, r.Daemon).Rejected > 0 {
			t.Errorf("after a restart m has %v, and the log is:\n%s", got.Features, r.Output())
		}
		r.Margin("model", "snapshot", "trial") // which waits for its commit, since the next config would not make it again

		// The new spec is refused at first, and fresh reads what the rebuild is to.
		const table = "preset = 'tracking'\nfields.b = 'category'\nsource.stream = 'ORDERS'\n"
		testenv.Must(t, os.WriteFile(r.Args[len(r.Args)-1], []byte("[models.m]\n"+table+"[models.fresh]\n"+table+"source.subject = 'orders.new'"), 0o600))
		killAll()
		r.Await("would discard")
		says(t, r.Margin("model", "rebuild", "m", "--skip", fmt.Sprint(events+1, "-", events+skipped), "--no-wait"), "m: rebuilding")
		testenv.Eventually(t, "some progress", func() bool {
			p := briefOf(t, c, "m").Rebuild
			return p == nil || p.At > uint64(events)/4
		})
		killAll()
		got, err := c.AwaitRebuild(t.Context(), "m", nil)
		testenv.Must(t, err)
		awaitSeen(t, r.URL, "fresh", labelled)
		want := info(t, r.Daemon, "fresh").Digest
		if got.Digest != want {
			t.Errorf("the rebuilt model has seen %d, and has another digest", got.Seen)
		}

		testenv.Must(t, r.stream.Purge(t.Context(), jetstream.WithPurgeKeep(skipped+10)))
		says(t, r.Try("model", "rebuild", "m").Stderr, "no longer has its start")
		testenv.Must(t, r.stream.DeleteMsg(t.Context(), uint64(events+skipped))) // the new model never gets the old one's last message
		says(t, r.Margin("model", "rebuild", "m", "--force"), "m: rebuilt, with 9 points seen")
		says(t, r.Try("model", "rebuild", "trial").Stderr, "no source stream")
	})
}
