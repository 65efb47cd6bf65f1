package online

import (
	"cmp"
	"fmt"
	"slices"
)

// allLearners lists the learners from the simplest to the most able, which is
// the order that a model keeps them in.
var allLearners = []Learner{Perceptron, SVM, Kernel}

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
	named := c.Learners
	c.Learners = slices.DeleteFunc(slices.Clone(allLearners), func(l Learner) bool {
		if len(named) > 0 {
			return !slices.Contains(named, l)
		}
		return l == Kernel && c.Preset != Nonlinear
	})
	c.Classes = slices.SortedStableFunc(slices.Values(c.Classes), Compare)

	rate, lambda := adaptiveRate, 0.0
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

// Validate returns an error that names the first field that is wrong.
func (c Config) Validate() error {
	r := c.Resolved()
	if !slices.Contains([]Preset{Default, Linear, Tracking, Textbook, Nonlinear}, r.Preset) {
		return fmt.Errorf("preset: %q is not one of default, linear, tracking, textbook and nonlinear", c.Preset)
	}
	for _, l := range c.Learners {
		if !slices.Contains(allLearners, l) {
			return fmt.Errorf("learners: %q is not one of perceptron, svm and kernel", l)
		}
	}
	if c.Champion != "" && !slices.Contains(r.Learners, c.Champion) {
		return fmt.Errorf("champion: %q is not among the model's learners, %v", c.Champion, r.Learners)
	}
	return cmp.Or(
		validateClasses(r.Classes),
		validateRange("perceptron.rate", r.Perceptron.Rate, maxRate),
		validateRange("svm.rate", r.SVM.Rate, maxRate),
		validateShrinking(r.SVM),
		validateRange("kernel.budget", float64(r.Kernel.Budget), MaxBudget),
		validateRange("kernel.width", r.Kernel.Width, maxWidth),
	)
}

func validateRange(field string, value, limit float64) error {
	if value >= 0 && value <= limit {
		return nil
	}
	return fmt.Errorf("%s: %v is not between 0 and %v", field, value, limit)
}

// shrink returns the factor by which each point multiplies the weights.
func (c SVMConfig) shrink() float64 { return 1 - 2*c.Rate**c.Lambda }

func validateShrinking(c SVMConfig) error {
	if *c.Lambda >= 0 && c.shrink() > 0 {
		return nil
	}
	return fmt.Errorf("svm.lambda: %v must be at least 0, and below 1/(2 × rate), which is %v", *c.Lambda, 0.5/c.Rate)
}

func validateClasses(sorted []Label) error {
	if len(sorted) > MaxClasses {
		return fmt.Errorf("classes: %d is more than the limit of %d", len(sorted), MaxClasses)
	}
	for i, l := range sorted {
		if _, err := CheckLabel(l.String(), nil, 0); err != nil {
			return fmt.Errorf("classes: %w", err)
		}
		if i > 0 && Compare(sorted[i-1], l) == 0 {
			return fmt.Errorf("classes: %q and %q are one class", sorted[i-1], l)
		}
	}
	return nil
}
