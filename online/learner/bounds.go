package learner

// These bounds keep every product of a weight and a value finite. A larger
// value or importance is accepted, and counts as the bound.
const (
	MaxValue      = 1e100
	MaxImportance = 1e9
	MaxWeight     = 1e150
)

// MinResidual is a difference of scores that is no more than rounding.
const MinResidual = 1e-9
