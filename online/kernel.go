package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
)

// kernel is an RBF machine of bounded size. It keeps some of the points that
// fell within its margin as centres, and runs the default SVM on a point's
// likeness to each, exp(−distance²/2width²), followed by the point's own
// features. With those it is still a linear learner far from every centre.
type kernel struct {
	*adaptive
	centres centres
	budget  int
	width   float64 // 0 lets each centre's neighbours choose
	waited  int64   // points since the latest centre was placed

	nearest []float64 // scratch for training
}

func newKernel(c KernelConfig, slots *slotTable) *kernel {
	t := temper{prior: kernelPrior}
	k := &kernel{budget: c.Budget, width: c.Width, adaptive: &adaptive{
		linear: newLinear(1, slots), information: slots.addBand(), filters: []filter{newFilter(t.prior)},
		rate: adaptiveRate, block: kernelBlock, lone: t, many: t,
	}}
	k.centres.dirty = true
	k.grow(0, 0)
	return k
}

func (k *kernel) score(v *view, scores []float64) {
	v.distances = resize(v.distances, len(k.centres.all))
	k.centres.measure(&v.scaled, v.distances)
	features := resize(v.expanded.dense, k.budget+len(v.scaled.dense))
	clear(features[len(v.distances):k.budget])
	for i, d := range v.distances {
		features[i] = k.centres.all[i].likeness(d)
	}
	copy(features[k.budget:], v.scaled.dense)
	v.expanded = input{features, v.scaled.index, v.scaled.value, v.scaled.rows}
	k.apply(&v.expanded, scores)
}

func (k *kernel) train(v *view, scores []float64, l *lesson) bool {
	k.waited++
	if v.wild {
		return false // it has no place among the centres
	}
	if k.needsCentre(scores, l) {
		k.place(v)
	}
	return k.descend(&v.expanded, scores, l)
}

// needsCentre reports whether the point is one to build on: within the margin
// while there is room, and later only now and then, on the wrong side.
func (k *kernel) needsCentre(scores []float64, l *lesson) bool {
	margin := l.side * scores[0]
	if len(scores) > 1 {
		margin = scores[l.class] - scores[l.rival(scores)]
	}
	switch len(k.centres.all) {
	case 0:
		return k.waited > kernelWait // distances mean little before the scales do
	case k.budget:
		return margin < 0 && k.waited >= replaceEvery
	}
	return margin < kernelMargin
}

// place makes the point a centre, unless one is near it already. With no room
// left, the point must be far from them all, and takes the weakest one's place.
func (k *kernel) place(v *view) {
	width, nearest := k.neighbourhood(v)
	at := len(k.centres.all)
	if nearest < novelty*width {
		return
	}
	if at == k.budget {
		if slices.Max(v.expanded.dense[:k.budget]) > kernelHeight*farAway {
			return
		}
		at = k.weakest()
		for p := range k.planes {
			k.planes[p].columns[at], k.planes[p].dirty = 0, true
			k.filters[p].reopen(at)
		}
	}
	k.centres.put(at, &v.scaled, width)
	v.expanded.dense[at] = kernelHeight
	k.waited = 0
}

// neighbourhood returns the width for a centre at the point, and the distance
// to the nearest centre. The width follows the distance to a near neighbour, so
// early centres are broad, and later ones add detail where points are dense.
func (k *kernel) neighbourhood(v *view) (width, nearest float64) {
	width, nearest = math.Sqrt(dot(v.scaled.dense, v.scaled.dense)+float64(len(v.scaled.index))+1), math.Inf(1)
	if len(v.distances) > 0 {
		k.nearest = append(k.nearest[:0], v.distances...)
		slices.Sort(k.nearest)
		nearest = math.Sqrt(k.nearest[0])
		width = math.Sqrt(k.nearest[min(neighbour, len(k.nearest)-1)])
	}
	if k.width > 0 {
		width = k.width / widthFactor
	}
	return clamp(widthFactor*width, 1/maxWidth, maxWidth), nearest
}

// weakest returns the centre with the least weight.
func (k *kernel) weakest() int {
	at, least := 0, math.Inf(1)
	for i := range k.centres.all {
		var sum float64
		for p := range k.planes {
			sum += abs(k.planes[p].columns[i])
		}
		if sum < least {
			at, least = i, sum
		}
	}
	return at
}

// weights returns the linear part of a plane.
func (k *kernel) weights(s *scaler, p int) units {
	return k.unscale(s, p, k.planes[p].columns[k.budget:])
}

// slopes returns how plane p's score changes with each feature at the point
// that was last scored with v.
func (k *kernel) slopes(s *scaler, p int, v *view) units {
	pl := &k.planes[p]
	columns, slots := slices.Clone(pl.columns[k.budget:]), map[int]float64{}
	for i := range k.centres.all {
		c := &k.centres.all[i]
		pull := pl.columns[i] * v.expanded.dense[i] / (c.width * c.width)
		addScaled(columns, pull, c.dense)
		addScaled(columns, -pull, v.scaled.dense)
		for n, slot := range v.scaled.index {
			slots[int(slot)] += pull * (c.at(slot) - v.scaled.value[n])
		}
	}
	u := k.unscale(s, p, columns)
	own := u.slot
	u.slot = func(slot int) float64 { return own(slot) + slots[slot]*s.slotInverse.at(0, slot) }
	return u
}

func (k *kernel) loosen(classes []bool, afresh bool) {
	if k.adaptive.loosen(classes, afresh); afresh {
		k.centres, k.waited = centres{dirty: true}, 0
	}
}

func (k *kernel) grow(columns, slots int) {
	k.adaptive.grow(k.budget+columns, slots)
	k.centres.grow(columns)
}

func (k *kernel) forget(slot int32) {
	k.adaptive.forget(slot)
	k.centres.forget(slot)
}

func (k *kernel) rescale(r rescaling) {
	k.centres.rescale(r)
	r.column += k.budget
	k.adaptive.rescale(r)
}

func (k *kernel) codeCounts(p *page.Coder) { codeCounts(p, &k.waited) }

func (k *kernel) walk(w *walker, name string, size shape) {
	w.visitIf(&k.centres.dirty, name+"/centres", func(p *page.Coder) { k.centres.code(p, k.budget, size) })
	size.columns += k.budget
	k.adaptive.walk(w, name, size)
}

func (k *kernel) size(s shape) int64 {
	centres := 8 * int64(k.budget) * int64(2+s.columns+4*min(s.slots, centreSlots))
	s.columns += k.budget
	return centres + k.adaptive.size(s)
}
