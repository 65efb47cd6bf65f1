package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/testenv"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	namedFile    = regexp.MustCompile("(?s)```toml\n# ([\\w.]+)\n(.*?)```")
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "*/*.md", "docs/*/*.md", "bench/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			testenv.Must(t, err)
			pages[path] = string(text)
		}
	}
	return pages
}

// Each page's console blocks are one script, run in an empty folder and on free
// ports. A toml block that starts with a comment like "# margin.toml" is a file there.
// A page that starts no daemon gets one. In an output, … stands for any text.
func TestTheManualsCommandsPrintWhatItSays(t *testing.T) {
	t.Parallel()
	for path, text := range manual(t) {
		var script string
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			script += "\n" + block[1]
		}
		if script == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(script, "&\n") {
				script = "\n$ margin serve &\n" + script
			}
			dir := t.TempDir()
			for _, file := range namedFile.FindAllStringSubmatch(text, -1) {
				testenv.Must(t, os.WriteFile(filepath.Join(dir, file[1]), []byte(file[2]), 0o600))
			}
			replay(t, dir, script)
		})
	}
}

func replay(t *testing.T, dir, script string) {
	bin, address, page := t.TempDir(), testenv.FreeAddress(t), testenv.FreeAddress(t)
	testenv.Must(t, os.Symlink(testenv.Binary(t), filepath.Join(bin, "margin")))
	for _, folder := range []string{"examples", "configs"} {
		testenv.Must(t, os.Symlink(filepath.Join(testenv.Root(), folder), filepath.Join(dir, folder)))
	}
	env := append(testenv.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "HOME="+dir, "XDG_STATE_HOME=", "XDG_CONFIG_HOME=",
		"MARGIN_LISTEN="+address, "MARGIN_HTTP="+page, "NATS_URL=nats://"+address)
	_, port, _ := strings.Cut(address, ":")
	_, pagePort, _ := strings.Cut(page, ":")
	for _, step := range strings.Split(strings.NewReplacer("4222", port, "4280", pagePort).Replace(script), "\n$ ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		program := strings.Fields(line)[0]
		if strings.HasPrefix(program, "nats") || program == "curl" {
			testenv.Program(t, program)
		}
		line, background := strings.CutSuffix(line, "&")
		if background {
			line = "exec " + line
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
		t.Cleanup(cancel)
		cmd := exec.CommandContext(ctx, "sh", "-c", line)
		cmd.Dir, cmd.Env = dir, env
		if background {
			testenv.Start(t, cmd).Await(map[string]string{"margin": testenv.Ready, "nats-server": "Server is ready"}[program])
			continue
		}
		cmd.WaitDelay = testenv.Patience
		giveUp := time.AfterFunc(testenv.Patience, cancel) // on a subscriber whose message never comes
		got := testenv.Run(t, cmd)
		giveUp.Stop()
		pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*") + "$"
		if got.Status != 0 || !regexp.MustCompile(pattern).MatchString(strings.TrimSpace(got.Stdout)) {
			t.Fatalf("$ %s\nexit status %d, and printed:\n%s%s\nThe manual says:\n%s", line, got.Status, got.Stdout, got.Stderr, want)
		}
	}
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchor returns the name by which a link reaches a heading.
func anchor(title string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, text := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			found := link[2] == ""
			for _, title := range heading.FindAllStringSubmatch(pages[target], -1) {
				found = found || anchor(title[1]) == link[2]
			}
			if err != nil || !found {
				t.Errorf("%s: %s leads nowhere", filepath.Base(path), link[0])
			}
		}
	}
}

func TestTheManualsPictureIsWhatItsCommandDraws(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("the picture was drawn on amd64, and other processors round differently")
	}
	drawn := filepath.Join(t.TempDir(), "blobs.svg")
	testenv.Margin(t, "fit", example("blobs.csv"), "--plot", drawn)
	got, err := os.ReadFile(drawn)
	testenv.Must(t, err)
	want, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "blobs.svg"))
	testenv.Must(t, err)
	if string(got) != string(want) {
		t.Error("run: margin fit examples/blobs.csv --plot docs/blobs.svg")
	}
}
