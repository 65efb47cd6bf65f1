package forest

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/mem"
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
	type walk struct {
		nodes    []node
		at, tree int32
	}
	var room [mostTrees]walk
	walks := room[:len(trees)]
	for i, t := range trees {
		walks[i] = walk{t.nodes, 0, int32(i)}
	}
	for len(walks) > 0 {
		for i := 0; i < len(walks); i++ {
			w := &walks[i]
			switch here := &w.nodes[w.at]; {
			case here.next == 0:
				leaves[w.tree] = int32(here.feature)
				*w, walks = walks[len(walks)-1], walks[:len(walks)-1]
			case uint(here.feature) < uint(len(r.columns)):
				w.at = here.next + int32(above(r.columns[here.feature], here.threshold))
			default:
				w.at = here.next + int32(above(r.at(here.feature), here.threshold))
			}
		}
	}
	var votes [mostTrees]mem.Address
	for i, t := range trees {
		votes[i] = mem.AddressOf(t.votes, int(leaves[i]))
	}
	mem.PrefetchAll(votes[:len(trees)])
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
