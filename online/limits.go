package online

// The limits of one model.
const (
	MaxClasses = 1000
	MaxLabel   = 256 // bytes
	MaxColumns = 65536
	MaxSlots   = 1 << 22
	MaxBudget  = 4096 // centres of the kernel learner
)

// These bounds keep every product of a weight and a value finite. A larger
// value or importance is accepted, and counts as the bound.
const (
	maxValue      = 1e100
	maxImportance = 1e9
	maxRate       = 1e6
	maxWeight     = 1e150
)
