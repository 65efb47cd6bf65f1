package novelty

import (
	"github.com/margin/margin/internal/page"
)

const repeatBuckets = 256

// repeats finds the points that come again and again, as in data of few values. A
// point's score wavers as the detector learns, so by rank alone a common one would
// sometimes top all its own earlier copies.
//
// Each bucket holds a majority vote among one-byte marks, which identify no point.
type repeats struct {
	total   int
	buckets [repeatBuckets]struct {
		mark  uint8
		votes uint16
	}
}

func mix(hash, x uint64) uint64 {
	hash = (hash ^ x) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// locate returns a point's bucket and mark.
func locate(hash uint64) (bucket int, mark uint8) {
	hash = mix(mix(hash, 0), 0)
	return int(hash % repeatBuckets), uint8(hash >> 56)
}

// share returns at most the share of recent points that had this hash.
func (r *repeats) share(hash uint64) float64 {
	const byChance = 2
	bucket, mark := locate(hash)
	if b := r.buckets[bucket]; b.mark == mark && b.votes > byChance {
		return float64(b.votes-byChance) / float64(r.total)
	}
	return 0
}

func (r *repeats) add(hash uint64) {
	bucket, mark := locate(hash)
	if b := &r.buckets[bucket]; b.mark == mark || b.votes == 0 {
		b.mark, b.votes = mark, b.votes+1
	} else {
		b.votes--
	}
	if r.total++; r.total == horizon {
		r.total /= 2
		for i := range r.buckets {
			r.buckets[i].votes /= 2
		}
	}
}

func (r *repeats) code(p *page.Coder) {
	p.Count(&r.total, horizon-1)
	for i := range r.buckets {
		b := &r.buckets[i]
		page.Int(p, &b.mark)
		page.Int(p, &b.votes)
		p.Check(int(b.votes) <= r.total, "too many votes")
	}
}
