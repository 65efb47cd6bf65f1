package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/client"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// deviceFleet publishes the points of many devices, in a random order, for the fleet m.
type deviceFleet struct {
	*sourceRig
	random *rand.Rand
	points [][]string // of each device
	sent   int64
}

func newDeviceFleet(t *testing.T, devices int, args ...string) *deviceFleet {
	r := newSourceRig(t, jetstream.StreamConfig{}, `source = {stream = "ORDERS", subject = "orders.*.new", per = "$1"}`, args...)
	return &deviceFleet{sourceRig: r, random: rand.New(rand.NewPCG(*crashSeed, 7)), points: make([][]string, devices)}
}

func (f *deviceFleet) send(n int) {
	for range n {
		device := int(f.sent)
		if f.sent++; device >= len(f.points) {
			device = f.random.IntN(len(f.points))
		}
		point := fmt.Sprintf(`{"a":%.3f,"b":%.3f,"label":%d}`, f.random.NormFloat64(), f.random.NormFloat64(), f.random.IntN(2))
		f.points[device] = append(f.points[device], point)
		_, err := f.js.PublishAsync(fmt.Sprintf("orders.d%d.new", device), []byte(point))
		if testenv.Must(f.t, err); f.sent%2000 == 0 {
			<-f.js.PublishAsyncComplete()
		}
	}
	<-f.js.PublishAsyncComplete()
}

// awaitSeen waits until the fleet has seen at least n points.
func (f *deviceFleet) awaitSeen(c *client.Client, n int64) {
	testenv.Eventually(f.t, fmt.Sprint(n, " points"), func() bool {
		list, err := c.List(f.t.Context())
		_, fleets := wire.SumFleets(list)
		return err == nil && len(fleets) == 1 && fleets[0].Seen >= n
	})
}

// verify checks that each device's model is the one that its points give when they are sent by name.
func (f *deviceFleet) verify() {
	t, c := f.t, connect(f.t, f.URL)
	f.awaitSeen(c, f.sent)
	plain := testenv.StartDaemon(t)
	conn, byName := plain.Conn(), connect(t, plain.URL)
	for device, points := range f.points {
		testenv.Must(t, conn.Publish(fmt.Sprint("margin.learn.d", device), []byte(strings.Join(points, "\n"))))
	}
	testenv.Eventually(t, "the points by name", func() bool { return daemonStatus(t, plain).Learned == uint64(f.sent) })
	for device, points := range f.points {
		got, err := c.Brief(t.Context(), fmt.Sprint("m-d", device))
		testenv.Must(t, err)
		want, err := byName.Brief(t.Context(), fmt.Sprint("d", device))
		testenv.Must(t, err)
		if got.Seen != int64(len(points)) || got.Digest != want.Digest {
			t.Fatalf("device %d has seen %d of %d points, and has the digest %s, want %s", device, got.Seen, len(points), got.Digest, want.Digest)
		}
	}
	if s := daemonStatus(t, f.Daemon); s.Models != len(f.points)+1 || s.Missed+s.Rejected > 0 {
		t.Errorf("got %+v", s)
	}
}

func TestEachDeviceOfAFleetLearnsExactlyItsOwnPointsThroughKills(t *testing.T) {
	t.Parallel()
	devices, kills := sized(50, 300, 10_000), sized(4, 8, 20)
	f := newDeviceFleet(t, devices)
	c := connect(t, f.Args[len(f.Args)-3])
	for kill := range kills {
		before := f.sent
		f.send(devices/2 + f.random.IntN(3*devices))
		f.Start()
		f.send(f.random.IntN(devices))
		if kill%3 > 0 { // so that some kills come after a commit, and others before
			f.awaitSeen(c, before+f.random.Int64N(f.sent-before)+1)
		}
		f.Kill()
	}
	f.Start()
	f.verify()
	t.Logf("%d devices, %d points, %d kills", devices, f.sent, kills)
}

func TestReplicasAgreeOnAFleet(t *testing.T) {
	t.Parallel()
	devices := sized(30, 100, 10_000)
	f := newDeviceFleet(t, devices, "--replicated")
	both := []*testenv.Daemon{f.Daemon, testenv.NewDaemon(t, f.Args[len(f.Args)-5:]...)}
	both[0].Start()
	both[1].Start()
	c := connect(t, f.URL)
	for round := range 4 {
		f.send(2 * devices)
		both[round%2].Kill()
		f.send(devices)
		both[round%2].Start()
	}
	f.awaitSeen(c, f.sent)
	daemons, agreement, err := c.Compare(t.Context())
	testenv.Must(t, err)
	if len(daemons) != 2 || agreement == nil || !agreement.Agree {
		t.Errorf("got %+v and %+v", daemons, agreement)
	}
	f.verify()
}

