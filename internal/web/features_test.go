package web_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/margin/margin/internal/testenv"
)

// payments returns records of two classes that overlap, and of which fraud is rare.
func payments(n int) string {
	r := rand.New(rand.NewPCG(1, 0))
	var rows strings.Builder
	for range n {
		label, shift := "ok", 0.0
		if r.IntN(10) == 0 {
			label, shift = "fraud", 1
		}
		fmt.Fprintf(&rows, `{"amount":%.3f,"distance":%.3f,"label":%q}`+"\n", shift+r.NormFloat64(), shift+r.NormFloat64(), label)
	}
	return rows.String()
}

func TestPageShowsTheThresholdOnItsCurve(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.model.define.m", `{"decide":{"class":"fraud","precision":0.4,"unsure":0.99}}`)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#decision-notes").includes("no point of the watched class") && shown("#tradeoff").includes("are charted once")`)

	d.request("margin.learn.m", payments(6000))
	b.await(`shown("#facts").startsWith("6,000 points") && shown("#rule").includes("precision of 40%") && $("#tradeoff .trace").points.length > 10`)
	want := d.info("m").Decision
	b.expect(fmt.Sprintf(`[%v, %v, %v].every((x, i) => Math.abs(parseFloat($$("#decision dd")[i].innerText) / x - 1) < 0.01)`, *want.Threshold, 100*want.Precision, 100*want.Recall))
	b.expect(`Math.abs($("#tradeoff .present").cy.baseVal.value - $("#tradeoff .target").getBBox().y) < 15`)
	b.click(0.7, 0.7)
	b.await(`shown("#answer b") == "fraud" && /risk 0\.\d+, unsure/.test(shown("#answer"))`)
	b.look("threshold")

	d.Margin("model", "set", "m", "decide.precision=0.999", "frozen=true")
	b.await(`shown("#decision-notes").includes("cannot be met") && shown("#states") == "frozen"`)
	b.scheme("dark")
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	b.await(`$("#picture svg").viewBox.baseVal.width < 340`)
	b.look("threshold-phone")
}

func TestPageSaysThatAModelIsBeingRebuilt(t *testing.T) {
	t.Parallel()
	server := testenv.StartNATS(t, "-js", "-sd", t.TempDir())
	js, err := jetstream.New(testenv.Connect(t, server.URL))
	testenv.Must(t, err)
	config := jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"events"}}
	_, err = js.CreateStream(t.Context(), config)
	testenv.Must(t, err)
	for seed := range uint64(3) {
		_, err = js.Publish(t.Context(), "events", []byte(blobs(seed, 100, 0)))
		testenv.Must(t, err)
	}
	d, b := startDaemon(t, "--server", server.URL, "--config", testenv.File(t, "margin.toml", `models.m.source.stream = "EVENTS"`)), newBrowser(t)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#facts").startsWith("300 points") && !shown("#states")`)

	// A stream with no room for another reader holds the rebuild up.
	_, err = js.CreateConsumer(t.Context(), "EVENTS", jetstream.ConsumerConfig{Durable: "other"})
	testenv.Must(t, err)
	allow := func(readers int) {
		config.MaxConsumers = readers
		_, err = js.UpdateStream(t.Context(), config)
		testenv.Must(t, err)
	}
	allow(1)
	d.request("margin.model.rebuild.m", `{"skip":[[1,1]]}`)
	b.await(`shown("#states") == "being rebuilt" && shown("#caveats").includes("of 3 in the stream EVENTS") && shown("#facts").startsWith("300 points")`)
	b.look("rebuilding")
	allow(10)
	b.await(`shown("#facts").startsWith("200 points") && !shown("#states") && !shown("#caveats")`)
}
