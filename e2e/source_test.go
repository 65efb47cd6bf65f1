package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

const ordersSpec = `
[models.fraud]
features = ["order.total"]
label = "review.verdict"
`

func order(random *rand.Rand) []byte {
	total, verdict := 10+random.IntN(90), "ok"
	if random.IntN(2) == 0 {
		total, verdict = total+500, "fraud"
	}
	return fmt.Appendf(nil, `{"order":{"total":%d,"note":"n%d"},"review":{"verdict":%q}}`, total, random.Int(), verdict)
}

// awaitSeen waits until a model has seen n points, and fails if it sees more.
func awaitSeen(t *testing.T, url, model string, n int64) {
	t.Helper()
	c := connect(t, url)
	testenv.Eventually(t, fmt.Sprint(n, " points"), func() bool {
		got, err := c.Brief(t.Context(), model)
		if got.Seen > n {
			t.Fatalf("seen %d, want %d", got.Seen, n)
		}
		return err == nil && got.Seen == n
	})
}

func TestASourceSubjectIsLearnedAndAnswered(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--config", testenv.File(t, "margin.toml", ordersSpec+`
source = {subject = "orders.*", answers = "verdicts"}
remember = {for = "300ms", otherwise = "ok"}`))
	conn, random := d.Conn(), rand.New(rand.NewPCG(1, 1))
	answers, err := conn.SubscribeSync("verdicts")
	testenv.Must(t, err)
	replies, err := conn.SubscribeSync("theirs")
	testenv.Must(t, err)
	for range 100 {
		testenv.Must(t, conn.PublishRequest("orders.new", "theirs", order(random)))
	}
	testenv.Must(t, conn.Publish("orders.new", []byte(`{"id":"o7","order":{"total":560}}`)))
	msg, err := answers.NextMsg(testenv.Patience)
	testenv.Must(t, err)
	if a := answer[wire.Answer](t, msg); string(a.ID) != `"o7"` || a.Label.String() != "fraud" || msg.Header.Get(wire.HeaderID) == "" {
		t.Errorf("got %s with %v", msg.Data, msg.Header)
	}
	awaitSeen(t, d.URL, "fraud", 101) // nothing else comes, and the point's time runs out
	if n, _, _ := replies.Pending(); n > 0 {
		t.Errorf("margin answered %d requests that were another service's", n)
	}
}

func TestALabelMayComeAfterARestart(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	request(t, conn, "margin.model.define.m", `{"remember":{}}`)
	d.Margin("learn", "m", example("lab.csv"))
	d.Margin("classify", "m", testenv.File(t, "new.csv", "id,x1,x2\na,-4,1\nb,4,1\n"))
	d.Margin("eval", "m", testenv.File(t, "test.csv", "id,x1,x2,label\nc,-4,1,1\n"))
	d.Stop()
	d.Start()
	labels := testenv.File(t, "labels.csv", "id,label\nb,-1\nexpired,1\na,1\nb,1\n")
	says(t, d.Try("learn", "m", labels).Stderr, "labels.csv line 3", `"expired"`, "--skip-bad")
	says(t, d.Try("learn", "m", labels, "--skip-bad", "--epochs", "2").Stderr, "--epochs")
	says(t, d.Margin("learn", "m", labels, "--skip-bad", "--json"), `"seen":6`, `"skipped":2`)
	refused(t, request(t, d.Conn(), "margin.learn.m", `{"id":"c","label":1}`), 404, `"c"`, "never classified")
}

func TestASourceStreamIsLearnedExactlyOnce(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-js", "-sd", t.TempDir())
	conn := testenv.Connect(t, server.URL)
	js, err := jetstream.New(conn)
	testenv.Must(t, err)
	create := func() {
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
		testenv.Must(t, err)
	}
	random, sent := rand.New(rand.NewPCG(2, 2)), int64(0)
	var all []byte
	publish := func(n int) {
		for range n {
			data := order(random)
			_, err := js.PublishAsync("orders.new", data)
			testenv.Must(t, err)
			all, sent = append(append(all, data...), '\n'), sent+1
		}
		<-js.PublishAsyncComplete()
	}
	create()
	publish(500)
	d := testenv.NewDaemon(t, "--server", server.URL, "--config", testenv.File(t, "margin.toml", ordersSpec+`source.stream = "ORDERS"`))
	for kill := range 20 {
		d.Start()
		publish(random.IntN(2000))
		if kill%3 == 0 { // so that some kills come after a commit, and others before
			testenv.Eventually(t, "a commit", func() bool { return d.Try("model", "snapshot", "fraud").Status == 0 })
		}
		if kill == 10 {
			server.Stop()
			server.Start()
			testenv.Eventually(t, "the publisher to return", func() bool { return conn.Stats().Reconnects > 0 && conn.IsConnected() })
			publish(100)
			awaitSeen(t, server.URL, "fraud", sent)
		}
		d.Kill()
		publish(random.IntN(50))
	}
	d.Start()
	awaitSeen(t, server.URL, "fraud", sent)
	testenv.Must(t, js.DeleteStream(t.Context(), "ORDERS"))
	create()
	publish(10)
	awaitSeen(t, server.URL, "fraud", sent)

	spec := testenv.File(t, "spec.json", `{"features":["order.total"],"label":"review.verdict"}`)
	if want := fit(t, testenv.File(t, "all.jsonl", string(all)), "--spec", spec, "--epochs", "1").Digest; info(t, d, "fraud").Digest != want {
		t.Error("the digest is not that of each message learned once, in order")
	}
}
