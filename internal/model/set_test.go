package model

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

const twoPoints = `{"a":1,"label":"x"}` + "\n" + `{"a":9,"label":"y"}`

func (h *harness) spec(name string) string { return string(encode(h.model(name).spec)) }

func TestSetKeysOutlastTheConfigUntilItGivesThem(t *testing.T) {
	h := onFile(t)
	h.do(entry.Ensure, "m", `{"window":50,"decide":{"class":"y"}}`)
	h.learn("m", twoPoints)
	for _, step := range []struct {
		verb       wire.Verb
		body, want string
	}{
		{wire.Set, `{"decide":{"above":0.2},"Champion":"svm"}`, `{"champion":"svm","decide":{"class":"y","above":0.2},"window":50}`},
		{wire.Set, `{"decide.rate":0.1,"remember.for":"1h"}`, `{"champion":"svm","decide":{"class":"y","rate":0.1},"window":50,"remember":{"for":"1h0m0s"}}`},
		{wire.Set, `{"remember":{"for":null}}`, `{"champion":"svm","decide":{"class":"y","rate":0.1},"window":50,"remember":{}}`},
		{entry.Ensure, `{"decide":{"class":"x"}}`, `{"champion":"svm","decide":{"class":"x","rate":0.1},"remember":{}}`},
		{entry.Ensure, `{"decide":{"class":"x","precision":0.5},"champion":"perceptron"}`, `{"champion":"perceptron","decide":{"class":"x","precision":0.5},"remember":{}}`},
		{entry.Ensure, `{}`, `{"remember":{}}`},
		{wire.Set, `{"remember":null,"window":7}`, `{"window":7}`},
		{wire.Define, `{"window":8}`, `{"window":8}`},
		{entry.Ensure, `{}`, `{}`},
	} {
		h.do(step.verb, "m", step.body)
		h.restart()
		equal(t, step.body, h.spec("m"), step.want)
		equal(t, "seen", h.info("m").Seen, 2)
	}
}

func TestSetKeysGoWithTheSpecThroughResetAndRollback(t *testing.T) {
	h := onFile(t)
	h.do(entry.Ensure, "m", "")
	h.do(wire.Set, "m", `{"fields":{"Geo.lat":"number"}}`) // nothing is learned yet
	h.learn("m", twoPoints)
	h.do(wire.Snap, "m", `{"snapshot":"first"}`)
	h.do(wire.Set, "m", `{"window":7}`)
	for _, step := range []struct {
		verb       wire.Verb
		body, want string
	}{{wire.Reset, "", `{"fields":{"Geo.lat":"number"},"window":7}`}, {wire.Rollback, `{"snapshot":"first"}`, `{"fields":{"Geo.lat":"number"}}`}} {
		h.do(step.verb, "m", step.body)
		h.restart()
		h.do(entry.Ensure, "m", "")
		equal(t, string(step.verb), h.spec("m"), step.want)
		equal(t, "unapplied", len(h.model("m").Unapplied(wire.Spec{})), 0)
	}
	equal(t, "unapplied", strings.Join(h.model("m").Unapplied(wire.Spec{Features: []string{"a"}}), " "), "features")
}

func TestSetRefuses(t *testing.T) {
	h := onFile(t)
	h.refuse(message(wire.Set, "m", `{"window":1}`), 404)
	h.learn("m", twoPoints)
	h.refuse(message(wire.Set, "m", `{"features":["a"]}`), 409, "features", "discard")
	for body, phrase := range map[string]string{
		``: "give the keys", `[1]`: "array", `{"windw":null}`: "windw", `{"decide":{"rat":1}}`: "decide.rat", `{"window":"x"}`: "window",
		`{"window":-1}`: "window", `{"source":{"subject":"a"}}`: "config file", `{"decide.rate":0.1}`: "decide.class",
		`{"decide":{"class":"x","rate":0.1,"above":0.1}}`: "only one",
	} {
		h.refuse(message(wire.Set, "m", body), 400, phrase)
	}
	equal(t, "spec", h.spec("m"), "{}")
}

func TestAFrozenModelAnswersAndStaysAsItIs(t *testing.T) {
	h := onFile(t)
	h.do(entry.Ensure, "m", `{"remember":{"for":"1h","otherwise":"x"}}`)
	first := message(entry.Learn, "m", twoPoints)
	first.ID = "first"
	h.send(first)
	h.do(wire.Snap, "m", "")
	h.do(wire.Set, "m", `{"frozen":true}`)
	before := h.digest()

	equal(t, "a retry", parse[wire.Learned](t, h.send(first).Body).Duplicate, true)
	h.ask("m", `{"id":1,"a":2}`)
	h.refuse(message(entry.Learn, "m", twoPoints), 409, "frozen")
	h.refuse(message(entry.Learn, "m", `{"id":1,"label":"y"}`), 409, "frozen")
	for _, verb := range []wire.Verb{wire.Reset, wire.Relabel, wire.Retire, wire.Rebuild} {
		h.refuse(message(verb, "m", ""), 409, "frozen")
	}
	rejected := h.count(wire.Rejected)
	h.apply(entry.Message{Verb: entry.Observe, Model: "m", Reply: "answers", Data: []byte(twoPoints + "\n" + `{"a":3}`)})
	equal(t, "answers", len(h.answers), 1)
	equal(t, "refused events", h.count(wire.Rejected), rejected+1)
	h.now = h.now.Add(2 * time.Hour)
	h.tick()
	equal(t, "waiting", h.info("m").Waiting, 0)
	equal(t, "digest", h.digest(), before)

	h.do(wire.Rollback, "m", `{"snapshot":"1"}`)
	h.restart()
	h.do(entry.Ensure, "m", "")
	h.refuse(message(entry.Learn, "m", twoPoints), 409, "frozen")
	h.do(wire.Set, "m", `{"frozen":false}`)
	h.learn("m", twoPoints)
}

func TestAModelThatComesFrozenStaysSoUnderASilentConfig(t *testing.T) {
	h := on(t, memory{})
	h.learn("tested", twoPoints)
	h.do(wire.Set, "tested", `{"frozen":true}`)
	export, err := json.Marshal(h.model("tested").Export())
	testenv.Must(t, err)
	for verb, body := range map[wire.Verb]string{wire.Import: string(export), wire.Define: `{"frozen":true}`} {
		name := string(verb)
		h.do(entry.Ensure, name, `{}`)
		h.do(verb, name, body)
		h.restart()
		h.do(entry.Ensure, name, `{}`)
		h.refuse(message(entry.Learn, name, twoPoints), 409, "frozen")
		h.do(wire.Set, name, `{"frozen":false}`)
		h.learn(name, twoPoints)
	}
}

func TestALabelThatAFrozenModelRefusesIsNotReplacedByOtherwise(t *testing.T) {
	r := newStreamRig(t, nil, 0)
	r.stream = []string{`{"a":1,"label":"x"}`, `{"id":1,"a":2}`, `{"id":2,"a":3}`, `{"id":1,"label":"x"}`}
	r.do(entry.Ensure, "m", narrowSpec)
	r.readTo("m", 2)
	r.do(wire.Set, "m", `{"frozen":true}`)
	r.readTo("m", 4)
	r.do(wire.Set, "m", `{"frozen":false}`)
	r.restart()
	r.tell("m", 60)
	equal(t, "points seen", r.info("m").Seen, 2)
}
