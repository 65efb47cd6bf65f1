package svm

import "github.com/margin/margin/online/learner"

const (
	// slotPrior is the variance of a new slot's weight.
	slotPrior = 0.25
	// slotCaution is how fast a slot's steps shorten, relative to what Σ's diagonal says.
	slotCaution = 2.2
	// slotOverlap is the share of a point's leverage in its slots that damps its step.
	// Its words, pairs and parts say much the same, so the whole would damp too much.
	slotOverlap = 0.25
	// slotReliance is the gain in a slot's 1/Σ from which its scale stays as it is.
	slotReliance = 0.5
)

// The default SVM keeps only the diagonal of Σ for its slots; see [filter].

func slotVariance(information float64) float64 { return 1 / (1/slotPrior + information) }

// slotLeverage returns z·Σz for a point's slots in plane k.
func (a *SVM) slotLeverage(k int, in *learner.Input) (sum float64) {
	lane, values := in.Rows.Lane(a.information.Lane(k)), in.Value[:len(in.Rows.Starts)]
	for i, row := range in.Rows.Starts {
		sum += values[i] * values[i] * slotVariance(*lane.In(row))
	}
	return sum
}

// moveSlots takes plane k's step for a point's slots, which waits for no batch.
func (a *SVM) moveSlots(k int, in *learner.Input, residual, weight float64) {
	own, information, values := in.Rows.Lane(a.Slots.Lane(k)), in.Rows.Lane(a.information.Lane(k)), in.Value[:len(in.Rows.Starts)]
	for i, row := range in.Rows.Starts {
		z, known := values[i], *information.In(row)
		*own.In(row) += weight * residual * z * slotVariance(known)
		*information.In(row) = known + slotCaution*weight*z*z
	}
	a.Slots.Changed(k, in.Index...)
	a.information.Changed(k, in.Index...)
}
