package novelty

import "github.com/margin/margin/online/vec"

// blockWidth is how many neighbouring columns have their correlations tracked together.
const blockWidth = 64

// A block holds how the offsets of points from their clusters vary together, for some columns.
type block struct {
	width  int
	weight float64
	// scatter is the sum of the offsets' outer products, and precision the inverse of
	// their mean at the last refresh. Both are lower triangles, row by row.
	scatter, precision []float64
	precisionDirty     bool
}

func triangle(rows int) int { return rows * (rows + 1) / 2 }

// cell returns the place of row i and column j in a triangle that stands for a symmetric matrix.
func cell(i, j int) int { return triangle(max(i, j)) + min(i, j) }

func (b *block) grow(width int) {
	b.scatter, b.precision = vec.Extend(b.scatter, triangle(width), 0), vec.Extend(b.precision, triangle(width), 0)
	for ; b.width < width; b.width++ {
		b.precision[cell(b.width, b.width)] = 1
	}
}

// pull returns row i of the precision times the offset.
func (b *block) pull(i int, offset []float64) (sum float64) {
	for j, x := range offset[:b.width] {
		sum += b.precision[cell(i, j)] * x
	}
	return sum
}

// strain returns the squared Mahalanobis length of the offset. It first moves the
// missing values toward those that make it shortest.
func (d *Detector) strain(s *Scratch) (sum float64) {
	const sweeps = 2
	s.filled = append(s.filled[:0], s.offset...)
	for range sweeps {
		for _, j := range s.missing {
			b, i := &d.blocks[j/blockWidth], j%blockWidth
			s.filled[j] = vec.Clamp(s.filled[j]-b.pull(i, s.filled[j-i:])/b.precision[cell(i, i)], -farthest, farthest)
		}
	}
	for n := range d.blocks {
		b := &d.blocks[n]
		offset, rows := s.filled[n*blockWidth:][:b.width], b.precision
		for i, x := range offset {
			sum += x * (2*vec.Dot(rows[:i], offset[:i]) + rows[i]*x)
			rows = rows[i+1:]
		}
	}
	return max(0, sum)
}

func (d *Detector) learnStrain(s *Scratch) {
	for n := range d.blocks {
		b := &d.blocks[n]
		offset, rows := s.filled[n*blockWidth:][:b.width], b.scatter
		for i, x := range offset {
			row := rows[:i+1]
			for j, y := range offset[:len(row)] {
				row[j] += x * y
			}
			rows = rows[i+1:]
		}
		b.weight++
	}
}

func (b *block) rescale(i int, scale float64) {
	// A unit that shrinks fast was set by a wild value, as was the scatter.
	scale = min(scale, 1)
	for j := range b.width {
		b.scatter[cell(i, j)] *= scale
	}
	b.scatter[cell(i, i)] *= scale
}

// refresh fades the scatter and inverts it, with a ridge that is wider while there are few points.
// It uses the sweep operator, which keeps the matrix symmetric and ends with minus its inverse.
func (b *block) refresh(keep float64) {
	const ridge = 0.01
	b.weight = fade(b.weight, keep)
	a, weight := b.precision, b.weight+1
	for i := range a {
		if b.scatter[i] *= keep; vec.Abs(b.scatter[i]) < never*never { // which would end in slow, subnormal numbers
			b.scatter[i] = 0
		}
		a[i] = b.scatter[i] / weight
	}
	for i := range b.width {
		a[cell(i, i)] += ridge + float64(b.width)/weight
	}
	var pivots [blockWidth]float64
	for k := range b.width {
		for i := range b.width {
			pivots[i] = a[cell(i, k)]
		}
		inverse := 1 / pivots[k]
		for i := range b.width {
			row, factor := a[triangle(i):][:i+1], pivots[i]*inverse
			for j := range row {
				row[j] -= factor * pivots[j]
			}
		}
		for i := range b.width {
			a[cell(i, k)] = pivots[i] * inverse
		}
		a[cell(k, k)] = -inverse
	}
	for i := range a {
		a[i] = -a[i]
	}
}
