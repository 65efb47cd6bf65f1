// Package mem shortens the waits for memory in tables that are read at random, and
// bounds what garbage takes. Nothing in it changes a result.
package mem

import "unsafe"

// Table returns n zero items, for a table that is read at random.
func Table[T any](n int) []T {
	items := make([]T, n)
	clear(items) // new memory that is first read and then written costs two page faults
	return items
}

// Extend lengthens a table to at least n items, with zeros. It is never shortened.
func Extend[T any](items []T, n int) []T {
	if n <= cap(items) {
		return items[:max(n, len(items))]
	}
	longer := Table[T](max(n, 2*len(items)))
	copy(longer, items)
	return longer[:n]
}

// PageRows is how many rows share a page of the tables that [PrefetchRows] takes. Its assembly has the number too.
const PageRows = 1 << 10

// An Address is a place to prefetch. It keeps no memory alive, and a wrong one does no harm.
type Address uintptr

// AddressOf returns the address of items[i], which need not exist.
func AddressOf[T any](items []T, i int) Address {
	return Address(unsafe.Pointer(unsafe.SliceData(items))) + Address(i)*Address(unsafe.Sizeof(items[0]))
}
