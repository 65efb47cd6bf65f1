package web_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// blobs returns rows of two classes, on either side of the origin along an angle.
func blobs(seed uint64, n int, angle float64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var rows strings.Builder
	for range n {
		y := float64(2*r.IntN(2) - 1)
		fmt.Fprintf(&rows, "%.3f,%.3f,%v\n", 2.5*y*math.Cos(angle)+r.NormFloat64(), 2.5*y*math.Sin(angle)+r.NormFloat64(), y)
	}
	return rows.String()
}

// steepness is the sine of the angle of the svm's boundary on the screen.
const steepness = `((l) => l && Math.abs(l.y1.baseVal.value - l.y2.baseVal.value) / l.getTotalLength())($("#picture line.boundary.svm:not(.swatch)"))`

func TestPageFollowsAModel(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#welcome").includes("pub margin.learn.demo") && shown("#connection") == "Live"`)
	b.look("no-models")

	d.request("margin.model.define.blobs", `{"preset":"linear"}`)
	b.await(`shown("#name") == "blobs" && $("#picture").textContent.includes("No points yet")`)
	b.look("no-points")

	d.publish("margin.learn.blobs", "2,0,1")
	b.await(`shown("#notes").includes("One class so far")`)
	b.look("one-class")

	// The classes lie left and right, and then below and above.
	for seed := range uint64(5) {
		d.publish("margin.learn.blobs", blobs(seed, 600, 0))
		b.await(fmt.Sprintf(`parseInt(shown("#facts").replace(",", "")) == %d`, 601+600*seed))
	}
	b.await(steepness + ` > 0.95`)
	b.click(0.8, 0.3)
	b.await(`shown("#answer b") == "1" && shown("#answer").includes("probability") && $("#picture .spot")`)
	for seed := range uint64(5) {
		d.publish("margin.learn.blobs", blobs(seed, 600, 1.7))
		b.await(fmt.Sprintf(`parseInt(shown("#facts").replace(",", "")) == %d`, 3601+600*seed))
	}
	b.await(`shown("#facts").startsWith("6,001 points") && ` + steepness + ` < 0.4`)
	b.await(`shown("#answer b") == "-1"`) // the same spot, with no new click
	b.await(`$("#history .drift") && $$("#history .trace").length == 2 && shown("#learners .badge") == "champion"`)
	b.await(`$$("#confusion tbody td").length == 4 && shown("#weights tbody th") == "x2" && shown("#learned") == "6,001"`)

	d.publish("margin.learn.blobs", `{"x":[1,2,3],"label":1}`)
	b.await(`shown("#rejections").includes("400") && shown("#rejected") == "1"`)
	b.look("light")
	light := evaluate[string](b, `getComputedStyle($("#picture .label")).fill`)
	b.scheme("dark")
	b.await(fmt.Sprintf(`getComputedStyle($("#picture .label")).fill != %q`, light))
	b.do(chromedp.Click(chromedp.CSS("#exact")))
	b.await(`$("#picture .boundary.exact") && $$("#picture .ring").length > 2`)
	b.look("dark")

	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	b.await(`$("#picture svg").viewBox.baseVal.width < 340`)
	b.look("phone")

	d.request("margin.model.delete.blobs", "")
	b.await(`shown("#welcome")`)
	if !evaluate[bool](b, `performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`) {
		t.Error("the page made an outside request")
	}
}

func TestPageShowsTheForestAndWhyAccuracyMayMislead(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	random := rand.New(rand.NewPCG(1, 0))
	var rows strings.Builder
	for i := range 3000 { // two rings, in runs of 100
		radius, angle := float64(1+3*(i/100%2))+0.4*random.NormFloat64(), 2*math.Pi*random.Float64()
		fmt.Fprintf(&rows, "%.3f,%.3f,%d\n", radius*math.Cos(angle), radius*math.Sin(angle), i/100%2)
	}
	d.request("margin.learn.rings", rows.String())
	b.do(chromedp.Navigate(d.Page + "#rings"))
	b.await(`$("#picture .boundary.forest") && $("#learners .badge").parentNode.textContent.startsWith("forest")`)
	b.await(`shown("#caveats").includes("labels come in runs") && shown("#weights").includes("through its trees")`)
	b.look("forest")
}

