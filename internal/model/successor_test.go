package model

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// A streamRig is a harness with one source stream, S. An empty event is on another subject.
type streamRig struct {
	*harness
	stream   []string
	verdicts []Verdict // that came with the stream's messages
}

func newStreamRig(t *testing.T, random *rand.Rand, n int) *streamRig {
	r := &streamRig{harness: on(t, memory{})}
	for i := range n {
		a, b := random.NormFloat64(), random.NormFloat64()
		label := map[bool]string{true: "x", false: "y"}[a+b > 0]
		r.stream = append(r.stream, []string{
			"", "", fmt.Sprintf(`{"id":%d,"a":%.2f,"b":%.2f}`, i, a, b), fmt.Sprintf(`{"id":%d,"label":"x"}`, i-1-random.IntN(4)),
			fmt.Sprintf(`{"a":%.2f,"b":%.2f,"label":%q}`, a, b, label),
		}[min(random.IntN(8), 4)])
	}
	return r
}

func positionOf(sequence int) entry.Position {
	return entry.Position{Sequence: uint64(sequence), Time: int64(sequence)*1e9 + 1}
}

// step gives a model, or with [entry.Replay] its successor, what its reader would send next.
func (r *streamRig) step(verb wire.Verb, name string) {
	at := r.unit(name).SourcePosition("S")
	if verb == entry.Replay {
		if at = r.unit(name).Succession().At; r.unit(name).successor == nil {
			return
		}
	}
	next := int(at.Sequence)
	if next == len(r.stream) {
		return
	}
	for next+1 < len(r.stream) && r.stream[next] == "" {
		next++
	}
	m := message(verb, name, r.stream[next])
	m.Source = &entry.Source{Stream: "S", Position: positionOf(next + 1), Link: entry.Link{After: at, Passed: r.stream[next] == ""}}
	if verb == entry.Observe && name == "m" {
		m.Reply = "answers"
	}
	r.verdicts = append(r.verdicts, r.apply(m)...)
}

func (r *streamRig) readTo(name string, sequence int) {
	for int(r.unit(name).SourcePosition("S").Sequence) < sequence {
		r.step(entry.Observe, name)
	}
}

// race has m and its successor read to the end in a random order, with restarts.
func (r *streamRig) race(random *rand.Rand) {
	for r.unit("m").successor != nil {
		if r.step([]wire.Verb{entry.Observe, entry.Replay, entry.Replay}[random.IntN(3)], "m"); random.IntN(25) == 0 {
			r.restart()
		}
	}
	r.readTo("m", len(r.stream))
	r.restart()
}

// order returns the daemon's form of a promote or a rebuild of m.
func (r *streamRig) order(verb wire.Verb, table string, o Order) entry.Message {
	o.Table, o.Stream, o.Last = parse[wire.Spec](r.t, []byte(table)), "S", positionOf(len(r.stream))
	if o.First.Sequence == 0 {
		o.First = positionOf(1)
	}
	data, err := json.Marshal(o)
	testenv.Must(r.t, err)
	return entry.Message{Verb: verb, Model: "m", Reply: "inbox", Data: data}
}

func (r *streamRig) rebuild(o Order) {
	r.t.Helper()
	r.do(wire.Rebuild, "m", string(r.order(wire.Rebuild, wideSpec, o).Data))
}

func (r *streamRig) answeredEachOnce() {
	r.t.Helper()
	want := 0
	for _, event := range r.stream[firstLabelled(r.stream):] {
		if event != "" && !strings.Contains(event, "label") {
			want++
		}
	}
	ids := map[string]bool{}
	for _, a := range r.answers {
		ids[a.ID] = true
	}
	if len(ids) != len(r.answers) || len(ids) < want {
		r.t.Fatalf("%d answers under %d ids, for %d events", len(r.answers), len(ids), want)
	}
}

func firstLabelled(stream []string) (i int) {
	for !strings.Contains(stream[i], `"a"`) || !strings.Contains(stream[i], "label") {
		i++
	}
	return i
}

const (
	narrowSpec = `{"preset":"linear","features":["a"],"remember":{"for":"10s","otherwise":"y"}}`
	wideSpec   = `{"features":["a","b"],"remember":{"for":"10s","otherwise":"y"}}`
)

