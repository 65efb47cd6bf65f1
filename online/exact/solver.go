package exact

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An solver solves, for one class against the rest,
//
//	minimise ½ Σ ridge·v² + Σᵢ costᵢ·max(0, shortᵢ),  shortᵢ = 1 − yᵢ v·zᵢ
//
// by the method of multipliers. Each round rounds off the hinge's corner, with
// a stiffness σ, so that point i pulls with the force
//
//	clamp(αᵢ + σ·shortᵢ, 0, costᵢ),
//
// finds where the forces balance by Newton's method, and takes those forces as
// the next α. At the optimum a round changes nothing. Newton's method makes the
// features' scales matter little, and the clamp leaves α exactly 0 for all but
// the support vectors.
type solver struct {
	ctx  context.Context
	set  *pointSet
	rows *sparseRows
	y    []float64

	ridge, cost []float64
	sigma       float64
	v, alpha    []float64
	pull        []float64 // the forces before their clamp

	newtonSpace
	work, limit int64
}

const (
	exactRounds = 200
	// exactTolerance is how far a point may miss its margin at the optimum,
	// relative to the terms of its score.
	exactTolerance = 1e-12
	// exactBalance is how far the forces may be from balancing at the optimum,
	// relative to their sizes.
	exactBalance = 1e-8
)

func newSolver(ctx context.Context, set *pointSet, rows *sparseRows, class int) *solver {
	n, d := len(set.points), len(rows.ridge)
	s := &solver{
		ctx: ctx, set: set, rows: rows,
		y: make([]float64, n), cost: make([]float64, n), alpha: make([]float64, n), pull: make([]float64, n),
		v: make([]float64, d), newtonSpace: newNewtonSpace(n, d),
	}
	for i, p := range set.points {
		s.y[i] = -1
		if int(p.class) == class {
			s.y[i] = 1
		}
	}
	return s
}

// spend counts work, and reports whether the solver may go on.
func (s *solver) spend(work int) bool {
	s.work += int64(work)
	return s.work <= s.limit && s.ctx.Err() == nil
}

func (s *solver) reset(ridge []float64, cost float64) {
	clear(s.v)
	clear(s.alpha)
	s.ridge = ridge
	for i, p := range s.set.points {
		s.cost[i] = cost * float64(p.copies)
	}
}

// separable reports whether a hyperplane has every point on its right side.
// Units do not matter to that, so it works in spreads. Yes comes only with such
// a hyperplane in hand. No comes with two weighted means, one of each side's
// points, that are under 10⁻⁹ spreads apart: with α = 0 a round's forces are
// such weights, and v is the difference of the weighted sums.
func (s *solver) separable() (yes, decided bool) {
	ridge := slices.Repeat([]float64{1}, len(s.v))
	ridge[len(ridge)-1] = 0
	s.reset(ridge, math.Inf(1))
	for s.sigma = 1; s.sigma <= 1e18; s.sigma *= 100 {
		s.startRound()
		s.balance(1e-12, s.separates)
		if s.separates() {
			return true, true
		}
		if !s.spend(len(s.rows.value)) {
			return false, false
		}
		total := 0.0
		for i := range s.y {
			total += s.force(i)
		}
		if floats.Norm(s.v[:len(s.v)-1], 2) < 1e-9*total/2 {
			break
		}
	}
	return false, true
}

// separates reports whether every point is on its right side by more than rounding.
func (s *solver) separates() bool {
	for i := range s.y {
		if short, size := s.shortfall(i); short >= 1-size*1e-14 {
			return false
		}
	}
	return true
}

// optimise solves the problem for a cost, which is infinite for a hard margin,
// and reports whether it reached the optimum.
func (s *solver) optimise(cost float64) bool {
	s.reset(s.rows.ridge, cost)
	s.sigma = min(cost, 1)
	missed := 1.0
	for range exactRounds {
		s.startRound()
		imbalance, steps := s.balance(max(min(missed, 1)*1e-5, 1e-14), nil)
		for i := range s.alpha {
			s.alpha[i] = s.force(i)
		}
		before := missed
		missed = s.violation()
		// Where rounding keeps the forces from balancing, a stiffer round is no better.
		if missed <= max(exactTolerance, imbalance/10) && imbalance <= exactBalance {
			s.tidy()
			return true
		}
		if !s.spend(2*len(s.rows.value)) || steps == exactNewtonSteps && missed <= exactTolerance {
			break
		}
		// A stiffer round gains more, but takes Newton's method more steps.
		if missed > before/100 && missed > exactTolerance && s.sigma < 1e12*floats.Max(s.alpha) {
			s.sigma *= max(3, 100/float64(max(steps*steps, 1)))
		}
	}
	return false
}

func (s *solver) stiffness(i int) float64 { return s.sigma * s.rows.reach[i] * s.rows.reach[i] }

func (s *solver) force(i int) float64 {
	switch pull := s.pull[i]; {
	case pull <= 0:
		return 0
	case pull >= s.cost[i]:
		return s.cost[i]
	default:
		return pull
	}
}

// startRound computes the pulls afresh. Within a round they are only updated,
// so that rounding in a score, times σ, cannot upset the balance.
func (s *solver) startRound() {
	for i, y := range s.y {
		s.pull[i] = s.alpha[i] + s.stiffness(i)*(1-y*s.rows.dot(i, s.v))
	}
}

// shortfall returns how far point i is inside its margin, and the size of the
// terms which gave that, to which its rounding error is proportional.
func (s *solver) shortfall(i int) (short, size float64) {
	index, value := s.rows.row(i)
	score := 0.0
	for k, j := range index {
		term := value[k] * s.v[j]
		score += term
		size += math.Abs(term)
	}
	return 1 - s.y[i]*score, size
}

// violation measures the worst breach of the optimum's conditions: a point
// outside its margin has α = 0, and one inside has α = cost.
func (s *solver) violation() (worst float64) {
	for i, alpha := range s.alpha {
		short, size := s.shortfall(i)
		if short > 0 && alpha < s.cost[i] {
			worst = max(worst, short/(size+1))
		} else if short < 0 && alpha > 0 {
			// A far point's score cannot be set finely, and too high a one does no harm.
			worst = max(worst, -short/(size+1/s.rows.reach[i]))
		}
	}
	return worst
}

// negligible is the α up to which an ordinary point is only on its margin by chance.
func (s *solver) negligible() float64 { return 1e-12 * floats.Max(s.alpha) }

// tidy makes w exactly 0 if it is only rounding. And where no support vector is
// on its margin, a range of biases is optimal: it takes the middle, as libsvm does.
func (s *solver) tidy() {
	bias := len(s.v) - 1
	flat := true
	for j, v := range s.v[:bias] {
		flat = flat && math.Abs(v) < 1e-11 && math.Abs(s.ridge[j]*v) <= 1e-11*s.gross[j]
	}
	if flat {
		clear(s.v[:bias])
	}
	low, high := math.Inf(-1), math.Inf(1)
	negligible := s.negligible()
	for i, alpha := range s.alpha {
		pulls, yields := alpha > negligible*s.rows.reach[i], alpha >= s.cost[i]*(1-1e-9)
		if pulls && !yields {
			return
		}
		short, _ := s.shortfall(i)
		if (s.y[i] > 0) == yields {
			high = min(high, s.y[i]*short)
		} else {
			low = max(low, s.y[i]*short)
		}
	}
	if shift := (low + high) / 2; !math.IsInf(shift, 0) && !math.IsNaN(shift) {
		s.v[bias] += shift
	}
}
