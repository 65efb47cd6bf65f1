package model

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// tickets returns n points of each class, in turn. A class's points lie at ten times its place in the list.
func tickets(n int, classes ...string) string {
	var text strings.Builder
	for i := range n * len(classes) {
		fmt.Fprintf(&text, `{"a":%d,"text":"about word%d","label":%q}`+"\n", 10*(i%len(classes))+i%3, i%len(classes), classes[i%len(classes)])
	}
	return text.String()
}

func (h *harness) windowLabels(name string) map[string]int {
	counts := map[string]int{}
	for _, sample := range h.model(name).window.Samples() {
		counts[sample.Label.String()]++
	}
	return counts
}

func TestRelabelReachesTheWindowTheWaitingPointsAndTheSpec(t *testing.T) {
	const config = `{"classes":["bill","ship","tech"],"decide":{"class":"bill"},"remember":{"otherwise":"bill"}}`
	h := onFile(t)
	h.do(entry.Ensure, "m", config)
	h.learn("m", tickets(100, "bill", "ship", "tech"))
	equal(t, "answer", h.ask("m", `{"id":"t1","a":1,"text":"about word0"}`).Label.String(), "bill")
	before := h.info("m")

	changed := parse[wire.Changed](t, h.do(wire.Relabel, "m", `{"from":"BILL","to":"pay"}`))
	equal(t, "result", changed.Result, wire.Relabelled)
	h.restart()
	h.do(entry.Ensure, "m", config)
	equal(t, "spec", h.spec("m"), `{"classes":["ship","tech","pay"],"decide":{"class":"pay"},"remember":{"otherwise":"pay"}}`)
	equal(t, "window", fmt.Sprint(h.windowLabels("m")), "map[pay:100 ship:100 tech:100]")
	h.learn("m", `{"id":"t1","label":"pay"}`)
	equal(t, "right answers for the class", h.info("m").Confusion[0][0], before.Confusion[0][0]+1)

	equal(t, "result", parse[wire.Changed](t, h.do(wire.Relabel, "m", `{"from":"tech","to":"ship"}`)).Result, wire.Merged)
	h.restart()
	equal(t, "window", fmt.Sprint(h.windowLabels("m")), "map[pay:101 ship:200]")
	equal(t, "answer", h.ask("m", `{"a":21,"text":"about word2"}`).Label.String(), "ship")
	h.refuse(message(entry.Learn, "m", `{"a":1,"label":"tech"}`), 400, "not one of")

	h.do(wire.Rollback, "m", fmt.Sprintf(`{"snapshot":"%d"}`, changed.Snapshot))
	equal(t, "digest", h.info("m").Digest, before.Digest)
}

func TestRetireLeavesNoTraceOfAClass(t *testing.T) {
	h := onFile(t)
	h.learn("m", tickets(200, "1", "2", "3"))
	changed := parse[wire.Changed](t, h.do(wire.Retire, "m", `{"class":2}`))
	equal(t, "snapshot", changed.Snapshot, 1)
	digest := h.info("m").Digest
	h.restart()
	info := h.info("m")
	equal(t, "digest", info.Digest, digest)
	equal(t, "classes", fmt.Sprint(info.Classes, h.windowLabels("m")), "[1 3] map[1:200 3:200]")
	equal(t, "weights", len(info.Learners["svm"].Weights), info.FeatureCount)
	export, err := json.Marshal(h.model("m").Export())
	testenv.Must(t, err)
	h.do(wire.Import, "copy", string(export))
	equal(t, "the copy's digest", h.info("copy").Digest, digest)
}

func TestChangeOfClassesIsRefusedWithItsCause(t *testing.T) {
	h := onFile(t)
	h.do(wire.Define, "m", `{"remember":{"otherwise":"ok"}}`)
	h.learn("m", tickets(3, "ok", "fraud"))
	h.learn("lone", tickets(3, "ok"))
	h.refuse(message(wire.Relabel, "m", `{"from":"frad","to":"fraud"}`), 404, `"frad"`, `"fraud" "ok"`)
	h.refuse(message(wire.Relabel, "m", `{"from":"ok","to":" "}`), 400, "new label")
	h.refuse(message(wire.Relabel, "m", `{"from":"ok","to":"`+strings.Repeat("x", 2000)+`"}`), 413, "bytes")
	h.refuse(message(wire.Relabel, "m", `{"old":"ok"}`), 400, "old")
	h.refuse(message(wire.Relabel, "none", `{"from":"a","to":"b"}`), 404, "no model")
	h.refuse(message(wire.Retire, "m", ``), 400, "class")
	h.refuse(message(wire.Retire, "m", `{"class":"ok"}`), 409, "remember.otherwise")
	h.refuse(message(wire.Retire, "lone", `{"class":"ok"}`), 409, "only one")
	equal(t, "snapshots", len(h.unit("m").Snapshots()), 0)
}

