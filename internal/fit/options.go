package fit

import (
	"github.com/margin/margin/internal/load"
	"github.com/margin/margin/internal/model"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// Teaching completes the options of files that are to teach a model, here or in
// a daemon, so that both read and order them alike.
func Teaching(o load.Options, e wire.Expectation) load.Options {
	checker := model.NewChecker(e)
	o.Next = func() point.Options { return checker.Options("", false) }
	o.Point, o.Check, o.Fields = o.Next(), checker.Check, checker
	o.KnownClasses, o.LateLabels = len(e.Spec.Classes) > 0, e.Spec.Remember != nil
	o.InOrder = o.InOrder || e.Spec.Preset == online.Textbook
	o.KnownClasses = o.KnownClasses || e.Spec.Preset == online.Novelty // whose labels are not used
	return o
}

// Asking completes the options of a file that a model is to classify. If it is
// labelled, every point must have a label.
func Asking(o load.Options, e wire.Expectation, labelled bool) load.Options {
	checker := model.NewChecker(e)
	o.Point, o.KnownClasses, o.Fields = checker.Options("", !labelled), true, checker
	o.Point.Unlabelled = !labelled // also for the preset novelty
	// A model that remembers keeps the last point of an id, and lets the oldest go
	// first. Labelled points are asked about without their ids.
	o.OneAtATime = e.Spec.Remember != nil && !labelled
	if o.SkipBad {
		o.Check = checker.Checker.Check
	}
	return o
}
