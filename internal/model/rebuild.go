package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// rebuild appoints a blank model as the successor, to read the source stream from its start.
func (u *Unit) rebuild(m *entry.Message) (wire.Changed, error) {
	var order Order
	if err := cmp.Or(wire.ParseRequest(m.Data, &order), u.checkNoSuccessor()); err != nil {
		return wire.Changed{}, err
	}
	model := u.model
	if model == nil {
		return wire.Changed{}, Missing(u.name)
	}
	u.noteStream(order.Stream)
	skips, err := model.lineage.skipsFor(&order)
	if err != nil {
		return wire.Changed{}, err
	}
	if loss := model.lossBy(&order); loss != "" && !order.Force {
		return wire.Changed{}, wire.ErrWrongState.With("a rebuild would lose some of the history of model %q: %s; to do without that, add --force", u.name, loss)
	}
	spec, holding, err := model.overrides.only(func(item override) bool { return !item.promoted }).spec(order.Table, model.spec)
	if err != nil {
		return wire.Changed{}, err
	}
	if spec.Frozen {
		return wire.Changed{}, wire.ErrWrongState.With("the config has model %q frozen, so it would learn nothing", u.name)
	}
	// An edit from before the stream's first message met no class that is learned again.
	edits := slices.DeleteFunc(slices.Clone(model.lineage.edits), func(e edit) bool { return e.at.Time < order.First.Time })
	blank, err := newState(withFormerLabels(spec, edits))
	if err != nil {
		return wire.Changed{}, err
	}
	blank.overrides, blank.lineage = holding, lineage{stream: order.Stream, purity: pure, skips: skips}
	// The time sets this apart from no position, and is before that of any message.
	s := u.newSuccessor(m, order, blank, entry.Position{Sequence: order.start(), Time: 1})
	s.counted = model.lineage.purity == uncertain
	for _, e := range edits {
		s.hold(entry.Position{Sequence: e.at.Sequence, Time: e.expired}, u.turn.Time, entry.Message{Verb: e.verb, Model: u.name, Data: []byte(e.body)})
	}
	changed := wire.Changed{Result: wire.Rebuilding, Snapshot: u.snapshotBefore(wire.Rebuild)}
	if u.appoint(s); u.successor == nil && u.failure == "" {
		changed.Result = wire.Rebuilt
	}
	changed.Seen = model.learner.Seen()
	return changed, nil
}

// withFormerLabels returns a spec whose list of classes also takes the labels that
// those had before they were relabelled. Each relabel takes its own out again.
func withFormerLabels(spec wire.Spec, edits []edit) wire.Spec {
	rule := spec.LabelRule("")
	listed := func(label online.Label) bool {
		return slices.ContainsFunc(rule.Apply(spec.Classes), func(class online.Label) bool { return class.Key() == rule.Parse(label.String()).Key() })
	}
	for _, e := range slices.Backward(edits) {
		var request wire.RelabelRequest
		if e.verb == wire.Relabel && wire.ParseRequest([]byte(e.body), &request) == nil && listed(request.To) && !listed(request.From) {
			spec.Classes = append(slices.Clip(spec.Classes), request.From)
		}
	}
	return spec
}

// start returns the sequence number before the stream's first.
func (o *Order) start() uint64 { return max(o.First.Sequence, 1) - 1 }

// skipsFor returns all that a rebuild leaves out.
func (l *lineage) skipsFor(o *Order) ([]skip, error) {
	// A stream that is made again has other messages under the same numbers.
	earlier := lineage{skips: slices.DeleteFunc(slices.Clone(l.skips), func(s skip) bool { return s.time < o.First.Time })}
	if n := len(earlier.skips) + len(o.Skip); n > wire.MaxSkips {
		return nil, wire.ErrTooLarge.With("skip: with the earlier ones there are %d spans, and the limit is %d", n, wire.MaxSkips)
	}
	more := make([]skip, len(o.Skip))
	for i, span := range o.Skip {
		if more[i] = (skip{span, o.Last.Time}); span[1] > o.Last.Sequence {
			return nil, wire.ErrBadInput.With("skip: %s goes past the end of the stream %s, which is at %d", span, o.Stream, o.Last.Sequence)
		}
	}
	return earlier.skipping(more), nil
}