func TestListingAModelsOwnClassesKeepsItsLearning(t *testing.T) {
	h := onFile(t)
	h.learn("m", tickets(5, "a", "b"))
	for _, verb := range []wire.Verb{wire.Define, entry.Ensure, wire.Set} {
		equal(t, "result", parse[wire.Changed](t, h.do(verb, "m", fmt.Sprintf(`{"classes":["b","A",%q]}`, verb))).Result, wire.Updated)
		equal(t, "seen", h.info("m").Seen, 10)
	}
	h.refuse(message(entry.Learn, "m", `{"a":1,"label":"c"}`), 400, "not one of")
	h.refuse(message(wire.Set, "m", `{"classes":["a","c"]}`), 409, "discard")
	equal(t, "result", parse[wire.Changed](t, h.do(wire.Define, "m", `{"classes":["a","c"]}`)).Result, wire.Replaced)
}

// None of the remembered points ever gets a label, and they lie further out than the learned ones.
func TestRememberedPointsMoveTheThreshold(t *testing.T) {
	h := onFile(t)
	h.do(wire.Define, "m", `{"preset":"linear","decide":{"class":"high","rate":0.1},"remember":{}}`)
	var learned, asked strings.Builder
	for i := range 1000 {
		x := i * 377 % 1000
		fmt.Fprintf(&learned, `{"x":%d,"label":%q}`+"\n", x, []string{"low", "high"}[min(1, (x+i*131%700)/1000)])
	}
	for i := range 10_000 {
		fmt.Fprintf(&asked, `{"id":%d,"x":%d}`+"\n", i, 500+i*377%1000)
	}
	rate := func() (alerts float64) {
		answers, err := h.classify("m", asked.String())
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range answers {
			if a.Label.String() == "high" {
				alerts++
			}
		}
		return alerts / float64(len(answers))
	}
	h.learn("m", learned.String())
	first := rate()
	h.restart()
	if second := rate(); first < 0.4 || second < 0.08 || second > 0.12 {
		t.Errorf("the rate was %v, and then %v", first, second)
	}
}

func TestAChangeSaysThatTheWatchedClassIsUnknown(t *testing.T) {
	h := on(t, memory{})
	h.learn("m", tickets(100, "bill", "ship", "tech"))
	notes := func(verb wire.Verb, body string) string {
		return strings.Join(parse[wire.Changed](t, h.do(verb, "m", body)).Notes, ";")
	}
	const unknown = "every risk is 0, since no point of the watched class has been learned: "
	equal(t, "mistyped", notes(wire.Set, `{"decide":{"class":"bil"}}`), unknown+`"bil" is not among ["bill" "ship" "tech"]`)
	equal(t, "mended", notes(wire.Set, `{"decide":{"class":"bill"}}`), "")
	equal(t, "retired", notes(wire.Retire, `{"class":"bill"}`), unknown+`"bill" is not among ["ship" "tech"]`)
}

func TestRelabelRefusesALookalikeOfAnotherClass(t *testing.T) {
	h := on(t, memory{})
	h.learn("m", tickets(10, "0", "1", "ship."))
	h.refuse(message(wire.Relabel, "m", `{"from":"0","to":"01"}`), 400, `looks like the class "1"`)
	h.refuse(message(wire.Relabel, "m", `{"from":"0","to":"ship"}`), 400, `looks like the class "ship."`)
	h.do(wire.Relabel, "m", `{"from":"ship.","to":"ship"}`)
	h.do(wire.Relabel, "m", `{"from":"0","to":false}`)
	equal(t, "classes", fmt.Sprint(h.info("m").Classes), "[1 false ship]")
}
