package forest

import (
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/margin/margin/online/vec"
)

const (
	// mostJudged is how many of a node's points its splits are judged on.
	mostJudged = 256
	// A node is not split if it has under leastSplit points, or under leafRoot
	// times the root of the tree's.
	leastSplit, leafRoot = 3, 0.1
	// A tree is at most depthFactor times as deep as an even one. Splits on words would make it a chain.
	depthFactor = 2
	// parentWeight is how many points a node's parent counts as in its shares.
	parentWeight = 0.6
	// A leaf votes for at most mostVotes classes, and for none under leastVote.
	mostVotes, leastVote = 4, 0.01
)

// A grower grows one tree, a node at a time. None of this is stored.
type grower struct {
	splitter
	tree *tree
	// room is where each tree is grown, so that it can be kept at its exact size.
	room  tree
	gains map[feature]float64
	rows  []int32 // places in the memory, each node's together and oldest first
	right []int32
	open  []branch
	least int // points that a node needs to be split
}

// A branch is a node that is yet to be grown.
type branch struct {
	node, from, to, depth int
	parent                shares
}

// shares holds the largest shares of a node's classes, the largest first.
type shares [mostVotes]vote

func (s *shares) offer(v vote) {
	for i := range s {
		if v.share > s[i].share {
			s[i], v = v, s[i]
		}
	}
}

// growers are shared by all forests, since each of many small ones seldom needs one.
var growers = sync.Pool{New: func() any { return new(grower) }}

// work grows nodes that hold about so many rows in all. To finish, it grows all that are left and returns the tree.
func (g *grower) work(m *memory, j *job, rows, classes int, finish bool) *tree {
	g.memory, g.local, g.weights = m, vec.Extend(g.local, classes, 0), vec.Extend(g.weights, classes, 0)
	if g.tree == nil {
		g.start(j)
	}
	for len(g.open) > 0 && (rows > 0 || finish) {
		b := g.open[len(g.open)-1]
		g.open = g.open[:len(g.open)-1]
		g.grow(&b)
		rows -= b.to - b.from
	}
	if !finish {
		return nil
	}
	t := g.tree
	g.room.nodes, g.room.votes, t.nodes, t.votes = t.nodes, t.votes, slices.Clone(t.nodes), slices.Clone(t.votes)
	t.gains = make([]gain, 0, len(g.gains))
	for _, f := range slices.Sorted(maps.Keys(g.gains)) {
		t.gains = append(t.gains, gain{f, g.gains[f] / float64(t.points)})
	}
	return t
}

func (g *grower) start(j *job) {
	g.random = *rand.NewPCG(uint64(j.seed), uint64(j.rows))
	g.rows, g.right = vec.Resize(g.rows, j.rows), vec.Resize(g.right, j.rows)
	for i := range g.rows {
		g.rows[i] = int32(g.memory.place(j.end - int64(j.rows-i)))
	}
	g.tree = &tree{nodes: append(g.room.nodes[:0], node{}), votes: g.room.votes[:0], points: j.rows, dirty: true, latestDirty: true}
	for _, at := range g.rows {
		class := int(g.memory.classes[at])
		g.tree.knows = vec.Extend(g.tree.knows, class+1, false)
		g.tree.knows[class] = true
	}
	g.open = append(g.open[:0], branch{to: j.rows})
	g.least = max(leastSplit, int(leafRoot*math.Sqrt(float64(j.rows))))
	if clear(g.gains); g.gains == nil {
		g.gains = map[feature]float64{}
	}
}

// grow splits a branch, or makes it a leaf.
func (g *grower) grow(b *branch) {
	t, rows := g.tree, g.rows[b.from:b.to]
	sample := g.judged(rows)
	own := g.tally(sample, len(rows), &b.parent)
	// A sample may miss a rare class, which a split at random then brings nearer.
	if len(rows) >= g.least && b.depth < depthFactor*bits.Len(uint(t.points)) && (len(g.totals) > 1 || len(sample) < len(rows)) {
		if s, ok := g.choose(sample); ok {
			middle, next := b.from+g.partition(rows, s), len(t.nodes)
			t.nodes[b.node] = node{s.threshold, s.feature, int32(next)}
			t.nodes = append(t.nodes, node{}, node{})
			g.gains[s.feature] += s.gain * float64(len(rows))
			g.open = append(g.open, branch{next + 1, middle, b.to, b.depth + 1, own}, branch{next, b.from, middle, b.depth + 1, own})
			return
		}
	}
	t.nodes[b.node] = node{feature: feature(len(t.votes))}
	own[0].latest = g.memory.classes[rows[len(rows)-1]]
	for i, v := range own {
		v.last = i == mostVotes-1 || own[i+1].share < leastVote
		if t.votes = append(t.votes, v); v.last {
			return
		}
	}
}

// judged returns the points by which to judge a node's splits.
func (g *grower) judged(rows []int32) []int32 {
	classes := g.memory.classes
	if len(rows) <= mostJudged || !slices.ContainsFunc(rows, func(at int32) bool { return classes[at] != classes[rows[0]] }) {
		return rows
	}
	g.sample = vec.Resize(g.sample, mostJudged)
	for i := range g.sample {
		g.sample[i] = rows[g.intN(len(rows))]
	}
	return g.sample
}

// tally numbers the classes in a sample of a node's points, and returns their
// shares, drawn toward those of its parent.
func (g *grower) tally(sample []int32, points int, parent *shares) (s shares) {
	m, total := g.memory, 0.0
	g.present, g.totals, g.labels = g.present[:0], g.totals[:0], vec.Resize(g.labels, len(sample))
	labels, local := g.labels, g.local
	for i, at := range sample {
		labels[i] = int32(m.classes[at])
	}
	for i, class := range labels {
		if local[class] == 0 {
			g.present, g.totals = append(g.present, uint16(class)), append(g.totals, 0)
			local[class] = int32(len(g.present))
		}
		label := local[class] - 1
		labels[i] = label
		g.totals[label]++
	}
	if m.weighted {
		for _, at := range sample {
			g.weights[m.classes[at]] += m.weights[at]
			total += m.weights[at]
		}
	} else {
		for label, class := range g.present {
			g.weights[class] = float64(g.totals[label])
		}
		total = float64(len(sample))
	}
	own := float64(points) / (float64(points) + parentWeight)
	for _, v := range parent {
		if g.local[v.class] == 0 {
			s.offer(vote{share: v.share * float32(1-own), class: v.class})
		} else {
			g.weights[v.class] += float64(v.share) * (1 - own) * total / own
		}
	}
	for _, class := range g.present {
		s.offer(vote{share: float32(g.weights[class] * own / total), class: class})
		g.local[class], g.weights[class] = 0, 0
	}
	return s
}

// partition puts the rows that go left first, keeps each side in order, and returns how many those are.
func (g *grower) partition(rows []int32, s split) (left int) {
	g.values = vec.Resize(g.values, min(len(rows), mostJudged))
	right, others, values := 0, g.right, g.values
	for some := range slices.Chunk(rows, len(values)) {
		g.memory.gather(values, some, s.feature)
		for i, at := range some {
			goes := above(values[i], s.threshold)
			rows[left], others[right] = at, at
			left, right = left+1-goes, right+goes
		}
	}
	copy(rows[left:], g.right[:right])
	return left
}
