// Package host names what the daemon needs of an online.Model, and a program
// that uses the library does not.
package host

import (
	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/novelty"
	"github.com/margin/margin/wire/plain"
)

// Model is that side of a model.
type Model interface {
	// SaveLearned passes to put every page but those of the raw points that are
	// kept for replay. A model that is loaded from them answers alike.
	SaveLearned(put page.Put)
	// SizeFor returns about how many bytes the model would take with so many features and classes.
	SizeFor(columns, slots, classes int) int64
	// SetLabelRule gives a model that has no class yet another rule, and its listed classes as they were written.
	SetLabelRule(rule plain.LabelRule, classes []plain.Label)
	// Expect says that a point with these slots is soon to be learned. It changes nothing.
	Expect(slots []int32)
	// OnDrift has the model call f when it has found a drift, and before it changes
	// any learner for it. So f may save the model as it was.
	OnDrift(f func())
	// Calm returns how many more points are sure to bring no drift.
	Calm() int
	// Detector returns the model's, for reading, or nil if it keeps no novelty.
	Detector() *novelty.Detector
	// WatchNovelty has the detector use w from now on.
	WatchNovelty(w NoveltyWatcher)
	// Format1Keys returns the keys of the pages that the model was loaded from, in
	// the order in which format 1 saved them, which its digests depend on.
	Format1Keys(pages page.Set) []string
}

// A NoveltyWatcher knows more of the point being learned than the learners do.
type NoveltyWatcher interface {
	// Words returns the point's sparse features, with their fields.
	Words() []novelty.Word
	// Novel is told of a novel point, before it is learned.
	Novel(p *novelty.Point, share float64, s *novelty.Scratch)
}
