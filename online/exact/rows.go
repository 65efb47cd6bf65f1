package exact

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxRange bounds every ratio of sizes inside the solver, so that no product
// of a few of them overflows.
const maxRange = 1e40

// sparseRows holds the points as sparse rows z = (x − centre)/spread. The
// solver's unknowns are v = w·spread, one for each feature that varies, and
// then the bias, whose z is 1. This is only a change of variables: ridge keeps
// the margin measured in the input's own units.
type sparseRows struct {
	start []int // row i is index and value from start[i] up to start[i+1]
	index []int32
	value []float64

	features []feature
	width    int       // the count of weights, with those that are always 0
	unit     float64   // the largest spread
	ridge    []float64 // unit²‖w‖² = Σ ridge·v²
	// reach is 1 for an ordinary row, and less for one far from all the others,
	// whose pull would otherwise drown theirs in rounding.
	reach []float64
}

type feature struct {
	place          int // among the weights
	centre, spread float64
}

func newSparseRows(set *pointSet) *sparseRows {
	r := &sparseRows{width: set.columns + set.slots}
	r.measureColumns(set)
	columns := len(r.features)
	unknownOf, sparse := r.measureSlots(set)
	for _, f := range r.features {
		r.unit = max(r.unit, f.spread)
	}
	if r.unit == 0 {
		r.unit = 1
	}
	r.ridge = make([]float64, len(r.features)+1)
	for j, f := range r.features {
		r.ridge[j] = math.Pow(min(r.unit/f.spread, maxRange), 2)
	}

	size := len(set.points)*(columns+1) + sparse
	r.start, r.index, r.value = []int{0}, make([]int32, 0, size), make([]float64, 0, size)
	for _, p := range set.points {
		for j, f := range r.features[:columns] {
			r.push(int32(j), set.column(p.sample, f.place))
		}
		sample := set.samples[p.sample]
		for k, slot := range sample.Index {
			if sample.Value[k] != 0 {
				r.push(unknownOf[slot], sample.Value[k])
			}
		}
		r.index, r.value = append(r.index, int32(len(r.features))), append(r.value, 1)
		far := floats.Norm(r.value[r.start[len(r.start)-1]:], math.Inf(1))
		r.reach = append(r.reach, min(1, 100/far))
		r.start = append(r.start, len(r.value))
	}
	return r
}

// measureColumns centres each column on its median, and takes its median
// distance from there as its spread. A wild value moves neither, and a column
// that is mostly zero stays sparse.
func (r *sparseRows) measureColumns(set *pointSet) {
	const enough = 1000
	stride := len(set.points)/enough + 1
	var values []float64
	for j := range set.columns {
		values = values[:0]
		for i := 0; i < len(set.points); i += stride {
			values = append(values, set.column(set.points[i].sample, j))
		}
		slices.Sort(values)
		centre := values[len(values)/2]
		values = values[:0]
		for first := 0; first < stride && len(values) < enough/10; first++ {
			for i := first; i < len(set.points); i += stride {
				if x := set.column(set.points[i].sample, j); x != centre {
					values = append(values, finite(math.Abs(x-centre)))
				}
			}
		}
		if len(values) > 0 {
			slices.Sort(values)
			r.features = append(r.features, feature{j, centre, values[(len(values)-1)/2]})
		}
	}
}

// measureSlots gives each slot in use an unknown, with its largest value as
// its spread, and counts their values.
func (r *sparseRows) measureSlots(set *pointSet) (unknownOf map[int32]int32, values int) {
	unknownOf = map[int32]int32{}
	for _, p := range set.points {
		sample := set.samples[p.sample]
		values += len(sample.Index)
		for k, slot := range sample.Index {
			size := math.Abs(sample.Value[k])
			if size == 0 {
				continue
			}
			if j, ok := unknownOf[slot]; ok {
				r.features[j].spread = max(r.features[j].spread, size)
			} else {
				unknownOf[slot] = int32(len(r.features))
				r.features = append(r.features, feature{place: set.columns + int(slot), spread: size})
			}
		}
	}
	return unknownOf, values
}

func (r *sparseRows) push(unknown int32, x float64) {
	f := r.features[unknown]
	z := (x - f.centre) / f.spread
	if math.IsInf(z, 0) {
		z = (x/2 - f.centre/2) / f.spread * 2
	}
	if z != 0 {
		r.index, r.value = append(r.index, unknown), append(r.value, min(max(z, -maxRange), maxRange))
	}
}

func (r *sparseRows) row(i int) ([]int32, []float64) {
	from, to := r.start[i], r.start[i+1]
	return r.index[from:to], r.value[from:to]
}

func (r *sparseRows) dot(i int, v []float64) (sum float64) {
	index, value := r.row(i)
	for k, j := range index {
		sum += value[k] * v[j]
	}
	return sum
}

// addTo adds row i, times a factor, to v.
func (r *sparseRows) addTo(v []float64, i int, factor float64) {
	index, value := r.row(i)
	for k, j := range index {
		v[j] += factor * value[k]
	}
}

// defaultC is 1, as in libsvm, unless every feature is so small that w would
// then be nearly 0. It is then the power of ten that makes up for their size.
func (r *sparseRows) defaultC() float64 {
	if r.unit >= 0.01 {
		return 1
	}
	return math.Pow10(min(int(math.Round(-2*math.Log10(r.unit))), 308))
}

// hyperplane turns the unknowns back into the input's units.
func (r *sparseRows) hyperplane(v []float64) (weights []float64, bias, marginWidth float64) {
	weights, bias = make([]float64, r.width), v[len(r.features)]
	for j, f := range r.features {
		weights[f.place] = finite(v[j] / f.spread)
		bias = finite(bias - weights[f.place]*f.centre)
	}
	if norm := floats.Norm(weights, 2); norm > 0 {
		marginWidth = finite(2 / norm)
	}
	return weights, bias, marginWidth
}