func TestAPromoteOnASharedStreamRepeatsAndSkipsNoPoint(t *testing.T) {
	deferred := 0
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := newStreamRig(t, random, 80)
		r.do(entry.Ensure, "m", narrowSpec)
		r.do(entry.Ensure, "trial", wideSpec)
		r.readTo("m", 20+random.IntN(40))
		r.readTo("trial", 20+random.IntN(40))
		if r.verdicts = r.apply(r.order(wire.Promote, narrowSpec, Order{PromoteRequest: wire.PromoteRequest{From: "trial"}})); len(r.verdicts) == 0 {
			deferred++
		}
		r.race(random)
		r.do(entry.Ensure, "m", narrowSpec)
		r.readTo("trial", len(r.stream))
		equal(t, "verdicts", len(r.verdicts), 1)
		equal(t, "result", parse[wire.Changed](t, r.verdicts[0].Body).Result, wire.Promoted)
		equal(t, "spec", r.spec("m"), r.spec("trial"))
		equal(t, "digest", r.info("m").Digest, r.info("trial").Digest)
		r.answeredEachOnce()
	}
	if deferred < 10 {
		t.Errorf("only %d promotes had to wait", deferred)
	}
}

func TestAPromoteKeepsIDsAndWaitingPointsAndOutlastsTheConfig(t *testing.T) {
	h := onFile(t)
	const table = `{"preset":"linear","remember":{},"decide":{"class":"y"}}`
	promote := func(from string) entry.Message {
		return message(wire.Promote, "m", fmt.Sprintf(`{"from":%q,"Table":%s}`, from, table))
	}
	h.do(entry.Ensure, "m", table)
	first := message(entry.Learn, "m", twoPoints)
	first.ID = "first"
	h.send(first)
	h.ask("m", `{"id":1,"a":2}`)
	before := h.info("m")
	h.refuse(promote("trial"), 404, "trial")
	h.do(wire.Define, "trial", `{"features":["a"],"classes":["x","z"]}`)
	h.refuse(promote("trial"), 409, "learned nothing")
	h.learn("trial", `{"a":1,"label":"x"}`)
	h.refuse(promote("trial"), 409, "decide.class")
	h.do(wire.Define, "trial", `{"features":["a","b"]}`)
	h.learn("trial", strings.Repeat(twoPoints+"\n", 5))

	equal(t, "snapshot", parse[wire.Changed](t, h.send(promote("trial")).Body).Snapshot, 1)
	h.restart()
	h.do(entry.Ensure, "m", table)
	equal(t, "spec", h.spec("m"), `{"decide":{"class":"y"},"features":["a","b"],"remember":{}}`)
	equal(t, "a retry", parse[wire.Learned](t, h.send(first).Body).Duplicate, true)
	equal(t, "a late label", parse[wire.Learned](t, h.do(entry.Learn, "m", `{"id":1,"label":"x"}`)).Seen, 11)
	equal(t, "originals", fmt.Sprint(h.unit("m").Originals()), "[trial]")
	h.do(entry.Ensure, "m", strings.Replace(table, "linear", "tracking", 1))
	equal(t, "a preset that the config changes", h.info("m").Spec.Preset, "tracking")
	h.do(wire.Rollback, "m", "")
	equal(t, "undone", h.info("m").Digest, before.Digest)
}

