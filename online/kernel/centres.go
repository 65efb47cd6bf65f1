package kernel

import (
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

const (
	// height is the peak of a centre's feature, so that the centres outweigh the linear part.
	height = 8.0
	// centreSlots is the most slots that a centre keeps.
	centreSlots = 32
)

// A centre is a point that the kernel learner keeps, in standard units.
type centre struct {
	learner.Input
	width float64
	norm  float64 // the sum of its squared values
}

// likeness returns the feature of a point at a squared distance.
func (c *centre) likeness(distance float64) float64 {
	if e := distance / (2 * c.width * c.width); e < 40 {
		return height * vec.Exp(-e)
	}
	return 0
}

// at returns the centre's value for a slot.
func (c *centre) at(slot int32) float64 {
	if i := slices.Index(c.Index, slot); i >= 0 {
		return c.Value[i]
	}
	return 0
}

func squares(in *learner.Input) float64 {
	return vec.Dot(in.Dense, in.Dense) + vec.Dot(in.Value, in.Value)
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
func (cs *centres) measure(in *learner.Input, distances []float64) {
	norm := squares(in)
	for i := range cs.all {
		c := &cs.all[i]
		distances[i] = norm + c.norm - 2*vec.Dot(c.Dense, in.Dense)
	}
	for n, slot := range in.Index {
		for _, h := range cs.holders[slot] {
			distances[h.centre] -= 2 * h.value * in.Value[n]
		}
	}
	for i, d := range distances {
		distances[i] = max(d, 0)
	}
}

// put makes a copy of the point centre number at, which may be one past the last.
func (cs *centres) put(at int, in *learner.Input, width float64) {
	cs.all = vec.Extend(cs.all, at+1, centre{})
	c := &cs.all[at]
	for _, slot := range c.Index {
		cs.holders[slot] = slices.DeleteFunc(cs.holders[slot], func(h holder) bool { return h.centre == at })
		if len(cs.holders[slot]) == 0 {
			delete(cs.holders, slot)
		}
	}
	n := min(len(in.Index), centreSlots)
	c.Dense = append(c.Dense[:0], in.Dense...)
	c.Index, c.Value = append(c.Index[:0], in.Index[:n]...), append(c.Value[:0], in.Value[:n]...)
	c.width, c.norm, cs.dirty = width, squares(&c.Input), true
	cs.enter(at)
}

// enter lists centre number at among the holders of its slots.
func (cs *centres) enter(at int) {
	if cs.holders == nil {
		cs.holders = map[int32][]holder{}
	}
	c := &cs.all[at]
	for i, slot := range c.Index {
		cs.holders[slot] = append(cs.holders[slot], holder{at, c.Value[i]})
	}
}

func (cs *centres) grow(columns int) {
	for i := range cs.all {
		c := &cs.all[i]
		cs.dirty = cs.dirty || columns > len(c.Dense)
		c.Dense = vec.Extend(c.Dense, columns, 0)
	}
}

func (cs *centres) forget(slot int32) {
	for _, h := range cs.holders[slot] {
		c := &cs.all[h.centre]
		i := slices.Index(c.Index, slot)
		c.Index, c.Value = slices.Delete(c.Index, i, i+1), slices.Delete(c.Value, i, i+1)
		c.norm, cs.dirty = squares(&c.Input), true
	}
	delete(cs.holders, slot)
}

// rescale keeps the centres where they are in the user's units.
func (cs *centres) rescale(r learner.Rescaling) {
	for i := range cs.all {
		c := &cs.all[i]
		old := c.Dense[r.Column]
		z := vec.Clamp((old-r.Shift)/r.Ratio, -learner.MaxValue, learner.MaxValue)
		c.Dense[r.Column] = z
		c.norm += z*z - old*old
	}
	cs.dirty = true
}

func (cs *centres) code(p *page.Coder, budget int, size learner.Shape) {
	page.List(p, &cs.all, func(p *page.Coder, c *centre) {
		learner.CodeFloats(p, 1/plain.MaxWidth, plain.MaxWidth, &c.width)
		learner.CodeFloats(p, -learner.MaxValue*learner.MaxWeight, learner.MaxValue*learner.MaxWeight, &c.norm)
		learner.CodeVector(p, &c.Dense, size.Columns, -learner.MaxValue, learner.MaxValue)
		page.List(p, &c.Index, func(p *page.Coder, slot *int32) {
			page.Int(p, slot)
			p.Check(*slot >= 0 && int(*slot) < size.Slots, "a slot out of range")
		})
		learner.CodeVector(p, &c.Value, len(c.Index), -learner.MaxValue, learner.MaxValue)
	})
	if p.Reading() && p.Check(len(cs.all) <= budget, "too many centres") {
		for at := range cs.all {
			cs.enter(at)
		}
	}
}
