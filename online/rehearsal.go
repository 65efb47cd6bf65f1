package online

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/margin/margin/internal/page"
)

// A prototype is the mean and the spread of a class's columns, and a sample of its slots. A learner that follows drift
// would in time give away the ground of a class that has stopped coming, so the
// model rehearses the prototypes of such classes now and then.
type prototype struct {
	mean []float64 // NaN for a column that the class has not had
	away []float64 // the mean distance from it
	// bag holds a few slots of each of many points, and length is how many a point has.
	bag    []slotValue
	length float64
	dirty  bool

	points, samples int64
	last            int64 // the step of its latest point
	longest         int64 // the most steps between two of its points
}

type slotValue struct {
	slot  int32
	value float64
}

// note counts a point of the class.
func (p *prototype) note(step int64, in *input, sampled bool) {
	if p.points > 0 {
		p.longest = max(p.longest, step-p.last)
	}
	p.points++
	p.last = step
	if sampled || p.points <= prototypeMemory {
		p.add(in)
	}
}

func (p *prototype) add(in *input) {
	p.samples++
	p.dirty = true
	rate := 1 / float64(min(p.samples, prototypeMemory))
	p.length += rate * (float64(len(in.index)) - p.length)
	var random rand.PCG
	random.Seed(uint64(p.samples), 0)
	for range min(len(in.index), bagShare) {
		i := random.Uint64() % uint64(len(in.index))
		if kept := (slotValue{in.index[i], in.value[i]}); len(p.bag) < bagShare*prototypeMemory {
			p.bag = append(p.bag, kept)
		} else {
			p.bag[random.Uint64()%uint64(len(p.bag))] = kept
		}
	}
	for j, x := range in.dense {
		if math.IsNaN(p.mean[j]) {
			p.mean[j] = x
		}
		p.mean[j] += rate * (x - p.mean[j])
		if distance := abs(x - p.mean[j]); !math.IsNaN(distance) {
			p.away[j] += rate * (distance - p.away[j])
		}
	}
}

// emphasis returns the weight of a point of the class, after so many steps among
// so many classes. A few points cannot move a plane from the prior against the
// many of other classes, so a rare class counts for more until it has enough.
func (p *prototype) emphasis(step int64, classes int) float64 {
	points := float64(p.points + 3) // so that a chance run at the start makes no class rare
	rareAfter := points * float64(classes) * rareClass
	if float64(step) <= rareAfter {
		return 1
	}
	full := min(math.Sqrt(float64(step)/rareAfter), maxEmphasis)
	return 1 + (full-1)*enoughPoints/(enoughPoints+points)
}

// rest returns on which of its turns the class is rehearsed: every one, every
// second, or for 0 none. A class with very few points may be a typing error.
func (p *prototype) rest(step, classes int64) int64 {
	gap := step - p.last
	switch {
	case gap <= overdueGaps || p.points < fewestToRehearse:
		return 0
	// A burst of a new class takes the others' ground within dozens of points.
	case classes > 2 && p.points >= enoughPoints && gap > max(overdueGaps*(p.last/p.points), 2*p.longest):
		return min(1+gap/rehearseSlows, rehearseEvery)
	case gap > max(dormantAfter, dormantGaps*(p.last/p.points)):
		return rehearseEvery
	}
	return 0
}

func (p *prototype) grow(columns int, fill float64) {
	p.dirty = p.dirty || columns > len(p.mean)
	p.mean, p.away = extend(p.mean, columns, fill), extend(p.away, columns, 0)
}

func (p *prototype) codeCounts(c *page.Coder) {
	codeCounts(c, &p.points, &p.samples, &p.last, &p.longest)
}

func (p *prototype) walk(w *walker, class, columns, slots int) {
	w.visitIf(&p.dirty, "class/"+strconv.Itoa(class), func(c *page.Coder) {
		page.Resize(c, &p.mean, 8)
		c.RawArray(p.mean)
		c.Floats(&p.away)
		c.Check(len(p.mean) == columns && len(p.away) == columns, "a list of the wrong length")
		codeFloats(c, 0, MaxSlots, &p.length)
		page.List(c, &p.bag, func(c *page.Coder, kept *slotValue) {
			page.Int(c, &kept.slot)
			c.Float(&kept.value)
			c.Check(kept.slot >= 0 && int(kept.slot) < slots, "a slot out of range")
		})
	})
}

// rehearse trains on a point like those of the class whose turn it is, if that
// is due. The textbook learners keep to the textbook.
func (m *Model) rehearse() {
	step, classes := m.scaler.steps, int64(len(m.prototypes))
	class := int(step % classes)
	p := &m.prototypes[class]
	if every := p.rest(step, classes); every == 0 || step/classes%every != 0 {
		return
	}
	p.imagine(&m.imagined, step)
	m.view.read(&m.scaler, &m.imagined, true)
	m.score()
	m.view.tame()
	m.setLesson(class, 1, true)
	for i := range m.members {
		if l := &m.members[i]; l.scales {
			l.learn(&m.view, &m.lesson)
		}
	}
}

// imagine makes up a point of the class, the same for the same seed.
func (p *prototype) imagine(into *Point, seed int64) {
	var random rand.PCG
	random.Seed(uint64(seed), 0)
	into.Dense, into.Index, into.Value = resize(into.Dense, len(p.mean)), into.Index[:0], into.Value[:0]
	for j, mean := range p.mean {
		// The difference of two uniform numbers is a third from zero on average.
		bits := random.Uint64()
		into.Dense[j] = mean + 3*p.away[j]*(float64(bits>>32)-float64(uint32(bits)))/(1<<32)
	}
	for range min(int(p.length+0.5), len(p.bag), prototypeMemory) {
		if kept := p.bag[random.Uint64()%uint64(len(p.bag))]; !slices.Contains(into.Index, kept.slot) {
			into.Index, into.Value = append(into.Index, kept.slot), append(into.Value, kept.value)
		}
	}
}
