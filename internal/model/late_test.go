package model

import (
	"fmt"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

func TestALateLabelTeachesItsPoint(t *testing.T) {
	late, prompt := onFile(t), onFile(t)
	late.do(wire.Define, "m", `{"remember":{}}`)
	// A model with no class yet has no answer, and must remember all the same.
	if _, err := late.classify("m", "id,a,b,kind\nfirst,1,2,red\n7,3,4,blue\n"); err == nil || err.Code != 409 {
		t.Fatalf("got %v, want a 409", err)
	}
	late.restart()
	equal(t, "waiting", late.info("m").Waiting, 2)
	late.refuse(message(entry.Learn, "m", `[{"id":"first","label":"x"},{"id":"second","label":"y"}]`), 404, "second", "never classified")
	late.refuse(message(entry.Learn, "m", `[{"id":"first","label":"x"},{"id":"first","label":"y"}]`), 404, "first")
	late.learn("m", `[{"id":"first","label":"x","by":"support","a":null},{"id":7,"label":"y"}]`)
	prompt.learn("m", `[{"a":1,"b":2,"kind":"red","label":"x"},{"a":3,"b":4,"kind":"blue","label":"y"}]`)
	equal(t, "digest", late.info("m").Digest, prompt.info("m").Digest)
	late.refuse(message(entry.Learn, "m", `{"id":7,"label":"y"}`), 404, "has had its label")
	equal(t, "waiting", late.info("m").Waiting, 0)
}

func TestAccuracyScoresTheAnswerThatWasServed(t *testing.T) {
	h := onFile(t)
	h.do(wire.Define, "m", `{"remember":{}}`)
	h.learn("m", rows(1, 200, "0", "1"))
	equal(t, "served", h.ask("m", `{"x":[3,0],"id":"a"}`).Label.String(), "1")
	h.learn("m", rows(2, 3000, "1", "0"))
	equal(t, "a fresh answer", h.ask("m", `[3,0]`).Label.String(), "0")
	before := h.info("m").Confusion[1][1]
	h.learn("m", `{"id":"a","label":1}`)
	equal(t, "ones answered rightly", h.info("m").Confusion[1][1], before+1)
}

func TestAPointWhoseTimeRunsOutGetsTheSpecsLabel(t *testing.T) {
	h := onFile(t)
	h.do(wire.Define, "m", `{"remember":{"for":"1h","count":200,"otherwise":"fine"}}`)
	h.learn("m", `{"x":[9],"label":"fraud"}`)
	for i := range 250 {
		h.ask("m", fmt.Sprintf(`{"x":[%d],"id":%d}`, i%5, i))
	}
	equal(t, "seen after 50 were pushed out", h.info("m").Seen, 1)
	equal(t, "events", h.count(wire.Dropped), 50)
	h.refuse(message(entry.Learn, "m", `{"id":49,"label":"fraud"}`), 404, "pushed out")
	h.learn("m", `{"id":100,"label":"fraud"}`)
	h.learn("m", `{"id":101,"x":[8],"label":"fraud"}`)
	h.restart()
	if due := time.Unix(0, h.unit("m").Due()).Sub(h.now); due < 59*time.Minute || due > time.Hour {
		t.Fatalf("due in %s", due)
	}
	h.now = h.now.Add(time.Hour)
	h.tick()
	h.restart()
	info := h.info("m")
	equal(t, "counts", fmt.Sprint(info.PerClass[0].Count, info.PerClass[1].Count, info.Waiting, info.Dropped, h.unit("m").Due()), "198 3 0 50 0")
}

func TestASourceLearnsOrAnswers(t *testing.T) {
	h := onFile(t)
	h.do(entry.Ensure, "m", `{"label":"review.verdict","features":["order.total"]}`)
	observe := func(sequence uint64, at int64, data string) {
		m := message(entry.Observe, "m", data)
		m.Reply, m.Source = "answers", &entry.Source{Stream: "S", Position: entry.Position{Sequence: sequence, Time: at}}
		equal(t, "verdicts", len(h.apply(m)), 0)
		h.restart()
	}
	observe(1, 10, `{"order":{"total":5}}`)
	equal(t, "answers and rejections with no class yet", len(h.answers)+h.count(wire.Rejected), 0)
	observe(2, 20, `{"order":{"total":5,"note":"x"},"label":"noise","review":{"verdict":"ok"}}`)
	observe(2, 20, `{"order":{"total":5},"review":{"verdict":"ok"}}`)
	observe(3, 30, `{"order":{"total":"ERR"},"review":{"verdict":"ok"}}`)
	observe(4, 40, `{"id":"o1","order":{"total":7}}`)
	// The stream was made again, and its numbers start over.
	observe(1, 50, `{"order":{"total":900},"review":{"verdict":"fraud"}}`)

	info := h.info("m")
	equal(t, "the model", fmt.Sprint(info.Seen, info.Features, info.Classes), "2 [order.total] [fraud ok]")
	equal(t, "rejections", h.count(wire.Rejected), 1)
	equal(t, "answers", len(h.answers), 1)
	a := parse[wire.Answer](t, h.answers[0].Body)
	equal(t, "the answer", fmt.Sprintf("%s %s %s", h.answers[0].Subject, a.ID, a.Label), `answers "o1" ok`)
	equal(t, "position", h.unit("m").SourcePosition("S"), entry.Position{Sequence: 1, Time: 50})
}
