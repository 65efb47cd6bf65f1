package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// rows returns n points of two blobs as JSON Lines, under the labels given.
func rows(seed uint64, n int, negative, positive string) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range n {
		label, centre := negative, -1.5
		if random.IntN(2) == 1 {
			label, centre = positive, 1.5
		}
		fmt.Fprintf(&text, `{"x":[%.3f,%.3f],"label":%s}`+"\n", centre+random.NormFloat64(), random.NormFloat64(), label)
	}
	return text.String()
}

func TestBadMessagesAreRefusedWhole(t *testing.T) {
	const good = `{"x":[1,2],"label":"ham"}` + "\n"
	h := onFile(t)
	h.do(wire.Define, "m", `{"classes":["ham","spam"]}`)
	h.learn("m", good)
	for _, c := range []struct {
		data    string
		code    int
		phrases []string
	}{
		{good + `{"x":[1,2]}`, 400, []string{"line 2", "label"}},
		{good + `{"x":[1,2],"label":null}`, 400, []string{"line 2", "label"}},
		{good + good + `{"x":[1,2,3],"label":"ham"}`, 400, []string{"line 3", "3", "2"}},
		{good + `{"x":[1,"ERR"],"label":"ham"}`, 400, []string{"line 2", "x2", "ERR"}},
		{good + `{"x":[1,2],"label":"spma"}`, 400, []string{"line 2", "spma", `"ham"`, `"spam"`}},
		{good + `{"x1":Infinity,"x2":2,"label":"ham"}`, 400, []string{"line 2", "x1"}},
		{good + `{"x":[1,2],"label":"ham","importance":-1}`, 400, []string{"line 2", "importance"}},
		{good + `{"x":[1,2],"label":"` + strings.Repeat("a", 300) + `"}`, 413, []string{"line 2", "256"}},
		{good + `{"id":7,"label":"ham"}`, 404, []string{"line 2", "remember"}},
		{good + `{"x":[1,2`, 400, []string{"line 2"}},
		{"", 400, nil},
	} {
		before := h.count(wire.Rejected)
		h.refuse(message(entry.Learn, "m", c.data), c.code, c.phrases...)
		equal(t, "rejection events", h.count(wire.Rejected), before+1)
	}
	equal(t, "seen", h.info("m").Seen, 1)
}

func TestARefusedFirstMessageMakesNoModel(t *testing.T) {
	h := onFile(t)
	h.refuse(message(entry.Learn, "m", "1,2,a\n1,b\n"), 400, "line 2")
	h.refuse(message(entry.Learn, "a.b", "1,2,a"), 400, "model name")
	equal(t, "models", h.usage().Models, 0)
	equal(t, "anything to write", h.changed(), false)
}

func TestTheLimitOnClassesCountsWithinAMessage(t *testing.T) {
	var text strings.Builder
	for i := range online.MaxClasses + 1 {
		fmt.Fprintf(&text, `{"x":[%d],"label":"c%[1]d"}`+"\n", i)
	}
	onFile(t).refuse(message(entry.Learn, "m", text.String()), 413, "line 1001", "--label")
}

func TestAnswersUseTheUsersOwnLabels(t *testing.T) {
	h := onFile(t)
	var accuracy []float64
	for i, pair := range [][2]string{{"0", "1"}, {"false", "true"}, {"2", "4"}, {`"ham"`, `"spam"`}, {"9007199254740992", "9007199254740993"}} {
		name := fmt.Sprint("m", i)
		h.learn(name, rows(1, 300, pair[0], pair[1]))
		equal(t, "the left", string(h.ask(name, "[-3,0]").Label.AppendJSON(nil)), pair[0])
		equal(t, "the right", string(h.ask(name, `{"x":[3,0],"label":{"non":"sense"}}`).Label.AppendJSON(nil)), pair[1])
		accuracy = append(accuracy, h.info(name).Accuracy)
		equal(t, "accuracy", accuracy[i], accuracy[0])
	}
}

func TestSpellingsOfALabelAreOneClass(t *testing.T) {
	h := onFile(t)
	h.learn("m", `[{"x":[1],"label":1},{"x":[1],"label":"+1"},{"x":[1],"label":1.0},{"x":[1],"label":"1"},{"x":[2],"label":"Spam"},{"x":[2],"label":"spam "}]`)
	equal(t, "classes", fmt.Sprint(h.info("m").Classes), "[1 Spam]")
	equal(t, "events", h.count(wire.NewClass), 2)
}

