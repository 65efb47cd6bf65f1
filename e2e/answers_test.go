package e2e

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// listen returns a function that waits for the next message on a subject.
func listen(t *testing.T, conn *nats.Conn, subject string) (next func() *nats.Msg) {
	t.Helper()
	sub, err := conn.SubscribeSync(subject)
	must(t, err)
	must(t, conn.Flush())
	return func() *nats.Msg {
		t.Helper()
		msg, err := sub.NextMsg(testenv.Patience)
		must(t, err)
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

	must(t, conn.Publish("orders.eu", []byte(`{"id":"e1","order":{"ref":"event"},"total":850}`)))
	if a := answer[wire.Answer](t, next()); string(a.ID) != `"event"` || a.Subject != "orders.eu" || a.Key+a.Model != "" || len(a.Probabilities) != 2 {
		t.Errorf("got %+v", a)
	}
	must(t, conn.Publish("orders.eu", []byte(`{"order":{"ref":"event"},"label":"fraud"}`)))
	awaitSeen(t, d.URL, "m", 5)
	request(t, conn, "margin.learn.m", `{"id":"message","label":"ok"}`)
	d.Margin("learn", "m", testenv.File(t, "labels.csv", "order.ref,label\nfile,ok\n"))
	if got := info(t, d, "m"); got.Seen != 7 || got.Waiting != 0 || fmt.Sprint(got.Features) != "[total]" {
		t.Errorf("seen %d, with %d waiting and the features %v", got.Seen, got.Waiting, got.Features)
	}
}
