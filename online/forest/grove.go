package forest

import (
	"slices"
)

// A plan says how a grove is kept.
type plan struct {
	trees  int
	window int   // how many of the latest points a tree is grown from
	from   int64 // how many points must have come before the first
	// turnover is the share of a window that passes while every tree is grown once.
	turnover float64
}

const (
	// A long grove's turnover rises by its own size with each slowsAfter points, up
	// to slowest times, since an old forest learns little from more of the same.
	slowsAfter, slowest = 8192, 40
	// A recent grove turns over idleFactor times as slowly while it has under idleWeight of the
	// long one's weight in the blend.
	idleWeight, idleFactor = 0.4, 16
	// hurry is how many times as fast a young grove turns over while its points come
	// sorted, since most of its trees have not met the latest class.
	hurry, youngUntil = 3, 2000
	// rowsPerPart is how many of a tree's rows one point pays for.
	rowsPerPart = 256
)

// A grove is a set of trees that are replaced in turn.
type grove struct {
	trees []*tree
	turn  int // the tree that is replaced next, once there are enough
	bytes int

	job    job
	grower *grower // nil unless a tree is half grown
	stored int     // how many trees have pages in the store
}

// A job is the growing of one tree. It is spread over a few lessons, and none is under way if it has no rows.
type job struct {
	end         int64 // the number of the point after the last that it takes
	rows        int
	seed        int64
	parts, left int
	// wait is how many lessons are to pass before the next job.
	wait int
}

// stopGrowing drops the half-grown tree, if there is one.
func (g *grove) stopGrowing() {
	if g.grower != nil {
		g.grower.tree, g.grower.memory = nil, nil
		growers.Put(g.grower)
		g.grower = nil
	}
}

// keep drops all but the first n trees, and any job.
func (g *grove) keep(n int) {
	*g = grove{trees: slices.Clone(g.trees[:min(n, len(g.trees))]), stored: g.stored}
	g.measure()
}

func (g *grove) measure() {
	g.bytes = 0
	for _, t := range g.trees {
		g.bytes += t.size()
	}
}

// tend does one lesson's share of a grove's work.
func (f *forest) tend(number int, inRuns bool) {
	g, m := &f.groves[number], &f.memory
	j := &g.job
	m.headDirty = true
	if j.wait = max(0, j.wait-1); j.wait+j.left == 0 {
		f.startJob(number, inRuns)
	}
	if j.left == 0 {
		return
	}
	// The memory may have been cleared or shortened since the job began.
	if j.end > m.count || j.end-int64(j.rows) < m.count-int64(m.len()) {
		*j = job{}
		g.stopGrowing()
		return
	}
	if g.grower == nil {
		g.grower = growers.Get().(*grower)
	}
	t := g.grower.work(m, j, j.left, f.shape.Classes)
	if j.left--; t == nil {
		return
	}
	g.stopGrowing()
	if len(g.trees) < f.plan(number).trees {
		g.trees = append(g.trees, t)
	} else {
		g.trees[g.turn], g.turn = t, (g.turn+1)%len(g.trees)
	}
	g.measure()
}

func (f *forest) startJob(number int, inRuns bool) {
	g, m, p := &f.groves[number], &f.memory, f.plan(number)
	// The ring must not reach a job's rows before it ends.
	rows := min(m.len(), p.window, m.room-m.room/rowsPerPart-1)
	if f.shape.Classes < 2 || m.count < max(p.from, 4) || !f.trial.allows(m, len(g.trees), number) {
		return
	}
	// A tree is not replaced by the same again, nor, as after an import, by one that knows far less.
	knowsLess := len(g.trees) == p.trees && 2*rows < min(g.trees[g.turn].points, p.window, m.room)
	if knowsLess || m.count == g.job.end && f.trial.lessons > m.count*catchUp {
		return
	}
	turnover := p.turnover
	switch {
	case f.trial.probes():
		turnover = 0
	case inRuns && m.count < youngUntil:
		turnover /= hurry
	case number == long:
		turnover *= min(1+float64(m.count)/slowsAfter, slowest)
	case !f.tracks && f.blend.weights[votesOf+recent] < idleWeight*f.blend.weights[votesOf+long]:
		turnover *= idleFactor
	}
	parts := max(1, rows/rowsPerPart)
	g.job = job{end: m.count, rows: rows, seed: 2*f.trial.lessons + int64(number), parts: parts, left: parts, wait: int(float64(rows) * turnover / float64(p.trees))}
}

// catchUp bounds the lessons in which later passes renew the trees, as a multiple of the points.
const catchUp = 2
