package novelty

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

const (
	// maxContexts is how many common values have what goes with them tracked, and contextColumns in how many columns.
	maxContexts, contextColumns = 64, 32
	// A word can be a context if its field has at most fewWords in the point. A point has at most maxPresent.
	fewWords, maxPresent = 4, 12
	// common is the count at which a word becomes a context, and at which a context is trusted.
	common = 24
)

// A context is a common category, with what goes with it. It finds values that are usual
// apart and not together, such as a country and a currency, or a shop and an amount.
type context struct {
	since    int64 // the point at which it became a context
	count    float64
	together [maxContexts]float64 // with each context that is older
	columns  []moments
	dirty    bool
}

// A candidate is a word of a point that is or may become a context.
type candidate struct {
	word    int // its place in the point
	context int // or None
	count   float64
	share   float64 // of all points
}

// A clash is the oddest combination in a point: a word, and another word or a column.
type clash struct {
	word, otherWord, column int
	surprise                float64
}

// readContexts puts the point's candidates and its clash in s.
func (d *Detector) readContexts(p *Point, s *Scratch) {
	s.clash = clash{}
	odds := 1.0 // e to the surprise
	for i := range s.candidates {
		a := &s.candidates[i]
		a.context = slices.Index(d.contextSlots, p.Words[a.word].Slot)
	}
	for _, a := range s.candidates {
		if a.context == None || d.contexts[a.context].count < common {
			continue
		}
		c := &d.contexts[a.context]
		for _, b := range s.candidates {
			if b.context == None || d.contexts[b.context].since >= c.since {
				continue
			}
			// A pair counts once it is less than half as common as chance would have it.
			if r := (c.count*b.share + 1) / (2*c.together[b.context] + 2); r*r*r > odds {
				odds, s.clash = r*r*r, clash{word: a.word, otherWord: b.word, column: None}
			}
		}
		for j := range c.columns {
			m, all, x := &c.columns[j], &d.columns[j].values, valueOf(p.Dense, j)
			if m.n < common || all.variance == 0 || math.IsNaN(x) || d.columns[j].isClock() {
				continue
			}
			// The ratio of two t densities with 11 degrees of freedom, but for their widths.
			const freedom, narrowest = 11, 0.01
			r := (freedom + min(largest, square(x-m.mean)/(m.variance+narrowest*all.variance))) / (freedom + min(largest, square(x-all.mean)/all.variance))
			// Few values are weak evidence, however alike they were.
			if r = min(square(r*r*r), square(float64(min(m.n, horizon)))); r > odds {
				odds, s.clash = r, clash{word: a.word, otherWord: None, column: j}
			}
		}
	}
	s.clash.surprise = log(odds)
}

func square(x float64) float64 { return x * x }

func (d *Detector) learnContexts(p *Point, s *Scratch) {
	for _, a := range s.candidates {
		if a.context == None {
			continue
		}
		c := &d.contexts[a.context]
		c.count, c.dirty = c.count+1, true
		for _, b := range s.candidates {
			if b.context != None {
				c.together[b.context]++
			}
		}
		c.columns = vec.Extend(c.columns, min(len(d.columns), contextColumns), moments{})
		for j := range c.columns {
			if x := valueOf(p.Dense, j); !math.IsNaN(x) {
				c.columns[j].add(x)
			}
		}
	}
	// At most one is added at a point, so that no two are of one age.
	if i := slices.IndexFunc(s.candidates, func(a candidate) bool { return a.context == None && a.count >= common }); i >= 0 {
		d.addContext(p.Words[s.candidates[i].word].Slot, s.candidates[i].count)
	}
}

// addContext makes room by dropping the rarest, if that is less than half as common.
func (d *Detector) addContext(slot int32, count float64) {
	at := len(d.contexts)
	if at < maxContexts {
		d.contexts, d.contextSlots = append(d.contexts, context{}), append(d.contextSlots, None)
		for i := range d.contexts { // whose pages grow
			d.contexts[i].dirty = true
		}
	} else {
		least := count / 2
		for i, other := range d.contextSlots {
			if n := float64(d.words.usage(other).count); n < least {
				at, least = i, n
			}
		}
	}
	if at < maxContexts {
		d.contexts[at], d.contextSlots[at] = context{since: d.seen, dirty: true}, slot
	}
}

func (c *context) fade(keep float64) {
	c.count, c.dirty = fade(c.count, keep), true
	for i := range c.together {
		c.together[i] = fade(c.together[i], keep)
	}
}

func (d *Detector) codeContext(p *page.Coder, n int) {
	c := &d.contexts[n]
	page.Int(p, &d.contextSlots[n])
	learner.CodeCounts(p, &c.since)
	learner.CodeFloats(p, 0, most, &c.count)
	learner.CodeArray(p, c.together[:len(d.contexts)], 0, most)
	page.List(p, &c.columns, func(p *page.Coder, m *moments) { m.code(p) })
	p.Check(len(c.columns) <= len(d.columns), "a context with too many columns")
}
