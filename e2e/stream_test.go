package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A sourceRig is a server with the stream ORDERS, and a daemon, not yet started, that has a model m.
type sourceRig struct {
	*testenv.Daemon
	t      *testing.T
	js     jetstream.JetStream
	stream jetstream.Stream
}

func newSourceRig(t *testing.T, config jetstream.StreamConfig, model string, args ...string) *sourceRig {
	t.Helper()
	server := testenv.StartNATS(t, "-js", "-sd", t.TempDir())
	js, err := jetstream.New(testenv.Connect(t, server.URL))
	testenv.Must(t, err)
	config.Name, config.Subjects = "ORDERS", []string{"orders.>"}
	stream, err := js.CreateStream(t.Context(), config)
	testenv.Must(t, err)
	args = append(args, "--server", server.URL, "--config", testenv.File(t, "margin.toml", "[models.m]\n"+model))
	return &sourceRig{testenv.NewDaemon(t, args...), t, js, stream}
}

// publish stores n events on a subject.
func (r *sourceRig) publish(subject string, n int, event func(i int) string) {
	r.t.Helper()
	for i := range n {
		_, err := r.js.PublishAsync(subject, []byte(event(i)))
		testenv.Must(r.t, err)
	}
	<-r.js.PublishAsyncComplete()
}

func labelledEvent(i int) string { return fmt.Sprintf(`{"total":%d,"label":"c%d"}`, i, i%2) }

func daemonStatus(t *testing.T, d *testenv.Daemon) wire.Status {
	t.Helper()
	conn := d.Conn()
	defer conn.Close()
	return answer[wire.Status](t, request(t, conn, "margin.status", ""))
}

func pageText(t *testing.T, d *testenv.Daemon, path string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.Page+path, nil)
	testenv.Must(t, err)
	reply, err := http.DefaultClient.Do(req)
	testenv.Must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	testenv.Must(t, err)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func classCounts(got wire.Info) (counts string) {
	for i, class := range got.Classes {
		counts += fmt.Sprintf("%s:%d ", class, got.PerClass[i].Count)
	}
	return counts
}

func TestALabelPublishedDuringAStopIsLearnedAsWithoutTheStop(t *testing.T) {
	t.Parallel()
	const wait = 4 * time.Second
	for name, args := range map[string][]string{"single": nil, "replicated": {"--replicated"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSourceRig(t, jetstream.StreamConfig{}, fmt.Sprintf("source.stream = 'ORDERS'\nremember = {for = %q, otherwise = 'ok'}", wait), args...)
			r.Start()
			r.publish("orders.new", 1, func(int) string { return `{"total":1,"label":"ok"}` })
			awaitSeen(t, r.URL, "m", 1)
			r.publish("orders.new", 3, func(i int) string { return fmt.Sprintf(`{"id":"streamed%d","total":900}`, i) })
			request(t, r.Conn(), "margin.classify.m", `{"id":"asked","total":800}`)
			r.Stop()
			r.publish("orders.label", 2, func(i int) string { return fmt.Sprintf(`{"id":%q,"label":"fraud"}`, []string{"streamed0", "asked"}[i]) })
			time.Sleep(wait) // the outage itself
			r.publish("orders.label", 1, func(int) string { return `{"id":"streamed1","label":"fraud"}` })
			r.publish("orders.new", 1, func(int) string { return `{"id":"last","total":5}` })
			r.Start()
			awaitSeen(t, r.URL, "m", 6) // the last expires with nothing after it
			if got, rejected := classCounts(info(t, r.Daemon, "m")), daemonStatus(t, r.Daemon).Rejected; got != "fraud:2 ok:4 " || rejected != 1 {
				t.Errorf("got %s and %d rejections; only the label that came too late should be refused", got, rejected)
			}
		})
	}
}

func TestPointsExpireByTheClockOnceTheirStreamIsNoSource(t *testing.T) {
	t.Parallel()
	const remember = "remember = {for = '1s', otherwise = 'ok'}\n"
	r := newSourceRig(t, jetstream.StreamConfig{}, remember+"source.stream = 'ABSENT'")
	r.Start()
	request(t, r.Conn(), "margin.classify.m", `{"id":1,"total":800}`)
	r.Stop()
	r.Args[len(r.Args)-1] = testenv.File(t, "margin.toml", "[models.m]\n"+remember)
	r.Start()
	awaitSeen(t, r.URL, "m", 1)
}

