package online

import (
	"errors"
	"fmt"
	"sync"

	"github.com/margin/margin/internal/host"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// Novelty is the preset for points without labels. Its model has no learner, ignores
// the labels that it is given, and answers only [Model.Novelty] and [Model.Unusual].
const Novelty = plain.Novelty

// ErrNoNovelty is the error of asking for novelty where the config does not.
var ErrNoNovelty = errors.New("the model's config does not ask for novelty")

var errOnlyNovelty = fmt.Errorf("%w: a model of the preset %s has none, and answers only with novelty", ErrNoLearner, Novelty)

const noveltyPrefix = "novelty/"

// noveltyState is what a model that keeps novelty adds.
type noveltyState struct {
	novelty.Detector
	point novelty.Point // the one in hand
}

// setNovelty starts or drops the detector, as the config says.
func (m *Model) setNovelty() {
	switch {
	case m.config.Novelty && m.novelty == nil:
		m.novelty = &noveltyState{Detector: novelty.New()}
	case !m.config.Novelty && m.novelty != nil:
		m.walkNovelty(&learner.Walker{Put: func(key string, _ []byte) { m.disowned = append(m.disowned, key) }, All: true})
		m.novelty = nil
	}
}

func (m *Model) walkNovelty(w *learner.Walker) {
	if m.novelty != nil && w.Err == nil {
		m.novelty.Walk(w, noveltyPrefix, m.shape())
	}
}

// trainUnlabelled is [Model.Train] for a model with no learner.
func (m *Model) trainUnlabelled(e *Example) error {
	const anyClass = 0 // which keeps the label from being looked at
	if _, _, err := m.accept(e, anyClass); err != nil {
		return err
	}
	m.dirty = true
	m.seen += int64(vec.Count(!e.Repeat))
	m.repeats += int64(vec.Count(e.Repeat))
	m.learnNovelty(e)
	return nil
}

// learnNovelty counts a point once, whatever its importance.
func (m *Model) learnNovelty(e *Example) {
	if e.Repeat || e.CountOnly {
		return
	}
	p, watcher := &m.novelty.point, m.watcher
	if watcher == nil {
		setWords(p, e.Point)
		m.novelty.Learn(p, nil)
	} else {
		p.Dense, p.Words = e.Dense, watcher.Words()
		m.novelty.Learn(p, func(novelty float64, s *novelty.Scratch) { watcher.Novel(p, novelty, s) })
	}
	p.Dense = nil
}

// setWords makes to the same point as from, with all slots in one field.
func setWords(to *novelty.Point, from Point) {
	to.Dense, to.Words = from.Dense, to.Words[:0]
	for i, slot := range from.Index[:min(len(from.Index), len(from.Value))] {
		if x := from.Value[i]; vec.Abs(x) > 0 {
			to.Words = append(to.Words, novelty.Word{Slot: slot, Value: x})
		}
	}
}

// A noveltyReader is the working memory of one question.
type noveltyReader struct {
	point   novelty.Point
	scratch novelty.Scratch
}

var noveltyReaders = sync.Pool{New: func() any { return new(noveltyReader) }}

func (m *Model) askNovelty(p Point, use func(novelty float64, r *noveltyReader)) error {
	if m.novelty == nil {
		return ErrNoNovelty
	}
	r, _ := noveltyReaders.Get().(*noveltyReader)
	defer noveltyReaders.Put(r)
	setWords(&r.point, p)
	use(m.novelty.Novelty(&r.point, &r.scratch), r)
	return nil
}

// Novelty returns the share of learned points that were less unusual than p, so one
// usual point in 1,000 passes 0.999. A slot that was never learned counts as unusual.
// All slots are judged as one text; package novelty can judge them field by field.
func (m *Model) Novelty(p Point) (share float64, err error) {
	err = m.askNovelty(p, func(novelty float64, _ *noveltyReader) { share = novelty })
	return share, err
}

// Unusual returns at most top features that make p unusual, the oddest first. An Effect
// is about −ln of how often a value is so odd. A missing value has the Value NaN.
func (m *Model) Unusual(p Point, top int) (features []Contribution, err error) {
	err = m.askNovelty(p, func(_ float64, r *noveltyReader) {
		for _, c := range m.novelty.Explain(&r.point, &r.scratch, top) {
			switch {
			case c.Column != novelty.None:
				features = append(features, Contribution{Feature: c.Column, Value: c.Value, Effect: c.Surprise})
			case c.Word != novelty.None:
				features = append(features, Contribution{Feature: m.Columns() + int(r.point.Words[c.Word].Slot), Value: c.Value, Effect: c.Surprise})
			}
		}
	})
	return features, err
}

func (m hosted) Detector() *novelty.Detector {
	if m.novelty == nil {
		return nil
	}
	return &m.novelty.Detector
}

func (m hosted) WatchNovelty(w host.NoveltyWatcher) { m.watcher = w }
