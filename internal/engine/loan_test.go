package engine

import (
	"testing"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/wire"
)

const onePoint = `{"a":1,"label":"x"}`

func TestAPromoteGetsTheSameCopyAfterACrashBetweenTheTwoModelsCommits(t *testing.T) {
	stream := []entry.Entry{
		streamed(1, message(entry.Learn, "from", onePoint, "")),
		streamed(2, message(wire.Promote, "to", `{"from":"from"}`, "")),
		streamed(3, message(entry.Learn, "from", onePoint, "awaited")),
	}
	for _, need := range []Need{Awaited, Unsaved} { // the first would save only the lender
		h := newHarness(t)
		for _, en := range stream {
			h.route(en)
			h.drain()
		}
		h.AskSaves(need)
		h.drain()
		h.store(h.Commit(true))
		h.crash()
		for _, en := range stream[h.Place().Sequence:] {
			h.route(en)
		}
		h.commitAll()
		equal(t, "to", h.seen("to"), 1)
		equal(t, "from", h.seen("from"), 2)
	}
}

func TestTwoPromotesThatWouldWaitForEachOtherDoNot(t *testing.T) {
	h := newHarness(t)
	h.route(streamed(1, message(entry.Learn, "a", onePoint, ""), message(entry.Learn, "b", onePoint, ""), message(entry.Learn, "b", onePoint, "")))
	h.route(streamed(2, message(wire.Promote, "a", `{"from":"b"}`, "first"), message(wire.Promote, "b", `{"from":"a"}`, "second")))
	h.commitAll()
	equal(t, "a", h.seen("a"), 2)
	equal(t, "the second", h.verdicts["second"].Err.Code, wire.ErrBusy.Code)
}
