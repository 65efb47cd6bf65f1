package novelty

import (
	"math"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/online/vec"
)

const (
	maxClusters = 32 // a power of two
	// maxInertia lets a centre follow its points within some hundreds of them.
	maxInertia = 256
	// farthest bounds centres and offsets, in standard units.
	farthest = 1e3
	// pointsPerCluster is how many points must have come for each cluster.
	pointsPerCluster = 8
)

// clusters sums the points up by online k-means, in standard units. A cluster starts
// as half of another, and never at a point.
type clusters struct {
	all   []cluster
	moved page.Dirty
}

type cluster struct {
	centre []float64
	weight float64 // a count of its points
	spread float64 // their mean squared distance from the centre
	// inertia is how many points the centre is the mean of.
	inertia float64
}

func (cs *clusters) grow(columns int) {
	if len(cs.all) == 0 {
		cs.all = []cluster{{}}
	}
	for k := range cs.all {
		cs.all[k].centre = vec.Extend(cs.all[k].centre, columns, 0)
	}
}

func squaredDistance(a, b []float64) float64 {
	var even, odd float64
	b = b[:len(a)]
	j := 1
	for ; j < len(a); j += 2 {
		x, y := a[j-1]-b[j-1], a[j]-b[j]
		even += x * x
		odd += y * y
	}
	if j == len(a) {
		x := a[j-1] - b[j-1]
		even += x * x
	}
	return even + odd
}

// measure finds the nearest cluster and the point's offset from it. It returns the square of the
// expected distance to the nearest of 16 points drawn at random, so a cluster counts for
// little until it holds some hundredths of the points. That is the measure of Sugiyama and
// Borgwardt's "Rapid distance-based outlier detection via sampling" (2013), with no sample.
func (cs *clusters) measure(s *Scratch) float64 {
	// A key is a squared distance with the cluster's number in its last bits.
	var room [maxClusters]uint64
	keys, least, total := room[:len(cs.all)], math.Inf(1), 0.0
	for k := range cs.all {
		c := &cs.all[k]
		squared := squaredDistance(s.z, c.centre)
		for _, j := range s.missing {
			squared -= c.centre[j] * c.centre[j]
		}
		if squared < least {
			least, s.nearest = squared, k
		}
		keys[k] = math.Float64bits(vec.Abs(squared+2*c.spread))&^(maxClusters-1) | uint64(k)
		total += c.weight
	}
	s.offset = vec.Resize(s.offset, len(s.z))
	for j, x := range cs.all[s.nearest].centre {
		s.offset[j] = s.z[j] - x
	}
	for _, j := range s.missing {
		s.offset[j] = 0
	}

	const negligible = 0.01
	expected, farther, allFarther := 0.0, 1.0, 1.0
	for allFarther > 0 && total > 0 {
		key := slices.Min(keys)
		k := key % maxClusters
		keys[k], farther = math.MaxUint64, farther-cs.all[k].weight/total
		now := farther * farther
		now *= now
		now *= now
		now *= now
		if now < negligible {
			now = 0
		}
		expected += (allFarther - now) * math.Sqrt(math.Float64frombits(key))
		allFarther = now
	}
	return expected * expected
}

func (cs *clusters) learn(s *Scratch) {
	c := &cs.all[s.nearest]
	c.weight++
	c.inertia = min(c.inertia+1, maxInertia)
	squared, step := 0.0, 1/c.inertia
	for j, off := range s.offset {
		c.centre[j] += off * step
		squared += off * off
	}
	c.spread += (squared - c.spread) * step
	cs.moved.Mark(s.nearest / clustersPerPage)
}

func (cs *clusters) fade(keep float64) {
	for k := range cs.all {
		cs.all[k].weight = max(cs.all[k].weight*keep, faded)
	}
}

func (cs *clusters) rescale(j int, scale, shift float64) {
	for k := range cs.all {
		x := &cs.all[k].centre[j]
		*x = vec.Clamp(scale**x+shift, -farthest, farthest)
	}
}

// regroup splits the clusters with the most squared error while there is room. When there
// is none, it first merges the two that cost least to merge, if the split gains more.
func (cs *clusters) regroup(seen int64) {
	if len(cs.all) == 0 {
		return
	}
	if len(cs.all) == maxClusters {
		worst := cs.worst()
		// A split removes about half of one column's part of the error.
		if a, b, cost := cs.closest(); 2*cost < worst.weight*worst.spread/float64(len(worst.centre)) {
			cs.merge(a, b)
		}
	}
	for len(cs.all) < int(min(seen/pointsPerCluster, maxClusters)) {
		c := cs.worst()
		c.weight, c.inertia = c.weight/2, 2
		twin := *c
		twin.centre = slices.Clone(c.centre)
		cs.all = append(cs.all, twin)
	}
}

func (cs *clusters) worst() *cluster {
	worst := &cs.all[0]
	for k := range cs.all {
		if c := &cs.all[k]; c.weight*c.spread > worst.weight*worst.spread {
			worst = c
		}
	}
	return worst
}

// closest returns the pair whose merging adds the least squared error, and that error.
func (cs *clusters) closest() (a, b int, cost float64) {
	cost = math.Inf(1)
	for i, p := range cs.all {
		for k, q := range cs.all[:i] {
			if c := p.weight * q.weight / (p.weight + q.weight) * squaredDistance(p.centre, q.centre); c < cost {
				a, b, cost = k, i, c
			}
		}
	}
	return a, b, cost
}

func (cs *clusters) merge(a, b int) {
	p, q := &cs.all[a], &cs.all[b]
	share := q.weight / (p.weight + q.weight)
	p.spread += share * (q.spread - p.spread + (1-share)*squaredDistance(p.centre, q.centre))
	for j := range p.centre {
		p.centre[j] += share * (q.centre[j] - p.centre[j])
	}
	p.weight, p.inertia = p.weight+q.weight, max(p.inertia, q.inertia)
	cs.all = slices.Delete(cs.all, b, b+1)
}
