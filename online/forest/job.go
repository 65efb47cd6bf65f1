package forest

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/learner"
)

const (
	// rowsPerPart is how many of a tree's rows one lesson pays for, at most.
	rowsPerPart = 256
	// A goroutine grows its tree in so many stretches, and a lesson waits for at most one.
	stretches = 16
)

// A job is the growing of one tree. It is spread over some lessons, and is under way while any is left.
// The tree depends only on the memory and the job, and not on when or where the work is done.
type job struct {
	end         int64 // the number of the point after the last that it takes
	rows        int
	seed        int64
	parts, left int
	// wait is how many lessons are to pass before the next job.
	wait int

	grower *grower // nil unless the tree is half grown
	aside  *aside  // nil unless a goroutine has the grower
}

// An aside is a goroutine that grows a tree while lessons go on. They write no point that it reads.
type aside struct {
	grown   chan *tree // nil for each stretch but the last; closed at the end
	taken   int        // from grown
	lessons int        // that were left when it started
	stopped atomic.Bool
}

// advance does one lesson's part of a job, and returns the tree if that was the last.
func (j *job) advance(m *memory, classes int, useAside bool) (t *tree) {
	if j.grower == nil {
		if j.grower, _ = growers.Get().(*grower); useAside {
			j.startAside(m, classes)
		}
	}
	if j.left--; j.aside == nil {
		t = j.grower.work(m, j, j.effort()/j.parts, classes, j.left == 0)
	}
	// The goroutine must keep up with the second half of its lessons, so that none of them waits long.
	for a := j.aside; a != nil && (stretches-1-a.taken)*a.lessons >= 2*stretches*j.left; a.taken++ {
		t = <-a.grown
	}
	if t != nil {
		j.stop()
	}
	return t
}

// effort is about how many rows all the tree's nodes hold.
func (j *job) effort() int { return j.rows * bits.Len(uint(j.rows)) }

func (j *job) startAside(m *memory, classes int) {
	a, g, still, order := &aside{grown: make(chan *tree, stretches), lessons: j.left}, j.grower, *m, *j
	j.aside, still.columns = a, slices.Clone(m.columns)
	go func() {
		defer close(a.grown)
		for n := 1; n <= stretches && !a.stopped.Load(); n++ {
			a.grown <- g.work(&still, &order, order.effort()/stretches, classes, n == stretches)
		}
	}()
}

// stop drops the half-grown tree, if there is one. The next lesson starts it again.
func (j *job) stop() {
	if a := j.aside; a != nil {
		a.stopped.Store(true)
		for range a.grown { // until it has ended
		}
	}
	if g := j.grower; g != nil {
		g.tree, g.memory = nil, nil
		growers.Put(g)
	}
	j.grower, j.aside = nil, nil
}

// cancel ends the job with no tree.
func (j *job) cancel() {
	j.stop()
	*j = job{}
}

func (j *job) code(p *page.Coder) {
	learner.CodeCounts(p, &j.end, &j.seed)
	p.Count(&j.rows, mostRows)
	p.Count(&j.parts, j.rows)
	p.Count(&j.left, j.parts)
	p.Count(&j.wait, math.MaxInt32)
}
