package exact

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	// exactDirect is the most unknowns for which a step's matrix is ever built.
	exactDirect      = 2000
	exactNewtonSteps = 500
)

// newtonSpace is the scratch space of Newton's method.
type newtonSpace struct {
	net, gross []float64 // the force on each unknown, and the sum of its parts' sizes
	step       []float64
	rise       []float64 // what the step adds to each point's y·score
	elastic    []int     // the points whose force is strictly inside its clamp
	crossing   []int
	hessian    []float64
}

func newNewtonSpace(points, unknowns int) newtonSpace {
	return newtonSpace{
		net: make([]float64, unknowns), gross: make([]float64, unknowns), step: make([]float64, unknowns),
		rise: make([]float64, points),
	}
}

// balance moves v until the forces balance within tolerance, or until rounding,
// the cap on work or enough, which may be nil, stops it.
func (s *solver) balance(tolerance float64, enough func() bool) (imbalance float64, steps int) {
	for idle := 0; ; steps++ {
		before := imbalance
		imbalance = s.sumForces()
		// A step in which no point crossed a clamp should have been the last.
		if len(s.crossing) == 0 && imbalance > before/2 && steps > 0 {
			idle++
		}
		done := steps > 0 && (imbalance <= tolerance || enough != nil && enough())
		if done || idle == 3 || steps == exactNewtonSteps || !s.spend(2*len(s.rows.value)+8*len(s.y)) {
			return imbalance, steps
		}
		s.findStep()
		for i, y := range s.y {
			s.rise[i] = y * s.rows.dot(i, s.step)
		}
		length := s.search()
		if !(length > 0) {
			return imbalance, steps
		}
		floats.AddScaled(s.v, length, s.step)
		for i, rise := range s.rise {
			s.pull[i] -= length * s.stiffness(i) * rise
		}
	}
}

// sumForces finds the net force on each unknown, which is minus the gradient,
// and returns the largest relative to its parts.
func (s *solver) sumForces() (imbalance float64) {
	for j, v := range s.v {
		s.net[j] = -s.ridge[j] * v
		s.gross[j] = math.Abs(s.net[j])
	}
	s.elastic = s.elastic[:0]
	largest := math.SmallestNonzeroFloat64
	for i, y := range s.y {
		force := s.force(i)
		if force == 0 {
			continue
		}
		if force < s.cost[i] {
			s.elastic = append(s.elastic, i)
		}
		if force > largest {
			largest = force
		}
		index, value := s.rows.row(i)
		for k, j := range index {
			part := force * y * value[k]
			s.net[j] += part
			s.gross[j] += math.Abs(part)
		}
	}
	for j, net := range s.net {
		imbalance = max(imbalance, math.Abs(net)/(s.gross[j]+largest))
	}
	return imbalance
}

// biasRidge stands in for the bias's ridge of 0 in a step's equations, which
// are singular while no point is elastic.
func (s *solver) biasRidge() float64 { return min(s.sigma, 1) * 1e-10 }

// findStep solves (diag(ridge) + Σ σ·z·zᵀ)·step = net, with the sum over the
// elastic points. It prefers the direct way, which no scaling can slow, unless
// that costs far more than conjugate gradients are likely to.
func (s *solver) findStep() {
	d := len(s.v)
	var values, pairs int64
	for _, i := range s.elastic {
		n := int64(s.rows.start[i+1] - s.rows.start[i])
		values, pairs = values+n, pairs+n*n/2
	}
	// Vector instructions make the direct way's multiply-adds about four times as fast.
	direct, iteration := (pairs+int64(d)*int64(d)*int64(d)/6)/4, 2*values+6*int64(d)
	if d <= 200 || d <= exactDirect && direct < iteration*int64(min(len(s.elastic), 200)) {
		s.work += direct
		s.stepDirect()
	} else {
		s.stepConjugate(int(iteration))
	}
}

