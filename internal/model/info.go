package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/window"
	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

// Everything in this file only reads a model, and is safe beside the writer.

// strongest is how many features an info ranks.
const strongest = 20

// clockNotes is how many clocks an info has a note on.
const clockNotes = 8

// Summary describes the model in brief.
func (m *Model) Summary() wire.Summary {
	m.step.RLock()
	defer m.step.RUnlock()
	l := m.learner
	s := wire.Summary{Model: m.name, Seen: l.Seen(), Features: l.Columns() + l.Slots(), Classes: len(l.Classes()), Champion: l.Champion(), Membership: m.membership}
	s.Accuracy, s.RecentAccuracy = l.Accuracy()
	return s
}

// Info describes the model; if brief, without every feature and weight.
func (m *Model) Info(brief bool) wire.Info {
	m.turn.RLock()
	defer m.turn.RUnlock()
	return m.info(brief)
}

func (m *Model) info(brief bool) wire.Info {
	digest := make(chan string, 1)
	go func() { digest <- m.digest() }() // both read every weight
	info := m.scores(!brief, strongest)
	info.Digest = <-digest
	if !brief {
		info.Features = append(info.Features, m.binder.Names()...)
	}
	return info
}

// Scores is a brief [Model.Info] without the digest and the strongest features. Its
// cost does not depend on the features, and it does not wait for a message to end.
func (m *Model) Scores() wire.Info {
	m.step.RLock()
	defer m.step.RUnlock()
	return m.scores(false, 0)
}

func (m *Model) scores(weights bool, strongest int) wire.Info {
	info := wire.Info{
		Model: m.name, Membership: m.membership, Info: m.learner.Info(weights), Features: []string{}, FeatureCount: m.learner.Columns() + m.learner.Slots(),
		Waiting: len(m.waiting.numbers), Dropped: m.waiting.dropped, Spec: m.spec,
	}
	if info.Caveat != "" {
		info.Notes = append(info.Notes, info.Caveat)
	}
	for _, c := range info.Clocks[:min(len(info.Clocks), clockNotes)] {
		info.Notes = append(info.Notes, fmt.Sprintf("the field %q counts up or is a time, so a value above %s counts as that; give it the kind time, or ignore",
			m.binder.Name(c.Column), strconv.FormatFloat(c.Ceiling, 'f', -1, 64)))
	}
	info.Notes = slices.Concat(info.Notes, m.noveltyNotes(), m.roomNotes())
	m.describeRebuild(&info)
	if strongest > 0 {
		info.Strongest = View{Learner: m.learner, Binder: m.binder}.Strongest(info.Champion, strongest)
	}
	return info
}

// roomNotes tells of the points that the model had no room to keep.
func (m *Model) roomNotes() (notes []string) {
	if n := m.waiting.dropped; n > 0 {
		notes = append(notes, fmt.Sprintf("%d waiting points were dropped unlearned before their time, for want of room; raise remember.count, or shorten remember.for", n))
	}
	if asked, kept := m.spec.WindowPoints(), m.window.Len(); kept < asked && m.window.Dropped() {
		notes = append(notes, fmt.Sprintf("the window holds %d points, not %d: it may take 512 bytes for each point asked for or 1 MiB, whichever is more, "+
			"and less while all models together are short of room. Only plots and the exact SVM use it", kept, asked))
	}
	return notes
}

// digest returns a hash of the learned state.
func (s *state) digest() string { return s.digestWith(s.learner.Hosted().SaveLearned) }

// digestWith returns a hash of the learners' pages, as save passes them, and of the features.
func (s *state) digestWith(save func(page.Put)) string {
	hash := sha256.New()
	put := func(key string, data []byte) {
		fmt.Fprintf(hash, "%s %d\n", key, len(data))
		hash.Write(data)
	}
	save(page.Under(learnerPrefix, put))
	s.binder.Digest(page.Under(binderPrefix, put))
	return hex.EncodeToString(hash.Sum(nil))
}

// Export returns the model as a document. It holds no raw point, but for the
// kernel learner's centres.
func (m *Model) Export() wire.Export {
	m.turn.RLock()
	defer m.turn.RUnlock()
	pages := page.Set{}
	m.saveLearned(pages.Put)
	return wire.Export{Format: wire.ExportFormat, Info: m.info(false), Schema: m.binder.Schema(), State: pages}
}

// Expectation returns all that decides whether the model takes a point.
func (m *Model) Expectation() wire.Expectation {
	m.turn.RLock()
	defer m.turn.RUnlock()
	return wire.Expectation{Spec: m.spec, Schema: m.binder.Schema(), Classes: m.learner.Classes(), Labels: m.spec.Labels}
}

// A View is a model held still. It is valid only in the call that gets it.
type View struct {
	Learner *online.Model
	Window  *window.Window
	Binder  *features.Binder

	model *Model
}

// Scores is [Model.Scores].
func (v View) Scores() wire.Info { return v.model.scores(false, 0) }

// Strongest returns the n features that matter most to a learner, or with no name the champion.
func (v View) Strongest(learner online.Learner, n int) (list []wire.Strength) {
	for _, f := range v.Learner.TopFeatures(learner, n) {
		list = append(list, wire.Strength{Name: v.Binder.Name(f.Feature), Class: f.Class, Weight: f.Weight, Influence: f.Influence})
	}
	return list
}

// Look calls see with the model between two messages. Learning waits meanwhile.
func (m *Model) Look(see func(View)) {
	m.turn.RLock()
	defer m.turn.RUnlock()
	see(View{m.learner, m.window, m.binder, m})
}

// Support solves the SVM exactly over the model's window. Learning waits only
// while the points are copied.
func (m *Model) Support(ctx context.Context, c float64) (wire.Solution, error) {
	m.turn.RLock()
	samples, names, kept := m.window.Samples(), m.binder.Names(), m.spec.WindowPoints()
	options := online.ExactOptions{C: c, Columns: m.learner.Columns(), Slots: m.learner.Slots()}
	m.turn.RUnlock()
	switch {
	case c < 0:
		return wire.Solution{}, wire.ErrBadInput.With("c is %g, and must be positive", c)
	case kept == 0:
		return wire.Solution{}, wire.ErrWrongState.With("model %q keeps no points to solve over, because its window is 0", m.name)
	case len(samples) == 0:
		return wire.Solution{}, wire.ErrWrongState.With("model %q has no recent point to solve over; teach it some first", m.name)
	}
	exact, err := online.SolveExact(ctx, samples, options)
	if err != nil {
		return wire.Solution{}, err
	}
	return wire.Solution{Model: m.name, Features: names, Exact: *exact}, nil
}
