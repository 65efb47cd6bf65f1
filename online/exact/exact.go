// Package exact finds the optimum of the linear SVM over a fixed set of points.
//
// Its work is bounded at 5·10⁹ multiply-adds, plus 2,000 for each value and hyperplane,
// and at most 2·10¹¹. With no C given, points that are not separable get C = 1. Where
// every feature's spread is under 0.01 that would leave w near 0, so C is then the power
// of ten nearest 1/spread², for the largest spread.
package exact

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/margin/margin/wire/plain"
)

// The limits of [Solve]. A window of MaxPoints has room for about
// MaxValues.
const (
	MaxPoints = 1_000_000
	// MaxValues bounds the points' values, and also classes × features.
	MaxValues = 64_000_000
)

// Errors of [Solve].
var (
	ErrClasses = errors.New("the exact SVM needs points of at least two classes")
	ErrLimit   = errors.New("too large for the exact SVM")
)

// Options are the settings of [Solve]. All are optional.
type Options struct {
	// C is the cost of a unit of hinge loss. Zero means a hard margin where the
	// points are separable, and else a C that the solution reports.
	C float64
	// Work caps the solver's multiply-adds, of which it does about 10⁹ a second.
	// Zero means a cap that grows with the input, from 5·10⁹ to 2·10¹¹.
	Work int64
	// Columns and Slots are the least counts of each to give weights for, so
	// that the weights line up with a model's.
	Columns, Slots int
}

// Solve finds the linear SVM of the samples:
//
//	minimise ½‖w‖² + C·Σ max(0, 1 − y(w·x + b))
//
// Running out of work is not an error: see [plain.ExactSolution.Converged].
func Solve(ctx context.Context, samples []plain.Sample, opts Options) (*plain.Exact, error) {
	if !(opts.C >= 0) || math.IsInf(opts.C, 0) {
		return nil, fmt.Errorf("the exact SVM's C must be a finite number above 0, not %v", opts.C)
	}
	set, err := newPointSet(samples, opts)
	if err != nil {
		return nil, err
	}
	exact := &plain.Exact{Points: len(set.points), Repeats: len(samples) - len(set.points), Classes: set.classes, Fill: set.fill}
	first := 0
	if len(set.classes) == 2 {
		first = 1
	}
	rows := newSparseRows(set)
	work := opts.Work
	if work <= 0 {
		work = min(5e9+2000*int64(len(rows.value))*int64(len(set.classes)-first), 2e11)
	}
	for class := first; class < len(set.classes); class++ {
		solution := solveClass(ctx, set, rows, class, opts.C, work/int64(len(set.classes)-class))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		work -= solution.Work
		if first == 1 {
			exact.ExactSolution = &solution
		} else {
			exact.Hyperplanes = append(exact.Hyperplanes, plain.ExactHyperplane{Class: set.classes[class], ExactSolution: solution})
		}
	}
	return exact, nil
}

// solveClass separates one class from the others, within a cap on work.
func solveClass(ctx context.Context, set *pointSet, rows *sparseRows, class int, c float64, work int64) plain.ExactSolution {
	s := newSolver(ctx, set, rows, class)
	hard, decided := false, true
	if c == 0 && !set.contradicts(class) {
		s.limit = work / 2
		hard, decided = s.separable()
	}
	cost := math.Inf(1)
	if !hard {
		if c == 0 {
			c = rows.defaultC()
		}
		cost = min(max(c*rows.unit*rows.unit, 1/maxRange), maxRange)
	}
	s.limit = work
	converged := s.optimise(cost)

	solution := plain.ExactSolution{HardMargin: hard, C: c, Converged: converged && decided, Work: s.work}
	solution.Weights, solution.Bias, solution.MarginWidth = rows.hyperplane(s.v)
	solution.SupportVectors = []plain.SupportVector{}
	negligible := s.negligible()
	for i, alpha := range s.alpha {
		if alpha <= negligible*rows.reach[i] {
			continue
		}
		if hard || cost < maxRange && cost > 1/maxRange || alpha < cost*1e-9 {
			alpha = alpha / rows.unit / rows.unit
		} else {
			alpha = alpha / cost * c // the cost was clamped, and this α follows it
		}
		solution.SupportVectors = append(solution.SupportVectors, set.supportVector(i, finite(alpha)))
	}
	return solution
}

// finite stops x at the largest number, which JSON can still carry.
func finite(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
