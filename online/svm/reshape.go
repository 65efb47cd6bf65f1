package svm

import (
	"slices"

	"github.com/margin/margin/online/learner"
)

const (
	// driftKeep is the share of the weights that outlives a drift.
	driftKeep = 0.5
	// grownAfter is how many points it takes for a new class to start a whole margin behind.
	grownAfter = 500
)

// Reshape implements [learner.Learner].
func (a *SVM) Reshape(c learner.Change) {
	if a.Hyperplanes.Reshape(c); c.Reverses() {
		a.filters[0].dropPending()
	}
	switch c.Kind {
	case learner.Grown:
		for k := range a.filters {
			a.filters[k].grow(c.Columns, a.block)
		}
		a.information.Grow(len(a.Planes), c.Slots)
	case learner.ClassAdded:
		a.addClass(&c)
	case learner.ClassRemoved:
		a.removeClass(&c)
	case learner.SlotForgotten:
		a.information.Forget(c.Slot)
	case learner.ColumnRescaled:
		a.rescale(c.Rescaling)
	case learner.ClassesSwapped:
		a.swap(c.Pair[0], c.Pair[1])
	case learner.ClassesOutdated:
		a.outdate(c.Outdated)
	case learner.Afresh:
		a.forget()
	}
}

// forget drops all that was learned.
func (a *SVM) forget() {
	a.Scale(0, len(a.Planes), 0)
	a.information.Scale(0, len(a.Planes), 0)
	for k := range a.filters {
		a.filters[k] = newFilter(a.policy().prior)
		a.filters[k].grow(len(a.Planes[k].Columns), a.block)
	}
}

// removeClass fits the filters to the planes that are left without a class.
func (a *SVM) removeClass(c *learner.Change) {
	if c.Classes == 1 {
		a.forget()
		return
	}
	r := c.Removal
	if r.Share > 0.5 {
		a.filters[r.Into] = a.filters[r.Class]
	}
	a.information.Join(r.Into, r.Class, 1-r.Share, r.Share)
	if a.filters = slices.Delete(a.filters, r.Class, r.Class+1); c.Classes == 2 {
		a.information.Join(0, 1, 0.5, 0.5)
		a.filters = a.filters[:1]
	}
	for k := range a.filters {
		a.filters[k].dropPending()
	}
	if r.Large() {
		a.filters[min(r.Renumber(r.Into), len(a.Planes)-1)].restart()
	}
}

// addClass fits the filters to the planes that a new class has left.
func (a *SVM) addClass(c *learner.Change) {
	if c.Classes <= 2 {
		return
	}
	if len(a.filters) == 1 {
		a.filters[0].dropPending()
		a.filters[0].setPrior(max(a.filters[0].prior, a.many.prior), nil, 1)
		a.filters = append(a.filters, a.filters[0].clone())
		a.information.Split()
	}
	// A grown model's planes have no room between them for one that knows nothing.
	a.Planes[len(a.Planes)-1].Bias = -min(1, float64(c.Taught)/grownAfter)
	a.filters = append(a.filters, newFilter(a.many.prior))
}

func (a *SVM) outdate(classes []bool) {
	for k := range a.Planes {
		if classes[k] || len(a.Planes) == 1 {
			a.Scale(k, k+1, driftKeep)
			a.restart(k, k+1)
		}
	}
}

// ResetColumn makes a column's weights zero, and as uncertain as new ones.
func (a *SVM) ResetColumn(column int) {
	for k := range a.Planes {
		a.Planes[k].Columns[column], a.Planes[k].Dirty = 0, true
		a.filters[k].reopen(column)
	}
}

func (a *SVM) rescale(r learner.Rescaling) {
	for k := range a.Planes {
		p := &a.Planes[k]
		p.Bias += p.Columns[r.Column] * a.Factor * r.Shift
		p.Columns[r.Column] *= r.Ratio
		if r.Moved {
			a.filters[k].reopen(r.Column)
		}
		p.Dirty = true
	}
}

func (a *SVM) swap(j, k int) {
	if len(a.Planes) == 1 {
		a.Scale(0, 1, -1)
		a.filters[0].dropPending()
		return
	}
	p, q := &a.Planes[j], &a.Planes[k]
	p.Bias, q.Bias, p.Dirty, q.Dirty = q.Bias, p.Bias, true, true
	for i := range p.Columns {
		p.Columns[i], q.Columns[i] = q.Columns[i], p.Columns[i]
	}
	a.filters[j], a.filters[k] = a.filters[k], a.filters[j]
	a.Slots.Swap(j, k)
	a.information.Swap(j, k)
}

// restart makes every weight of the planes from first up to end as uncertain as a new one.
func (a *SVM) restart(first, end int) {
	for k := first; k < end; k++ {
		a.filters[k].restart()
	}
	a.information.Scale(first, end, 0)
}
