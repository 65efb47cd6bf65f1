package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/margin/margin/internal/entry"
	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/online"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

const (
	// novelKept is how many novel points a model lists, and novelNames how many features of each.
	novelKept, novelNames = 20, 3
	// noveltyWork is about what novelty costs for a point, in weights visited.
	noveltyWork = 1 << 10
)

// A NovelPoint tells of a point whose novelty was above 0.99.
type NovelPoint struct {
	Novelty float64 `json:"novelty"`
	// Seen is how many points the model had learned.
	Seen int64 `json:"seen"`
	// Unusual names the oddest features. It is empty if no single one stood out.
	Unusual []string `json:"unusual"`
}

// novelPoints holds the latest novel points, oldest first. Classifies add to it,
// so it is no part of the model's state.
type novelPoints struct {
	mu     sync.Mutex
	points []NovelPoint
}

func (n *novelPoints) add(novelty float64, seen int64, unusual []wire.Reason) {
	p := NovelPoint{novelty, seen, []string{}}
	for _, r := range unusual[:min(len(unusual), novelNames)] {
		p.Unusual = append(p.Unusual, r.Name)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.points = append(n.points[max(0, len(n.points)+1-novelKept):], p)
}

// Novel returns the latest novel points that this process has learned or answered,
// the newest first. It is safe beside the writer.
func (m *Model) Novel() []NovelPoint {
	m.novel.mu.Lock()
	defer m.novel.mu.Unlock()
	points := slices.Clone(m.novel.points)
	slices.Reverse(points)
	return points
}

// noveltyNotes says what novelty may miss.
func (m *Model) noveltyNotes() (notes []string) {
	const enough = 200
	d := m.learner.Hosted().Detector()
	if d == nil {
		return nil
	}
	if d.Seen() < enough {
		notes = append(notes, fmt.Sprintf("novelty rests on only %d of the points, so it is rough, and may be low for an odd one", d.Seen()))
	}
	clocks := d.Clocks()
	for _, column := range clocks[:min(len(clocks), clockNotes)] {
		notes = append(notes, fmt.Sprintf("the field %q holds times or serial numbers, so it does not count toward novelty", m.binder.Name(column)))
	}
	return notes
}

// watchNovelty connects the model to its new state, and starts the list of novel points afresh.
func (m *Model) watchNovelty() {
	m.learner.Hosted().WatchNovelty((*noveltyWatcher)(m))
	m.novel.mu.Lock()
	defer m.novel.mu.Unlock()
	m.novel.points = nil
}

// noveltyWatcher is a model as its detector sees it.
type noveltyWatcher Model

func (w *noveltyWatcher) Words() []novelty.Word {
	w.worked += noveltyWork
	return w.binder.Words()
}

func (w *noveltyWatcher) Novel(p *novelty.Point, share float64, s *novelty.Scratch) {
	w.novel.add(share, w.learner.Seen()-1, unusual(w.binder, p, w.learner.Hosted().Detector().Explain(p, s, novelNames)))
}

// unusual names the causes.
func unusual(binder *features.Binder, p *novelty.Point, causes []novelty.Cause) (named []wire.Reason) {
	for _, c := range causes {
		r := wire.Reason{Name: cmp.Or(c.Field, "sparse numbers"), Value: c.Value, Effect: c.Surprise}
		if c.Column != novelty.None {
			r.Name = binder.Name(c.Column)
		} else if c.Word != novelty.None {
			word := &p.Words[c.Word]
			if r.Name = strings.Clone(word.Name); word.Slot >= 0 {
				r.Name = binder.Name(binder.Columns() + int(word.Slot))
			}
		}
		if c.Missing {
			r.Name, r.Value = r.Name+" (missing)", 0
		}
		named = append(named, r)
	}
	return named
}

// addNovelty completes the answer to the point that was last read, if the model keeps novelty.
func (a *Asker) addNovelty(m *Model, s *state, dense []float64, q Question) {
	detector := s.learner.Hosted().Detector()
	if detector == nil {
		return
	}
	p := &novelty.Point{Dense: dense, Words: a.reader.Words()}
	share := detector.Novelty(p, &a.scratch)
	a.answer.Novelty = &share
	listed := share > novelty.Novel && !q.toLearn
	if !listed && !q.Explain {
		return
	}
	why := unusual(s.binder, p, detector.Explain(p, &a.scratch, reasons))
	if listed {
		m.novel.add(share, s.learner.Seen(), why)
	}
	switch {
	case !q.Explain:
	case s.spec.Preset == online.Novelty:
		a.answer.Features = why
	default:
		a.answer.Unusual = why
	}
}

// takeUnlabelled is [Unit.takePoints] for the preset novelty: it answers the event's points, and then learns them.
func (u *Unit) takeUnlabelled(m *entry.Message, batch *point.Batch, id string) error {
	model := u.model
	reply, err := answerSource(model, batch, m)
	if err == nil && !model.spec.Frozen {
		_, err = u.teachMessage(model, batch, id, false)
	}
	if err == nil {
		u.publish(m, reply)
	}
	return err
}
