//go:build amd64 || arm64

package mem

// Prefetch starts to bring an address into the cache, and does not wait for it.
func Prefetch(at Address)

// PrefetchAll is [Prefetch] for many addresses, at the cost of one call.
//
//go:noescape
func PrefetchAll(all []Address)

// PrefetchRows is [Prefetch] for the end of some rows of a table in pages. They need not exist.
//
//go:noescape
func PrefetchRows(pages [][]float64, width int, rows []int32)
