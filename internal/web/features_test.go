package web_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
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
	rights := fmt.Sprintf("jetstream { store_dir: %q }\nno_auth_user: u\n", t.TempDir()) +
		`authorization { users: [{user: u, password: p, permissions: {publish: {deny: "SUBJECT"}}}] }`
	conf := testenv.File(t, "nats.conf", rights)
	server := testenv.StartNATS(t, "-c", conf)
	js, err := jetstream.New(testenv.Connect(t, server.URL))
	testenv.Must(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "EVENTS", Subjects: []string{"events"}})
	testenv.Must(t, err)
	for seed := range uint64(3) {
		_, err = js.Publish(t.Context(), "events", []byte(blobs(seed, 100, 0)))
		testenv.Must(t, err)
	}
	d, b := startDaemon(t, "--server", server.URL, "--config", testenv.File(t, "margin.toml", `models.m.source.stream = "EVENTS"`)), newBrowser(t)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#facts").startsWith("300 points") && !shown("#states")`)

	// A daemon that may no longer read the stream stays at the start of its rebuild.
	testenv.Must(t, os.WriteFile(conf, []byte(strings.Replace(rights, "SUBJECT", "$JS.API.CONSUMER.MSG.NEXT.>", 1)), 0o600))
	server.Signal(syscall.SIGHUP)
	server.Await("Reloaded server configuration")
	d.request("margin.model.rebuild.m", "")
	b.await(`shown("#states") == "being rebuilt" && shown("#caveats").includes("of 3 in the stream EVENTS") && shown("#facts").startsWith("300 points")`)
	b.look("rebuilding")
}

func TestPageShowsNovelPoints(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.model.define.labelled", `{"novelty":true}`)
	d.request("margin.model.define.bare", `{"preset":"novelty"}`)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#name") == "bare" && shown("#novel").includes("No point has passed")`)

	for _, model := range []string{"labelled", "bare"} {
		d.request("margin.learn."+model, payments(2000))
		b.open(model)
		b.await(`shown("#facts").startsWith("2,000 points")`)
		d.request("margin.classify."+model, `{"amount":0,"distance":9999}`)
		b.await(`/^distance.*\s0\.999\d*\s+2,000$/.test(shown("#novel tbody tr"))`)
	}
	b.expect(`shown("#facts").endsWith("no labels") && $$("#model h3").filter((h) => h.checkVisibility()).length == 2 && !shown("#models [aria-current]").includes("%")`)
	b.look("no-labels")

	b.open("labelled")
	b.click(0.02, 0.98)
	b.await(`/novelty 0\.99/.test(shown("#answer"))`)
	b.look("novelty")
}

func TestPageSumsAFleetUp(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, "--config", testenv.File(t, "margin.toml", `models.sensor.source = {subject = "sensors.*", per = "$1"}`))
	for i := range 150 {
		d.publish(fmt.Sprint("sensors.pump", i), blobs(uint64(i), 30, 0))
	}
	d.publish("sensors.hall:7", noise(200, 9))
	d.request("margin.learn.zone", "1,2,1")
	b := newBrowser(t)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#fleet-facts").startsWith("A fleet of 151 models · 4,700 points") && $$("#worst tbody tr").length == 5`)
	b.expect(`$$("#models b").map((b) => b.innerText).filter((name) => name != "sensor") == "sensor-*,zone" && shown("#models [aria-current]").includes("151 models")`)
	b.look("fleet")

	b.press("#worst a")
	b.await(`shown("#membership") == "Key hall:7 of sensor-*" && shown("#facts").startsWith("200 points")`)
	b.press("#membership a")
	b.await(`shown("#fleet-name") == "sensor-*"`)
	b.press("#search")
	b.do(chromedp.KeyEvent("pump1" + kb.Enter))
	b.await(`shown("#name") == "sensor-pump1"`)
	b.look("member")
}