func TestARebuildEndsAsAModelThatReadFromTheStart(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		r := newStreamRig(t, random, 80)
		r.do(entry.Ensure, "m", narrowSpec)
		r.readTo("m", 30+random.IntN(30))
		r.rebuild(Order{RebuildRequest: wire.RebuildRequest{Skip: []wire.Span{{20, 25}}}})
		r.refuse(r.order(wire.Rebuild, wideSpec, Order{}), 409, "under way")
		equal(t, "progress", r.info("m").Rebuild.Until, r.unit("m").SourcePosition("S").Sequence)
		r.race(random)
		r.answeredEachOnce()
		r.rebuild(Order{RebuildRequest: wire.RebuildRequest{Skip: []wire.Span{{40, 40}}}})
		r.race(random)

		clear(r.stream[19:25])
		r.stream[39] = ""
		r.do(entry.Ensure, "fresh", wideSpec)
		r.readTo("fresh", len(r.stream))
		got, want := r.info("m"), r.info("fresh")
		if got.Digest != want.Digest || got.Waiting != want.Waiting || got.Rebuild != nil || r.count(wire.WasRebuilt) != 2 {
			t.Fatalf("seed %d: it has seen %d with %d waiting, and the other %d with %d", seed, got.Seen, got.Waiting, want.Seen, want.Waiting)
		}
		equal(t, "what is left on disk", len(page.Set(r.disk.(memory)).Sub(successorPrefix)), 0)
	}
}

func TestWhatComesFromElsewhereDuringARebuildIsKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	r := newStreamRig(t, random, 80)
	for _, name := range []string{"fresh", "m"} {
		r.do(entry.Ensure, name, wideSpec)
		if r.readTo(name, 50); name == "m" {
			r.rebuild(Order{})
		}
		r.ask(name, `{"id":"asked","a":1,"b":2}`)
		r.learn(name, twoPoints)
		r.do(wire.Set, name, `{"window":9}`)
	}
	r.restart()
	r.race(random)
	r.readTo("fresh", 80)
	for _, name := range []string{"fresh", "m"} {
		r.learn(name, `{"id":"asked","label":"x"}`)
	}
	equal(t, "spec", r.spec("m"), r.spec("fresh"))
	equal(t, "digest", r.info("m").Digest, r.info("fresh").Digest)
	r.refuse(r.order(wire.Rebuild, wideSpec, Order{}), 409, "from elsewhere", "--force")
}

func TestARebuildLosesHistoryOnlyByForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	r := newStreamRig(t, random, 40)
	r.do(entry.Ensure, "m", narrowSpec)
	r.readTo("m", 40)
	before := r.digest()
	r.refuse(r.order(wire.Rebuild, wideSpec, Order{First: positionOf(20)}), 409, "no longer has its start")
	r.refuse(r.order(wire.Rebuild, wideSpec, Order{Holes: true}), 409, "deleted")
	r.refuse(r.order(wire.Rebuild, wideSpec, Order{RebuildRequest: wire.RebuildRequest{Skip: []wire.Span{{30, 41}}}}), 400, "past the end")

	gap := entry.Message{Verb: entry.Replay, Model: "m", Source: &entry.Source{Stream: "S", Position: positionOf(20), Link: entry.Link{Passed: true, Missed: 20}}}
	for why, end := range map[string]entry.Message{"dropped messages": gap, "frozen": message(wire.Set, "m", `{"frozen":true}`), "rollback": message(wire.Rollback, "m", "")} {
		r.rebuild(Order{})
		r.restart()
		r.apply(end)
		r.restart()
		if p := r.info("m").Rebuild; p == nil || !strings.Contains(p.Failed, why) || r.digest() != before {
			t.Errorf("after %s: %+v", why, p)
		}
		r.do(wire.Set, "m", `{"frozen":null}`)
	}

	r.rebuild(Order{RebuildRequest: wire.RebuildRequest{Force: true}})
	r.apply(gap)
	r.race(random)
	equal(t, "features", len(r.info("m").Features), 2)
	r.rebuild(Order{First: positionOf(21)})
	r.restart()
	r.do(entry.Purge, "m", "")
	r.restart()
	equal(t, "what a purge leaves", len(page.Set(r.disk.(memory)).Sub(successorPrefix)), 0)
}

