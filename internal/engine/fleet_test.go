package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// anyFleetStream is anyStream with two fleets, one within the other's names, which are
// founded among models that exist. One reads a subject and the other a stream.
func anyFleetStream(random *rand.Rand) []entry.Entry {
	names := []string{"m0", "m1", "m1-a", "m1-b", "m1-b-a", "m1-b-b", "m1-b-c"}
	var read entry.Position
	made := 0
	return anyStream(random, func(random *rand.Rand) entry.Message {
		m, fleet := anyMessage(random), []string{"m1", "m1-b"}[random.IntN(2)]
		if made++; made > 40 && random.IntN(15) == 0 {
			spec, _ := wire.ParseSpec([]byte(specs[3*random.IntN(2)]))
			return model.Enlistment(fleet, spec, time.Duration(random.IntN(3))*time.Hour)
		}
		if m.Model != "a.b" {
			m.Model = names[random.IntN(len(names))]
		}
		if m.Verb == wire.Promote {
			m.Data = fmt.Appendf(nil, `{"from":%q}`, names[random.IntN(len(names))])
		}
		if m.Verb != entry.Learn || made < 40 || random.IntN(3) == 0 {
			return m
		}
		m.Verb, m.Model, m.Event = entry.Observe, fleet, &entry.Event{Key: []string{"a", "b", "c", "d", "e.f"}[random.IntN(5)]}
		if random.IntN(3) == 0 {
			m.Data, m.Event = []byte(strings.ReplaceAll(string(m.Data), `"label"`, `"k"`)), &entry.Event{KeyField: "k"}
		}
		if fleet == "m1-b" {
			// Each follows on from no position, so that one which finds no room holds up none.
			read = entry.Position{Sequence: read.Sequence + 1, Time: read.Time + int64(random.IntN(20))*int64(time.Minute)}
			m.Source = &entry.Source{Stream: "S", Position: read}
		}
		return m
	})
}

func TestEveryOrderOfTasksGivesTheSameFleets(t *testing.T) { tryEveryOrder(t, anyFleetStream) }

// A fleetRig feeds the fleet s, from a stream unless told otherwise.
type fleetRig struct {
	*harness
	subject bool
	now     time.Duration
	read    entry.Position
	usage   entry.Usage
	answers []model.Answer
}

func newFleetRig(t *testing.T, spec string, idle time.Duration) *fleetRig {
	r := &fleetRig{harness: newHarness(t), now: time.Hour}
	r.configure(spec, idle)
	return r
}

func (r *fleetRig) configure(text string, idle time.Duration) {
	spec, err := wire.ParseSpec([]byte(text))
	equal(r.t, "the spec's fault", err, nil)
	r.send(message(entry.Ensure, "s", text, ""), model.Enlistment("s", spec, idle))
}

func (r *fleetRig) send(messages ...entry.Message) {
	en := streamed(r.Place().Sequence+1, messages...)
	r.now++
	en.Time, en.Usage = int64(r.now), &r.usage
	r.route(en)
	for t := new(Task); r.Applied() < r.Routed(); {
		if !r.Next(t) {
			r.commitOnce()
			continue
		}
		r.run(t)
		r.answers = append(r.answers, t.Result.Answers...)
		r.done(t)
	}
}

// event returns the next event. A key that starts with a dot names a field.
func (r *fleetRig) event(key, data string) entry.Message {
	m := message(entry.Observe, "s", data, "out.{key}")
	if m.Event = (&entry.Event{Subject: "in", Key: key}); key[0] == '.' {
		m.Event = &entry.Event{Subject: "in", KeyField: key[1:]}
	}
	if !r.subject {
		m.Source = &entry.Source{Stream: "S", Position: entry.Position{Sequence: r.read.Sequence + 1, Time: int64(r.now)}, Link: entry.Link{After: r.read}}
		r.read = m.Source.Position
	}
	return m
}

// wait lets time pass with no event, as a running daemon would.
func (r *fleetRig) wait(d time.Duration) {
	end := r.now + d
	for r.subject && r.Due() != 0 && r.Due() <= int64(end) {
		r.now = max(r.now, time.Duration(r.Due()))
		r.send(entry.Message{Verb: entry.Tick})
	}
	if r.now = end; !r.subject {
		r.send(entry.Message{Verb: entry.Observe, Model: "s", Source: &entry.Source{Stream: "S", Position: r.read, Link: entry.Link{After: r.read, Passed: true, Until: int64(end)}}})
	}
}

// has checks each model's name and count of points, with a * for a member, before and after a restart.
func (r *fleetRig) has(want string) {
	r.t.Helper()
	for range 2 {
		var got []string
		for _, m := range r.Models() {
			s := m.Summary()
			got = append(got, fmt.Sprint(s.Model, strings.Repeat("*", len(s.Fleet)), "=", s.Seen))
		}
		equal(r.t, "the models", strings.Join(got, " "), want)
		r.commitAll()
		r.crash()
	}
}

