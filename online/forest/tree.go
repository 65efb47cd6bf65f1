package forest

import (
	"math"
	"slices"
)

// A tree sorts points into leaves, each of which votes for a few classes.
type tree struct {
	nodes  []node
	votes  []vote
	gains  []gain // by feature
	knows  []bool // by class, whether any of its points had it; may end early
	points int    // that it was grown from

	dirty, latestDirty bool
}

// A node sends a point on to node next if its feature is at most the threshold,
// and otherwise to the one after. A leaf has no next, and its feature is the
// number of its first vote.
type node struct {
	threshold float64
	feature   feature
	next      int32
}

// A vote is a class's share of a leaf.
type vote struct {
	share float32
	class uint16
	// latest, in a leaf's first vote, is the class of the last point that fell in it.
	latest uint16
	last   bool // of its leaf
}

// A gain is how much purer a tree's splits on one feature made its points, for each point.
type gain struct {
	feature feature
	amount  float64
}

func (t *tree) size() int { return 64 + 16*len(t.nodes) + 12*len(t.votes) + 16*len(t.gains) }

// findLeaves writes the first vote of each tree's leaf for a point. The trees
// take a step each in turn, so that their waits for memory overlap.
func findLeaves(trees []*tree, r row, leaves []int32) {
	const together = 8
	for ; len(trees) > 0; trees, leaves = trees[min(together, len(trees)):], leaves[min(together, len(trees)):] {
		var nodes [together][]node
		var at [together]*node
		n := min(together, len(trees))
		for i, t := range trees[:n] {
			nodes[i], at[i] = t.nodes, &t.nodes[0]
		}
		for moved := true; moved; {
			moved = false
			for i, here := range at[:n] {
				if here.next != 0 {
					at[i], moved = &nodes[i][here.next+int32(above(r.at(here.feature), here.threshold))], true
				}
			}
		}
		for i, leaf := range at[:n] {
			leaves[i] = int32(leaf.feature)
		}
	}
}

func (t *tree) addVotes(sums []float64, leaf int32) {
	for _, v := range t.votes[leaf:] {
		if sums[v.class] += float64(v.share); v.last {
			return
		}
	}
}

// forget makes every split on a slot send all points where it sent those without it.
func (t *tree) forget(slot feature) {
	at := slices.IndexFunc(t.gains, func(g gain) bool { return g.feature == slot })
	if at < 0 {
		return
	}
	t.gains, t.dirty = slices.Delete(t.gains, at, at+1), true
	for i := range t.nodes {
		if n := &t.nodes[i]; n.next != 0 && n.feature == slot {
			n.threshold = math.Copysign(math.Inf(1), n.threshold+0)
		}
	}
}
