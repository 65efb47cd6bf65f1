// Package novelty says how unusual a point is among those learned, with no labels.
//
// A point is judged in three ways: by how rare each of its values is, alone and beside its categories,
// by how far it lies from the nearest sizeable clusters, and by how its offset from
// the nearest cluster breaks the columns' correlations. Their sum finds a point that
// is a little odd in many ways. The rarest value, or the broken correlations alone, find
// one that is very odd in one way. The result is ranked among those that the learned points had on arrival.
//
// The state is counts and averages that fade with age. It holds no point.
package novelty

import (
	"math"
	"slices"

	"github.com/margin/margin/online/vec"
)

// Novel is the novelty above which a point is worth a look: one usual point in 100 passes it.
const Novel = 0.99

const (
	// horizon is the age, in points, at which a point counts for 1/e.
	horizon = 4096
	// warmUp is how many values a column or a field needs before it is judged.
	warmUp = 8
	// longestRound is the most points between two refreshes of the scales and clusters.
	longestRound = 256
	// never is the chance given to what has not happened.
	never = 1e-6
)

// A Point is what a [Detector] judges.
type Point struct {
	// Dense holds the columns, with NaN for a missing value. Those past its end are missing.
	Dense []float64
	// Words holds the sparse features. It is quickest with those of one field side by side.
	Words []Word
}

// A Word is a sparse feature: a category, a word of a text, or a number that few points have.
type Word struct {
	// Field names the group in which the word is rare or common.
	Field string
	// Slot is negative for a word that has none, and so was never learned.
	Slot  int32
	Value float64
	// Derived marks a pair of words or a part of one. Of equal causes, it is named last.
	Derived bool
	// Name is not read. It lets a caller name a word that has no slot.
	Name string
}

// A Detector learns what is usual. Methods that
// take a [Scratch] only read it, and may run beside each other.
type Detector struct {
	seen, refreshed int64 // the points learned: by now, and by the last refresh

	columns      []column
	clusters     clusters
	blocks       []block
	words        vocabulary
	contexts     []context
	contextSlots []int32 // of each context; None once it is forgotten

	parts                          [partCount]moments
	sum, rarest, strained, overall ranks
	repeats                        repeats

	dirty bool
	work  Scratch
}

// New returns a detector that has seen nothing.
func New() Detector { return Detector{dirty: true} }

// The parts of the sum.
const (
	rarity = iota
	distance
	strain
	partCount
)

// A Scratch is the working memory of one reader. Its zero value is ready.
type Scratch struct {
	z          []float64 // the columns in standard units, 0 where missing
	missing    []int     // in order
	bins       []int
	offset     []float64 // of z from the nearest cluster
	filled     []float64 // the same, with likely values for the missing
	nearest    int
	fields     []reading // for each of the vocabulary's fields
	surprise   []float64 // of each column
	candidates []candidate
	clash      clash

	parts                          [partCount]float64
	sum, rarest, strained, overall float64
	hash                           uint64 // equal for points that differ only in words that are new
}

// Novelty returns the share of learned points that were less unusual than p. Beyond
// them all, it goes on rising toward 1.
func (d *Detector) Novelty(p *Point, s *Scratch) float64 {
	d.judge(p, s)
	return d.rank(s)
}

func (d *Detector) rank(s *Scratch) float64 {
	return 1 - max(d.overall.tail(s.overall), d.repeats.share(s.hash))
}

// judge fills s.
func (d *Detector) judge(p *Point, s *Scratch) {
	total, rarest := d.readColumns(p.Dense, s)
	inFields, rarestField := d.words.read(p.Words, s)
	d.readContexts(p, s)
	s.parts, s.strained = [partCount]float64{rarity: total + inFields + s.clash.surprise}, 0
	if len(d.columns) > 0 {
		s.parts[distance] = log(d.clusters.measure(s) + tiny)
		squared := d.strain(s)
		s.parts[strain], s.strained = log(squared+tiny), math.Sqrt(squared)
	}
	// Only columns have a distance and a strain, so the weights go by the columns' share.
	share := float64(len(d.columns)) / float64(max(1, len(d.columns)+len(d.words.fields)))
	// An odd point that has a small cluster to itself has little strain, so a low one counts for nothing.
	sum := (1-share*2/3)*d.part(rarity, s) + share*(2*d.part(distance, s)+max(0, d.part(strain, s)))
	s.sum, s.rarest = max(0, sum+sumOffset), max(rarest, rarestField, s.clash.surprise)
	s.overall = max(d.sum.surprise(s.sum, 0.5), max(d.rarest.surprise(s.rarest, 2), d.strained.surprise(s.strained, 1))-handicap)
}

// Seen returns how many points the detector has learned.
func (d *Detector) Seen() int64 { return d.seen }

