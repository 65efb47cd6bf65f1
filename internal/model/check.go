package model

import (
	"errors"
	"maps"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

// A Checker applies a model's rules to the points of a file, away from the
// model, so that a file with a bad row can be refused before any of it is sent.
type Checker struct {
	*features.Checker
	labels    *labelCheck
	remembers bool
}

// NewChecker returns a Checker for the points that follow those a model has seen.
func NewChecker(e wire.Expectation) *Checker {
	return &Checker{features.NewChecker(e.Spec, e.Schema), newLabelCheck(e.Spec.Classes, e.Classes), e.Spec.Remember != nil}
}

// Options says how to decode a file for the model, after the points that passed.
func (c *Checker) Options(format point.Format, unlabelled bool) point.Options {
	options := c.Checker.Options(format, unlabelled)
	options.IsClass = isClass(maps.Clone(c.labels.keys))
	return options
}

// Check reports whether the model can learn point i after those that passed before it.
func (c *Checker) Check(batch *point.Batch, i int) error {
	p := &batch.Points[i]
	if IsLateLabel(p) && !c.remembers {
		return &point.Error{Line: p.Line, Message: "there is only an id and a label, and " + remembersNothing}
	}
	fresh, err := c.labels.check(p)
	if err == nil && !IsLateLabel(p) {
		err = c.Checker.Check(batch, i)
	}
	if err == nil && fresh {
		c.labels.add(p.Label)
	}
	return err
}

// labelCheck follows the classes that a run of points would leave a model with.
type labelCheck struct {
	fixed     []online.Label
	keys      map[string]bool
	spellings spelling.Cache // texts known to name a class
}

func newLabelCheck(fixed, seen []online.Label) *labelCheck {
	c := &labelCheck{fixed: fixed, keys: map[string]bool{}}
	for _, class := range append(fixed[:len(fixed):len(fixed)], seen...) {
		c.keys[class.Key()] = true
	}
	return c
}

func (c *labelCheck) admit(p *point.Point) error {
	fresh, err := c.check(p)
	if fresh {
		c.add(p.Label)
	}
	return err
}

// knows reports whether a label has passed in this spelling.
func (c *labelCheck) knows(label string) bool { return c.spellings.Find(label) >= 0 }

// check reports whether the point's label is allowed, and new in that spelling.
func (c *labelCheck) check(p *point.Point) (fresh bool, err error) {
	if c.knows(p.Label) {
		return false, nil
	}
	if len(p.Label) <= online.MaxLabel && c.keys[online.ParseLabel(p.Label).Key()] {
		return true, nil
	}
	if _, err := online.CheckLabel(p.Label, c.fixed, len(c.keys)); err != nil {
		fault := &point.Error{Line: p.Line, Limit: errors.Is(err, online.ErrLimit), Message: err.Error()}
		if fault.Limit {
			fault.Message += "; if it is an id, a measurement or text to learn from, name the right label with --label or the spec's label"
		}
		return false, fault
	}
	return true, nil
}

func (c *labelCheck) add(label string) {
	c.keys[online.ParseLabel(label).Key()] = true
	c.spellings.Add(label, 0)
}
