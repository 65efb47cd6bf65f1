package online

// The limits of one model.
const (
	MaxClasses = 1000
	MaxLabel   = 256 // bytes
	MaxColumns = 65536
	MaxSlots   = 1 << 22
)
