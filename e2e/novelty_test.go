package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// pumpReadings returns rows of a temperature near 50 and a site, each with the same ending.
func pumpReadings(seed uint64, n int, ending string) string {
	random, rows := rand.New(rand.NewPCG(seed, 1)), strings.Builder{}
	for range n {
		fmt.Fprintf(&rows, "%.2f,site%d%s\n", 50+random.NormFloat64(), random.IntN(3), ending)
	}
	return rows.String()
}

func TestNoveltyIsLearnedFromFilesAndTheClientWithoutLabels(t *testing.T) {
	t.Parallel()
	d, file := testenv.StartDaemon(t), testenv.File(t, "pump.csv", "temp,site\n"+pumpReadings(1, 500, ""))
	d.Margin("model", "define", "pump", "--preset", "novelty")
	d.Margin("learn", "pump", file)
	fitted := testenv.JSON[wire.Info](t, testenv.Margin(t, "fit", file, "--preset", "novelty", "--json"))
	if got := info(t, d, "pump"); got.Seen != 500 || got.Digest != fitted.Digest {
		t.Errorf("the daemon has seen %d points and has the digest %s, and fit %s", got.Seen, got.Digest, fitted.Digest)
	}
	says(t, d.Margin("model", "info", "pump"), "500 points", "novelty")
	says(t, d.Margin("classify", "pump", "--explain", "--point", "50,moon"), "novelty,features\n0.99", "site=moon")

	labelled := testenv.File(t, "test.csv", "temp,site,fault\n"+pumpReadings(2, 100, ",no")+"70,site1,yes\n50,moon,yes\n")
	if r := testenv.JSON[online.Report](t, d.Margin("eval", "pump", labelled, "--json")); *r.AUC < 0.99 || *r.AveragePrecision < 0.8 || r.Confusion[1][1] != 2 {
		t.Errorf("got %+v", r)
	}
	for _, command := range [][]string{{"eval", "pump", file}, {"plot", "pump", "-o", testenv.File(t, "pump.svg", "")}, {"model", "support", "pump"}, {"model", "retire", "pump", "a"}, {"classify", "pump", "--point", "50,site1", "--learner", "svm"}} {
		if got := d.Try(command...); got.Status != 1 {
			t.Errorf("%v: got %+v", command, got)
		}
	}

	c, wild := connect(t, d.URL), point.Record(point.NumberField("temp", 9999), point.TextField("site", "site1"))
	got, err := c.Classify(t.Context(), "pump", wild)
	if testenv.Must(t, err); *got.Novelty < 0.999 || got.Seen != 500 {
		t.Errorf("got %+v", got)
	}
	learned, err := c.Learn(t.Context(), "pump", wild)
	if testenv.Must(t, err); learned.Seen != 501 {
		t.Errorf("got %+v", learned)
	}
}

func TestNoveltyFollowsAStreamAcrossARestart(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-js", "-sd", t.TempDir())
	conn := testenv.Connect(t, server.URL)
	js, err := jetstream.New(conn)
	testenv.Must(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "PUMPS", Subjects: []string{"pump"}})
	testenv.Must(t, err)
	answers, err := conn.SubscribeSync("odd")
	testenv.Must(t, err)
	for row := range strings.Lines(pumpReadings(1, 300, "")) {
		testenv.Must(t, conn.Publish("pump", []byte(row)))
	}
	d := testenv.StartDaemon(t, "--server", server.URL, "--config", testenv.File(t, "margin.toml", `
[models.pump]
preset = "novelty"
source = {stream = "PUMPS", answers = "odd", explain = true}`))
	awaitSeen(t, server.URL, "pump", 300)
	d.Stop()
	testenv.Must(t, conn.Publish("pump", []byte("9999,site1")))
	d.Start()
	for {
		msg, err := answers.NextMsg(testenv.Patience)
		testenv.Must(t, err)
		if a := answer[wire.Answer](t, msg); a.Seen == 300 {
			if *a.Novelty < 0.999 || a.Features[0].Value != 9999 {
				t.Errorf("got %s", msg.Data)
			}
			break
		}
	}
	awaitSeen(t, server.URL, "pump", 301)
}

func TestReplicasAgreeOnNovelty(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	first := g.replicas[0]
	first.Margin("model", "define", "pump", "--preset", "novelty")
	first.Margin("learn", "pump", testenv.File(t, "pump.csv", "temp,site\n"+pumpReadings(1, 500, "")))
	first.Margin("learn", "m", testenv.File(t, "labelled.csv", "temp,site,label\n"+pumpReadings(1, 500, ",ok")))
	first.Margin("model", "set", "m", "novelty=true")
	g.add().Start()
	agree(t, g.client, 3, 500)

	// Only the replica that joined last is left to answer.
	g.replicas[0].Stop()
	g.replicas[1].Stop()
	for _, model := range []string{"pump", "m"} {
		says(t, g.replicas[2].Margin("classify", model, "--point", `{"temp":9999,"site":"site1"}`, "--json"), `"novelty":0.999`)
	}
}
