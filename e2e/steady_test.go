package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// clusters returns rows of two classes under the given labels, a second apart from a time on.
func clusters(seed uint64, n int, from int64, labels [2]string) string {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := []string{"u,v,at,label"}
	for i := range int64(n) {
		class := random.IntN(2)
		rows = append(rows, fmt.Sprintf("%.9f,%.3f,%d,%s", random.NormFloat64()+4*float64(class), random.NormFloat64(), from+i, labels[class]))
	}
	return strings.Join(rows, "\n")
}

func TestASwapRaisesOneEventAndLeavesAWayBack(t *testing.T) {
	t.Parallel()
	const start, week = 1_700_000_000, 7 * 86400
	d := testenv.StartDaemon(t)
	conn := d.Conn()
	before, after := [2]string{"low", "high"}, [2]string{"high", "low"}
	teach := func(rows string) { answer[wire.Learned](t, request(t, conn, "margin.learn.m", rows)) }
	answers := func(labels [2]string) {
		t.Helper()
		if got := heldOutAccuracy(t, d, "m", clusters(9, 1000, start+week, labels)); got < 0.95 {
			t.Errorf("accuracy %.3f on %v", got, labels)
		}
	}
	teach(clusters(1, 4000, start, before))
	says(t, d.Margin("model", "info", "m"), `note: the field "at" counts up or is a time`)
	teach(clusters(2, 200, start+4000, after))
	answers(before)
	says(t, d.Margin("model", "info", "m"), "note: the latest points are missed far more often")

	teach(clusters(3, 1300, start+4200, after))
	answers(after)
	history := testenv.JSON[wire.History](t, d.Margin("model", "snapshots", "m", "--json"))
	if drifts := info(t, d, "m").Drifts; drifts != 1 || len(history.Snapshots) != 1 || history.Snapshots[0].Reason != "before drift" {
		t.Fatalf("%d drifts, and the snapshots %+v", drifts, history.Snapshots)
	}
	d.Stop()
	d.Start()
	d.Margin("model", "rollback", "m")
	answers(before)
}

func TestAChangeToTrackingKeepsTheModel(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", example("blobs.csv"))
	for _, preset := range []string{"tracking", "linear", "default"} {
		says(t, d.Margin("model", "define", "m", "--preset", preset), "updated")
	}
	if seen := info(t, d, "m").Seen; seen != 50 {
		t.Errorf("the model has seen %d points", seen)
	}
}

// Fraud is reported soon, and all else is taken as sound much later.
func TestLabelsThatComeByDefaultTeachAsPromptOnesDo(t *testing.T) {
	t.Parallel()
	const events, soon, late = 12_000, 200, 3000
	random := rand.New(rand.NewPCG(1, 0))
	draw := func() (row string, fraud bool) {
		shift, label := 0.0, "ok"
		if fraud = random.IntN(50) == 0; fraud {
			shift, label = 2, "fraud"
		}
		return fmt.Sprintf("%.3f,%.3f,%s\n", random.NormFloat64()+shift, random.NormFloat64()+shift, label), fraud
	}
	var prompt, test strings.Builder
	due := make([]string, events+late)
	for i := range events {
		row, fraud := draw()
		prompt.WriteString(row)
		due[i+map[bool]int{true: soon, false: late}[fraud]] += row
		row, _ = draw()
		test.WriteString(row)
	}
	d := testenv.StartDaemon(t)
	score := func(model, rows string) online.Report {
		answer[wire.Learned](t, request(t, d.Conn(), "margin.learn."+model, "u,v,label\n"+rows))
		return testenv.JSON[online.Report](t, d.Margin("eval", model, testenv.File(t, "test.csv", "u,v,label\n"+test.String()), "--json"))
	}
	want := score("prompt", prompt.String())
	for name, rows := range map[string][]string{"running": due[:events], "ended": due} {
		if got := score(name, strings.Join(rows, "")); *got.AUC < *want.AUC-0.005 || got.Accuracy < want.Accuracy-0.005 {
			t.Errorf("%s: AUC %.4f and accuracy %.4f, against %.4f and %.4f", name, *got.AUC, got.Accuracy, *want.AUC, want.Accuracy)
		}
	}
}