func TestPageKeepsUsersTextAsText(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	long := strings.Repeat("W", 250)
	d.request("margin.learn.odd", `[{"<b>a</b>":0,"]]>&b":0,"label":"<script>"},{"<b>a</b>":1,"]]>&b":1,"label":"\"]]>&"}]`)
	d.request("margin.learn.long", fmt.Sprintf(`[{"%[1]s":0,"label":"%[1]s"},{"%[1]s":1,"label":"%[1]sx"}]`, long))
	d.publish("margin.learn.odd", `{"<b>a</b>":"<img src=x>","label":"<script>"}`)
	b.do(chromedp.Navigate(d.Page + "#odd"))
	b.await(`shown("#rejections").includes("<img src=x>")`)
	b.click(0.1, 0.1)
	b.await(`["<script>", "\"]]>&"].includes(shown("#answer b"))`)
	for _, part := range []string{"#picture", "#confusion"} {
		b.await(fmt.Sprintf(`["<script>", "\"]]>&"].every((label) => $(%q).textContent.includes(label))`, part))
	}
	b.await(`$("#picture").textContent.includes("<b>a</b>") && shown("#weights").includes("<b>a</b>")`)
	if n := evaluate[int](b, `$$("main :is(script, img, parsererror), #weights b").length`); n > 0 {
		t.Errorf("a user's text made %d elements", n)
	}
	b.look("odd-text")

	b.do(chromedp.EmulateViewport(360, 740), chromedp.Click(chromedp.CSS(`a[href="#long"]`)))
	b.await(`shown("#name") == "long" && $("#picture svg").viewBox.baseVal.width < 340`)
	b.look("long-text")
	evaluate[string](b, `location.hash = "absent!"`)
	b.await(`shown("#missing").includes("absent!") && shown("#connection") == "Live"`)
	b.look("no-such-model")
}

func TestPageWorksByKeyboard(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.learn.first", blobs(1, 200, math.Pi))
	d.request("margin.learn.second", blobs(1, 200, 0))
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#name") == "first"`)
	b.tabTo(`a[href="#first"]`)
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	d.request("margin.learn.added", "1,2,1") // the list changes under the focus
	b.await(`$$("#models a").length == 3`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`shown("#name") == "second"`)
	b.tabTo("#learner")
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.await(`$("#picture").textContent.includes("perceptron answers") && shown("#weights-of") == "perceptron"`)
	if shown, weight := evaluate[float64](b, `Number(shown("#weights tbody td:last-child"))`), d.info("second").Learners["perceptron"].Weights[0]; math.Abs(shown/weight-1) > 0.01 {
		t.Errorf("the perceptron's largest weight is %v, and the page says %v", weight, shown)
	}
	b.tabTo("#picture")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 12)))
	b.await(`shown("#answer b") == "1" && $("#announce").textContent.includes("perceptron answers 1")`)
	b.look("keyboard")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowLeft, 24)))
	b.await(`shown("#answer b") == "-1"`)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await(`!$("#picture .spot") && shown("#hint")`)
}

// BenchmarkPageCost learns as fast as it can, by turns with the page closed and
// open in a browser on the same machine, and reports the share that is lost.
func BenchmarkPageCost(b *testing.B) {
	const rows, turn = 20_000, 4 * time.Second
	d, browser, batch := startDaemon(b), newBrowser(b), blobs(1, rows, 0)
	rate := func() float64 {
		start, points := time.Now(), 0
		for ; time.Since(start) < turn; points += rows {
			d.request("margin.learn.m", batch)
		}
		return float64(points) / time.Since(start).Seconds()
	}
	var closed, open float64
	for b.Loop() {
		browser.do(chromedp.Navigate("about:blank"))
		closed += rate()
		browser.do(chromedp.Navigate(d.Page))
		browser.await(`$("#picture svg")`)
		open += rate()
	}
	b.ReportMetric(closed/float64(b.N), "points/s")
	b.ReportMetric(100*(1-open/closed), "%lost")
}
