package model

import (
	"maps"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/wire"
)

// A lineage is what it takes to learn a model's source stream again, and to tell
// whether that would lose anything. Its lists are replaced, and never changed.
type lineage struct {
	stream string // the one read last, or "" if none was
	purity purity
	first  entry.Position // of the first event that was read
	// lapsed is when the latest point began to wait that `otherwise` has taught.
	lapsed int64
	skips  []skip
	edits  []edit
}

// A purity says where a model's points came from.
type purity uint8

const (
	mixed     purity = iota // some are not from the stream
	pure                    // all are from the stream
	uncertain               // the model was stored in format 1, which does not say
)

// purityOf returns that of a state which is only now to read a stream.
func purityOf(s *state) purity {
	if s.blank() {
		return pure
	}
	return mixed
}

// A skip is a span that a rebuild left out. No message in it is later than time.
type skip struct {
	span wire.Span
	time int64
}

// An edit is a relabel or a retire, with how far the stream was read then, and [Model.expiredBy].
type edit struct {
	at      entry.Position
	expired int64
	verb    wire.Verb
	body    string
}

func (l *lineage) code(c *page.Coder) {
	c.Text(&l.stream)
	page.Int(c, &l.purity)
	l.first.Code(c)
	page.Int(c, &l.lapsed)
	page.List(c, &l.skips, func(c *page.Coder, s *skip) {
		page.Int(c, &s.span[0])
		page.Int(c, &s.span[1])
		page.Int(c, &s.time)
	})
	page.List(c, &l.edits, func(c *page.Coder, e *edit) {
		e.at.Code(c)
		page.Int(c, &e.expired)
		c.Text((*string)(&e.verb))
		c.Text(&e.body)
	})
}

func (l *lineage) leavesOut(sequence uint64) bool {
	return slices.ContainsFunc(l.skips, func(s skip) bool { return s.span[0] <= sequence && sequence <= s.span[1] })
}

// skipping returns the skips with those of more that they lack.
func (l *lineage) skipping(more []skip) []skip {
	all := slices.Clone(l.skips)
	for _, s := range more {
		if !slices.ContainsFunc(all, func(known skip) bool { return known.span == s.span }) {
			all = append(all, s)
		}
	}
	return all
}

// changeLineage returns the model's lineage, to be changed. Only the writer reads one.
func (u *Unit) changeLineage() *lineage {
	u.model.lineageUnsaved = true
	u.touch()
	return &u.model.lineage
}

// noteStream starts a new lineage, unless the model's is of that stream.
func (u *Unit) noteStream(stream string) {
	model := u.model
	if model.lineage.stream == stream {
		return
	}
	u.giveUp("the model reads another stream now")
	l := lineage{stream: stream, purity: purityOf(model.state)}
	// Only format 1 has a place in a stream and no lineage. A stream's events leave no ids.
	if _, read := u.sources[stream]; read && model.lineage.stream == "" && l.purity == mixed && len(model.ids.receipts.Items()) == 0 {
		l.purity = uncertain
	}
	*u.changeLineage() = l
}

// resumeStream gives a new model a lineage, if an earlier one of its name has read a stream.
func (u *Unit) resumeStream(m *Model) {
	if m.lineage.stream == "" && len(u.sources) > 0 {
		m.lineage = lineage{stream: slices.Min(slices.Collect(maps.Keys(u.sources))), purity: purityOf(m.state)}
	}
}

// noteAskedLearned is told that a point was learned which waited, and is not known to be in the stream.
func (u *Unit) noteAskedLearned() {
	if u.model.lineage.purity == pure {
		u.changeLineage().purity = mixed
	}
}

// noteLapsed is told of a point that `otherwise` has taught.
func (u *Unit) noteLapsed(w *waiter) {
	if l := &u.model.lineage; l.stream != "" && w.since > l.lapsed {
		u.changeLineage().lapsed = w.since
	}
	if !w.streamed {
		u.noteAskedLearned()
	}
}

// expiredBy returns a time that the stream is known to have reached, from the points
// that have lapsed, or 0. While no message comes, the position does not show it.
func (m *Model) expiredBy() int64 {
	if rule := m.spec.Remember; rule != nil && m.lineage.lapsed != 0 {
		return m.lineage.lapsed + int64(rule.Wait())
	}
	return 0
}

// attend applies a message, and keeps the lineage and any successor in step with it.
func (u *Unit) attend(m *entry.Message, in Input) ([]byte, error) {
	model := u.model
	switch {
	case m.Verb == entry.Replay:
		u.replay(m)
		return nil, nil
	case model != nil && m.Source != nil && m.Verb == entry.Observe:
		return nil, u.follow(m)
	case model == nil || model.lineage.stream == "":
		return u.dispatch(m, in)
	}
	seen := model.learner.Seen()
	body, err := u.dispatch(m, in)
	// The config may ask of the old model what only its successor can give.
	if u.model == nil || err != nil && m.Verb != entry.Ensure {
		return body, err
	}
	switch l := &model.lineage; m.Verb {
	case entry.Learn, entry.Observe:
		if model.learner.Seen() == seen && !m.Repeat {
			return body, err
		}
		if l.purity != mixed {
			u.changeLineage().purity = mixed
		}
	case wire.Relabel, wire.Retire:
		u.changeLineage().edits = append(slices.Clip(l.edits), edit{u.sources[l.stream], model.expiredBy(), m.Verb, string(m.Data)})
	case entry.Unfollow:
		u.giveUp("the model's source stream was taken out of the config")
	case wire.Set, entry.Ensure, entry.Remember:
	default:
		return body, err
	}
	u.passOn(m)
	return body, err
}

// follow applies a message of the model's source stream.
func (u *Unit) follow(m *entry.Message) error {
	model, source := u.model, m.Source
	u.noteStream(source.Stream)
	read := u.sources[source.Stream]
	if s := u.successor; s != nil && s.leapt(read, source, s.at()) {
		u.takeOver()
	}
	err := u.observe(m)
	if model.lineage.first.Sequence == 0 && !source.Passed && u.sources[source.Stream] != read {
		u.changeLineage().first = source.Position
	}
	u.takeOverIfLevel()
	return err
}
