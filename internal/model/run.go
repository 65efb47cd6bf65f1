package model

import (
	"errors"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A run is learns of one JSON record each, which follow each other. They are read into one
// batch, and those that bring nothing new but slots are learned as one, which is far quicker.
// Any other is applied by itself, so a run ends exactly as its messages would one by one.

const (
	maxRun      = 1024
	maxRunBytes = 128 << 10
)

// isRecord reports whether a message may be part of a run.
func isRecord(m *entry.Message) bool {
	return m.Verb == entry.Learn && len(m.Data) > 0 && len(m.Data) <= maxRunBytes/4 && m.Data[0] == '{' &&
		m.ID == "" && m.Follows == "" && !m.Repeat && (m.ContentType == "" || m.ContentType == point.JSON.ContentType())
}

// Together returns how many of the first messages [Unit.Decode] reads at once, and their bytes.
func Together(messages []entry.Message) (n, bytes int) {
	for n < min(len(messages), maxRun) && bytes < maxRunBytes && isRecord(&messages[n]) && messages[n].Model == messages[0].Model {
		n, bytes = n+1, bytes+len(messages[n].Data)
	}
	if n < 2 {
		return 1, len(messages[0].Data)
	}
	return n, bytes
}

// runs is what a turn knows of its runs.
type runs struct {
	decoded Decoded
	// The messages before end are learned. The model had seen so many points before the one at start.
	start, end int
	seen       int64
	// options are those that message since was the first to meet.
	options *point.Options
	since   int

	batch point.Batch // a part of a decoded one
}

// learnRun learns the routine messages from number i on, if there are any.
func (u *Unit) learnRun(i int, ahead *Decoded) {
	model, r := u.model, &u.turn.runs
	// With this much room, no message of a run could be refused for want of it.
	if !isRecord(&u.turn.Messages[i]) || model == nil || u.frozen() || model.spec.Preset == online.Novelty || model.isSnapshotDue(u.turn.Time) ||
		model.lineage.stream != "" && (model.lineage.purity != mixed || u.successor != nil) || u.used().Bytes+wire.MaxModelSize >= learningStopsAt {
		return
	}
	d := u.runAt(i, ahead)
	if d == nil {
		return
	}
	points := d.batch.Points[i-d.first:]
	for n := range points {
		p := &points[n]
		if _, known := model.learner.Class(p.Label); p.Label == "" || !known || p.ID != "" && (IsLateLabel(p) || model.waiting.find(p.IDText()) != nil) {
			points = points[:n]
			break
		}
	}
	if len(points) == 0 {
		return
	}
	r.batch.Points, r.batch.LabelName, r.start, r.seen = points, d.batch.LabelName, i, model.learner.Seen()
	lesson := Lesson{routine: true, knownClasses: true}
	u.prepare(model, &r.batch, &lesson)
	learned, err := model.trainBatch(&r.batch, &lesson)
	if errors.Is(err, features.ErrNotRoutine) {
		model.binder.Abandon()
	}
	if r.end = i + learned; learned > 0 {
		u.turn.Result.Learned += learned
		u.touch()
	}
}

// runAt returns a run that has message i as the model now reads it, or nil if that stands alone.
func (u *Unit) runAt(i int, ahead *Decoded) *Decoded {
	r, messages, options := &u.turn.runs, u.turn.Messages, u.model.options.Load()
	for _, d := range [...]*Decoded{ahead, &r.decoded} {
		if d != nil && d.count > 1 && d.options == options && i < d.first+d.count {
			return d
		}
	}
	// While the options keep changing, little is read that must be read again.
	if r.options == nil {
		r.since = -maxRun
	} else if r.options != options {
		r.since = i
	}
	r.options, messages = options, messages[:min(len(messages), i+2+i-r.since)]
	if n, _ := Together(messages[i:]); n == 1 {
		return nil
	}
	u.Decode(messages, i, &r.decoded)
	return &r.decoded
}

// endRun gives the verdict of a message that a run has learned.
func (u *Unit) endRun(i int) {
	t := u.turn
	if m := &t.Messages[i]; m.Awaited() {
		body := u.reply(m, receipt{learned: 1, seen: t.runs.seen + int64(i+1-t.runs.start)}, false)
		t.Result.Verdicts = append(t.Result.Verdicts, Verdict{m.Verb, m.Model, m.Reply, body, nil})
	}
}
