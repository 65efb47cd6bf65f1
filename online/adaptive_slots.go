package online

// The default SVM keeps only the diagonal of Σ for its slots; see [filter].

func slotVariance(information float64) float64 { return 1 / (1/slotPrior + information) }

// slotLeverage returns z·Σz for a point's slots in plane k.
func (a *adaptive) slotLeverage(k int, in *input) (sum float64) {
	lane, values := a.information.lane(k), in.value[:len(in.rows)]
	for i, row := range in.rows {
		sum += values[i] * values[i] * slotVariance(row[lane])
	}
	return sum
}

// moveSlots takes plane k's step for a point's slots, which waits for no batch.
func (a *adaptive) moveSlots(k int, in *input, residual, weight float64) {
	own, information, values := a.slots.lane(k), a.information.lane(k), in.value[:len(in.rows)]
	for i, row := range in.rows {
		z, known := values[i], row[information]
		row[own] += weight * residual * z * slotVariance(known)
		row[information] = known + slotCaution*weight*z*z
	}
	a.slots.changed(k, in.index...)
	a.information.changed(k, in.index...)
}
