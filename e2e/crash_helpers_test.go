package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

var (
	killCount = flag.Int("kills", 20, "how often the crash test kills the daemon")
	crashSeed = flag.Uint64("seed", 1, "the seed of the moments at which it does")
	longRun   = flag.Bool("long", false, "run the floods, outages and limits at full size")
)

// sized picks the size of a test: full with -long, and least under the race detector.
func sized[T any](race, usual, long T) T {
	switch {
	case *longRun:
		return long
	case testenv.Race:
		return race
	}
	return usual
}

// nthPoint returns point n of an endless noisy stream, in which every point
// changes the digest, and so does their order.
func nthPoint(n int) point.Point {
	r := rand.New(rand.NewPCG(uint64(n), 99))
	a, b := float64(r.IntN(2001)-1000)/100, float64(r.IntN(2001)-1000)/100
	return point.Vector(a, b).Labelled(strconv.FormatBool(a-2*b+4*r.NormFloat64() > 1))
}

func pointRun(first, count int) (points []point.Point) {
	for n := range count {
		points = append(points, nthPoint(first+n))
	}
	return points
}

// rowRun is [pointRun] as CSV.
func rowRun(first, count int) string {
	var rows strings.Builder
	for _, p := range pointRun(first, count) {
		fmt.Fprintf(&rows, "%g,%g,%s\n", p.Values[0], p.Values[1], p.Label)
	}
	return rows.String()
}

// learnUntilAnswered is the retry loop that the manual asks of a stock NATS client.
func learnUntilAnswered(conn *nats.Conn, model, id, rows string) error {
	msg := &nats.Msg{Subject: wire.DefaultPrefix.Learn(model), Data: []byte(rows), Header: nats.Header{wire.HeaderID: {id}}}
	for end := time.Now().Add(testenv.Patience + outageLength()); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		reply, err := conn.RequestMsg(msg, 100*time.Millisecond)
		if err != nil || reply.Header.Get(micro.ErrorCodeHeader) == "503" {
			continue
		}
		if reply.Header.Get(micro.ErrorCodeHeader) != "" {
			return fmt.Errorf("refused: %s", reply.Data)
		}
		return nil
	}
	return fmt.Errorf("%s had no answer", id)
}

// A teacher sends the stream's points in order, a batch at a time, and retries.
type teacher struct {
	model string
	batch int
	// teach sends the batch that starts at first, and finish waits for all answers.
	teach  func(first int) error
	finish func() error
	// acked counts the points that were acknowledged.
	acked atomic.Int64
}

// A faculty is every kind of teacher at work. Each has a model of its own,
// except for those that share the model "shared".
type faculty struct {
	teachers []*teacher
	stop     atomic.Bool
	working  sync.WaitGroup
}

func startFaculty(t *testing.T, url string) *faculty {
	t.Helper()
	f := &faculty{}
	for i, model := range []string{"raw", "shared", "shared", "shared"} {
		conn, batch := testenv.Connect(t, url), 1+7*i
		f.teachers = append(f.teachers, &teacher{model: model, batch: batch, teach: func(first int) error {
			return learnUntilAnswered(conn, model, fmt.Sprint(i, "-", first), rowRun(first, batch))
		}})
	}
	c := patientClient(t, url)
	writer, err := c.NewWriter(t.Context(), "writer")
	testenv.Must(t, err)
	f.teachers = append(f.teachers,
		&teacher{model: "client", batch: 5, teach: func(first int) error {
			_, err := c.Learn(t.Context(), "client", pointRun(first, 5)...)
			return err
		}},
		&teacher{model: "writer", batch: 200, finish: writer.Close, teach: func(first int) error {
			// Several messages, so that a kill finds some in flight.
			for n := first; n < first+200; n += 20 {
				if err := writer.WriteMessage(rowsMessage(n, 20)); err != nil {
					return err
				}
			}
			return writer.Flush()
		}})
	for _, teacher := range f.teachers {
		testenv.Must(t, teacher.next())
		f.working.Go(func() { teacher.work(t, &f.stop) })
	}
	t.Cleanup(func() { f.stop.Store(true); f.working.Wait() })
	return f
}

func (tr *teacher) next() error {
	err := tr.teach(int(tr.acked.Load()))
	if err == nil {
		tr.acked.Add(int64(tr.batch))
	}
	return err
}

func (tr *teacher) work(t *testing.T, stop *atomic.Bool) {
	var err error
	for err == nil && !stop.Load() {
		err = tr.next()
	}
	if err == nil && tr.finish != nil {
		err = tr.finish()
	}
	if err != nil {
		t.Errorf("the teacher of %s: %v", tr.model, err)
	}
}

// acked returns the points acknowledged so far, by model.
func (f *faculty) acked() map[string]int64 {
	counts := map[string]int64{}
	for _, teacher := range f.teachers {
		counts[teacher.model] += teacher.acked.Load()
	}
	return counts
}

// awaitProgress waits until each of the models has had another batch acknowledged.
func (f *faculty) awaitProgress(t *testing.T, models ...string) {
	t.Helper()
	before := f.acked()
	for _, model := range models {
		testenv.Eventually(t, "progress of "+model, func() bool { return f.acked()[model] > before[model] || t.Failed() })
	}
}

var facultyModels = []string{"raw", "shared", "client", "writer"}

// verify stops the teachers, and checks that each point was learned once and in order.
func (f *faculty) verify(t *testing.T, d *testenv.Daemon) {
	t.Helper()
	f.stop.Store(true)
	f.working.Wait()
	acked := f.acked()
	t.Logf("points acknowledged: %v", acked)
	if seen := info(t, d, "shared").Seen; seen != acked["shared"] {
		t.Errorf("shared has seen %d, and %d were acknowledged", seen, acked["shared"])
	}
	calm := testenv.StartDaemon(t)
	for _, model := range []string{"raw", "client", "writer"} {
		teachRun(t, calm, model, int(acked[model]))
		sameModel(t, info(t, d, model), info(t, calm, model))
	}
}

// teachRun teaches the stream's first points.
func teachRun(t *testing.T, d *testenv.Daemon, model string, count int) {
	t.Helper()
	writer, err := connect(t, d.URL).NewWriter(t.Context(), model)
	testenv.Must(t, err)
	for n := 0; n < count; n += 5000 {
		testenv.Must(t, writer.WriteMessage(rowsMessage(n, min(5000, count-n))))
	}
	testenv.Must(t, writer.Close())
}

func sameModel(t *testing.T, got, want wire.Info) {
	t.Helper()
	if got.Seen != want.Seen || got.Digest != want.Digest {
		t.Errorf("%s has seen %d with the digest %s, want %d with %s", got.Model, got.Seen, got.Digest, want.Seen, want.Digest)
	}
}
