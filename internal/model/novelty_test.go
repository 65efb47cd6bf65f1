package model

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

const noveltyPreset = `{"preset":"novelty"}`

// A payment has numbers, a category, a text, and a value that never repeats.
func payment(r *rand.Rand) map[string]any {
	words := strings.Fields("rent for the flat lunch with friends monthly bill thanks gift ticket book coffee shop")
	word := func() string { return words[r.IntN(len(words))] }
	p := map[string]any{
		"amount": 50 + 5*r.NormFloat64(), "city": fmt.Sprint("c", r.IntN(12)),
		"note": word() + " " + word() + " " + word(), "trace": fmt.Sprint("t", r.Int64()),
	}
	for j := range 12 {
		p[fmt.Sprint("n", j)] = r.NormFloat64()
	}
	return p
}

// jsonLines returns n records, each changed by the pairs of name and value. Nil takes a field out.
func jsonLines(n int, next func() map[string]any, changes ...any) string {
	var text strings.Builder
	for range n {
		p := next()
		for pair := range slices.Chunk(changes, 2) {
			if p[fmt.Sprint(pair[0])] = pair[1]; pair[1] == nil {
				delete(p, fmt.Sprint(pair[0]))
			}
		}
		_ = json.NewEncoder(&text).Encode(p)
	}
	return text.String()
}

func payments(seed uint64) func() map[string]any {
	r := rand.New(rand.NewPCG(seed, 1))
	return func() map[string]any { return payment(r) }
}

// passing returns the share of points whose novelty is above a level.
func (h *harness) passing(model, points string, level float64) (share float64) {
	h.t.Helper()
	answers, err := h.classify(model, points)
	if err != nil {
		h.t.Fatal(err)
	}
	for _, a := range answers {
		if *a.Novelty > level {
			share += 1 / float64(len(answers))
		}
	}
	return share
}

func (h *harness) explained(model, data string) wire.Answer {
	h.t.Helper()
	reply, err := new(Asker).Classify(h.model(model), []byte(data), "", Question{Explain: true})
	if err != nil {
		h.t.Fatal(err)
	}
	answers, err := wire.ParseAnswers(reply.Body)
	if err != nil {
		h.t.Fatalf("%v in %s", err, reply.Body)
	}
	return answers[0]
}

func TestEveryKindOfValueCanBeNovelAndIsNamed(t *testing.T) {
	for _, learned := range []int{500, 6000} {
		h, next := on(t, memory{}), payments(1)
		h.do(wire.Define, "m", noveltyPreset)
		h.learn("m", jsonLines(learned, next))
		for _, c := range []struct {
			field string
			value any
			name  string
		}{
			{"amount", 9999, "amount"}, {"n7", -9, "n7"}, {"city", "atlantis", "city=atlantis"}, {"note", "wire funds offshore", "note=funds"},
			{"amount", nil, "amount (missing)"}, {"city", nil, "city (missing)"},
		} {
			for range 20 {
				a := h.explained("m", jsonLines(1, next, c.field, c.value))
				if *a.Novelty < 0.99 || !strings.HasPrefix(a.Features[0].Name, c.name) {
					t.Fatalf("after %d points, %s = %v has the novelty %v, for %v", learned, c.field, c.value, *a.Novelty, a.Features)
				}
			}
			latest := h.model("m").Novel()
			if len(latest) != novelKept || !strings.HasPrefix(latest[0].Unusual[0], c.name) || latest[0].Seen != int64(learned) {
				t.Errorf("%s: the latest novel points are %v", c.name, latest)
			}
		}
		if share := h.passing("m", jsonLines(3000, next, "never_learned", "x"), 0.99); share == 0 || share > 0.015+10/float64(learned) {
			t.Errorf("after %d points, %v of usual ones pass 0.99", learned, share)
		}
		before := h.digest()
		h.learn("m", jsonLines(1, next, "city", "oz"))
		if got := h.model("m").Novel()[0]; got.Unusual[0] != "city=oz" || got.Seen != int64(learned) || before == h.digest() {
			t.Errorf("the point that was learned is listed as %v", got)
		}
	}
}

func TestWhatBecomesUsualStopsBeingNovel(t *testing.T) {
	for _, change := range [][]any{{"amount", 9999}, {"city", "atlantis"}, {"note", "wire funds offshore"}, {"amount", nil}} {
		h, next := on(t, memory{}), payments(2)
		h.do(wire.Define, "m", noveltyPreset)
		h.learn("m", jsonLines(5000, next))
		h.learn("m", jsonLines(500, next, change...))
		if share := h.passing("m", jsonLines(200, next, change...), 0.99); share > 0.05 {
			t.Errorf("%v: %v still pass 0.99", change, share)
		}
	}
}

