package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

func learn(name, reply string) entry.Message { return message(entry.Learn, name, "1,2,a", reply) }

func TestAModelIsCommittedWhileAnotherIsInAnEarlierEntry(t *testing.T) {
	h := newHarness(t)
	stream := []entry.Entry{streamed(1, learn("b", "b1")), streamed(2, learn("a", "a2")), streamed(3, learn("a", "a3"), learn("b", "b3"))}
	h.route(stream[0])
	h.drain()
	h.route(stream[1])
	var stuck Task
	h.Next(&stuck)
	h.route(stream[2])
	h.drain()
	h.commitOnce()
	equal(t, "acknowledged", fmt.Sprint(h.released), "map[b1:true b3:true]")
	token := h.Place().Token()
	equal(t, "behind", fmt.Sprint(h.Behind("a", token), h.Behind("b", token), h.Behind("", token)), "true false true")

	h.crash()
	equal(t, "the stored place, and the furthest", fmt.Sprint(h.Place().Sequence, h.Furthest().Sequence), "1 3")
	h.route(stream[1])
	h.route(stream[2])
	h.drain()
	equal(t, "seen", fmt.Sprint(h.seen("a"), h.seen("b")), "2 2")
	h.commitAll()
	equal(t, "marks left on disk", len(h.disk[aheadKey]), 0)
}

func TestAnEntryAppendedTwiceIsAppliedOnce(t *testing.T) {
	h := newHarness(t)
	for i, number := range []uint64{1, 2, 1, 2, 3} {
		en := streamed(uint64(i+1), learn("m", ""))
		en.Number = number
		h.route(en)
		h.drain()
		h.commitAll()
		h.crash()
	}
	equal(t, "seen", h.seen("m"), 3)
	equal(t, "position", h.Place().Sequence, 5)
}

func TestARefusedMessageLeavesNoLaneAndNothingToWrite(t *testing.T) {
	h := newHarness(t)
	h.route(entry.Entry{Messages: []entry.Message{message(entry.Learn, "m", "1,2,a\n1,b", "bad"), learn("a.b", "misnamed")}})
	h.drain()
	h.AskSaves(Awaited)
	h.drain()
	c := h.Commit(false)
	h.store(c)
	h.written(c)
	equal(t, "empty, refusals, lanes", fmt.Sprint(c.Empty(), len(h.released), len(h.lanes)), "true 2 0")
}

func TestASingleDaemonChecksLimitsAgainstItsOwnTotal(t *testing.T) {
	h := newHarness(t)
	h.usage.Models = wire.MaxModels - 1
	h.route(entry.Entry{Messages: []entry.Message{learn("last", "last"), learn("more", "more")}})
	h.drain()
	equal(t, "the last model's refusal", h.verdicts["last"].Err, nil)
	equal(t, "the next one's", h.verdicts["more"].Err.Code, wire.ErrTooLarge.Code)
}

func TestALargeModelIsWrittenBesideOtherModelsLearns(t *testing.T) {
	var wide strings.Builder
	for i := range 100_000 {
		if i%500 == 0 {
			fmt.Fprint(&wide, "\n", i/500%2)
		}
		fmt.Fprintf(&wide, " %d:1", 10_000+i)
	}
	h := newHarness(t)
	h.route(streamed(1, message(entry.Learn, "big", wide.String(), "")))
	h.drain()
	h.commitAll()
	h.route(streamed(2, message(wire.Snap, "big", "", "snapshot")))
	h.drain()
	h.commitOnce()
	h.crash()
	list, _ := h.History("big")
	equal(t, "snapshots listed after a crash in the middle of one", len(list.Snapshots), 0)

	h.largeBytes = 1 << 20
	n := uint64(1)
	for _, verb := range []wire.Verb{wire.Snap, wire.Rollback, wire.Delete, wire.Rollback} {
		n++
		reply, commits := fmt.Sprint(verb, n), 0
		h.route(streamed(n, message(verb, "big", "", reply)))
		for ; !h.released[reply] || h.sliced.len() > 0; commits++ {
			n++
			h.route(streamed(n, learn("small", fmt.Sprint(n))))
			h.drain()
			if bytes := h.commitOnce(); !h.released[fmt.Sprint(n)] || bytes > 2*h.sliceBytes {
				t.Fatalf("%s: commit %d has %d bytes, and acknowledges %v", verb, commits, bytes, h.released)
			}
		}
		if equal(t, "the refusal of "+reply, h.verdicts[reply].Err, nil); commits < 3 {
			t.Fatalf("%s took only %d commits", verb, commits)
		}
	}
	h.crash()
	equal(t, "seen", h.seen("big"), 200)
}

func TestALearnDoesNotQueueBehindEveryModelsSnapshotOrDigest(t *testing.T) {
	var all []entry.Message
	for i := range 100 {
		all = append(all, learn(fmt.Sprint("m", i), ""))
	}
	for name, messages := range map[string][]entry.Message{"snapshots": all, "digests": {{Verb: wire.Compare}}} {
		h, later := newHarness(t), int64(2*time.Hour)
		first, own, bulk, plain := streamed(1, all...), streamed(2, learn("z", "")), streamed(3, messages...), streamed(4, learn("z", "plain"))
		own.Time, bulk.Time, plain.Time = later, later+1, later+2
		h.route(first)
		h.route(own)
		h.drain()
		h.route(bulk)
		h.route(plain)
		tasks := 0
		for task := new(Task); h.verdicts["plain"].Body == nil && h.Next(task); tasks++ {
			h.run(task)
			h.done(task)
		}
		if tasks > 4 {
			t.Errorf("the learn came after %d %s", tasks, name)
		}
	}
}

func TestTheOldestAutomaticSnapshotsAreEvictedFirst(t *testing.T) {
	h := newHarness(t)
	for i, m := range []entry.Message{
		learn("a", ""), learn("b", ""), message(wire.Snap, "a", "", ""), message(wire.Delete, "b", "", ""),
		message(wire.Snap, "a", "", ""), message(wire.Reset, "a", "", ""),
	} {
		h.route(streamed(uint64(i+1), m))
		h.drain()
	}
	var order []string
	for _, m := range h.Evictions(0) {
		order = append(order, m.Model+string(m.Data))
	}
	equal(t, "all but the latest", fmt.Sprint(order), "[b1 a1 a2]")
	equal(t, "evictions within the limit", len(h.Evictions(h.SnapshotBytes())), 0)

	limit := h.SnapshotBytes() / 2
	twice := append(h.Evictions(limit), h.Evictions(limit)...)
	h.route(streamed(10, twice...))
	h.drain()
	h.commitAll()
	equal(t, "room taken", h.SnapshotBytes(), limit)
	equal(t, "what is left of the deleted model", len(h.disk.Sub("s/b/"))+len(h.disk.Sub("h/b")), 0)
	equal(t, "lanes", len(h.lanes), 1)
}

func TestTheFingerprintComesFromATrialThatLearns(t *testing.T) {
	equal(t, "a second trial", Fingerprint(), Fingerprint())
	equal(t, "points learned", trial().Learned, 1260)
	for _, event := range trial().Events {
		if event.Error != nil {
			t.Error(event.Error)
		}
	}
}
