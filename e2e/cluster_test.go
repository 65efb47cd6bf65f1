package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
)

// clusterConfigs returns the shipped cluster's config files on free ports, and its clients' addresses.
func clusterConfigs(t *testing.T) (files, addresses []string) {
	t.Helper()
	var pairs []string
	for n := range 3 {
		addresses = append(addresses, testenv.FreeAddress(t))
		pairs = append(pairs, fmt.Sprint("127.0.0.1:", 4222+n), addresses[n], fmt.Sprint("127.0.0.1:", 6222+n), testenv.FreeAddress(t))
	}
	for n := range 3 {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), "configs", fmt.Sprintf("cluster-%d.conf", n+1)))
		testenv.Must(t, err)
		files = append(files, testenv.File(t, "nats.conf", strings.NewReplacer(pairs...).Replace(string(text))))
	}
	return files, addresses
}

// steadyLoad learns and classifies without a break, and notes the longest wait of each.
type steadyLoad struct {
	learned, answered         atomic.Int64
	learnPause, classifyPause time.Duration
	stop                      func()
}

func startLoad(t *testing.T, c *client.Client) *steadyLoad {
	l := new(steadyLoad)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	repeat := func(count *atomic.Int64, longest *time.Duration, work func(n int64) error) {
		for ticks := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-ticks {
			start := time.Now()
			if err := work(count.Load()); err != nil {
				t.Errorf("a retrying client failed: %v", err)
				return
			}
			*longest = max(*longest, time.Since(start))
			count.Add(1)
		}
	}
	running.Go(func() {
		repeat(&l.learned, &l.learnPause, func(n int64) error {
			got, err := c.Learn(t.Context(), "m", point.Vector(float64(n%2), float64(n%7)).Labelled(fmt.Sprint(n%2)))
			if err == nil && got.Seen != n+1 {
				return fmt.Errorf("learn number %d has seen %d", n+1, got.Seen)
			}
			return err
		})
	})
	testenv.Eventually(t, "the first learn", func() bool { return l.learned.Load() > 0 })
	running.Go(func() {
		repeat(&l.answered, &l.classifyPause, func(int64) error {
			acknowledged := l.learned.Load()
			got, err := c.Classify(t.Context(), "m", point.Vector(1, 1))
			if err == nil && got.Seen < acknowledged {
				return fmt.Errorf("an answer has seen %d of %d acknowledged points", got.Seen, acknowledged)
			}
			return err
		})
	})
	l.stop = func() { cancel(); running.Wait() }
	t.Cleanup(l.stop)
	return l
}

// progress waits until both kinds of request have been served many times more.
func (l *steadyLoad) progress(t *testing.T, after string) {
	t.Helper()
	learned, answered := l.learned.Load(), l.answered.Load()
	testenv.Eventually(t, "work to go on after "+after, func() bool {
		return t.Failed() || l.learned.Load() > learned+30 && l.answered.Load() > answered+30
	})
}

// awaitCopies waits until all three servers hold the whole stream.
func awaitCopies(t *testing.T, js jetstream.JetStream) {
	t.Helper()
	testenv.Eventually(t, "three current copies of the stream", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		stream, err := js.Stream(ctx, entriesStream)
		if err != nil {
			return false
		}
		others := stream.CachedInfo().Cluster.Replicas
		return len(others) == 2 && others[0].Current && others[1].Current && max(others[0].Active, others[1].Active) < time.Second
	})
}

func TestNoSingleMachineMatters(t *testing.T) {
	t.Parallel()
	files, addresses := clusterConfigs(t)
	var servers []*testenv.NATS
	for i, file := range files {
		host, port, _ := strings.Cut(addresses[i], ":")
		servers = append(servers, testenv.StartNATS(t, "-c", file, "-sd", t.TempDir(), "-a", host, "-p", port))
	}
	urls := strings.Join(addresses, ",")
	var daemons []*testenv.Daemon
	for range 3 {
		daemons = append(daemons, testenv.StartDaemon(t, "--server", urls, "--replicated"))
	}
	js, err := jetstream.New(testenv.Connect(t, urls, nats.PingInterval(time.Second)))
	testenv.Must(t, err)
	c := connect(t, urls)
	load := startLoad(t, c)

	for i, d := range daemons {
		d.Kill()
		load.progress(t, fmt.Sprint("killing daemon ", i))
		d.Start()
	}
	// The last to be killed is whichever leads the stream by then.
	for _, i := range []int{0, 1, 2, -1} {
		if awaitCopies(t, js); i < 0 {
			i = streamLeader(t, js)
		}
		servers[i].Kill()
		load.progress(t, fmt.Sprint("killing server ", i))
		servers[i].Start()
	}
	awaitCopies(t, js)
	cut := servers[streamLeader(t, js)]
	cut.Signal(syscall.SIGSTOP) // its connections stay open, and nothing comes through them
	load.progress(t, "cutting the leader off")
	cut.Signal(syscall.SIGCONT)
	load.progress(t, "its return")

	load.stop()
	agree(t, c, 3, load.learned.Load())
	t.Logf("%d learns and %d answers; the longest pause of a learn was %s, and of a classify %s",
		load.learned.Load(), load.answered.Load(), load.learnPause, load.classifyPause)
}

func streamLeader(t *testing.T, js jetstream.JetStream) (index int) {
	t.Helper()
	stream, err := js.Stream(t.Context(), entriesStream)
	testenv.Must(t, err)
	_, err = fmt.Sscanf(stream.CachedInfo().Cluster.Leader, "margin-%d", &index)
	testenv.Must(t, err)
	return index - 1
}

// startOwnCluster starts three daemons whose own servers form a cluster.
func startOwnCluster(t *testing.T) (daemons []*testenv.Daemon) {
	t.Helper()
	files, addresses := clusterConfigs(t)
	for i, file := range files {
		d := testenv.NewDaemon(t, "--replicated", "--nats-config", file)
		d.URL = "nats://" + addresses[i]
		d.Launch()
		daemons = append(daemons, d)
	}
	for _, d := range daemons {
		d.Await(testenv.Ready)
	}
	return daemons
}

func TestDaemonsFormTheClusterThemselves(t *testing.T) {
	t.Parallel()
	daemons := startOwnCluster(t)
	c := connect(t, daemons[0].URL+","+daemons[1].URL+","+daemons[2].URL)
	load := startLoad(t, c)
	daemons[0].Kill()
	load.progress(t, "killing a daemon with its server")
	daemons[0].Start()
	load.stop()
	agree(t, c, 3, load.learned.Load())
}
