package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// listen returns a function that waits for the next message on a subject.
func listen(t *testing.T, conn *nats.Conn, subject string) (next func() *nats.Msg) {
	t.Helper()
	sub, err := conn.SubscribeSync(subject)
	testenv.Must(t, err)
	testenv.Must(t, conn.Flush())
	return func() *nats.Msg {
		t.Helper()
		msg, err := sub.NextMsg(testenv.Patience)
		testenv.Must(t, err)
		return msg
	}
}

func TestTheSpecNamesTheIDsField(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--config", testenv.File(t, "margin.toml", `
[models.m]
id = "order.ref"
remember = {}
source = {subject = "orders.*", answers = "verdicts", explain = true}`))
	conn := d.Conn()
	next := listen(t, conn, "verdicts")
	d.Margin("learn", "m", testenv.File(t, "old.csv", "total,order.ref,label\n10,a,ok\n900,b,fraud\n20,c,ok\n800,d,fraud\n"))
	says(t, d.Margin("classify", "m", testenv.File(t, "new.csv", "order.ref,total\nfile,15\n")), "file,")
	says(t, string(request(t, conn, "margin.classify.m", `{"order":{"ref":"message"},"total":15}`).Data), `"id":"message"`)

	testenv.Must(t, conn.Publish("orders.eu", []byte(`{"id":"e1","order":{"ref":"event"},"total":850}`)))
	if a := answer[wire.Answer](t, next()); string(a.ID) != `"event"` || a.Subject != "orders.eu" || a.Key+a.Model != "" || len(a.Probabilities) != 2 {
		t.Errorf("got %+v", a)
	}
	testenv.Must(t, conn.Publish("orders.eu", []byte(`{"order":{"ref":"event"},"label":"fraud"}`)))
	awaitSeen(t, d.URL, "m", 5)
	request(t, conn, "margin.learn.m", `{"id":"message","label":"ok"}`)
	d.Margin("learn", "m", testenv.File(t, "labels.csv", "order.ref,label\nfile,ok\n"))
	if got := info(t, d, "m"); got.Seen != 7 || got.Waiting != 0 || fmt.Sprint(got.Features) != "[total]" {
		t.Errorf("seen %d, with %d waiting and the features %v", got.Seen, got.Waiting, got.Features)
	}
}

func TestAnUnsureAnswerGoesToAPersonWhoseLabelTeaches(t *testing.T) {
	t.Parallel()
	r := newSourceRig(t, jetstream.StreamConfig{}, `
decide.unsure = 0.8
remember = {}
source = {stream = "ORDERS", answers = "orders.answers", unsure = "orders.review"}`)
	r.Start()
	answers, reviews := listen(t, r.Conn(), "orders.answers"), listen(t, r.Conn(), "orders.review")
	r.publish("orders.new", 600, func(i int) string { // a total of 50 is of either class
		return fmt.Sprintf(`{"total":%d,"label":"c%d"}`, []int{0, 100, 50, 50}[i%4], i%2)
	})
	const doubtful = `{"id":"o2","total":50}`
	r.publish("orders.new", 2, func(i int) string { return []string{`{"id":"o1","total":0}`, doubtful}[i] })
	if sure, unsure := answer[wire.Answer](t, answers()), answer[wire.Answer](t, answers()); sure.Unsure || !unsure.Unsure {
		t.Fatalf("got %+v and %+v", sure, unsure)
	}
	review := reviews()
	got := testenv.JSON[struct{ ID, Event json.RawMessage }](t, string(review.Data))
	if string(got.ID) != `"o2"` || string(got.Event) != doubtful || !strings.Contains(string(review.Data), `"unsure":true`) {
		t.Fatalf("got %s", review.Data)
	}
	testenv.Eventually(t, "the stream to keep it beside the answer", func() bool {
		_, err := r.stream.GetLastMsgForSubject(t.Context(), "orders.review")
		return err == nil
	})
	r.publish("orders.new", 2, func(i int) string { return []string{string(review.Data), `{"id":"o2","label":"last"}`}[i] })
	testenv.Eventually(t, "the person's label", func() bool { return len(info(t, r.Daemon, "m").Classes) == 3 })
	if s := daemonStatus(t, r.Daemon); s.Learned != 601 || s.Rejected != 1 {
		t.Errorf("got %+v, want only the copy without headers rejected", s)
	}
}
