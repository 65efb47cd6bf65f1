package online

import (
	"context"

	"github.com/margin/margin/online/exact"
)

// The limits of [SolveExact].
const (
	MaxExactPoints = exact.MaxPoints
	// MaxExactValues bounds the points' values, and also classes × features.
	MaxExactValues = exact.MaxValues
)

// Errors of [SolveExact].
var (
	ErrExactClasses = exact.ErrClasses
	ErrExactLimit   = exact.ErrLimit
)

// ExactOptions are the settings of [SolveExact]. All are optional.
type ExactOptions = exact.Options

// SolveExact finds the linear SVM of the samples:
//
//	minimise ½‖w‖² + C·Σ max(0, 1 − y(w·x + b))
//
// Running out of work is not an error: the solution then says that it has not converged.
func SolveExact(ctx context.Context, samples []Sample, opts ExactOptions) (*Exact, error) {
	return exact.Solve(ctx, samples, opts)
}