func TestAFleetOnASubjectAnswersEachKeyAndFollowsItsTable(t *testing.T) {
	t.Parallel()
	const table = "[models.sensor]\nsource = {subject = 'readings', per = 'device.name', answers = 'alerts.{key}.now'%s}\n%s"
	d, reload := reloadable(t, fmt.Sprintf(table, "", "window = 5"))
	d.Start()
	conn := d.Conn()
	next := listen(t, conn, "alerts.>")
	request(t, conn, "margin.learn.sensor", `{"heat":1,"label":"ok"} {"heat":99,"label":"hot"}`)
	request(t, conn, "margin.learn.sensor-mine", `{"a":1,"label":"x"}`)
	for _, key := range []string{"mine", "pump7", "a.b", "*", ">", "a b", "été", strings.Repeat("k", 200)} {
		testenv.Must(t, conn.Publish("readings", fmt.Appendf(nil, `{"device":{"name":%q},"heat":90}`, key)))
		if key == "mine" {
			continue
		}
		msg := next()
		a, tokens := answer[wire.Answer](t, msg), strings.Split(msg.Subject, ".")
		if a.Key != key || a.Subject != "readings" || a.Seen != 2 || len(tokens) != 3 || strings.ContainsAny(msg.Subject, "*>") {
			t.Errorf("for %q got %s on %s", key, msg.Data, msg.Subject)
		}
		if got := info(t, d, a.Model); got.Fleet != "sensor" || got.Key != key {
			t.Errorf("the model of %q is in %+v", key, got.Membership)
		}
	}
	if s := daemonStatus(t, d); s.Missed != 1 || s.Gaps != 0 {
		t.Errorf("got %+v", s)
	}
	says(t, d.Output(), "is not one that the fleet made")

	list, metrics := d.Margin("model", "list"), pageText(t, d, "/metrics")
	says(t, list, "sensor-mine", "fleet sensor: 7 models")
	says(t, d.Margin("model", "list", "--fleet", "sensor"), "sensor-pump7", "été")
	says(t, d.Margin("model", "info", "sensor-pump7"), "fleet sensor", `"pump7"`)
	says(t, metrics, `margin_fleet_models{fleet="sensor"} 7`, `margin_model_points_seen_total{model="sensor-mine"} 1`)
	if strings.Count(list, "sensor-") != 6 || strings.Count(metrics, `model="sensor-pump7"`) > 1 {
		t.Errorf("the fleet is not summed up in:\n%s\n%s", list, metrics)
	}

	says(t, d.Try("model", "set", "sensor-pump7", "window=1").Stderr, "the config file sets window")
	reload(fmt.Sprintf(table, "", "window = 9"))
	if got := info(t, d, "sensor-pump7"); got.Spec.WindowPoints() != 9 || got.Seen != 2 {
		t.Errorf("after a reload, the window is %d and seen %d", got.Spec.WindowPoints(), got.Seen)
	}
	says(t, reload(fmt.Sprintf(table, "", "features = ['heat']")), "7 of the fleet's models")
	reload(fmt.Sprintf(table, ", idle = '100ms'", ""))
	testenv.Eventually(t, "the idle models to go", func() bool { return daemonStatus(t, d).Models == 2 })
}

func TestAQuietStreamsTimeExpiresAFleetsPointsAndModels(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{}, `
remember = {for = "100ms", otherwise = "ok"}
source = {stream = "ORDERS", subject = "orders.>", per = "$1", idle = "300ms"}`)
	r.publish("orders.eu.paris", 3, func(i int) string { return fmt.Sprintf(`{"id":%d,"total":5}`, i) })
	next := listen(t, testenv.Connect(t, r.Args[len(r.Args)-3]), "margin.events."+wire.MemberName("m", "eu.paris"))
	r.Start()
	for {
		if event := answer[wire.Event](t, next()); event.Type == wire.Idle {
			if event.Seen != 3 {
				t.Errorf("the model had seen %d points, want 3", event.Seen)
			}
			return
		}
	}
}
