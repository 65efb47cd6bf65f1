package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestCommandsWithNoDaemonSayHowToStartOne(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"nats://" + testenv.FreeAddress(t), testenv.StartNATS(t).URL} {
		for _, command := range []string{"learn m " + example("lab.csv"), "classify m --point=1,2", "eval m " + example("lab.csv"), "model list", "model reset m", "status", "plot m -o -", "backup -"} {
			// A command that waited for a daemon would hang the test.
			cmd := testenv.Command(t, append(strings.Fields(command), "--patience", "24h")...)
			cmd.Env = append(cmd.Env, "NATS_URL="+url)
			got := testenv.Run(t, cmd)
			if says(t, got.Stderr, "no margin daemon", "margin serve"); got.Status != 1 || got.Stdout != "" {
				t.Errorf("%s: %+v", command, got)
			}
		}
	}
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	lab := "fit " + example("lab.csv")
	for command, phrase := range map[string]string{
		"": "Usage", "frob": "frob", "learn m": "file", "learn a.b f": "model name", "learn m f --epochs 0": "pass", "plot m -o m.gif": ".svg",
		lab + " --preset best": "best", lab + " --learner oracle": "oracle", lab + " --rate=-1": "rate", lab + " --epochs 0": "pass",
		lab + " --c 1": "exact", lab + " --learner svm --trace": "perceptron", lab + " --plot lab.pdf": ".png", "serve --seed": "--replicated",
	} {
		got := testenv.Run(t, testenv.Command(t, strings.Fields(command)...))
		if says(t, got.Stderr, phrase); got.Status != 2 || got.Stdout != "" {
			t.Errorf("margin %s: %+v", command, got)
		}
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	t.Parallel()
	for _, command := range strings.Fields("serve demo learn classify eval fit model plot status backup restore") {
		says(t, testenv.Margin(t, command, "--help"), "Examples:", "    margin "+command)
	}
}

func TestDemoAnswersAndServesItsPage(t *testing.T) {
	t.Parallel()
	demo := testenv.Start(t, testenv.Command(t, "demo"))
	demo.Await("rings  (")
	reply, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(demo.Output()) + "/readyz")
	testenv.Must(t, err)
	reply.Body.Close()
	hint := regexp.MustCompile(`margin (classify .*)`).FindStringSubmatch(demo.Output())[1]
	says(t, testenv.Margin(t, strings.Fields(hint)...), "label,score,probability\n")
	if status := demo.Stop(); status != 0 || reply.StatusCode != http.StatusOK {
		t.Errorf("exit status %d, and the page's %d", status, reply.StatusCode)
	}
}

func TestHelpSpeaksOfTeachingOnlyWhereItApplies(t *testing.T) {
	t.Parallel()
	for command, teaches := range map[string]bool{"learn": true, "fit": true, "classify": false, "eval": false} {
		help := strings.Join(strings.Fields(testenv.Margin(t, command, "--help")), " ")
		says(t, help, "--label", "--ignore", "--skip-bad")
		if strings.Contains(help, "--in-order") != teaches || strings.Contains(help, "teaches nothing") != teaches {
			t.Errorf("%s: %s", command, help)
		}
	}
	d := testenv.StartDaemon(t)
	for _, command := range []string{"learn", "classify", "eval"} {
		d.Margin(command, "m", example("lab.csv"), "--in-order")
	}
}
