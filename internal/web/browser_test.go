package web_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/margin/margin/internal/testenv"
)

var gallery = flag.String("gallery", "", "a folder to write a screenshot of each state to")

// A browser is a headless Chromium with one tab.
type browser struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []chromedp.ConsoleMessage
}

func newBrowser(t testing.TB) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it cannot start as root otherwise
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	var reading sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		reading.Wait()
		for _, m := range b.complaints {
			t.Errorf("the console says: %v", m)
		}
	})
	b.do(chromedp.EmulateViewport(1440, 900))
	messages := chromedp.Console(ctx)
	reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			b.mu.Lock()
			b.complaints = append(b.complaints, m)
			b.mu.Unlock()
		}
	})
	return b
}

// forgiveLostConnections drops what the browser itself logs while the daemon is down.
func (b *browser) forgiveLostConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = slices.DeleteFunc(b.complaints, func(m chromedp.ConsoleMessage) bool {
		return m.Source == "network" && strings.Contains(m.Text, "net::ERR_")
	})
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// shorthand is in scope for each script: $ and $$ find elements, and shown
// gives the text that a reader can see in one.
const shorthand = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)],
	shown = (s) => ($(s)?.checkVisibility() ? $(s).innerText : "");`

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T]("{"+shorthand+"("+expression+")}"))
}

// await waits until an expression is true.
func (b *browser) await(expression string) {
	b.t.Helper()
	poll := chromedp.PollFunction[bool]("() => {"+shorthand+"return Boolean("+expression+")}",
		chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(testenv.Patience))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		b.t.Fatalf("waiting for %s: %v\nThe page says:\n%s", expression, err, evaluate[string](b, `shown("body")`))
	}
}

// click clicks a place in the picture's frame, from (0, 0) at its lower left.
func (b *browser) click(across, up float64) {
	b.t.Helper()
	frame := evaluate[struct {
		Left   float64 `json:"left"`
		Bottom float64 `json:"bottom"`
		Width  float64 `json:"width"`
		Height float64 `json:"height"`
	}](b, `$("#picture .frame").getBoundingClientRect().toJSON()`)
	b.do(chromedp.MouseClickXY(frame.Left+across*frame.Width, frame.Bottom-up*frame.Height))
}

// tabTo presses Tab until an element has the focus, which must be soon.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 8 {
		if b.do(chromedp.KeyEvent(kb.Tab)); evaluate[bool](b, fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

// expect fails unless an expression is true now.
func (b *browser) expect(expression string) {
	b.t.Helper()
	if !evaluate[bool](b, "Boolean("+expression+")") {
		b.t.Errorf("it is not so that %s\nThe page says:\n%s", expression, evaluate[string](b, `shown("body")`))
	}
}

// open goes to a model as a reader who edits the address would.
func (b *browser) open(model string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`location.hash = %q`, model))
	b.await(fmt.Sprintf(`shown("#name") == %q`, model))
}

func (b *browser) press(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) scheme(name string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

// look checks that the page fits its window, and saves a screenshot if asked to.
func (b *browser) look(name string) {
	b.t.Helper()
	if over := evaluate[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
		b.t.Errorf("%s: the page is %d pixels too wide", name, over)
	}
	if *gallery == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*gallery, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
		b.t.Fatal(err)
	}
}
