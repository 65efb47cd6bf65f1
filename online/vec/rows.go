package vec

import (
	"slices"
	"unsafe"

	"github.com/margin/margin/internal/avx2"
)

// Rows are some of the rows of a table, each given by its first number. Loops over
// them are the inner ones of sparse learning, so a lane is checked once, and not in every row.
type Rows struct {
	Starts []*float64
	Width  int
}

// A Lane is a place that all of some [Rows] have.
type Lane struct{ offset int }

// Lane returns place k of the rows.
func (r *Rows) Lane(k int) Lane {
	if uint(k) >= uint(r.Width) {
		panic("vec: a lane past the end of the rows")
	}
	return Lane{8 * k}
}

// In returns the lane's number in one of its rows.
func (l Lane) In(row *float64) *float64 { return (*float64)(unsafe.Add(unsafe.Pointer(row), l.offset)) }

// Row returns row i.
func (r *Rows) Row(i int) []float64 { return unsafe.Slice(r.Starts[i], r.Width) }

// SumRows adds alpha × Σ x[i] × rows[i][from+k] to each dst[k].
func SumRows(dst []float64, alpha float64, rows *Rows, from int, x []float64) {
	starts, done := rows.Starts, 0
	if x = x[:len(starts)]; len(dst) >= lanes && len(starts) > 0 && avx2.Present {
		_, _ = rows.Lane(from), rows.Lane(from+len(dst)-1)
		avx2.SumRows(dst, alpha, starts, from, x)
		done = len(dst) / lanes * lanes
	}
	for k := done; k < len(dst); k++ {
		sum, lane := 0.0, rows.Lane(from+k)
		for i, row := range starts {
			sum += float64(*lane.In(row) * x[i])
		}
		dst[k] += float64(alpha * sum)
	}
}

var ones = slices.Repeat([]float64{1}, 1024)

// Ones returns n ones, which must not be changed. The features of a text all have
// that value, and sharing the numbers saves writing and copying them.
func Ones(n int) []float64 {
	if n > len(ones) {
		return slices.Repeat(ones[:1], n)
	}
	return ones[:n:n]
}

// IsShared reports whether values are the ones that every call of [Ones] shares.
func IsShared(values []float64) bool { return unsafe.SliceData(values) == &ones[0] }
