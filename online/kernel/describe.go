package kernel

import (
	"slices"

	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
	"github.com/margin/margin/wire/plain"
)

// weights returns the linear part of a plane.
func (k *kernel) weights(s *learner.Scaler, p int) learner.Weights {
	return k.Unscale(s, p, k.Planes[p].Columns[k.budget:])
}

// slopes returns how plane p's score changes with each feature at the point
// that was last scored with v.
func (k *kernel) slopes(s *learner.Scaler, p int, v *learner.View) learner.Weights {
	pl, own := &k.Planes[p], v.Scratch(k.number)
	columns, slots := slices.Clone(pl.Columns[k.budget:]), map[int]float64{}
	for i := range k.centres.all {
		c := &k.centres.all[i]
		pull := pl.Columns[i] * own.Input.Dense[i] / (c.width * c.width)
		vec.AddScaled(columns, pull, c.Dense)
		vec.AddScaled(columns, -pull, v.Scaled.Dense)
		for n, slot := range v.Scaled.Index {
			slots[int(slot)] += pull * (c.at(slot) - v.Scaled.Value[n])
		}
	}
	u := k.Unscale(s, p, columns)
	straight := u.Slot
	u.Slot = func(slot int) float64 { return straight(slot) + slots[slot]*s.SlotInverse.At(0, slot) }
	return u
}

// describe is [learner.Traits.RBF].
func (k *kernel) describe(s *learner.Scaler, order []int) *plain.RBF {
	rbf := &plain.RBF{Scale: make([]float64, len(s.Centre), len(s.Centre)+s.Slots), Centres: []plain.Centre{}}
	for j, inverse := range s.Inverse {
		if inverse != learner.Constant {
			rbf.Scale[j] = inverse
		}
	}
	for slot := range s.Slots {
		rbf.Scale = append(rbf.Scale, s.SlotInverse.At(0, slot))
	}
	for i, c := range k.centres.all {
		centre := plain.Centre{Z: append([]float64{}, c.Dense...), Values: append([]float64(nil), c.Value...), Width: c.width}
		for _, slot := range c.Index {
			centre.Features = append(centre.Features, len(s.Centre)+int(slot))
		}
		for _, p := range order {
			centre.Alpha = append(centre.Alpha, height*k.Planes[p].Columns[i])
		}
		rbf.Centres = append(rbf.Centres, centre)
	}
	return rbf
}