func TestNoveltyComesAndGoesWithoutLossToAClassifier(t *testing.T) {
	h, next := on(t, memory{}), payments(3)
	for _, model := range []string{"plain", "m"} {
		h.do(wire.Define, model, `{}`)
	}
	teach := func() {
		points := jsonLines(150, next, "label", "ok") + jsonLines(150, next, "label", "bad", "n0", 3)
		h.learn("plain", points)
		h.learn("m", points)
	}
	teach()
	h.do(wire.Define, "m", `{"novelty":true}`)
	teach()
	h.restart()
	wild := jsonLines(1, next, "amount", 9999)
	got, want := h.explained("m", wild), h.explained("plain", wild)
	if *got.Novelty < 0.999 || got.Unusual[0].Name != "amount" || got.Score != want.Score || !slices.Equal(got.Features, want.Features) || want.Novelty != nil {
		t.Errorf("with novelty %s, and without %s", got.AppendJSON(nil), want.AppendJSON(nil))
	}
	h.do(wire.Define, "m", `{}`)
	h.restart()
	equal(t, "the digest", h.info("m").Digest, h.info("plain").Digest)
}

func TestNoveltySurvivesRestartsAndExportsHoweverPointsAreSent(t *testing.T) {
	h, next := on(t, memory{}), payments(4)
	h.do(wire.Define, "whole", noveltyPreset)
	h.do(wire.Define, "parts", noveltyPreset)
	points := jsonLines(300, next) + jsonLines(1, next, "amount", 123456.789) + jsonLines(100, next, "late", 2.5)
	h.learn("whole", points)
	for i, line := range slices.Collect(strings.Lines(points)) {
		fields := strings.Split(strings.Trim(line, "{}\n"), ",")
		slices.Reverse(fields)
		if h.learn("parts", "{"+strings.Join(fields, ",")+"}"); i < 20 || i%37 == 0 {
			h.restart()
		}
	}
	export := h.model("whole").Export()
	document, _ := json.Marshal(export)
	h.do(wire.Import, "copy", string(document))
	more := jsonLines(100, next)
	for _, model := range []string{"whole", "parts", "copy"} {
		h.learn(model, more)
		equal(t, model, h.info(model).Digest, h.info("whole").Digest)
	}
	raw := page.Encode(func(c *page.Coder) { c.Float(new(123456.789)) })
	for key, data := range h.commit().Pages {
		if strings.Contains(string(data), string(raw)) {
			t.Errorf("%s holds a raw value", key)
		}
	}
}

func TestASourceOfNoveltyAnswersAnEventAndThenLearnsIt(t *testing.T) {
	h := on(t, memory{})
	h.do(wire.Define, "m", noveltyPreset)
	event := func(data string) wire.Answer {
		m := message(entry.Observe, "m", data)
		m.Reply = "answers"
		h.apply(m)
		return parse[wire.Answer](t, h.answers[len(h.answers)-1].Body)
	}
	for i := range 200 {
		equal(t, "seen", event(fmt.Sprintf("%d,%d", 48+i%5, i%3)).Seen, int64(i))
	}
	equal(t, "the first answer", string(h.answers[0].Body), `{"novelty":0,"seen":0}`)
	if a := event("50,9999"); *a.Novelty < 0.999 || a.Label.String() != "" {
		t.Errorf("got %+v", a)
	}
	if latest := h.model("m").Novel(); latest[0].Unusual[0] != "x2" || len(latest) > 1 && latest[1].Seen == latest[0].Seen {
		t.Errorf("the latest novel points are %v", latest)
	}
	event(string(h.answers[0].Body))
	equal(t, "seen after its own answer", h.info("m").Seen, 201)
}

func TestThePresetNoveltyRefusesWhatNeedsLabels(t *testing.T) {
	h := on(t, memory{})
	for _, key := range []string{`"remember":{}`, `"classes":[1,2]`, `"learners":["svm"]`, `"decide":{"unsure":0.5}`} {
		h.refuse(message(wire.Define, "m", `{"preset":"novelty",`+key+`}`), 400, "novelty")
	}
}

func TestNoveltyHoldsAsSoonAsItIsTurnedOn(t *testing.T) {
	h, next := on(t, memory{}), payments(4)
	points := jsonLines(1000, next, "label", "ok", "a=b", "c=d")
	for model, spec := range map[string]string{"always": `{"novelty":true}`, "later": `{}`, "blind": `{"window":0}`} {
		h.do(wire.Define, model, spec)
		h.learn(model, points)
		h.do(wire.Set, model, `{"novelty":true}`)
	}
	h.restart()
	for _, change := range [][]any{{}, {"amount", 9999}, {"city", "atlantis"}, {"note", "wire funds offshore"}, {"a=b", "e"}} {
		point := jsonLines(1, next, append([]any{"a=b", "c=d"}, change...)...)
		got, want := h.explained("later", point), h.explained("always", point)
		if *got.Novelty != *want.Novelty || !slices.Equal(got.Unusual, want.Unusual) {
			t.Errorf("got %s, want %s", got.AppendJSON(nil), want.AppendJSON(nil))
		}
	}
	equal(t, "the notes without a window", fmt.Sprint(h.info("blind").Notes), "[novelty rests on only 0 of the points, so it is rough, and may be low for an odd one]")
}
