package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// memoryMiB reads a line of a process's status: VmHWM is its peak, and RssAnon its heap now.
func memoryMiB(t *testing.T, p *testenv.Process, name string) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		testenv.Absent(t, "/proc")
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	testenv.Must(t, err)
	return kib >> 10
}

func checkPeakMemory(t *testing.T, d *testenv.Daemon, limitMiB int) {
	t.Helper()
	peak := memoryMiB(t, d.Process, "VmHWM")
	if t.Logf("peak memory %d MiB", peak); peak > limitMiB && !testenv.Race {
		t.Errorf("want at most %d MiB", limitMiB)
	}
}

// floodFromEight sends one point a message at full speed, and classifies until all are in.
// The flood goes on past total until a classify has been answered in the midst of it.
func floodFromEight(t *testing.T, d *testenv.Daemon, total int) {
	t.Helper()
	teachRun(t, d, "m", 100)
	var bodies [][]byte
	for _, p := range pointRun(0, 1000) {
		bodies = append(bodies, fmt.Appendf(nil, `{"x":[%g,%g],"label":%s}`, p.Values[0], p.Values[1], p.Label))
	}
	asker := d.Conn()
	var sent, during atomic.Int64
	var publishers sync.WaitGroup
	for range 8 {
		conn := d.Conn(nats.NoReconnect())
		publishers.Go(func() {
			var err error
			n := 0
			for ; (n < total/8 || during.Load() == 0) && err == nil; n++ {
				err = conn.Publish("margin.learn.m", bodies[n%len(bodies)])
			}
			if sent.Add(int64(n)); err == nil {
				_, err = conn.Request("margin.learn.m", bodies[0], testenv.Patience)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	done := make(chan struct{})
	go func() { publishers.Wait(); close(done) }()
	for flooding := true; flooding; {
		if seen := answer[wire.Answer](t, request(t, asker, "margin.classify.m", "[1,2]")).Seen; seen > 100 && (seen < int64(total) || during.Load() == 0) {
			during.Add(1)
		}
		select {
		case <-done:
			flooding = false
		case <-time.After(time.Millisecond):
		}
	}
	status, want := soleStatus(t, d), 100+sent.Load()+8
	if t.Logf("%d points, and %d answers meanwhile", sent.Load(), during.Load()); during.Load() == 0 || status.Lost+status.Gaps+status.Rejected > 0 {
		t.Errorf("the status is %+v", status)
	}
	checkPeakMemory(t, d, 200)
	d.Kill()
	d.Start()
	if seen := info(t, d, "m").Seen; seen != want {
		t.Errorf("seen %d, want %d", seen, want)
	}
}

func TestFloodLosesNothing(t *testing.T) {
	t.Parallel()
	floodFromEight(t, testenv.StartDaemon(t), sized(80_000, 1_200_000, 10_000_000))
}

func TestFloodOnSlowDiskLosesNothing(t *testing.T) {
	t.Parallel()
	d := testenv.NewDaemon(t)
	startOnSlowDisk(t, d, 250*time.Millisecond)
	floodFromEight(t, d, sized(80_000, 800_000, 10_000_000))
}

// Each request's answer waits for a commit, and must not pile up while the disk stalls.
func TestFloodOfRequestsOnSlowDiskStaysBounded(t *testing.T) {
	t.Parallel()
	const total = 250_000
	d := testenv.StartDaemon(t)
	conn, c := d.Conn(nats.NoReconnect(), nats.FlusherTimeout(testenv.Patience)), connect(t, d.URL)
	mend := injectFault(t, d, "fdatasync", "delay_enter=300s")
	sent := make(chan error)
	go func() {
		var err error
		for n := 0; n < total && err == nil; n++ {
			err = conn.PublishRequest("margin.learn.m", "_INBOX.nobody", []byte("1,2,a"))
		}
		sent <- err
	}()
	var last wire.Status
	still := 0
	testenv.Eventually(t, "learning to stop", func() bool {
		daemons, err := c.Status(t.Context())
		testenv.Must(t, err)
		if still++; daemons[0].Learned != last.Learned || last.Learned == 0 {
			still = 0
		}
		last = daemons[0]
		return last.Learned == total || last.Backlog > 0 && still > 20
	})
	if last.Learned == total {
		t.Error("the daemon took every request while it could answer none")
	}
	answer[wire.Answer](t, request(t, d.Conn(), "margin.classify.m", "[1,2]"))
	mend()
	testenv.Must(t, <-sent)
	if got := answer[wire.Learned](t, request(t, conn, "margin.learn.m", "1,2,a")); got.Seen != total+1 {
		t.Errorf("got %+v", got)
	}
}

func TestFloodOfLargeMessagesStaysBounded(t *testing.T) {
	t.Parallel()
	const rows = 50_000
	d, each, body := testenv.StartDaemon(t), sized(1, 4, 100), []byte(rowRun(0, rows)+strings.Repeat(" ", 4<<20))
	var publishers sync.WaitGroup
	for range 8 {
		conn := d.Conn(nats.NoReconnect())
		publishers.Go(func() {
			for range each {
				if err := conn.Publish("margin.learn.m", body); err != nil {
					t.Error(err)
				}
			}
			if _, err := conn.Request("margin.learn.m", []byte("1,2,true"), testenv.Patience); err != nil {
				t.Error(err)
			}
		})
	}
	publishers.Wait()
	checkPeakMemory(t, d, 400)
	if seen, want := info(t, d, "m").Seen, int64(8*(each*rows+1)); seen != want {
		t.Errorf("seen %d, want %d", seen, want)
	}
}

// Such a publisher is gone while most of its points still wait in the socket.
func TestPublisherThatHangsUpAtOnceLosesNothing(t *testing.T) {
	t.Parallel()
	d, rows := testenv.StartDaemon(t), []byte(rowRun(0, 1000))
	d.Margin("model", "define", "m", "--preset", "nonlinear")
	count := sized(20, 600, 2000)
	conn := d.Conn(nats.NoReconnect())
	for range count {
		testenv.Must(t, conn.Publish("margin.learn.m", rows))
	}
	conn.Close()
	c := connect(t, d.URL)
	testenv.Eventually(t, "every point", func() bool { return seenBy(t, c)["m"] == int64(1000*count) })
}

func TestFloodOfQuestionsLeavesTheServiceUp(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	teachRun(t, d, "m", 100)
	conn, rows := d.Conn(nats.NoReconnect()), []byte(rowRun(0, 200))
	for range sized(500, 30_000, 300_000) {
		testenv.Must(t, conn.PublishRequest("margin.classify.m", "_INBOX.nobody", rows))
	}
	testenv.Must(t, conn.FlushTimeout(testenv.Patience))
	c := connect(t, d.URL)
	_, err := c.Classify(t.Context(), "m", nthPoint(0))
	testenv.Must(t, err)
	checkPeakMemory(t, d, 700)
}

func TestEndlessStreamTakesBoundedDiskAndMemory(t *testing.T) {
	t.Parallel()
	const batch, parts = 500, 10
	total := sized(200_000, 2_000_000, 100_000_000)
	d := testenv.StartDaemon(t)
	writer, err := connect(t, d.URL).NewWriter(t.Context(), "m")
	testenv.Must(t, err)
	var frames [][]byte
	for n := range 100 {
		frames = append(frames, (&point.Batch{Points: pointRun(n*batch, batch)}).AppendFrame(nil))
	}
	var heaps []int
	var sizes []int64
	for part := range parts {
		for n := range total / batch / parts {
			testenv.Must(t, writer.WriteMessage(client.Message{Data: frames[(part+n)%len(frames)], Format: point.Binary}))
		}
		testenv.Must(t, writer.Flush())
		heaps, sizes = append(heaps, memoryMiB(t, d.Process, "RssAnon")), append(sizes, dataSize(t, d)>>10)
	}
	testenv.Must(t, writer.Close())
	t.Logf("after each tenth of %d points: heap %v MiB, file %v KiB", total, heaps, sizes)
	// At full size, the ids of the 200,000 messages take 4 MB of the file.
	if limit := sized[int64](1024, 1024, 8192); sizes[parts-1] > limit {
		t.Errorf("the file is past %d KiB", limit)
	}
	checkPeakMemory(t, d, 125) // of which the daemon lets 24 be garbage
	if seen := info(t, d, "m").Seen; seen != int64(total) {
		t.Errorf("seen %d, want %d", seen, total)
	}
}