func (r *fleetRig) count(kind wire.EventType) (n uint64) {
	for _, event := range r.events {
		if event.Type == kind {
			n += max(event.Count, 1)
		}
	}
	return n
}

func (r *fleetRig) info(name string) wire.Info {
	r.t.Helper()
	m, err := r.Model(name)
	equal(r.t, "the fault of "+name, err, nil)
	return m.Info(true)
}

const aReading = `{"a":1,"label":"x"}`

func TestANewKeyStartsAsACopyOfTheTablesModelAsItThenIs(t *testing.T) {
	r := newFleetRig(t, `{"window":7}`, 0)
	taught := message(entry.Learn, "s", `{"a":1,"label":"x"} {"a":9,"label":"y"}`, "")
	r.send(r.event("a", aReading), taught, r.event("b", `{"a":9}`), r.event("a", aReading))
	r.has("s=2 s-a*=2 s-b*=2")
	equal(t, "the copy's digest", r.info("s-b").Digest, r.info("s").Digest)
	equal(t, "the window", r.info("s-a").Spec.WindowPoints(), 7)
	equal(t, "the copies", fmt.Sprint(r.Copies("s")), "[s-b]")
	answer, _ := wire.ParseAnswers(r.answers[0].Body)
	equal(t, "the answer", fmt.Sprint(r.answers[0].Subject, " ", answer[0].Subject, " ", answer[0].Key, " ", answer[0].Model), "out.b in b s-b")

	r.send(message(wire.Delete, "s", "", ""), message(wire.Delete, "s-b", "", ""), r.event("b", aReading))
	r.has("s-a*=2 s-b*=1")
}

func TestAFleetLeavesOtherModelsAlone(t *testing.T) {
	r := &fleetRig{harness: newHarness(t)}
	r.send(message(entry.Learn, "s-before", aReading, ""))
	r.configure("{}", time.Minute)
	r.send(message(entry.Learn, "s-after", aReading, ""), r.event("remade", aReading), r.event("tabled", aReading), r.event("own", aReading))
	r.send(message(wire.Delete, "s-remade", "", ""), message(wire.Define, "s-remade", "", ""), message(entry.Ensure, "s-tabled", "", ""))
	for _, key := range []string{"before", "after", "remade", "tabled", "own"} {
		r.send(r.event(key, aReading))
	}
	r.has("s=0 s-after=1 s-before=1 s-own*=2 s-remade=0 s-tabled=1")
	equal(t, "missed", r.count(wire.Missed), 4)
	r.configure(`{"window":7}`, time.Minute)
	equal(t, "the windows", fmt.Sprint(r.info("s-own").Spec.WindowPoints(), r.info("s-after").Spec.WindowPoints()), "7 2000")
	r.wait(time.Hour)
	r.has("s=0 s-after=1 s-before=1 s-remade=0 s-tabled=1")
}

func TestAFloodOfKeysIsMissedAndTheSourceGoesOn(t *testing.T) {
	for _, full := range []entry.Usage{{Models: wire.MaxModels/10*9 - 1}, {Bytes: wire.MaxTotalSize/2 - 1}} {
		r := newFleetRig(t, "{}", 0)
		r.send(r.event("old", aReading))
		r.usage = full
		r.send(r.event("last", aReading), r.event("x", aReading), r.event("y", aReading), r.event("old", `{"new":1,"label":"z"}`), message(entry.Learn, "t", aReading, ""))
		r.has("s=0 s-last*=1 s-old*=2 t=1")
		equal(t, "missed", r.count(wire.Missed), 2)
		equal(t, "the position", r.SourcePosition("s", "S"), r.read)
	}
}

func TestAFleetHasALimitOfItsOwn(t *testing.T) {
	if testenv.Race {
		t.Skip("too slow under the race detector, and it runs nothing side by side")
	}
	r := newFleetRig(t, `{"preset":"textbook"}`, 0)
	var flood []entry.Message
	for key := range wire.MaxFleet + 3 {
		flood = append(flood, r.event(fmt.Sprint(key), `{"a":1}`))
	}
	r.send(append(flood, r.event("0", aReading))...)
	equal(t, "models, missed and seen", fmt.Sprint(r.Usage().Models-1, r.count(wire.Missed), r.info("s-0").Seen), fmt.Sprint(wire.MaxFleet, 3, 1))
}

func TestAFleetsModelsGiveUpTheirWindowsWhenRoomIsShort(t *testing.T) {
	r := newFleetRig(t, "{}", 0)
	r.send(r.event("a", strings.Repeat(aReading, 100)), r.event("b", strings.Repeat(aReading, 100)))
	before := r.Usage().Windows
	r.usage = entry.Usage{Models: 3, Bytes: wire.MaxTotalSize - 1000, Windows: before}
	r.send(entry.Message{Verb: entry.Yield, Model: "s"})
	if after := r.Usage().Windows; after > before/4 {
		t.Errorf("the windows took %d bytes, and now take %d", before, after)
	}
}

