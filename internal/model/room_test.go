package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

func TestOthersGrowthShrinksAWindowAndChangesNothingLearned(t *testing.T) {
	alone, crowded := onFile(t), onFile(t)
	crowded.others = entry.Usage{Models: 3000, Bytes: learningStopsAt - 64<<20, Windows: 1 << 30}
	for _, h := range []*harness{alone, crowded} {
		others := h.others
		h.others = entry.Usage{}
		h.do(wire.Define, "m", `{"remember":{"for":"1h","otherwise":"a"}}`)
		h.learn("m", `[{"t":"one","label":"a"},{"t":"two","label":"b"}]`)
		h.others = others
		for i := range 1500 {
			h.learn("m", fmt.Sprintf(`{"t":"w%d v%d","label":"%c"}`, i, i, 'a'+i%2))
			h.ask("m", fmt.Sprintf(`{"t":"w%d","id":%d}`, i, i))
		}
		h.restart()
		equal(t, "waiting", h.info("m").Waiting, 1500)
	}
	equal(t, "digest", crowded.digest(), alone.digest())
	equal(t, "points in the windows", fmt.Sprint(alone.model("m").window.Len(), crowded.model("m").window.Len()), "1502 0")
}

func TestAnIdleModelYieldsItsWindowAndThenItsOldIDs(t *testing.T) {
	h := onFile(t)
	send := func(id string) bool {
		m := message(entry.Learn, "m", rows(1, 1000, "0", "1"))
		m.ID = id
		return parse[wire.Learned](t, h.send(m).Body).Duplicate
	}
	yield := func(others entry.Usage, wanted bool) {
		t.Helper()
		h.others = others
		equal(t, "wanted", h.unit("m").Spare().Wanted(h.usage().Moved(entry.Usage{}, others), h.now.UnixNano()), wanted)
		h.apply(message(entry.Yield, "m", ""))
		h.restart()
	}
	send("old")
	h.now = h.now.Add(2 * wire.IDLife)
	send("young")
	yield(entry.Usage{Models: 99_999, Bytes: 1 << 30}, false)
	equal(t, "the window while all fits", h.model("m").window.Len(), 2000)
	yield(entry.Usage{Models: 99_999, Bytes: 1 << 30, Windows: 1 << 30}, true)
	if n := h.model("m").window.Len(); n == 0 || n > 400 {
		t.Errorf("the window has %d points", n)
	}
	equal(t, "the old id while windows can yield", send("old"), true)
	yield(entry.Usage{Bytes: idsYieldAt}, true)
	yield(entry.Usage{Bytes: idsYieldAt}, false)
	equal(t, "the young id", send("young"), true)
	equal(t, "the old id", send("old"), false)
}

func TestInfoSaysWhenAWindowHoldsFewerPointsThanAsked(t *testing.T) {
	h := onFile(t)
	h.learn("narrow", rows(1, 3000, "0", "1"))
	h.learn("wide", strings.Repeat(strings.Repeat("1,", 1536)+"a\n", 200))
	for name, want := range map[string]bool{"narrow": false, "wide": true} {
		note := fmt.Sprintf("the window holds %d points, not 2000", h.model(name).window.Len())
		equal(t, name, strings.Contains(fmt.Sprint(h.info(name).Notes), note), want)
	}
}

// A testReader sends a model its stream's messages, each linked to the one before.
type testReader struct {
	*harness
	at entry.Position
}

func (r *testReader) read(sequence uint64, at time.Time, data string) *Result {
	m := message(entry.Observe, "m", data)
	m.Source = &entry.Source{Stream: "S", Position: entry.Position{Sequence: sequence, Time: at.UnixNano()}, Link: entry.Link{After: r.at, Passed: data == ""}}
	r.at = m.Source.Position
	r.apply(m)
	return &r.result
}

