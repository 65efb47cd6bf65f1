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
	// A steady long grove's tree of leastAside rows or more is grown on another core. It takes its place when
	// the next but one starts, and at the latest once one more point has come for each lateShare of its own.
	leastAside, lateShare = 8192, 32
)

// A grove is a set of trees that are replaced in turn.
type grove struct {
	trees []*tree
	turn  int // the tree that is replaced next, once there are enough
	bytes int

	job     job
	earlier job // is still under way only where trees are grown aside
	stored  int // how many trees have pages in the store
}

// stopGrowing drops the half-grown trees.
func (g *grove) stopGrowing() {
	g.job.stop()
	g.earlier.stop()
}

// keep drops all but the first n trees, and any job.
func (g *grove) keep(n int) {
	g.stopGrowing()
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
	g := &f.groves[number]
	f.memory.headDirty = true
	if g.job.wait = max(0, g.job.wait-1); g.job.wait == 0 && (g.job.left == 0 || g.earlier.left == 0 && f.growsAside(number, g.job.rows)) {
		f.startJob(number, inRuns)
	}
	for _, j := range [...]*job{&g.earlier, &g.job} {
		if j.left > 0 {
			f.advance(number, j)
		}
	}
}

func (f *forest) growsAside(number, rows int) bool {
	return number == long && !f.tracks && rows >= leastAside
}

// advance does one lesson's part of a job, and puts its tree in the grove.
func (f *forest) advance(number int, j *job) {
	g, m := &f.groves[number], &f.memory
	// The memory may have been cleared or shortened since the job began, and the next point must not take the place of its first.
	if j.end > m.count || j.end-int64(j.rows) < m.count-int64(min(m.len(), m.room-1)) {
		j.cancel()
		return
	}
	t := j.advance(m, f.shape.Classes, f.growsAside(number, j.rows))
	if t == nil {
		return
	}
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
	if f.shape.Classes < 2 || m.count < max(p.from, 4) || !f.trial.allows(m, len(g.trees)+min(g.job.left, 1), number) {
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
	parts, wait := max(1, rows/rowsPerPart), int(float64(rows)*turnover/float64(p.trees))
	if f.growsAside(number, rows) {
		parts = max(parts, min(2*wait, rows/lateShare))
	}
	if g.job.left > 0 {
		g.earlier = g.job
	}
	g.job = job{end: m.count, rows: min(rows, m.room-parts-1), seed: 2*f.trial.lessons + int64(number), parts: parts, left: parts, wait: wait}
}

// catchUp bounds the lessons in which later passes renew the trees, as a multiple of the points.
const catchUp = 2