func TestAModelWithNoClassOrOne(t *testing.T) {
	h := onFile(t)
	h.do(wire.Define, "m", "")
	if _, err := h.classify("m", "[1,2]"); err == nil || err.Code != 409 || !strings.Contains(err.Description, "no class") {
		t.Fatalf("got %v, want a 409", err)
	}
	h.learn("m", `{"x":[0,0],"label":"a"}`)
	if a := h.ask("m", "[5,-5]"); a.Label.String() != "a" || !a.OneClass || math.IsNaN(a.Score+a.Probability) {
		t.Errorf("got %+v", a)
	}
}

func TestAnIDIsLearnedOnce(t *testing.T) {
	h := onFile(t)
	send := func(id string) wire.Learned {
		m := message(entry.Learn, "m", "1,2,a\n")
		m.ID = id
		return parse[wire.Learned](t, h.send(m).Body)
	}
	send("first")
	send("second")
	h.restart()
	equal(t, "the retry", send("first"), wire.Learned{Model: "m", Learned: 1, Seen: 1, Duplicate: true})
	for i := range wire.RecentIDs - 2 {
		send(fmt.Sprint(i))
	}
	h.restart()
	equal(t, "the oldest id kept", send("first").Duplicate, true)
	send("one more")
	h.now = h.now.Add(wire.IDLife - 2*time.Minute)
	send("another")
	h.restart()
	equal(t, "an id under an hour old", send("first").Duplicate, true)
	h.now = h.now.Add(5 * time.Minute)
	send("a last one")
	h.restart()
	equal(t, "the oldest of the latest", send("1").Duplicate, true)
	equal(t, "the one before", send("0").Duplicate, false)
	equal(t, "an id that has aged out", send("first").Duplicate, false)
}

func TestALearnOutOfTurnWaits(t *testing.T) {
	h := onFile(t)
	first, second := message(entry.Learn, "m", "1,2,a"), message(entry.Learn, "m", "3,4,b")
	first.ID, second.ID, second.Follows = "1", "2", "1"
	h.refuse(second, 503, `"1"`)
	equal(t, "rejection events", h.count(wire.Rejected), 0)
	h.send(first)
	equal(t, "seen", parse[wire.Learned](t, h.send(second).Body).Seen, 2)
}

func TestRepeatsTrainAndAreNotScored(t *testing.T) {
	h := onFile(t)
	m := message(entry.Learn, "m", rows(1, 50, "0", "1"))
	h.send(m)
	before := h.info("m")
	m.Repeat = true
	h.send(m)
	after := h.info("m")
	if after.Seen != 50 || after.Accuracy != before.Accuracy || after.Digest == before.Digest {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}

func TestDecodingAheadGivesWayToANewSpec(t *testing.T) {
	h := onFile(t)
	learn := message(entry.Learn, "m", `{"a":1,"kind":"x","label":"y"}`)
	var early Decoded
	h.unit("m").Decode([]entry.Message{learn}, 0, &early)
	h.turn(h.unit("m"), []entry.Message{message(wire.Define, "m", `{"label":"kind"}`), learn}, map[int]*Decoded{1: &early})
	equal(t, "classes", fmt.Sprint(h.info("m").Classes), "[x]")
}

func TestACommitHoldsOnlyWhatChanged(t *testing.T) {
	h := onFile(t)
	for i := range 100 {
		h.learn(fmt.Sprint("m", i), rows(1, 20, "0", "1"))
	}
	h.commit()
	h.ask("m7", "[1,1]")
	equal(t, "anything to write after a classify", h.changed(), false)
	h.learn("m7", "1,1,0")
	for key := range h.commit().Pages {
		if !strings.HasPrefix(key, "m/m7/") {
			t.Errorf("wrote %s", key)
		}
	}
}

func TestAnAbruptChangeIsOneEvent(t *testing.T) {
	h := onFile(t)
	h.learn("m", rows(1, 20_000, "0", "1"))
	equal(t, "drifts while the stream is still", h.count(wire.Drift), 0)
	h.learn("m", rows(2, 5000, "1", "0"))
	equal(t, "drifts", h.count(wire.Drift), 1)
}

func TestAKnownClassMayBeSpelledAtLengthBesideANewOne(t *testing.T) {
	h := on(t, memory{})
	h.learn("m", `{"x":[1],"label":1}`)
	h.learn("m", `[{"x":[2],"label":2},{"x":[1],"label":"1.`+strings.Repeat("0", online.MaxLabel)+`"}]`)
	equal(t, "classes", len(h.model("m").learner.Classes()), 2)
}
