package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// startCapped starts a daemon that dies if its heap passes the cap.
func startCapped(t *testing.T, capMiB int) *testenv.Daemon {
	t.Helper()
	d := testenv.StartDaemon(t)
	if !testenv.Race { // whose shadow memory would count
		limitProcess(t, d.Process, fmt.Sprint("--data=", capMiB<<20))
	}
	return d
}

func numbered(format string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

func TestLimitsHoldAtTheirEdgeUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	d := startCapped(t, 512)
	conn, repeat := d.Conn(nats.NoReconnect()), strings.Repeat
	for name, c := range map[string]struct {
		limit int
		body  func(n int) string
	}{
		"message": {wire.MaxMessage, func(n int) string { return "1,2,a" + repeat("\n", n-5) }},
		"columns": {online.MaxColumns, func(n int) string { return repeat("1,", n) + "a" }},
		"nesting": {point.MaxDepth, func(n int) string { return `{"label":1,"a":` + repeat(`{"a":`, n-1) + "1" + repeat("}", n) }},
		"label":   {online.MaxLabel, func(n int) string { return `{"a":1,"label":"` + repeat("l", n) + `"}` }},
		"field":   {point.MaxName, func(n int) string { return `{"` + repeat("f", n) + `":1,"label":1}` }},
		"id":      {point.MaxID, func(n int) string { return `{"a":1,"label":1,"id":` + repeat("1", n) + `}` }},
		"classes": {online.MaxClasses, func(n int) string { return numbered(`{"a":1,"label":%d}`+"\n", n) }},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, request(t, conn, "margin.learn."+name, c.body(c.limit+1)), 413)
			refused(t, request(t, conn, "margin.model.info."+name, ""), 404)
			answer[wire.Learned](t, request(t, conn, "margin.learn."+name, c.body(c.limit)))
		})
	}
	answer[wire.Learned](t, request(t, conn, "margin.learn."+repeat("m", wire.MaxName), "1,2,a", wire.HeaderID, repeat("i", wire.MaxHeader)))
	refused(t, request(t, conn, "margin.learn."+repeat("m", wire.MaxName+1), "1,2,a"), 413, "model name")
	refused(t, request(t, conn, "margin.learn.m", "1,2,a", wire.HeaderID, repeat("i", wire.MaxHeader+1)), 413, wire.HeaderID)
	refused(t, request(t, conn, "margin.classify.id", repeat(" ", wire.MaxMessage+1)), 413)
	refused(t, request(t, conn, "margin.model.define.m", repeat(" ", wire.MaxSpec+1)), 413, "spec")
	checkPeakMemory(t, d, 512)
}

func TestLargestBadMessagesAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	d := startCapped(t, 1024)
	conn, repeat := d.Conn(nats.NoReconnect()), strings.Repeat
	const size = wire.MaxMessage - 100
	for name, body := range map[string]string{
		"arrays":   `{"a":` + repeat("[", size),
		"objects":  repeat(`{"a":`, size/5),
		"vector":   `{"label":1,"x":[` + repeat("1,", size/2) + "1]}",
		"row":      repeat("1,", size/2) + "a",
		"features": `{"label":1,"a":[` + repeat(`"a",`, point.MaxFeatures) + `"a"]}`,
		"paths":    `{"label":1,"` + repeat("p", 1000) + `":[` + repeat("1,", 1_000_000) + "1]}",
		"label":    `{"a":1,"label":"` + repeat("l", size) + `"}`,
		"product":  numbered(`{"a":1,"label":%d}`+"\n", online.MaxClasses) + "{" + numbered(`"f%d":1.5,`, 60_000) + `"label":1}`,
		"classes":  numbered("1,%d\n", sized(50_000, 500_000, 500_000)),
	} {
		t.Run(name, func(t *testing.T) { refused(t, request(t, conn, "margin.learn."+name, body), 413) })
	}
	checkPeakMemory(t, d, 1024)
}

func TestModelPastItsSizeIsRefusedBeforeItIsMade(t *testing.T) {
	t.Parallel()
	d := startCapped(t, 512)
	classes := strings.TrimSuffix(numbered("%d,", online.MaxClasses), ",")
	conn := d.Conn(nats.NoReconnect())
	answer[wire.Changed](t, request(t, conn, "margin.model.define.m", `{"classes":[`+classes+`]}`))
	refused(t, request(t, conn, "margin.learn.m", strings.Repeat("1,", online.MaxColumns)+"1"), 413, "one model may take")
	answer[wire.Learned](t, request(t, conn, "margin.learn.m", "1,2,1"))
}

func TestLargestGoodMessageUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	if testenv.Race {
		t.Skip("the race detector multiplies its memory")
	}
	const mostPoints = 1 << 20
	d, rows := startCapped(t, 1024), strings.Repeat("1,a\n2,b\n", mostPoints/2)
	conn := d.Conn(nats.NoReconnect())
	refused(t, request(t, conn, "margin.learn.m", rows+rows), 413, "1048576")
	if got := answer[wire.Learned](t, request(t, conn, "margin.learn.m", rows)); got.Seen != mostPoints {
		t.Errorf("got %+v", got)
	}
	checkPeakMemory(t, d, 1024)
}

func TestLimitsOnAllModelsTogether(t *testing.T) {
	if !*longRun {
		t.Skip("takes gigabytes; pass -long")
	}
	t.Run("count", func(t *testing.T) {
		d := startCapped(t, 4096)
		conn := d.Conn(nats.NoReconnect())
		for n := range wire.MaxModels - 1 {
			testenv.Must(t, conn.Publish(fmt.Sprint("margin.learn.m", n), []byte("1,2,a")))
		}
		answer[wire.Learned](t, request(t, conn, "margin.learn.last", "1,2,a"))
		refused(t, request(t, conn, "margin.learn.more", "1,2,a"), 413, "100000 models")
		answer[wire.Learned](t, request(t, conn, "margin.learn.last", "1,2,b"))
		checkPeakMemory(t, d, 4096)
	})
	t.Run("size", func(t *testing.T) {
		d := startCapped(t, 6144)
		conn, rows := d.Conn(nats.NoReconnect()), numbered(strings.Repeat("1,", online.MaxColumns)+"%d\n", 20)
		for n := 0; ; n++ {
			if reply := request(t, conn, fmt.Sprint("margin.learn.m", n), rows); reply.Header.Get(micro.ErrorCodeHeader) != "" {
				refused(t, reply, 413, "together")
				t.Logf("%d models fit", n)
				break
			}
		}
		answer[wire.Learned](t, request(t, conn, "margin.learn.m0", rows))
		checkPeakMemory(t, d, 8192) // with the pages of the mapped file
	})
}

// JSON cannot spell NaN or infinity, so a reply that parses holds neither.
func TestWildValuesLeaveWeightsAndAnswersFinite(t *testing.T) {
	t.Parallel()
	d, r := testenv.StartDaemon(t), rand.New(rand.NewPCG(*crashSeed, 2))
	conn := d.Conn(nats.NoReconnect())
	wild := []string{"0", "-0", "1", "-3", "5e-324", "1e-160", "1e154", "-1e200", "1.7976931348623157e308", "-1.7976931348623157e308", "null"}
	value := func() string { return wild[r.IntN(len(wild))] }
	digests := map[string]string{}
	for _, preset := range []string{"default", "textbook", "nonlinear"} {
		d.Margin("model", "define", preset, "--preset", preset)
		for range 20 {
			var points strings.Builder
			for range 30 {
				fmt.Fprintf(&points, `{"x":[%s,%s],"label":%d,"importance":%s}`+"\n", value(), value(), r.IntN(3), []string{"1", "0", "1e308", "1e-300"}[r.IntN(4)])
			}
			answer[wire.Learned](t, request(t, conn, "margin.learn."+preset, points.String()+`{"x":[1,2],"label":1}`))
			for learner := range answer[wire.Info](t, request(t, conn, "margin.model.info."+preset, "")).Learners {
				for _, explain := range []string{"true", "false"} {
					reply := request(t, conn, "margin.classify."+preset, points.String(), wire.HeaderLearner, string(learner), wire.HeaderExplain, explain)
					for _, a := range answer[struct{ Results []wire.Answer }](t, reply).Results {
						if a.Probability <= 0 || a.Probability > 1 {
							t.Fatalf("%s of %s answers %+v", learner, preset, a)
						}
					}
				}
			}
		}
		for _, verb := range []string{"support", "plot", "export"} {
			if reply := request(t, conn, "margin.model."+verb+"."+preset, ""); reply.Header.Get(micro.ErrorCodeHeader) == "500" {
				t.Errorf("%s of %s: %s", verb, preset, reply.Data)
			}
		}
		digests[preset] = info(t, d, preset).Digest
	}
	d.Kill()
	d.Start()
	for preset, want := range digests {
		if got := info(t, d, preset).Digest; got != want {
			t.Errorf("%s has the digest %s after a restart, want %s", preset, got, want)
		}
	}
}
