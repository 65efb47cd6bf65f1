package online

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
)

// A centre is a point that the kernel learner keeps, in standard units.
type centre struct {
	input
	width float64
	norm  float64 // the sum of its squared values
}

// likeness returns the feature of a point at a squared distance.
func (c *centre) likeness(distance float64) float64 {
	if e := distance / (2 * c.width * c.width); e < 40 {
		return kernelHeight * math.Exp(-e)
	}
	return 0
}

// at returns the centre's value for a slot.
func (c *centre) at(slot int32) float64 {
	if i := slices.Index(c.index, slot); i >= 0 {
		return c.value[i]
	}
	return 0
}

func (in *input) squares() float64 {
	return dot(in.dense, in.dense) + dot(in.value, in.value)
}

// centres holds the kernel learner's centres.
type centres struct {
	all   []centre
	dirty bool
	// holders lists the centres that have each slot, so that a sparse point
	// costs by its non-zeros.
	holders map[int32][]holder
}

type holder struct {
	centre int
	value  float64
}

// measure writes the squared distance from the point to each centre.
func (cs *centres) measure(in *input, distances []float64) {
	norm := in.squares()
	for i := range cs.all {
		c := &cs.all[i]
		distances[i] = norm + c.norm - 2*dot(c.dense, in.dense)
	}
	for n, slot := range in.index {
		for _, h := range cs.holders[slot] {
			distances[h.centre] -= 2 * h.value * in.value[n]
		}
	}
	for i, d := range distances {
		distances[i] = max(d, 0)
	}
}

// put makes a copy of the point centre number at, which may be one past the last.
func (cs *centres) put(at int, in *input, width float64) {
	cs.all = extend(cs.all, at+1, centre{})
	c := &cs.all[at]
	for _, slot := range c.index {
		cs.holders[slot] = slices.DeleteFunc(cs.holders[slot], func(h holder) bool { return h.centre == at })
		if len(cs.holders[slot]) == 0 {
			delete(cs.holders, slot)
		}
	}
	n := min(len(in.index), centreSlots)
	c.dense = append(c.dense[:0], in.dense...)
	c.index, c.value = append(c.index[:0], in.index[:n]...), append(c.value[:0], in.value[:n]...)
	c.width, c.norm, cs.dirty = width, c.squares(), true
	cs.enter(at)
}

// enter lists centre number at among the holders of its slots.
func (cs *centres) enter(at int) {
	if cs.holders == nil {
		cs.holders = map[int32][]holder{}
	}
	c := &cs.all[at]
	for i, slot := range c.index {
		cs.holders[slot] = append(cs.holders[slot], holder{at, c.value[i]})
	}
}

func (cs *centres) grow(columns int) {
	for i := range cs.all {
		c := &cs.all[i]
		cs.dirty = cs.dirty || columns > len(c.dense)
		c.dense = extend(c.dense, columns, 0)
	}
}

func (cs *centres) forget(slot int32) {
	for _, h := range cs.holders[slot] {
		c := &cs.all[h.centre]
		i := slices.Index(c.index, slot)
		c.index, c.value = slices.Delete(c.index, i, i+1), slices.Delete(c.value, i, i+1)
		c.norm, cs.dirty = c.squares(), true
	}
	delete(cs.holders, slot)
}

// rescale keeps the centres where they are in the user's units.
func (cs *centres) rescale(r rescaling) {
	for i := range cs.all {
		c := &cs.all[i]
		old := c.dense[r.column]
		z := clamp((old-r.shift)/r.ratio, -maxValue, maxValue)
		c.dense[r.column] = z
		c.norm += z*z - old*old
	}
	cs.dirty = true
}

func (cs *centres) code(p *page.Coder, budget int, size shape) {
	page.List(p, &cs.all, func(p *page.Coder, c *centre) {
		codeFloats(p, 1/maxWidth, maxWidth, &c.width)
		codeFloats(p, -maxValue*maxWeight, maxValue*maxWeight, &c.norm)
		codeVector(p, &c.dense, size.columns, -maxValue, maxValue)
		page.List(p, &c.index, func(p *page.Coder, slot *int32) {
			page.Int(p, slot)
			p.Check(*slot >= 0 && int(*slot) < size.slots, "a slot out of range")
		})
		codeVector(p, &c.value, len(c.index), -maxValue, maxValue)
	})
	if p.Reading() && p.Check(len(cs.all) <= budget, "too many centres") {
		for at := range cs.all {
			cs.enter(at)
		}
	}
}
