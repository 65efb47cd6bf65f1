package replica

import (
	"cmp"
	"slices"

	"github.com/margin/margin/wire"
)

// keptComparisons is how many comparisons a replica remembers.
const keptComparisons = 8

// A vote is one replica's digest at a comparison.
type vote struct {
	sequence uint64
	digest   string
	started  int64 // when that replica did
}

// A comparison holds the votes of one comparison, with this replica's first.
type comparison []vote

// digestVotes finds out whether this replica has diverged from the others.
type digestVotes struct {
	list     []comparison
	unsent   []vote
	decided  uint64 // the comparison that diverged rests on
	diverged error
	// dissenters holds the starts of the runs that have voted otherwise.
	dissenters []int64
}

func (b *digestVotes) open(own vote) {
	b.list = append(b.list[max(0, len(b.list)-keptComparisons+1):], comparison{own})
	b.unsent = append(b.unsent[max(0, len(b.unsent)-keptComparisons+1):], own)
}

// count takes other replicas' votes, and reports whether one differs for the first time.
func (b *digestVotes) count(votes []vote) (dissent bool) {
	for _, v := range votes {
		i := slices.IndexFunc(b.list, func(known comparison) bool { return known[0].sequence == v.sequence })
		if i < 0 || v.sequence < b.decided {
			continue
		}
		b.list[i] = append(b.list[i], v)
		if v.digest != b.list[i][0].digest && !slices.Contains(b.dissenters, v.started) {
			b.dissenters, dissent = append(b.dissenters, v.started), true
		}
		b.decided, b.diverged = v.sequence, nil
		if own, winner := b.list[i][0].digest, b.list[i].winner(); own != winner {
			b.diverged = halted("this replica has diverged: at position %d its digest is %.12s, and that of the others %.12s. "+
				"Stop it, move its data folder away and start it again", v.sequence, own, winner)
		}
	}
	return dissent
}

// winner returns the digest with most votes. In a tie the replica that has run
// longest wins, so that a restart does not clear one that had diverged.
func (b comparison) winner() string {
	votes := map[string]int{}
	for _, v := range b {
		votes[v.digest]++
	}
	return slices.MinFunc(b, func(x, y vote) int {
		return cmp.Or(votes[y.digest]-votes[x.digest], cmp.Compare(x.started, y.started), cmp.Compare(x.digest, y.digest))
	}).digest
}

func (b *digestVotes) digests() (list []wire.Digest) {
	for _, known := range b.list {
		list = append(list, wire.Digest{Position: known[0].sequence, Digest: known[0].digest})
	}
	return list
}