func TestARebuildRelabelsAndRetiresWhereTheModelDid(t *testing.T) {
	for _, table := range []string{`{}`, `{"classes":["x","y","z"],"decide":{"class":"y"}}`, `{"preset":"linear","novelty":true}`} {
		random := rand.New(rand.NewPCG(1, 5))
		r := newStreamRig(t, random, 80)
		r.stream[10] = `{"a":1,"b":1,"label":"z"}`
		for i := 30; i < len(r.stream); i++ {
			r.stream[i] = strings.Replace(r.stream[i], `"x"`, `"w"`, 1)
		}
		r.stream[29] = `{"a":1,"b":1,"label":"x"}`
		r.do(entry.Ensure, "m", table)
		r.readTo("m", 30)
		r.do(wire.Relabel, "m", `{"from":"x","to":"w"}`)
		r.readTo("m", 50)
		r.do(wire.Retire, "m", `{"class":"z"}`)
		r.readTo("m", 80)
		digest, spec := r.digest(), r.spec("m")
		for range 2 {
			r.do(wire.Rebuild, "m", string(r.order(wire.Rebuild, table, Order{}).Data))
			r.race(random)
			r.do(entry.Ensure, "m", table)
			equal(t, "classes", fmt.Sprint(r.info("m").Classes), "[w y]")
			equal(t, "spec", r.spec("m"), spec)
			equal(t, table+" digest", r.digest(), digest)
		}
	}
}

func TestAPromoteToADeletedModelGoesOnFromWhereTheCopyStands(t *testing.T) {
	r := newStreamRig(t, rand.New(rand.NewPCG(1, 6)), 60)
	for name, sequence := range map[string]int{"m": 20, "trial": 40} {
		r.do(entry.Ensure, name, wideSpec)
		r.readTo(name, sequence)
	}
	r.do(wire.Delete, "m", "")
	r.do(wire.Promote, "m", string(r.order(wire.Promote, wideSpec, Order{PromoteRequest: wire.PromoteRequest{From: "trial"}}).Data))
	r.restart()
	equal(t, "position", r.unit("m").SourcePosition("S"), r.unit("trial").SourcePosition("S"))
	equal(t, "digest", r.info("m").Digest, r.info("trial").Digest)
}

func TestAModelWithNoLineageIsRebuiltIfTheStreamAccountsForItsPoints(t *testing.T) {
	const table = `{"features":["a","b"]}`
	for _, elsewhere := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 9))
		r := newStreamRig(t, random, 60)
		for i, event := range r.stream {
			if !strings.Contains(event, `"a"`) {
				r.stream[i] = ""
			}
		}
		r.do(entry.Ensure, "m", table)
		if r.readTo("m", 40); elsewhere {
			r.learn("m", twoPoints)
		}
		r.commit()
		delete(r.disk.(memory), folder(modelPrefix, "m")+lineageKey) // as in format 1
		r.restart()
		r.readTo("m", 50)
		r.refuse(r.order(wire.Rebuild, table, Order{First: positionOf(2)}), 409, "no longer has its start")
		r.do(wire.Rebuild, "m", string(r.order(wire.Rebuild, table, Order{RebuildRequest: wire.RebuildRequest{Skip: []wire.Span{{10, 30}}}}).Data))
		r.learn("m", twoPoints)
		r.race(random)
		p := r.info("m").Rebuild
		equal(t, "given up", p != nil && strings.Contains(p.Failed, "from elsewhere"), elsewhere)
		equal(t, "rebuilt", r.count(wire.WasRebuilt) == 1, !elsewhere)
	}
}

func TestARebuildTellsWhatItsSpecRejects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 10))
	r := newStreamRig(t, random, 0)
	r.stream = []string{`{"a":1,"label":"x"}`, `{"a":2,"label":"y"}`, `{"a":3,"label":"z"}`}
	r.do(entry.Ensure, "m", `{}`)
	r.readTo("m", 3)
	rebuild := func(table string) string {
		r.events = nil
		r.do(wire.Rebuild, "m", string(r.order(wire.Rebuild, table, Order{}).Data))
		r.race(random)
		return fmt.Sprintf("seen %d: %s", r.info("m").Seen, r.events[0].Error.Description)
	}
	for _, c := range [][2]string{
		{`{"classes":["p","q"]}`, "seen 3: the rebuild was given up, since the new model learned nothing from the stream (it rejected 3, the first for: "},
		{`{"classes":["x","y"]}`, "seen 2: the rebuild passed over messages (it rejected 1, the first for: "},
	} {
		if got := rebuild(c[0]); !strings.HasPrefix(got, c[1]) {
			t.Errorf("under %s: %s", c[0], got)
		}
	}
}