// stepDirect finds the step by Cholesky's method.
func (s *solver) stepDirect() {
	d := len(s.v)
	if s.hessian == nil {
		s.hessian = make([]float64, 2*d*d)
	}
	sum, factored := s.hessian[:d*d], s.hessian[d*d:]
	clear(sum)
	for _, i := range s.elastic {
		index, value := s.rows.row(i)
		for k, j := range index {
			row, part := sum[int(j)*d:][:d], s.stiffness(i)*value[k]
			if s.set.slots == 0 && len(index)-k == d-int(j) { // the rest of the row is dense
				floats.AddScaled(row[j:], part, value[k:])
				continue
			}
			for l := k; l < len(index); l++ {
				row[index[l]] += part * value[l]
			}
		}
	}
	// Rounding can leave the matrix a hair short of positive definite.
	for damping := 1e-15; damping < 1e3; damping *= 100 {
		for j := range d {
			factored[j*d+j] = sum[j*d+j]*(1+damping) + max(s.ridge[j], s.biasRidge())
			for k := j + 1; k < d; k++ {
				factored[j*d+k] = sum[j*d+k] + sum[k*d+j] // a row's slots come in any order
			}
		}
		if upper, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: d, Stride: d, Data: factored}); ok {
			copy(s.step, s.net)
			lapack64.Potrs(upper, blas64.General{Rows: d, Cols: 1, Stride: 1, Data: s.step})
			return
		}
	}
	clear(s.step)
}

// stepConjugate finds the step roughly, by conjugate gradients at some work each.
// Preconditioning by the ridge leaves a matrix that is the identity plus one
// rank for each elastic point, however stiff they are.
func (s *solver) stepConjugate(work int) {
	d := len(s.v)
	diagonal := slices.Clone(s.ridge)
	slices.Sort(diagonal)
	typical := diagonal[d/2]
	for j, ridge := range s.ridge {
		diagonal[j] = max(ridge, typical)
	}
	clear(s.step)
	residual, scaled, image := slices.Clone(s.net), make([]float64, d), make([]float64, d)
	direction := floats.DivTo(make([]float64, d), residual, diagonal)
	size := floats.Dot(residual, direction)
	for goal, left := size*1e-6, 2*min(d, len(s.elastic))+20; size > goal && left > 0 && s.spend(work); left-- {
		floats.MulTo(image, s.ridge, direction)
		image[d-1] = s.biasRidge() * direction[d-1]
		for _, i := range s.elastic {
			s.rows.addTo(image, i, s.stiffness(i)*s.rows.dot(i, direction))
		}
		length := size / floats.Dot(direction, image)
		if !(length > 0) || math.IsInf(length, 0) {
			return
		}
		floats.AddScaled(s.step, length, direction)
		floats.AddScaled(residual, -length, image)
		before := size
		size = floats.Dot(residual, floats.DivTo(scaled, residual, diagonal))
		floats.AddScaledTo(direction, scaled, size/before, direction)
	}
}

// search returns the best length of the step, up to 1. The slope along the
// step is piecewise linear, with a bend wherever a point crosses a clamp, so
// only the points that cross need be looked at again.
func (s *solver) search() float64 {
	start, curve := -floats.Dot(s.net, s.step), 0.0
	if !(start < 0) {
		return 0
	}
	for j, step := range s.step {
		curve += s.ridge[j] * step * step
	}
	s.crossing = s.crossing[:0]
	for i, rise := range s.rise {
		from := s.pull[i]
		to := from - s.stiffness(i)*rise
		if (from > 0) != (to > 0) || (from < s.cost[i]) != (to < s.cost[i]) {
			s.crossing = append(s.crossing, i)
		} else if from > 0 && from < s.cost[i] {
			curve += s.stiffness(i) * rise * rise
		}
	}
	low, high, length := 0.0, 1.0, 1.0
	for range 200 {
		slope, bend := start+curve*length, curve
		for _, i := range s.crossing {
			rate := s.stiffness(i) * s.rise[i]
			pull := s.pull[i] - length*rate
			slope += s.rise[i] * (s.force(i) - min(max(pull, 0), s.cost[i]))
			if pull > 0 && pull < s.cost[i] {
				bend += rate * s.rise[i]
			}
		}
		s.work += int64(4 * len(s.crossing))
		if math.Abs(slope) <= -start*1e-6 || slope < 0 && length == 1 {
			return length
		}
		if slope < 0 {
			low = length
		} else {
			high = length
		}
		if length -= slope / bend; !(length > low && length < high) {
			length = max(math.Sqrt(low*high), high/16) // the best length may be minute
		}
		if high-low <= 1e-14*high {
			break
		}
	}
	return high
}
