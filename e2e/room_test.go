package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// startCrowd returns a daemon whose model m reads ORDERS, and has a point waiting.
func startCrowd(t *testing.T) (*sourceRig, *nats.Conn) {
	t.Helper()
	if !*longRun {
		t.Skip("takes gigabytes; pass -long")
	}
	r := newSourceRig(t, jetstream.StreamConfig{}, "source.stream = 'ORDERS'\nremember = {for = '72h', otherwise = 'c0'}")
	r.Start()
	r.publish("orders.new", 1000, labelledEvent)
	r.publish("orders.new", 1, func(int) string { return `{"id":"waits","total":5}` })
	awaitSeen(t, r.URL, "m", 1000)
	return r, r.Conn()
}

// checkUndisturbed checks that m's point still waits, and that its source is read.
func checkUndisturbed(t *testing.T, r *sourceRig, seen int64) {
	t.Helper()
	r.publish("orders.new", 10, labelledEvent)
	awaitSeen(t, r.URL, "m", seen+10)
	testenv.Eventually(t, "readiness", func() bool { return daemonStatus(t, r.Daemon).Problem == "" })
	if got := info(t, r.Daemon, "m"); got.Waiting != 1 {
		t.Errorf("%d points wait", got.Waiting)
	}
}

func TestRoomForThousandsOfWindows(t *testing.T) {
	r, conn := startCrowd(t)
	random := rand.New(rand.NewPCG(1, 1))
	var rows strings.Builder
	for i := range 2000 {
		for range 64 {
			fmt.Fprint(&rows, random.IntN(90)+5*(i%2), ",")
		}
		fmt.Fprintln(&rows, i%2)
	}
	const models = 3000
	for n := range models {
		if reply := request(t, conn, fmt.Sprint("margin.learn.w", n), rows.String()); reply.Header.Get(micro.ErrorCodeHeader) != "" {
			t.Fatalf("model %d: %s", n, reply.Data)
		}
	}
	checkUndisturbed(t, r, 1000)
	first := info(t, r.Daemon, "w0")
	says(t, fmt.Sprint(first.Notes), "the window holds")
	if last := info(t, r.Daemon, fmt.Sprint("w", models-1)); last.Digest != first.Digest {
		t.Error("the last model learned the same points differently from the first")
	}
	t.Log(first.Notes)
	checkPeakMemory(t, r.Daemon, 10240) // with the pages of the mapped file
}

func TestRoomForHundredsOfFullTablesOfIDs(t *testing.T) {
	r, conn := startCrowd(t)
	const models = 500
	msg := &nats.Msg{Data: []byte("1,a"), Header: nats.Header{}}
	for n := range models {
		msg.Subject = fmt.Sprint("margin.learn.i", n)
		for id := range wire.RecentIDs {
			msg.Header.Set(wire.HeaderID, fmt.Sprint(id))
			testenv.Must(t, conn.PublishMsg(msg))
		}
		if got := answer[wire.Learned](t, request(t, conn, msg.Subject, "1,a")); got.Seen != wire.RecentIDs+1 {
			t.Fatalf("got %+v", got)
		}
	}
	checkUndisturbed(t, r, 1000)
	if got := answer[wire.Learned](t, request(t, conn, "margin.learn.i0", "1,a", wire.HeaderID, "0")); !got.Duplicate {
		t.Error("the first id was forgotten")
	}
	checkPeakMemory(t, r.Daemon, 8192)
}

func TestRoomThatRunsOutHoldsASourceUntilItIsFreed(t *testing.T) {
	r, conn := startCrowd(t)
	filled := 0
	for _, columns := range []int{online.MaxColumns, 4096, 64} {
		rows := numbered(strings.Repeat("1,", columns)+"%d\n", 4)
		for request(t, conn, fmt.Sprint("margin.learn.f", filled), rows).Header.Get(micro.ErrorCodeHeader) == "" {
			filled++
		}
		says(t, pageText(t, r.Daemon, "/readyz"), "503", "together")
	}
	r.publish("orders.new", 1, func(int) string { return numbered(`{"total":1,"label":"new%d"}`+"\n", 200) })
	r.publish("orders.new", 3000, labelledEvent)
	testenv.Eventually(t, "the source to wait", func() bool { return strings.Contains(daemonStatus(t, r.Daemon).Problem, "skips nothing") })
	says(t, r.Try("status").Stdout, "skips nothing")
	awaitSeen(t, r.URL, "m", 1000)
	for n := range 3 {
		request(t, conn, fmt.Sprint("margin.model.delete.f", n), "")
	}
	checkUndisturbed(t, r, 4200)
}
