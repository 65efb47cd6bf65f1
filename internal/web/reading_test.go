package web_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/margin/margin/internal/testenv"
)

func TestAModelIsFoundAmongMany(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	for i := range 130 {
		d.publish(fmt.Sprintf("margin.learn.eu-shop-%03d", i), "1,2,1")
	}
	for _, name := range []string{"history", "shopping", "shop"} {
		d.request("margin.learn."+name, blobs(1, 20, 0))
	}
	b.do(chromedp.EmulateViewport(1440, 500), chromedp.Navigate(d.Page))
	b.await(`shown("#unlisted").startsWith("33 more")`)
	b.tabTo("#search")
	evaluate[int](b, `$("#models").scrollTop = 2000`)
	b.do(chromedp.KeyEvent("shop" + kb.Enter))
	b.await(`shown("#name") == "shop"`)
	b.expect(`$$("#models b").slice(0, 3).map((b) => b.innerText) == "shop,shopping,eu-shop-000" && $("#models").scrollTop == 0`)
	b.tabTo("#picture")

	evaluate[int](b, `($("#search").value = "", $("#search").focus(), scrollTo(0, 0), 0)`)
	b.do(chromedp.KeyEvent("hist" + kb.Enter))
	b.await(`shown("#name") == "history"`)
	b.expect(`scrollY == 0`)
	evaluate[int](b, `(history.back(), 0)`)
	b.await(`shown("#name") == "shop"`)
	b.open("history")
	b.expect(`scrollY == 0`)
}

func TestLongNamesStayApart(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	const name, field = "fraud-detection-for-card-payments-", "ticket.description_as_the_customer_wrote_it"
	var points strings.Builder
	for i := range 600 {
		fmt.Fprintf(&points, `{%q:"about word%d today","label":"%squeue-%02d"}`+"\n", field, i%30, name, i%30)
	}
	for i := range 4 {
		d.request(fmt.Sprint("margin.learn.", name, i), points.String())
	}
	b.do(chromedp.Navigate(d.Page))
	b.await(`$("#picture .tick")`)
	check := func() {
		t.Helper()
		for _, names := range []string{"#models b", "#weights tbody th", "#confusion thead th span", `#picture .tick[text-anchor="end"]`} {
			b.expect(fmt.Sprintf(`((all) => all.length > 3 && all.every((e) => e instanceof SVGElement || e.scrollWidth <= e.clientWidth))($$(%q))`, names))
		}
		for _, names := range []string{"#confusion thead th", `#picture .tick[text-anchor="end"]`} {
			b.expect(fmt.Sprintf(`((all) => new Set(all.map((e) => e.textContent)).size == all.length)($$(%q))`, names))
		}
		b.expect(`$$("#weights tbody th").every((e) => /word\d/.test(e.innerText))`)
	}
	check()
	b.expect(`!shown("nav").includes("sideways")`)
	b.look("long-names")

	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	b.await(`$("#picture svg").viewBox.baseVal.width < 340`)
	check()
	b.expect(`$$(".sideways").filter((e) => e.checkVisibility()).length == 2 && $$(".goes-on").length == 2`)
	b.scheme("dark")
	b.look("long-names-phone")
	evaluate[int](b, `$("#confusion").scrollLeft = 1e4`)
	b.await(`!$("#confusion.goes-on")`)
}

func TestPictureKeepsJoinersAndTheOrderOfNames(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	const first, second, joined = "أحمر", "بني", "👩\u200d💻"
	d.request("margin.learn.m", strings.Repeat(fmt.Sprintf(`{"x":[1,0,0],"label":"%s"}`+"\n"+`{"x":[0,1,0],"label":"%s"}`+"\n"+`{"x":[0,0,1],"label":"%s"}`+"\n", first, second, joined), 9))
	b.do(chromedp.Navigate(d.Page))
	b.await(fmt.Sprintf(`$$("#picture .legend").some((e) => e.textContent == "%s")`, joined))
	b.expect(fmt.Sprintf(`((title, left = (name) => title.getExtentOfChar(title.textContent.indexOf(name)).x) => left(%q) < left(%q))($("#picture .label"))`, second, first))
	b.click(0.9, 0.1)
	b.await(fmt.Sprintf(`shown("#answer b") == %q`, second))
	b.look("scripts")
}

func TestTheWelcomeCommandsLeadToTheLab(t *testing.T) {
	t.Parallel()
	d, b := startDaemon(t), newBrowser(t)
	b.do(chromedp.Navigate(d.Page))
	b.await(`shown("#welcome")`)
	var script string
	for _, command := range []string{"#publish-command", "#learn-command"} {
		b.tabTo("pre:has(" + command + ")")
		script += evaluate[string](b, `String(getSelection())`) + "\n"
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Env = append(testenv.Environ(), "PATH="+filepath.Dir(testenv.Binary(t))+":"+filepath.Dir(testenv.Program(t, "nats")))
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	b.await(`$$("#models a").length == 2`)
	b.open("lab")
	b.await(`$("#picture .margin.exact") && $$("#picture .ring:not(.swatch)").length == 2 && $("#exact").checked`)
	b.look("lab")
	b.press("#exact")
	b.await(`!$("#picture .ring")`)
	b.do(chromedp.Reload())
	b.await(`$("#picture .boundary") && !$("#picture .ring") && !$("#exact").checked`)
}
