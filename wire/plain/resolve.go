package plain

import (
	"cmp"
	"fmt"
	"slices"
)

// learners lists the learners from the simplest to the most able, which is the
// order that a model keeps them in, each with the presets that have it.
var learners = []struct {
	name    Learner
	presets []Preset
}{
	{Perceptron, classifiers},
	{SVM, classifiers},
	{Kernel, []Preset{Nonlinear}},
	{Forest, []Preset{Default, Tracking}},
}

var (
	classifiers = []Preset{Default, Linear, Tracking, Textbook, Nonlinear}
	presets     = append(slices.Clone(classifiers), Novelty)
)

// AllLearners returns the name of every learner, in the order that a model keeps them in.
func AllLearners() []Learner {
	names := make([]Learner, len(learners))
	for i, l := range learners {
		names[i] = l.name
	}
	return names
}

// listed returns names as "a, b and c".
func listed[T ~string](names []T) string {
	text := string(names[0])
	for _, name := range names[1 : len(names)-1] {
		text += ", " + string(name)
	}
	return text + " and " + string(names[len(names)-1])
}

// SVMRate is the default SVM's ω, the weight of a point against the prior.
const SVMRate = 0.2

const (
	perceptronRate = 0.1
	textbookRate   = 0.001
	textbookLambda = 0.0001
	defaultBudget  = 128
)

// Resolved returns c with every default filled in and its lists in order. Two
// configs that resolve to the same one learn alike.
func (c Config) Resolved() Config {
	c.Preset = cmp.Or(c.Preset, Default)
	c.Novelty = c.Novelty || c.Preset == Novelty
	named := c.Learners
	if slices.Contains(named, Forest) {
		named = append(slices.Clone(named), SVM)
	}
	c.Learners = nil
	for _, l := range learners {
		if slices.Contains(named, l.name) || len(named) == 0 && slices.Contains(l.presets, c.Preset) {
			c.Learners = append(c.Learners, l.name)
		}
	}
	c.Classes = slices.SortedStableFunc(slices.Values(c.Labels.Apply(c.Classes)), Compare)

	rate, lambda := SVMRate, 0.0
	if c.Preset == Textbook {
		rate, lambda = textbookRate, textbookLambda
	}
	if c.SVM.Lambda != nil {
		lambda = *c.SVM.Lambda
	}
	c.SVM = SVMConfig{Rate: cmp.Or(c.SVM.Rate, rate), Lambda: &lambda}
	c.Perceptron.Rate = cmp.Or(c.Perceptron.Rate, perceptronRate)
	c.Kernel.Budget = cmp.Or(c.Kernel.Budget, defaultBudget)
	return c
}

// Core returns the part of c that a model cannot change without starting afresh.
// It leaves out the champion, the classes, the decision, novelty, the forest, and the choice among default, linear and tracking.
func (c Config) Core() Config {
	c = c.Resolved()
	if c.Champion, c.Classes, c.Decide = "", nil, (Decide{}); c.Preset == Linear || c.Preset == Tracking {
		c.Preset = Default
	}
	c.Novelty = false
	c.Learners = slices.DeleteFunc(c.Learners, func(l Learner) bool { return l == Forest })
	return c
}

// Relabelled returns c with the label to wherever it names the class from.
func (c Config) Relabelled(from, to Label) Config {
	is := func(class Label) func(Label) bool {
		return func(l Label) bool { return c.Labels.Parse(l.String()).Key() == class.Key() }
	}
	if at := slices.IndexFunc(c.Classes, is(from)); at >= 0 {
		c.Classes = slices.Clone(c.Classes)
		c.Classes = append(slices.DeleteFunc(slices.Delete(c.Classes, at, at+1), is(to)), to)
	}
	if c.Decide.Class != nil && is(from)(*c.Decide.Class) {
		c.Decide.Class = &to
	}
	return c
}

// Validate returns an error that names the first field that is wrong.
func (c Config) Validate() error {
	r := c.Resolved()
	if !slices.Contains(presets, r.Preset) {
		return fmt.Errorf("preset: %q is not one of %s", c.Preset, listed(presets))
	}
	if r.Preset == Novelty && (len(c.Learners)+len(c.Classes) > 0 || c.Champion != "" || c.Decide != Decide{}) {
		return fmt.Errorf("preset: %s has no learners, champion, classes or decide; for a classifier that also tells novelty, set novelty = true", Novelty)
	}
	for _, l := range c.Learners {
		if !slices.Contains(AllLearners(), l) {
			return fmt.Errorf("learners: %q is not one of %s", l, listed(AllLearners()))
		}
	}
	if r.Preset == Textbook && slices.Contains(r.Learners, Forest) {
		return fmt.Errorf("learners: %s needs the default SVM, which the preset %s lacks", Forest, Textbook)
	}
	if c.Champion != "" && !slices.Contains(r.Learners, c.Champion) {
		return fmt.Errorf("champion: %q is not among the model's learners, %v", c.Champion, r.Learners)
	}
	return cmp.Or(
		validateClasses(r.Classes, r.Labels),
		r.Decide.validate(r.Classes, r.Labels),
		validateRange("perceptron.rate", r.Perceptron.Rate, maxRate),
		validateRange("svm.rate", r.SVM.Rate, maxRate),
		validateShrinking(r.SVM),
		validateRange("kernel.budget", float64(r.Kernel.Budget), MaxBudget),
		validateRange("kernel.width", r.Kernel.Width, MaxWidth),
	)
}

func validateRange(field string, value, limit float64) error {
	if value >= 0 && value <= limit {
		return nil
	}
	return fmt.Errorf("%s: %v is not between 0 and %v", field, value, limit)
}

// Shrink returns the factor by which each point multiplies the weights.
func (c SVMConfig) Shrink() float64 { return 1 - 2*c.Rate**c.Lambda }

func validateShrinking(c SVMConfig) error {
	if *c.Lambda >= 0 && c.Shrink() > 0 {
		return nil
	}
	return fmt.Errorf("svm.lambda: %v must be at least 0, and below 1/(2 × rate), which is %v", *c.Lambda, 0.5/c.Rate)
}

func validateClasses(sorted []Label, rule LabelRule) error {
	if len(sorted) > MaxClasses {
		return fmt.Errorf("classes: %d is more than the limit of %d", len(sorted), MaxClasses)
	}
	for i, l := range sorted {
		if _, err := rule.Check(l.String(), nil, 0); err != nil {
			return fmt.Errorf("classes: %w", err)
		}
		if i > 0 && Compare(sorted[i-1], l) == 0 {
			return fmt.Errorf("classes: %q and %q are one class", sorted[i-1], l)
		}
	}
	return nil
}