func TestASourceStreamWaitsForRoomAndSkipsNothing(t *testing.T) {
	r := testReader{harness: onFile(t)}
	r.do(entry.Ensure, "m", `{"remember":{"for":"1m","otherwise":"late"}}`)
	start := r.now
	events := []string{`{"a":1,"label":"x"}`, `{"a":2,"id":1}`, `{"a":3,"label":"y"}`, `{"a":4,"label":"x"}`, `{"a":5,"label":"x"}`}
	readAll := func(others int64, wantSequence uint64, wantSeen int64) {
		t.Helper()
		r.others.Bytes, r.at = others, r.unit("m").SourcePosition("S")
		for i := r.at.Sequence; i < uint64(len(events)); i++ {
			equal(t, "unread", r.read(i+1, start.Add(time.Duration(i*i)*5*time.Second), events[i]).Unread, i >= wantSequence)
		}
		r.restart()
		equal(t, "position and seen", fmt.Sprint(r.unit("m").SourcePosition("S").Sequence, r.info("m").Seen), fmt.Sprint(wantSequence, wantSeen))
	}
	r.read(1, start, events[0])
	readAll(learningStopsAt, 1, 1)
	readAll(wire.MaxTotalSize, 2, 1) // the third has a new class
	r.others.Bytes, r.at = 0, r.unit("m").SourcePosition("S")
	r.read(3, start.Add(20*time.Second), events[2])
	readAll(wire.MaxTotalSize, 4, 3) // and so has the point that expires before the fifth
	readAll(0, 5, 5)
	equal(t, "events of loss", r.count(wire.Rejected)+r.count(wire.Dropped)+r.count(wire.Missed), 0)
}

func TestAModelWithAStreamGoesByItsTimeUntilItHasNone(t *testing.T) {
	r := testReader{harness: onFile(t)}
	r.do(entry.Ensure, "m", `{"remember":{"for":"1m","otherwise":"ok"}}`)
	start := r.now
	for i := range uint64(3) {
		r.read(i+1, start.Add(time.Duration(i)*time.Second), fmt.Sprintf(`{"a":%d,"id":%[1]d}`, i))
	}
	r.restart()
	r.now = r.now.Add(time.Hour)
	r.tick()
	equal(t, "waiting after a stop", r.info("m").Waiting, 3)
	r.read(4, start.Add(60500*time.Millisecond), `{"id":1,"label":"fraud"}`)
	equal(t, "classes and waiting", fmt.Sprint(r.info("m").Classes, r.info("m").Waiting), "[fraud ok] 1")
	r.apply(message(entry.Unfollow, "m", ""))
	r.restart()
	r.tick()
	equal(t, "seen", r.info("m").Seen, 3)
}

func TestAMessageThatTwoReplicasMissIsCountedOnce(t *testing.T) {
	r := testReader{harness: onFile(t)}
	r.do(entry.Ensure, "m", "")
	r.read(1, r.now, "1,a")
	for _, last := range []uint64{11, 11, 15} {
		m := message(entry.Observe, "m", "")
		m.Source = &entry.Source{Stream: "S", Position: entry.Position{Sequence: last, Time: r.at.Time + 1}, Link: entry.Link{After: r.at, Passed: true, Missed: last - 1}}
		r.apply(m)
	}
	var missed uint64
	for _, e := range r.events {
		missed += e.Count
	}
	equal(t, "missed", missed, 14)
}

func TestASourceSubjectTakesOnlyTheSameIDAndBodyForARetry(t *testing.T) {
	h := onFile(t)
	h.do(entry.Ensure, "m", "")
	for _, data := range []string{"1,a", "1,a", "2,b"} {
		m := message(entry.Observe, "m", data)
		m.ID = "order-7"
		h.apply(m)
	}
	equal(t, "seen", h.info("m").Seen, 2)
}

func TestIDsAgreeWithAPlainMap(t *testing.T) {
	random, ids, added := rand.New(rand.NewPCG(1, 1)), newRecentIDs(), map[string]int64{}
	var now int64
	for n := range 30_000 {
		now += random.Int64N(int64(4 * time.Second))
		id := fmt.Sprint(random.IntN(4000))
		got, found := ids.find(id)
		if at, ever := added[id]; found && (!ever || got != receipt{1 << 20, at >> 10}) || !found && ever && now-at <= int64(wire.IDLife) {
			t.Fatalf("step %d: id %s, added at %d, gives %v %v at %d", n, id, at, got, found, now)
		}
		if !found {
			ids.add(id, receipt{1 << 20, now >> 10}, now)
			added[id] = now
		}
		if n%7 == 0 {
			ids.forgetOld(now, 0)
			equal(t, "an old id is left", ids.firstOld() <= now, false)
		}
		if n%5000 == 0 {
			pages := page.Set{}
			ids.save(pages.Put, true)
			var err error
			if ids, err = loadRecentIDs(pages); err != nil {
				t.Fatal(err)
			}
		}
	}
}
