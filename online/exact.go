package online

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// The limits of [SolveExact]. A [Window] of MaxExactPoints has room for about
// MaxExactValues.
const (
	MaxExactPoints = 1_000_000
	// MaxExactValues bounds the points' values, and also classes × features.
	MaxExactValues = 64_000_000
)

// Errors of [SolveExact].
var (
	ErrExactClasses = errors.New("the exact SVM needs points of at least two classes")
	ErrExactLimit   = errors.New("too large for the exact SVM")
)

// ExactOptions are the settings of [SolveExact]. All are optional.
type ExactOptions struct {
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

// Exact is the optimum of the linear SVM over a set of points.
type Exact struct {
	// Points counts the distinct labelled points, and Repeats the copies that
	// were merged into them.
	Points  int `json:"points"`
	Repeats int `json:"repeats"`
	// Classes are sorted. Of two, the second is on the positive side.
	Classes []Label `json:"classes"`
	// Fill holds each column's mean, which stands in for its missing values.
	Fill []float64 `json:"fill,omitempty"`
	// ExactSolution is the solution for two classes, and nil for more.
	*ExactSolution
	// Hyperplanes are for more than two classes: each against all the others.
	Hyperplanes []ExactHyperplane `json:"hyperplanes,omitempty"`
}

// An ExactHyperplane separates one class, on its positive side, from the rest.
type ExactHyperplane struct {
	Class Label `json:"class"`
	ExactSolution
}

// An ExactSolution is a hyperplane w·x + b = 0 and the points that hold it.
type ExactSolution struct {
	// Weights are in the input's units: the columns first, then the slots.
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	// MarginWidth is 2/‖w‖, or 0 where w is 0 because no direction helps.
	MarginWidth float64 `json:"margin_width"`
	// HardMargin says that every point is on or outside its margin. C is then 0.
	HardMargin bool    `json:"hard_margin"`
	C          float64 `json:"c,omitempty"`
	// Converged is false if the solver stopped short of the optimum, or of
	// settling whether the points are separable. Work is what it had spent.
	Converged      bool            `json:"converged"`
	Work           int64           `json:"work"`
	SupportVectors []SupportVector `json:"support_vectors"`
}

// A SupportVector is a point with α > 0, so that w = Σ α·y·x over all of them.
type SupportVector struct {
	// X holds the columns, with missing values filled in.
	X []float64 `json:"x"`
	// Index and Value hold the sparse features. An index is a place in Weights.
	Index []int     `json:"index,omitempty"`
	Value []float64 `json:"value,omitempty"`
	Label Label     `json:"label"`
	// Alpha is the sum over the point's copies, so it can reach C times their number.
	Alpha float64 `json:"alpha"`
	// Sample is the place of the point's first copy among the samples.
	Sample int `json:"-"`
}

// SolveExact finds the linear SVM of the samples:
//
//	minimise ½‖w‖² + C·Σ max(0, 1 − y(w·x + b))
//
// Running out of work is not an error: see [ExactSolution.Converged].
func SolveExact(ctx context.Context, samples []Sample, opts ExactOptions) (*Exact, error) {
	if !(opts.C >= 0) || math.IsInf(opts.C, 0) {
		return nil, fmt.Errorf("the exact SVM's C must be a finite number above 0, not %v", opts.C)
	}
	set, err := newExactSet(samples, opts)
	if err != nil {
		return nil, err
	}
	exact := &Exact{Points: len(set.points), Repeats: len(samples) - len(set.points), Classes: set.classes, Fill: set.fill}
	first := 0
	if len(set.classes) == 2 {
		first = 1
	}
	rows := newExactRows(set)
	work := opts.Work
	if work <= 0 {
		work = min(5e9+2000*int64(len(rows.value))*int64(len(set.classes)-first), 2e11)
	}
	for class := first; class < len(set.classes); class++ {
		solution := exactSolveClass(ctx, set, rows, class, opts.C, work/int64(len(set.classes)-class))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		work -= solution.Work
		if first == 1 {
			exact.ExactSolution = &solution
		} else {
			exact.Hyperplanes = append(exact.Hyperplanes, ExactHyperplane{set.classes[class], solution})
		}
	}
	return exact, nil
}

// exactSolveClass separates one class from the others, within a cap on work.
func exactSolveClass(ctx context.Context, set *exactSet, rows *exactRows, class int, c float64, work int64) ExactSolution {
	s := newExactSolver(ctx, set, rows, class)
	hard, settled := false, true
	if c == 0 && !set.contradicts(class) {
		s.limit = work / 2
		hard, settled = s.separable()
	}
	cost := math.Inf(1)
	if !hard {
		if c == 0 {
			c = rows.defaultC()
		}
		cost = min(max(c*rows.unit*rows.unit, 1/exactRange), exactRange)
	}
	s.limit = work
	converged := s.optimise(cost)

	solution := ExactSolution{HardMargin: hard, C: c, Converged: converged && settled, Work: s.work}
	solution.Weights, solution.Bias, solution.MarginWidth = rows.hyperplane(s.v)
	solution.SupportVectors = []SupportVector{}
	negligible := s.negligible()
	for i, alpha := range s.alpha {
		if alpha <= negligible*rows.reach[i] {
			continue
		}
		if hard || cost < exactRange && cost > 1/exactRange || alpha < cost*1e-9 {
			alpha = alpha / rows.unit / rows.unit
		} else {
			alpha = alpha / cost * c // the cost was clamped, and this α follows it
		}
		solution.SupportVectors = append(solution.SupportVectors, set.supportVector(i, exactFinite(alpha)))
	}
	return solution
}

// exactFinite stops x at the largest number, which JSON can still carry.
func exactFinite(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
