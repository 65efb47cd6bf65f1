package web_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func (d *daemon) get(path string) string {
	d.t.Helper()
	response, err := http.Get(d.Page + path)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		d.t.Fatalf("%s: %s %s %v", path, response.Status, body, err)
	}
	return string(body)
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, out)
	}
}

func TestMetrics(t *testing.T) {
	d := startDaemon(t)
	d.request("margin.model.define.m", `{"decide":{"class":1,"above":0.25}}`)
	d.publish("margin.learn.m", "not a point")
	d.request("margin.learn.m", blobs(1, 200, 0))
	d.request("margin.classify.m", "[1,2]")
	d.request("margin.classify.m", "[1,2]") // the first is timed by the time that this is answered
	d.get("/healthz")
	d.get("/readyz")
	metrics := d.get("/metrics")
	for _, line := range []string{
		`margin_points_learned_total 200`, `margin_messages_rejected_total 1`, `margin_messages_dropped_total 0`,
		`margin_backlog_messages 0`, `margin_ready 1`, `margin_models 1`,
		`# HELP margin_intake_gaps_total .*connection.*stream.*`,
		`margin_commit_duration_seconds_count [1-9]`, `margin_classify_duration_seconds_count [12]`,
		`margin_model_threshold_ratio{model="m"} 0\.25`,
		`margin_model_recent_precision_ratio{model="m"} (1|0\.9\d*)`, `margin_model_recent_recall_ratio{model="m"} (1|0\.9\d*)`,
		`margin_learner_accuracy_ratio{learner="svm",model="m"} 0\.9\d*`, `margin_learner_champion{learner="perceptron",model="m"} 0`,
	} {
		if !regexp.MustCompile(`(?m)^` + line + `$`).MatchString(metrics) {
			t.Errorf("no line matches %s", line)
		}
	}

	names := regexp.MustCompile(`margin_[a-z_]+[a-z]`)
	rules, rulesFile := readFile(t, "configs", "alerts.yml")
	manual, _ := readFile(t, "docs", "monitoring.md")
	for _, name := range names.FindAll(bytes.Join([][]byte{rules, manual}, nil), -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + string(name) + `[ {]`).MatchString(metrics) {
			t.Errorf("the rules or the manual name %s, which is not served", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (margin_\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !bytes.Contains(manual, []byte("`"+match[1]+"`")) {
			t.Errorf("the manual lacks %s", match[1])
		}
	}
	promtool(t, metrics, "check", "metrics")
	promtool(t, "", "check", "rules", rulesFile)
}

func readFile(t *testing.T, folder, name string) (text []byte, path string) {
	t.Helper()
	path = filepath.Join(testenv.Root(), folder, name)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text, path
}
