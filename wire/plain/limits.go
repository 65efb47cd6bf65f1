package plain

import "errors"

// The limits of one model.
const (
	MaxClasses = 1000
	MaxLabel   = 256 // bytes
	MaxColumns = 65536
	MaxSlots   = 1 << 22
	MaxBudget  = 4096 // centres of the kernel learner
)

// The limits of a [Config].
const (
	maxRate = 1e6
	// MaxWidth is the widest of the kernel learner's centres, and the inverse of the narrowest.
	MaxWidth = 1e6
)

// ErrLimit marks a point that would take the model past one of its limits.
var ErrLimit = errors.New("past a limit")
