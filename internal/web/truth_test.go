package web_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

// noise returns rows of four features, whose labels are drawn by lot.
func noise(n, classes int) string {
	r := rand.New(rand.NewPCG(1, 0))
	var rows strings.Builder
	for range n {
		fmt.Fprintf(&rows, "%.3f,%.3f,%.3f,%.3f,%d\n", r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.IntN(classes))
	}
	return rows.String()
}

func TestChartIsThatOfTheModelAsItIs(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	const trace = `$("#history .trace.svm")?.getAttribute("points")`
	d.request("margin.learn.m", blobs(1, 3000, 0)+blobs(2, 3000, math.Pi))
	b.do(chromedp.Navigate(d.Page))
	b.await(`$("#history .trace.svm")?.points.length > 100 && $$("#history .drift").length == 1 && shown("#history").includes("6,000 points")`)
	b.expect(`Math.abs($("#history .drift").getBBox().x / $("#history").clientWidth - 0.6) < 0.1`)
	b.look("one-file")
	curve, export := evaluate[string](b, trace), filepath.Join(t.TempDir(), "m.json")
	d.Margin("model", "export", "m", "-o", export)
	d.request("margin.model.snapshot.m", `{"snapshot":"good"}`)

	for _, back := range [][]string{{"model", "rollback", "m", "good"}, {"model", "import", "m", export}} {
		d.request("margin.model.reset.m", "")
		b.await(`shown("#history").includes("as points arrive") && $("#picture").textContent.includes("No points yet")`)
		d.request("margin.learn.m", noise(900, 3))
		b.await(`shown("#history").includes("900 points") && !$("#history .drift")`)
		d.Margin(back...)
		b.await(fmt.Sprintf(`%s == %q`, trace, curve))
	}
}

func TestPageShowsModelsThatKnowNothing(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.learn.guess", noise(2000, 40))
	d.request("margin.learn.weightless", `{"x":[1,2],"label":1,"importance":0}`)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#name") == "guess" && shown("#confusion").includes("29 more")`)
	var right int64
	for class, row := range d.info("guess").Confusion {
		right += row[class]
	}
	b.expect(fmt.Sprintf(`$$("#confusion td.right, #confusion td b").reduce((sum, cell) => sum + parseInt(cell.innerText), 0) == %d`, right))
	b.expect(`$$("#confusion td").at(-1).matches(".wrong")`)
	b.look("many-classes")
	b.click(0.1, 0.5)
	b.await(`shown("#answer b") == "wrongly"`)

	b.open("weightless")
	b.expect(`$("#picture").textContent.includes("No points yet") && shown("#confusion") == "No answers yet." && !shown("#answer")`)
	b.expect(`!shown("#learners").includes("%") && !shown("#models [aria-current]").includes("%")`)
}

func TestAPausedPageStandsStill(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.learn.m", blobs(1, 500, 0))
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#facts").startsWith("500 points")`)
	b.press("#pause")
	b.await(`shown("#connection") == "Paused"`)
	evaluate[int](b, `(window.asked = 0, window.fetch = new Proxy(fetch, {apply: (...call) => (asked++, Reflect.apply(...call))}), 0)`)

	d.request("margin.model.reset.m", "")
	d.request("margin.learn.m", blobs(1, 30_000, math.Pi)) // the sides are now swapped
	b.do(chromedp.EmulateViewport(1200, 900))
	b.await(`$("#history svg").viewBox.baseVal.width == $("#history").clientWidth`)
	b.click(0.9, 0.5)
	b.await(`shown("#answer b") == "1"`)
	b.expect(`asked == 0 && shown("#facts").startsWith("500 points") && shown("#connection") == "Paused"`)

	b.press("#pause")
	b.await(`shown("#facts").startsWith("30,000 points") && shown("#answer b") == "-1" && shown("#connection") == "Live"`)
	b.expect(`["–", "0"].includes(shown("#throughput")) && !$("#spark polyline")`)
}

func TestPageTellsOfAnOutageAndRecovers(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	d.request("margin.learn.kept", blobs(1, 200, 0))
	b.do(chromedp.EmulateViewport(1440, 700), chromedp.Navigate(d.Page))
	b.await(`shown("#facts").startsWith("200 points")`)

	evaluate[int](b, `(scrollTo(0, 1e4), 0)`)
	d.Signal(syscall.SIGSTOP)
	b.await(`shown("#connection") == "Waiting"`)
	b.expect(`scrollY > 100 && $("#problem").getBoundingClientRect().top > 0 && shown("#problem").includes("out of date")`)
	d.Signal(syscall.SIGCONT)
	b.await(`shown("#connection") == "Live"`)

	d.Stop()
	b.await(`shown("#connection") == "Reconnecting" && shown("#problem").includes("not answering")`)
	evaluate[int](b, `(scrollTo(0, 0), 0)`)
	b.click(0.9, 0.5)
	b.await(`shown("#answer").endsWith("answers 1")`)
	b.look("disconnected")
	b.press("#pause")
	b.await(`shown("#connection") == "Paused" && !shown("#problem")`)
	b.press("#pause")
	b.await(`shown("#problem").includes("Trying again")`)

	d.Start()
	b.await(`shown("#connection") == "Live" && !shown("#problem") && shown("#answer").includes("probability")`)
	d.nats = d.Conn()
	d.request("margin.learn.kept", blobs(2, 100, 0))
	b.await(`shown("#facts").startsWith("300 points")`)
	b.forgiveLostConnections()
}

func TestRejectionsAreAllThereAndStayPut(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	for _, body := range []string{`{"x":[1,2]}`, `{"x":[1,2],"label":1}`, `{"x":[1,2,3],"label":1}`} {
		d.publish("margin.learn.m", body)
	}
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#name") == "m" && $$("#rejections li").length == 2`)
	b.expect(`/\d \w+ 20\d\d.* \d\d:\d\d:\d\d/.test(shown("#rejections li"))`)

	d.publish("margin.learn.quiet", `{"x":[1,2]}`)
	for width := range 40 {
		d.publish("margin.learn.m", fmt.Sprintf(`{"x":[%s1],"label":1}`, strings.Repeat("1,", 3+width)))
	}
	b.await(`shown("#rejected") == "43" && $$("#rejections li").length == 11`)
	b.expect(`shown("#rejections li:last-child").includes("quiet")`)

	evaluate[int](b, `($("#rejections").focus(), $("#rejections").scrollTop = 150, window.read = $$("#rejections li")[4], 0)`)
	const place = `read.getBoundingClientRect().top - $("#rejections").getBoundingClientRect().top`
	before := evaluate[float64](b, place)
	d.publish("margin.learn.another", `{"x":[1,2]}`)
	b.await(`$$("#rejections li").length == 12`)
	b.await(fmt.Sprintf(`document.activeElement.id == "rejections" && Math.abs(%s - %v) < 2`, place, before))
	b.look("rejections")
}