func TestPointsPushedOutGetNoLabelAndAreReported(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	request(t, conn, "margin.model.define.m", `{"remember":{"for":"72h","otherwise":"ok"}}`)
	request(t, conn, "margin.learn.m", `{"a":9,"label":"fraud"}`)
	events, err := conn.SubscribeSync("margin.events.m")
	testenv.Must(t, err)
	for n := range 101 {
		request(t, conn, "margin.classify.m", numbered(fmt.Sprintf(`{"a":1,"id":"%d-%%d"}`, n)+"\n", 1000))
	}
	for got := (wire.Event{}); got.Type != wire.Dropped; {
		msg, err := events.NextMsg(testenv.Patience)
		testenv.Must(t, err)
		if got = answer[wire.Event](t, msg); got.Type == wire.Dropped && got.Count != 1000 {
			t.Errorf("got %s", msg.Data)
		}
	}
	d.Await("dropped waiting points")
	says(t, pageText(t, d, "/metrics"), "margin_waiting_points_dropped_total 1000\n", `margin_model_waiting_points{model="m"} 100000`)
	d.Stop()
	d.Start()
	if got := info(t, d, "m"); got.Seen != 1 || got.Waiting != 100_000 || got.Dropped != 1000 {
		t.Errorf("seen %d, waiting %d, dropped %d", got.Seen, got.Waiting, got.Dropped)
	}
	says(t, d.Margin("model", "info", "m"), "1000 waiting points were dropped")
}

func TestASourceStreamsReusedIDsSkipNothing(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{Duplicates: 100 * time.Millisecond}, "source.stream = 'ORDERS'")
	r.Start()
	for i := range 200 {
		testenv.Eventually(t, "the duplicate window to pass", func() bool {
			ack, err := r.js.Publish(t.Context(), "orders.new", []byte(labelledEvent(i%100)), jetstream.WithMsgID(fmt.Sprint(i%100)))
			return err == nil && !ack.Duplicate
		})
	}
	awaitSeen(t, r.URL, "m", 200)
}

func TestWhatASourceStreamDropsIsCountedAsMissed(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]jetstream.StreamConfig{"in all": {MaxMsgs: 100}, "for each subject": {MaxMsgsPerSubject: 100}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSourceRig(t, config, "source = {stream = 'ORDERS', subject = 'orders.>'}")
			r.Start()
			r.publish("orders.rare", 1, labelledEvent)
			awaitSeen(t, r.URL, "m", 1)
			accounted := func(want uint64) (s wire.Status) {
				testenv.Eventually(t, fmt.Sprint(want, " events learned or missed"), func() bool {
					s = daemonStatus(t, r.Daemon)
					return s.Learned+s.Missed == want
				})
				if t.Logf("learned %d, missed %d in %d gaps", s.Learned, s.Missed, s.Gaps); (s.Gaps > 0) != (s.Missed > 0) {
					t.Fail()
				}
				return s
			}
			r.publish("orders.new", 5000, labelledEvent)
			accounted(5001)
			r.Stop()
			r.publish("orders.new", 350, labelledEvent)
			r.Start()
			if s := accounted(350); s.Missed != 250 {
				t.Errorf("missed %d during a stop, want 250", s.Missed)
			}
			r.Await(`"missed":250`)
			says(t, pageText(t, r.Daemon, "/metrics"), "margin_source_messages_missed_total 250\n")
		})
	}
}

func TestOtherSubjectsThatAgeOutAreNoGap(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{}, "source = {stream = 'ORDERS', subject = 'orders.new'}")
	r.Start()
	r.publish("orders.new", 5, labelledEvent)
	r.publish("orders.other", 500, labelledEvent)
	awaitSeen(t, r.URL, "m", 5)
	testenv.Eventually(t, "the other subject to be passed", func() bool {
		for consumer := range r.stream.ListConsumers(t.Context()).Info() {
			if consumer.Delivered.Stream == 505 && time.Since(*consumer.Delivered.Last) > time.Second {
				return true
			}
		}
		return false
	})
	for _, c := range []struct {
		unread int
		seen   int64
		gaps   uint64
	}{{0, 6, 0}, {3, 7, 1}} {
		r.Stop()
		r.publish("orders.new", c.unread, labelledEvent)
		testenv.Must(t, r.stream.Purge(t.Context()))
		r.publish("orders.new", 1, labelledEvent)
		r.Start()
		awaitSeen(t, r.URL, "m", c.seen)
		if s := daemonStatus(t, r.Daemon); s.Gaps != c.gaps {
			t.Errorf("%d gaps after %d events went unread", s.Gaps, c.unread)
		}
	}
}

