package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// export returns the export of the model m.
func (h *harness) export() string {
	data, err := json.Marshal(h.model("m").Export())
	equal(h.t, "encoding", err, nil)
	return string(data)
}

func TestEveryVerbThatDiscardsCanBeUndone(t *testing.T) {
	other := onFile(t)
	other.learn("m", rows(9, 10, "0", "1"))
	for verb, body := range map[wire.Verb]string{wire.Reset: "", wire.Delete: "", wire.Define: `{"preset":"textbook"}`, wire.Import: other.export()} {
		for _, restart := range []bool{false, true} {
			h := onFile(t)
			h.learn("m", rows(1, 100, "0", "1"))
			want := h.info("m").Digest
			equal(t, "the snapshot's id", parse[wire.Changed](t, h.do(verb, "m", body)).Snapshot, 1)
			if m := h.unit("m").Model(); m != nil && m.Info(true).Digest == want {
				t.Fatalf("%s changed nothing", verb)
			}
			if restart {
				h.restart()
			}
			h.do(wire.Rollback, "m", "")
			h.restart()
			equal(t, "the digest after undoing "+string(verb), h.info("m").Digest, want)
		}
	}
}

func TestASlipMadeTwiceIsStillUndone(t *testing.T) {
	h := onFile(t)
	h.learn("m", rows(1, 100, "0", "1"))
	h.do(wire.Reset, "m", "")
	h.do(wire.Delete, "m", "{}")
	h.do(wire.Rollback, "m", "")
	equal(t, "seen", h.info("m").Seen, 100)
}

func TestRollbackByNameOrID(t *testing.T) {
	h := onFile(t)
	h.learn("m", rows(1, 10, "0", "1"))
	h.refuse(message(wire.Rollback, "m", ""), 404, "no snapshot")
	h.do(wire.Snap, "m", `{"snapshot":"good"}`)
	h.learn("m", rows(2, 10, "1", "0"))
	h.refuse(message(wire.Rollback, "m", `{"snapshot":"god"}`), 404, "god")
	h.refuse(message(wire.Snap, "m", `{"snapshot":"12"}`), 400, "number")
	h.refuse(message(wire.Delete, "m", `{"label":1}`), 400, "no body")
	back := parse[wire.Changed](t, h.do(wire.Rollback, "m", `{"snapshot":"good"}`))
	equal(t, "seen", back.Seen, 10)
	h.do(wire.Rollback, "m", fmt.Sprintf(`{"snapshot":"%d"}`, back.Snapshot))
	equal(t, "seen after undoing the rollback", h.info("m").Seen, 20)
}

func TestHourlySnapshotsAreBounded(t *testing.T) {
	h := onFile(t)
	h.learn("m", "1,2,a")
	h.do(wire.Snap, "m", "")
	for hour := range 3 * keptHourly {
		h.now = h.now.Add(time.Hour)
		h.learn("m", "1,2,a")
		h.learn("m", "3,4,b")
		if hour%7 == 0 {
			h.restart()
		}
	}
	h.commit()
	list := h.unit("m").Snapshots()
	equal(t, "snapshots", len(list), keptHourly+1)
	equal(t, "the oldest", list[0].Reason, manual)
	stored, _ := h.disk.Read(snapshotPrefix)
	var bytes int64
	for _, data := range stored {
		bytes += int64(len(data))
	}
	for _, s := range list {
		bytes -= s.Bytes
	}
	equal(t, "stored bytes of no listed snapshot", bytes, 0)
	h.do(wire.Rollback, "m", "")
	equal(t, "seen without the last hour", h.info("m").Seen, 1+2*(3*keptHourly-1))
}

func TestDefineKeepsWhatItCan(t *testing.T) {
	h := onFile(t)
	h.learn("m", rows(1, 100, "0", "1"))
	weights := h.info("m").Learners["svm"].Weights
	for _, step := range [][2]string{{``, "unchanged"}, {`{"preset":"default","window":5,"champion":"perceptron"}`, "updated"}} {
		equal(t, step[0], string(parse[wire.Changed](t, h.do(wire.Define, "m", step[0])).Result), step[1])
	}
	h.restart()
	if info := h.info("m"); info.Champion != "perceptron" || !slices.Equal(info.Learners["svm"].Weights, weights) || h.model("m").window.Len() != 5 {
		t.Errorf("got %+v", info)
	}
	h.refuse(message(entry.Ensure, "m", `{"preset":"textbook"}`), 409, "discard")
	h.refuse(message(wire.Define, "m", `{"presett":"textbook"}`), 400, "presett")
	h.refuse(message(wire.Define, "m", `{"window":"big"}`), 400, "window")
}