// part returns a part in standard deviations from its mean. High ones are
// stretched, so that two usual parts do not outvote one that is not.
func (d *Detector) part(i int, s *Scratch) float64 {
	const leastVariance = 0.01 // so that a part that hardly varies is not blown up
	z := (s.parts[i] - d.parts[i].mean) / math.Sqrt(d.parts[i].variance+leastVariance)
	return z * (1 + vec.Clamp(z, 0, 4)/2)
}

const (
	// sumOffset lifts the sum, whose mean is 0, into the range of [ranks].
	sumOffset = 6
	// handicap is how much more surprising than the sum one thing alone must be to speak for the point.
	handicap = 2
	// tiny is a squared distance that is as good as none.
	tiny = 1e-3
)

// Learn adds a point to what is usual. First, if its novelty is above [Novel], it calls
// onNovel, unless that is nil, with what [Detector.Explain] needs.
func (d *Detector) Learn(p *Point, onNovel func(novelty float64, s *Scratch)) {
	s := &d.work
	d.Grow(len(p.Dense))
	d.words.admit(p.Words)
	d.judge(p, s)
	if d.seen >= warmUp {
		if novelty := d.rank(s); novelty > Novel && onNovel != nil {
			onNovel(novelty, s)
		}
		for i := range d.parts {
			d.parts[i].add(s.parts[i])
		}
		d.sum.add(s.sum)
		d.rarest.add(s.rarest)
		d.strained.add(s.strained)
		d.overall.add(s.overall)
	}
	d.repeats.add(s.hash)
	d.seen++
	d.dirty = true
	d.learnContexts(p, s)
	d.words.learn(p.Words, s, d.seen)
	if d.learnColumns(p.Dense, s) {
		// The point was measured in units that meant nothing.
		d.reframe()
		d.judge(p, s)
	}
	if len(d.columns) > 0 {
		d.learnStrain(s)
		d.clusters.learn(s)
	}
	if round := d.seen - d.refreshed; round >= min(d.seen/8, longestRound) {
		d.refresh(float64(round))
	}
}

// refresh ends a round of points: all counts fade, and the scales and clusters catch up.
// Until the horizon a point's weight goes by its number, since early ones were judged by little.
func (d *Detector) refresh(round float64) {
	keep := 1 - round/float64(min(d.seen+warmUp, horizon))
	d.refreshed = d.seen
	d.sum.fade(keep)
	d.rarest.fade(keep)
	d.strained.fade(keep)
	d.overall.fade(keep)
	d.words.fade(keep)
	for j := range d.columns {
		d.columns[j].fade(keep)
	}
	for i := range d.contexts {
		d.contexts[i].fade(keep)
	}
	d.clusters.fade(keep)
	d.clusters.regroup(d.seen)
	d.reframe()
	for i := range d.blocks {
		d.blocks[i].refresh(keep)
	}
}

// reframe brings the standard units up to date.
func (d *Detector) reframe() {
	for j := range d.columns {
		scale, shift := d.columns[j].reframe()
		d.clusters.rescale(j, scale, shift)
		d.blocks[j/blockWidth].rescale(j%blockWidth, scale)
	}
	d.changedAll()
}

// Grow makes room for so many columns.
func (d *Detector) Grow(columns int) {
	if columns <= len(d.columns) {
		return
	}
	d.columns = vec.Extend(d.columns, columns, column{})
	d.clusters.grow(columns)
	d.blocks = vec.Extend(d.blocks, (columns+blockWidth-1)/blockWidth, block{})
	for i := range d.blocks {
		d.blocks[i].grow(min(blockWidth, columns-i*blockWidth))
	}
	d.dirty = true
	d.changedAll()
}

// AddZeroColumns adds the columns in a range, which were zero in every earlier point.
func (d *Detector) AddZeroColumns(from, to int) {
	d.Grow(to)
	d.dirty = true
	for j := from; j < to; j++ {
		d.columns[j].wasZero(d.seen)
	}
}

// Forget returns a slot to its state before any point had it.
func (d *Detector) Forget(slot int32) {
	d.words.forget(slot)
	if i := slices.Index(d.contextSlots, slot); i >= 0 {
		d.contextSlots[i], d.contexts[i].dirty = None, true
	}
}

// Size returns about how many bytes the state takes with so many columns and slots.
func (d *Detector) Size(columns, slots int) int64 {
	const fixed, perField, perSlot = 8 << 10, 2 << 10, 12
	perColumn := 8 * (binCount + maxClusters + 2*min(columns, blockWidth) + 12)
	perContext := 8*maxContexts + 32*min(columns, contextColumns)
	return fixed + int64(len(d.contexts)*perContext) + int64(columns)*int64(perColumn) + int64(len(d.words.fields))*perField + int64(slots)*perSlot
}

// log returns the natural logarithm of a positive number, within 0.001. It never falls as x rises.
func log(x float64) float64 {
	bits := math.Float64bits(x)
	f := math.Float64frombits(bits&(1<<52-1)|1023<<52) - 1
	return math.Ln2 * (float64(int(bits>>52)-1023) + f + f*(1-f)*(0.4228-0.1563*f))
}