func TestMarginReadsNoAnswerOfItsOwn(t *testing.T) {
	t.Parallel()
	origin := &jetstream.StreamSource{Name: "ORDERS"}
	for name, c := range map[string]struct {
		source     string
		copy       jetstream.StreamConfig
		republish  *jetstream.RePublish
		relay      bool
		rejections uint64
	}{
		"the stream itself": {source: "stream = 'ORDERS'"},
		"a mirror":          {source: "stream = 'COPY'", copy: jetstream.StreamConfig{Mirror: origin}},
		"a sourced stream":  {source: "stream = 'COPY'", copy: jetstream.StreamConfig{Sources: []*jetstream.StreamSource{origin}}},
		"a republish":       {source: "subject = 'copy.>'", republish: &jetstream.RePublish{Source: "orders.>", Destination: "copy.>"}},
		"a relay of bodies": {source: "stream = 'ORDERS', subject = 'orders.new'", relay: true, rejections: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newSourceRig(t, jetstream.StreamConfig{RePublish: c.republish}, "source = {answers = 'orders.answers', "+c.source+"}")
			c.copy.Name = "COPY"
			_, err := r.js.CreateStream(t.Context(), c.copy)
			testenv.Must(t, err)
			r.Start()
			r.publish("orders.new", 10, labelledEvent)
			r.publish("orders.new", 1, func(int) string { return `{"total":5}` })
			var stored *jetstream.RawStreamMsg
			testenv.Eventually(t, "the answer in the stream", func() bool {
				stored, err = r.stream.GetLastMsgForSubject(t.Context(), "orders.answers")
				return err == nil
			})
			if c.relay {
				r.publish("orders.new", 1, func(int) string { return string(stored.Data) })
			}
			r.publish("orders.new", 1, func(int) string { return `{"total":1,"label":"last"}` })
			testenv.Eventually(t, "the last event", func() bool { return len(info(t, r.Daemon, "m").Classes) == 3 })
			if s := daemonStatus(t, r.Daemon); s.Learned != 11 || s.Rejected != c.rejections || s.Problem != "" {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestASourceWaitsWhileItsModelIsDeleted(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{}, "source.stream = 'ORDERS'")
	r.Start()
	r.publish("orders.new", 3, labelledEvent)
	awaitSeen(t, r.URL, "m", 3)
	request(t, r.Conn(), "margin.model.delete.m", "")
	r.publish("orders.new", 2000, labelledEvent)
	testenv.Eventually(t, "a problem", func() bool { return daemonStatus(t, r.Daemon).Problem != "" })
	says(t, pageText(t, r.Daemon, "/readyz"), "503", "skips nothing", "defined again")
	request(t, r.Conn(), "margin.model.define.m", "")
	awaitSeen(t, r.URL, "m", 2000)
	testenv.Eventually(t, "the problem to end", func() bool { return daemonStatus(t, r.Daemon).Problem == "" })
}

// A stream's events are learned as by a daemon that reads them all afterwards,
// whose points therefore never wait by its own clock.
func TestCrashesWhilePointsWaitChangeNoLabel(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{}, "source.stream = 'ORDERS'\nremember = {for = '400ms', otherwise = 'ok'}")
	random, sent, waited := rand.New(rand.NewPCG(*crashSeed, 3)), 0, 0
	var flagged []int // ids whose label is yet to be published
	publish := func(n int) {
		r.publish("orders.new", n, func(int) string {
			if len(flagged) > 0 && random.IntN(6) == 0 {
				id := flagged[0]
				flagged = flagged[1:]
				return fmt.Sprintf(`{"id":%d,"label":"fraud"}`, id)
			}
			sent++
			p := nthPoint(sent)
			if p.Label == "true" && p.Values[0] > 6 {
				flagged = append(flagged, sent)
			}
			return fmt.Sprintf(`{"id":%d,"a":%g,"b":%g}`, sent, p.Values[0], p.Values[1])
		})
	}
	conn := testenv.Connect(t, r.URL, nats.NoReconnect())
	for range *killCount {
		r.Start()
		for range 1 + random.IntN(4) {
			publish(random.IntN(200))
			time.Sleep(time.Duration(random.Int64N(int64(80 * time.Millisecond))))
		}
		if answer[wire.Info](t, request(t, conn, "margin.model.info.m", "")).Waiting > 0 {
			waited++
		}
		r.Kill()
		publish(random.IntN(100))
		if random.IntN(5) == 0 { // an outage that outlasts every wait
			time.Sleep(500 * time.Millisecond)
		}
	}
	var results [2]wire.Info
	for i, d := range []*testenv.Daemon{r.Daemon, testenv.NewDaemon(t, r.Args[len(r.Args)-4:]...)} {
		d.Start()
		awaitSeen(t, r.URL, "m", int64(sent))
		results[i] = info(t, d, "m")
		d.Stop()
	}
	sameModel(t, results[0], results[1])
	t.Logf("%d kills with the seed %d, %d of them while points waited; learned %s", *killCount, *crashSeed, waited, classCounts(results[0]))
	if waited == 0 || len(results[0].Classes) != 2 {
		t.Error("no kill came while points waited, or no label came in time")
	}
}

func TestAnAnsweredPointWaitsThroughACrash(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	request(t, d.Conn(), "margin.model.define.m", `{"remember":{"for":"72h","otherwise":"ok"}}`)
	request(t, d.Conn(), "margin.learn.m", `{"a":1,"label":"ok"}`)
	var tried int
	for kill := range *killCount {
		conn, start := d.Conn(nats.NoReconnect()), time.Now()
		answer[wire.Answer](t, request(t, conn, "margin.classify.m", fmt.Sprintf(`{"a":9,"id":%d}`, kill)))
		waitedOut := time.Since(start) >= 250*time.Millisecond // on a stalled machine there is no promise
		d.Kill()
		if d.Start(); !waitedOut {
			tried++
			answer[wire.Learned](t, request(t, d.Conn(nats.NoReconnect()), "margin.learn.m", fmt.Sprintf(`{"id":%d,"label":"fraud"}`, kill)))
		}
	}
	if tried == 0 {
		t.Error("no answer came before its patience ran out")
	}
}

// Each source ends in messages that margin is never sent.
func TestAStreamsTimeGoesOnPastWhatCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		source string
		mirror *jetstream.StreamSource
		missed uint64
	}{
		"a deleted message":     {source: "ORDERS", missed: 1},
		"a mirror of a subject": {source: "COPY", mirror: &jetstream.StreamSource{Name: "ORDERS", FilterSubject: "orders.new"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := serverDaemon(t, "jetstream {}", "--config", testenv.File(t, "margin.toml",
				fmt.Sprintf("[models.m]\nsource.stream = %q\nremember = {for = '2s', otherwise = 'ok'}", c.source)))
			d.Start()
			js, err := jetstream.New(d.Conn())
			testenv.Must(t, err)
			r := &sourceRig{d, t, js, fillStream(t, d.URL, jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}}, 0)}
			_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "COPY", Mirror: c.mirror})
			testenv.Must(t, err)
			for i := range 3 {
				r.publish("orders.new", 1, func(int) string { return fmt.Sprintf(`{"id":%d,"total":5}`, i) })
				r.publish("orders.other", 1, func(int) string { return `{"total":5}` })
			}
			awaitSeen(t, d.URL, "m", 3)
			if c.mirror == nil {
				reading := d.Args[slices.Index(d.Args, "--config")+1]
				restart := func(config string) {
					d.Stop()
					d.Args[slices.Index(d.Args, "--config")+1] = config
					d.Start()
					r.js, err = jetstream.New(d.Conn())
					testenv.Must(t, err)
				}
				restart(testenv.File(t, "none.toml", ""))
				r.publish("orders.new", 2, func(i int) string { return fmt.Sprintf(`{"id":"late%d","total":5}`, i) })
				stream, err := r.js.Stream(t.Context(), "ORDERS")
				testenv.Must(t, err)
				testenv.Must(t, stream.DeleteMsg(t.Context(), 8))
				restart(reading)
				awaitSeen(t, d.URL, "m", 4)
			}
			if s := daemonStatus(t, d); s.Missed != c.missed || s.Gaps != c.missed {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestReplicasWaitAndExpireAlikeOnASourceStream(t *testing.T) {
	t.Parallel()
	const remember = `{"remember":{"for":"300ms","otherwise":"c0"}}`
	r := newSourceRig(t, jetstream.StreamConfig{}, "source = {stream = 'ORDERS', subject = 'orders.new'}\nremember = {for = '300ms', otherwise = 'c0'}", "--replicated")
	other := testenv.NewDaemon(t, r.Args[len(r.Args)-5:]...)
	r.Start()
	other.Start()
	request(t, r.Conn(), "margin.model.delete.m", "")
	for round := range 10 {
		r.publish("orders.new", 200, labelledEvent)
		r.publish("orders.other", 50, labelledEvent)
		r.publish("orders.new", 20, func(i int) string { return fmt.Sprintf(`{"id":"%d-%d","total":5}`, round, i) })
		switch round {
		case 2:
			other.Await("skips nothing")
			request(t, r.Conn(), "margin.model.define.m", remember)
		case 6:
			awaitSeen(t, r.URL, "m", 7*220)
			other.Kill()
		case 8:
			other.Start()
		}
	}
	awaitSeen(t, r.URL, "m", 2200)
	daemons, agreement, err := connect(t, r.URL).Compare(t.Context())
	testenv.Must(t, err)
	if len(daemons) != 2 || agreement == nil || !agreement.Agree || daemons[0].Gaps+daemons[1].Gaps > 0 {
		t.Errorf("got %+v and %+v", daemons, agreement)
	}
}