func TestImportInPartsGivesTheSameDigest(t *testing.T) {
	from, to := onFile(t), onFile(t)
	from.do(wire.Define, "m", `{"preset":"nonlinear"}`)
	from.learn("m", `{"a":1,"t":"some words","label":"x"}`+"\n"+`{"a":2,"t":"more words","label":"y"}`)
	parts := slices.Collect(slices.Chunk([]byte(from.export()), 500))
	part := func(i int) entry.Message {
		return entry.Message{Verb: wire.Import, Model: "copy", Data: parts[i], Part: fmt.Sprintf("%d/%d", i+1, len(parts))}
	}
	to.refuse(part(1), 409, "out of turn")
	for i := range parts {
		if v := to.send(part(i)); v.Err != nil {
			t.Fatal(v.Err)
		}
		to.restart()
	}
	const next = `{"a":3,"t":"new words","label":"x"}`
	from.learn("m", next)
	to.learn("copy", next)
	equal(t, "digest", to.info("copy").Digest, from.info("m").Digest)
	left, _ := to.disk.Read(uploadPrefix)
	equal(t, "parts left on disk", len(left), 0)
}

func TestAnExportWhoseWeightsAreNotPackedIsImported(t *testing.T) {
	const key = "slots/0"
	h := onFile(t)
	h.learn("m", `{"t":"some words and then some others","label":"x"}`+"\n"+`{"t":"more words","label":"y"}`)
	m, doc := h.model("m"), parse[wire.Portable](t, []byte(h.export()))
	packed, scales := doc.State[learnerPrefix+key], make([]float64, 1024)
	for page.Decode(packed, func(c *page.Coder) { c.Packed(scales, 0) }) != nil {
		scales = scales[1:]
	}
	plain := page.Encode(func(c *page.Coder) { c.Array(scales) })
	equal(t, "whether the page was packed", len(packed) < len(plain), true)
	doc.State[learnerPrefix+key] = plain
	doc.Digest = m.digestWith(func(put page.Put) {
		m.learner.Hosted().SaveLearned(func(key string, _ []byte) { put(key, doc.State[learnerPrefix+key]) })
	})
	data, _ := json.Marshal(doc)
	h.do(wire.Import, "copy", string(data))
	equal(t, "digest", h.info("copy").Digest, h.info("m").Digest)
}

func TestADamagedExportIsRefused(t *testing.T) {
	h := onFile(t)
	h.learn("m", rows(1, 30, "0", "1"))
	for phrase, damage := range map[string]func(*wire.Portable){
		"upgrade": func(p *wire.Portable) { p.Format++ },
		"digest":  func(p *wire.Portable) { p.Digest = "0" },
		"state":   func(p *wire.Portable) { p.State = nil },
		"damaged": func(p *wire.Portable) { p.State = map[string][]byte{specKey: p.State[specKey]} },
	} {
		doc := parse[wire.Portable](t, []byte(h.export()))
		damage(&doc)
		data, _ := json.Marshal(doc)
		h.refuse(message(wire.Import, "m", string(data)), 400, phrase)
	}
}

func TestASnapshotInTheMiddleOfAMessageCanBeRolledBackTo(t *testing.T) {
	var lines []string
	for i := range 60 {
		lines = append(lines, fmt.Sprintf(`{"n%d":%d,"t":"w%d and w%d","label":%d}`+"\n", i/10, i, i, i%7, i%3))
	}
	h, part := onFile(t), onFile(t)
	h.learn("m", lines[0])
	part.learn("m", strings.Join(lines[:41], ""))

	u, m := h.unit("m"), h.model("m")
	var batch point.Batch
	equal(t, "decoding", decode(&batch, []byte(strings.Join(lines[1:], "")), "", *m.options.Load()), nil)
	u.Begin(&Turn{Time: h.now.UnixNano()})
	equal(t, "learning", m.Learn(&batch, Lesson{WatchAll: true, Watch: func(i int, _ online.Outcome, _ *online.Model) {
		if i == 39 {
			u.snapshot(m, manual, "")
		}
	}}), nil)
	u.touch()
	u.End()
	h.restart()
	equal(t, "seen", h.info("m").Seen, 60)
	h.do(wire.Rollback, "m", "")
	equal(t, "digest", h.info("m").Digest, part.info("m").Digest)
	h.learn("m", strings.Join(lines[41:], ""))
}

func TestAnImportThatStopsIsGivenUp(t *testing.T) {
	h := onFile(t)
	first := entry.Message{Verb: wire.Import, Model: "m", Data: []byte("{"), Part: "1/2"}
	equal(t, "the first part's refusal", h.send(first).Err, nil)
	h.restart()
	equal(t, "due in", time.Unix(0, h.unit("m").Due()).Sub(h.now), uploadPatience)
	h.now = h.now.Add(uploadPatience)
	h.tick()
	h.restart()
	equal(t, "units left", len(h.units), 0)

	h.others.Uploads = maxUploadBytes
	h.refuse(first, 413, "imports under way")
}

func TestSharedLimitsGoByTheTurnsUsage(t *testing.T) {
	h := onFile(t)
	h.learn("m", "1,2,a")
	h.others.Bytes = wire.MaxTotalSize
	h.refuse(message(entry.Learn, "new", "1,2,a"), 413, "together")
	h.refuse(message(entry.Learn, "m", "1,2,b\n3,4,c"), 413, "together")
	h.learn("m", "3,4,a")
}