// lossBy says what a rebuild could not learn again, or nothing.
func (m *Model) lossBy(o *Order) string {
	switch l := &m.lineage; {
	case l.purity == mixed && !m.blank():
		return "it has points from elsewhere than the stream " + o.Stream
	case l.purity == uncertain && o.start() > 0:
		return fmt.Sprintf("the stream %s no longer has its start, message 1", o.Stream)
	case l.purity != uncertain && l.first.Sequence == 0:
	case l.purity != uncertain && !l.first.Covers(o.First):
		return fmt.Sprintf("the stream %s no longer has its start, message %d", o.Stream, l.first.Sequence)
	case o.Holes:
		return fmt.Sprintf("messages were deleted from within the stream %s", o.Stream)
	}
	return ""
}

// countLeftOut counts the labelled points of an event that a rebuild leaves out.
func (s *successor) countLeftOut(event *entry.Message) {
	if batch := &s.ownTurn.batch; decodeEvent(batch, event, &s.model.spec, s.model.asking()) == nil {
		labelled, _ := s.ownTurn.split(batch)
		s.leftOut, s.headUnsaved = s.leftOut+int64(len(labelled.Points)), true
	}
}

// taken counts the points that the model has learned, or is bound to.
func (m *Model) taken() int64 {
	if rule := m.spec.Remember; rule != nil && rule.Otherwise != nil {
		return m.learner.Seen() + int64(len(m.waiting.numbers))
	}
	return m.learner.Seen()
}

// shortfall says what shows, only now that it has caught up, that a rebuild would lose history, or nothing.
func (s *successor) shortfall(old *Model) string {
	switch found := s.model.taken() + s.leftOut; {
	case s.order.Force || old.blank():
	case s.model.blank() && len(s.model.lineage.skips) == 0:
		return "the new model learned nothing from the stream" + s.refusals()
	case s.counted && found != old.taken():
		return fmt.Sprintf("the model has %d points and the stream gave %d, so it may have points from elsewhere", old.taken(), found)
	}
	return ""
}

func (u *Unit) endRebuild(s *successor) {
	model, next := u.model, s.model.state
	if loss := s.shortfall(model); loss != "" {
		u.giveUp(loss + "; to rebuild it all the same, add --force")
		return
	}
	u.dismiss()
	next.ids = model.ids
	model.adopt(next)
	u.replaceWaiting(s.model.waiting.list())
	u.reportRefused(s)
	u.announce(wire.Event{Type: wire.WasRebuilt, Model: u.name, Seen: next.learner.Seen(), Stream: s.order.Stream})
}

// showProgress tells readers how a rebuild stands.
func (u *Unit) showProgress() {
	switch s := u.successor; {
	case u.model == nil:
	case s != nil:
		o := &s.order
		u.model.progress.Store(&wire.Progress{
			Stream: o.Stream, From: o.start(), At: s.at().Sequence, Until: u.sources[o.Stream].Sequence, Seen: s.model.learner.Seen(), Promoting: o.From,
		})
	case u.failure != "":
		u.model.progress.Store(&wire.Progress{Failed: u.failure})
	case u.model.progress.Load() != nil:
		u.model.progress.Store(nil)
	}
}

// describeRebuild adds any rebuild to an info.
func (m *Model) describeRebuild(info *wire.Info) {
	p := m.progress.Load()
	switch info.Rebuild = p; {
	case p == nil:
	case p.Promoting != "":
		info.Notes = append(info.Notes, fmt.Sprintf("a copy of %s is at message %d of the stream %s, and takes over once it is level with this model, at %d", p.Promoting, p.At, p.Stream, p.Until))
	default:
		info.Notes = append(info.Notes, cmp.Or(p.Failed, fmt.Sprintf("it is being rebuilt, and the new model is at message %d of %d in the stream %s", p.At, p.Until, p.Stream)))
	}
}
