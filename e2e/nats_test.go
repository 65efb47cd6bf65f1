package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/micro"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// bothWays runs a test on the embedded server, and on a stock one without JetStream.
func bothWays(t *testing.T, test func(*testing.T, *testenv.Daemon)) {
	t.Run("embedded", func(t *testing.T) { t.Parallel(); test(t, testenv.StartDaemon(t)) })
	t.Run("joined", func(t *testing.T) {
		t.Parallel()
		test(t, testenv.StartDaemon(t, "--server", testenv.StartNATS(t).URL))
	})
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, d *testenv.Daemon) {
		conn := d.Conn()
		refused(t, request(t, conn, "margin.classify.demo", "[1,2]"), 404, `"demo"`)
		testenv.Must(t, conn.Publish("margin.learn.demo", []byte(`{"x":[-3,3],"label":1}`)))
		if got := string(request(t, conn, "margin.learn.demo", `{"x":[2,4],"label":-1}`).Data); got != `{"model":"demo","learned":1,"seen":2}` {
			t.Errorf("learn: %s", got)
		}
		says(t, string(request(t, conn, "margin.classify.demo", `{"x":[-4,1],"id":"p"}`).Data), `{"id":"p","label":1,"score":`, `"learner":"svm","seen":2}`)
		says(t, string(request(t, conn, "margin.classify.demo", "-4,1\n3,3\n", "Margin-Learner", "perceptron").Data), `{"results":[{"label":1,`, `}],"learner":"perceptron","seen":2}`)
		why := answer[wire.Answer](t, request(t, conn, "margin.classify.demo", "[-4,1]", "margin-explain", "true"))
		if why.Probabilities["1"] != why.Probability || len(why.Probabilities) != 2 || len(why.Features) != 2 {
			t.Errorf("explain: %+v", why)
		}
		refused(t, request(t, conn, "margin.classify.demo", "[1,2]", "Margin-Learner", "kernel"), 400, "kernel")
		refused(t, request(t, conn, "margin.classify.demo", "[1,2]", "Margin-Explain", "please"), 400, "Margin-Explain")
		refused(t, request(t, conn, "margin.classify.demo", "[1,2,3]"), 400, "3", "2")
		refused(t, request(t, conn, "margin.learn.a.b", "1,2,a"), 400, "model name")
		refused(t, request(t, conn, "margin.model.frob.demo", ""), 400, "frob", "info")

		says(t, string(request(t, conn, "margin.model.define.empty", "").Data), `"created"`)
		refused(t, request(t, conn, "margin.classify.empty", "[1,2]"), 409, "no class")
		says(t, string(request(t, conn, "margin.model.reset.demo", "").Data), `"seen":0`)
		says(t, string(request(t, conn, "margin.model.delete.empty", "").Data), `"deleted"`)
		if list := answer[wire.Models](t, request(t, conn, "margin.model.list", "")).Models; len(list) != 1 || list[0].Model != "demo" {
			t.Errorf("list: %+v", list)
		}
		if service := answer[micro.Info](t, request(t, conn, "$SRV.INFO.margin", "")); len(service.Endpoints) == 0 || service.Metadata["learn"] != "margin.learn.>" {
			t.Errorf("the service: %+v", service)
		}
	})
}

func TestABadMessageIsReportedAndChangesNothing(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, d *testenv.Daemon) {
		conn := d.Conn()
		d.Margin("learn", "m", example("lab.csv"))
		want := info(t, d, "m").Digest
		events, err := conn.SubscribeSync("margin.events.m")
		testenv.Must(t, err)
		const bad, floods = "{\"x1\":1,\"x2\":2,\"label\":1}\n{\"x1\":1,\"x2\":\"ERR\",\"label\":1}", 500
		for range floods {
			testenv.Must(t, conn.Publish("margin.learn.m", []byte(bad)))
		}
		refused(t, request(t, conn, "margin.learn.m", bad), 400, "line 2", `"x2"`)
		ids := map[string]bool{}
		for len(ids) <= floods {
			msg, err := events.NextMsg(testenv.Patience)
			testenv.Must(t, err)
			event := answer[wire.Event](t, msg)
			if event.Type != wire.Rejected || ids[event.ID] {
				t.Fatalf("got %s", msg.Data)
			}
			says(t, event.Error.Description, "line 2")
			ids[event.ID] = true
		}
		d.Await("rejected a message")
		if lines := strings.Count(d.Output(), "rejected a message"); lines > floods/5 {
			t.Errorf("%d lines in the log", lines)
		}
		if info(t, d, "m").Digest != want {
			t.Error("the model changed")
		}
	})
}

func TestManyModelsKeepApart(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t, "--prefix", "team.a")
	conn := d.Conn()
	const models = 300
	replies, err := conn.SubscribeSync(conn.NewInbox())
	testenv.Must(t, err)
	for i := range models { // a model's reply stands for all that it was sent before
		testenv.Must(t, conn.Publish(fmt.Sprint("team.a.learn.m", i), fmt.Appendf(nil, "%d,c%[1]d", i)))
	}
	for i := range models {
		testenv.Must(t, conn.PublishRequest(fmt.Sprint("team.a.learn.m", i), replies.Subject, fmt.Appendf(nil, "%d,c%d", models+i, i)))
	}
	for range models {
		_, err := replies.NextMsg(testenv.Patience)
		testenv.Must(t, err)
	}
	d.Kill()
	d.Start()
	list := testenv.JSON[wire.Models](t, d.Margin("model", "list", "--json", "--prefix", "team.a")).Models
	if len(list) != models || list[1].Seen != 2 {
		t.Fatalf("%d models, the second of them %+v", len(list), list[1])
	}
	says(t, d.Margin("classify", "m217", "--point", "0", "--prefix", "team.a"), "\nc217,")
	says(t, d.Try("model", "list").Stderr, `prefix "margin"`, "margin serve")
}
