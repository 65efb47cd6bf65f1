package online

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/margin/margin/internal/page"
)

// A prototype is the mean of a class's columns. A learner that follows drift
// would in time give away the ground of a class that has stopped coming, so the
// model rehearses the prototypes of such classes now and then.
type prototype struct {
	mean  []float64 // NaN for a column that the class has not had
	dirty bool

	points, samples int64
	last            int64 // the step of its latest point
}

// note counts a point of the class.
func (p *prototype) note(step int64, dense []float64, sampled bool) {
	p.points++
	p.last = step
	if sampled || p.points <= prototypeMemory {
		p.add(dense)
	}
}

func (p *prototype) add(dense []float64) {
	p.samples++
	p.dirty = true
	rate := 1 / float64(min(p.samples, prototypeMemory))
	for j, x := range dense {
		if math.IsNaN(p.mean[j]) {
			p.mean[j] = x
		}
		p.mean[j] += rate * (x - p.mean[j])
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

// dormant reports whether the class has stayed away far longer than its share
// of the points can explain. A class with very few points may be a typing error.
func (p *prototype) dormant(step int64) bool {
	return p.points >= fewestToRehearse && step-p.last > max(dormantAfter, dormantGaps*(p.last/p.points))
}

func (p *prototype) grow(columns int, fill float64) {
	p.dirty = p.dirty || columns > len(p.mean)
	p.mean = extend(p.mean, columns, fill)
}

func (p *prototype) codeCounts(c *page.Coder) { codeCounts(c, &p.points, &p.samples, &p.last) }

func (p *prototype) walk(w *walker, class, columns int) {
	w.visitIf(&p.dirty, "class/"+strconv.Itoa(class), func(c *page.Coder) {
		page.Resize(c, &p.mean, 8)
		c.Check(len(p.mean) == columns, "a list of the wrong length")
		c.RawArray(p.mean)
	})
}

// rehearse trains on the prototype of the class whose turn it is, if that is
// dormant. The textbook learners keep to the textbook.
func (m *Model) rehearse() {
	class := int(m.scaler.steps / rehearseEvery % int64(len(m.prototypes)))
	if m.Columns() == 0 || !m.prototypes[class].dormant(m.scaler.steps) {
		return
	}
	m.view.read(&m.scaler, &Point{Dense: m.prototypes[class].mean}, true)
	// The mean stands for the whole class, so it is shown at the class's near edge.
	floats.Scale(nearEdge, m.view.scaled.dense)
	m.score()
	m.view.tame()
	m.setLesson(class, 1, true)
	for i := range m.members {
		if l := &m.members[i]; l.scales {
			l.learn(&m.view, &m.lesson)
		}
	}
}