func TestPromoteReachesAFleetsModels(t *testing.T) {
	r := newFleetRig(t, "{}", 0)
	r.send(r.event("a", aReading+aReading), r.event("b", aReading))
	r.send(message(wire.Promote, "s", `{"from":"s-a"}`, ""))
	r.send(message(wire.Promote, "other", `{"from":"s-b"}`, ""), r.event("c", aReading))
	r.send(message(wire.Promote, "s-a", `{"from":"other"}`, ""))
	r.has("other=1 s=2 s-a*=1 s-b*=1 s-c*=3")
}

func TestAnEventThatFindsNoRoomIsReadAgainAndLearnedOnce(t *testing.T) {
	r := newFleetRig(t, "{}", 0)
	r.send(r.event("a", aReading), r.event("b", aReading))
	before := r.read
	both := r.event(".k", `{"k":"a","a":1,"label":"x"} {"k":"b","a":1,"b":1,"c":1,"d":1,"label":"z"}`)
	r.usage.Bytes = wire.MaxTotalSize
	r.send(both)
	r.has("s=0 s-a*=2 s-b*=1")
	equal(t, "the position", r.SourcePosition("s", "S"), before)
	r.usage.Bytes = 0
	r.send(both, both)
	r.has("s=0 s-a*=2 s-b*=2")
}

func TestKeysComeFromAFieldInEveryForm(t *testing.T) {
	r := newFleetRig(t, "{}", 0)
	for _, data := range []string{
		`{"id":"e1","device":{"id":7},"a":1,"label":"x"}`,
		`[{"device":{"id":"7"},"a":1,"label":"x"},{"device":{"id":"b"},"a":1,"label":"x"},{"device":{"id":7},"a":1}]`,
		"device.id,a,label\n7,1,x\nc,2,y\n",
		"device.id,a,label\nc,2,y\n",
		`{"id":"e2","a":1,"label":"x"}`, `{"device":{"id":[1]},"label":"x"}`, "1 1:2", `{"device":{"id":"bad"},"a":1,"label":[1]}`,
	} {
		r.send(r.event(".device.id", data))
	}
	r.has("s=0 s-7*=3 s-b*=1 s-c*=2")
	equal(t, "rejected", r.count(wire.Rejected), 4)
	equal(t, "answers", len(r.answers), 1)
}

func TestIdleModelsAndWaitingPointsGoByTheSourcesTime(t *testing.T) {
	for _, subject := range []bool{false, true} {
		r := newFleetRig(t, `{"remember":{"for":"10m","otherwise":"x"}}`, time.Hour)
		r.subject = subject
		r.send(r.event("a", aReading), r.event("b", `{"id":1,"a":1}`), message(wire.Snap, "s-a", "", ""))
		r.wait(9 * time.Minute)
		r.has("s=0 s-a*=1 s-b*=0")
		r.wait(41 * time.Minute)
		r.send(r.event("b", aReading))
		r.has("s=0 s-a*=1 s-b*=2")
		r.wait(11 * time.Minute)
		r.has("s=0 s-b*=2")

		// The daemon is down for a day. A stream keeps its own time, and a subject was not heard.
		r.now += 24 * time.Hour
		r.send(entry.Message{Verb: entry.Tick})
		r.has("s=0 s-b*=2")
		r.send(r.event("b", aReading))
		r.has(map[bool]string{false: "s=0 s-b*=1", true: "s=0 s-b*=3"}[subject])
		r.wait(61 * time.Minute)
		r.has("s=0")
		for key := range r.disk {
			if strings.Contains(key, "s-b") {
				t.Errorf("the page %s is left", key)
			}
		}
		history, _ := r.History("s-a")
		equal(t, "the snapshot by hand is kept", slices.ContainsFunc(history.Snapshots, func(s wire.Snapshot) bool { return !model.Automatic(s) }), true)

		r.send(r.event("c", aReading), model.Discharge("s"))
		r.wait(2 * time.Hour)
		r.has("s=0 s-c*=1")
	}
}

func TestAGuestsOwnStreamIsReadAgainUnderItsName(t *testing.T) {
	r := newFleetRig(t, "{}", 0)
	m := r.event("a", aReading)
	m.Model, m.Event = "s-deleted", nil
	r.route(streamed(r.Place().Sequence+1, m))
	task := new(Task)
	r.Next(task)
	r.run(task)
	equal(t, "the stalls", fmt.Sprint(task.Result.Unread, task.Result.Guests["s-deleted"].Obstacle != nil), "false true")
}
