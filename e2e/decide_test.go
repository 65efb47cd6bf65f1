package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

func TestClassesChangeThroughTheCommand(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", example("orders.csv"), "--label", "outcome")
	request(t, d.Conn(), "margin.learn.m", `{"total":1,"account_days":1,"country":"uk","label":"fruad"}`)
	says(t, d.Try("model", "retire", "m", "frod").Stderr, `"frod" is not among ["fraud" "fruad" "ok"]`)
	says(t, d.Margin("model", "retire", "m", "fruad"), "m: retired", "margin model rollback m 1")
	says(t, d.Margin("model", "relabel", "m", "fraud", "risky"), "m: relabelled")
	d.Kill()
	d.Start()
	if got := info(t, d, "m"); fmt.Sprint(got.Classes) != "[ok risky]" || len(got.Learners[online.SVM].Weights) != got.FeatureCount {
		t.Errorf("got %+v", got)
	}
}

func TestReplicasKeepOneThreshold(t *testing.T) {
	t.Parallel()
	g := startGroup(t, 2)
	first := g.replicas[0]
	first.Margin("learn", "m", example("orders.csv"), "--label", "outcome")
	first.Margin("model", "set", "m", "decide.class=fraud", "decide.rate=0.05", "remember.for=1h")
	before := *info(t, first, "m").Decision.Threshold

	// The answers that either replica gives are remembered, and move the threshold of both.
	var alerts int
	for line := range strings.Lines(first.Margin("classify", "m", example("orders-new.csv"), "--json")) {
		var a wire.Answer
		if testenv.Must(t, json.Unmarshal([]byte(line), &a)); a.Label.String() == "fraud" {
			alerts++
		}
	}
	if alerts < 30 || alerts > 70 {
		t.Errorf("%d of 1000 orders are answered with fraud", alerts)
	}
	first.Margin("model", "relabel", "m", "ok", "fine")
	agree(t, g.client, 2, 4000)
	if after := info(t, first, "m").Decision; *after.Threshold == before || after.Recall < 0.5 {
		t.Errorf("the threshold was %v, and the decision is %+v", before, after)
	}
}

func TestEvalAndFitTellOfTheWatchedClass(t *testing.T) {
	t.Parallel()
	fit := func(class string) testenv.Outcome {
		spec := testenv.File(t, "spec.toml", fmt.Sprintf("label = \"outcome\"\ndecide.class = %q", class))
		return testenv.Run(t, testenv.Command(t, "fit", example("orders.csv"), "--spec", spec, "--epochs", "1", "--test", example("orders-new.csv"), "--point", "400,9,uk"))
	}
	says(t, fit("FRAUD").Stdout, "for fraud", "at a risk of 0.")
	mistyped := fit("fruad")
	says(t, mistyped.Stdout+mistyped.Stderr, `"fruad" is not among ["fraud" "ok"]`, "which the model has not learned", "AUC 0.9", "for fraud")
}

func TestClassifyingAPointAsksNothingElse(t *testing.T) {
	t.Parallel()
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", example("blobs.csv"))
	d.Margin("model", "set", "m", "decide.unsure=1")
	conn := d.Conn()
	verbs, err := conn.SubscribeSync("margin.model.>")
	testenv.Must(t, err)
	testenv.Must(t, conn.Flush())
	says(t, d.Margin("classify", "m", "--point=0,0"), "label,score,probability,unsure\n", ",true\n")
	testenv.Must(t, conn.Flush())
	if n, _, err := verbs.Pending(); n > 0 || err != nil {
		t.Errorf("the command sent %d verbs, which a user may not be allowed (%v)", n, err)
	}
}
