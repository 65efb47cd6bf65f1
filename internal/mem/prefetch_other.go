//go:build !amd64 && !arm64

package mem

// Prefetch does nothing on this architecture.
func Prefetch(Address) {}

// PrefetchAll does nothing on this architecture.
func PrefetchAll([]Address) {}

// PrefetchRows does nothing on this architecture.
func PrefetchRows([][]float64, int, []int32) {}
