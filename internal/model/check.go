package model

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/margin/margin/internal/features"
	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
	"github.com/margin/margin/wire/plain"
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
	e.Spec.Labels = e.Labels
	return &Checker{features.NewChecker(e.Spec, e.Schema), newLabelCheck(&e.Spec, e.Classes), e.Spec.Remember != nil}
}

// Options says how to decode a file for the model, after the points that passed.
func (c *Checker) Options(format point.Format, unlabelled bool) point.Options {
	options := c.Checker.Options(format, unlabelled)
	options.IsClass = c.labels.isClass()
	return options
}

// Check reports whether the model can learn point i after those that passed before it.
func (c *Checker) Check(batch *point.Batch, i int) error {
	p := &batch.Points[i]
	if c.labels.spec.Preset == online.Novelty {
		return c.Checker.Check(batch, i)
	}
	if IsLateLabel(p) && !c.remembers {
		return &point.Error{Line: p.Line, Message: "there is only an id and a label, and " + remembersNothing}
	}
	fresh, err := c.labels.check(batch, p)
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
	spec       *wire.Spec
	rule       plain.LabelRule
	blank      bool // there is no class yet, so the first labels' name may change the rule
	listed     []online.Label
	lookalikes lookalikes
	keys       map[string]bool
	spellings  spelling.Cache // texts known to name a class
}

func newLabelCheck(spec *wire.Spec, seen []online.Label) *labelCheck {
	c := &labelCheck{spec: spec, blank: len(seen) == 0}
	c.start(spec.Labels, seen)
	return c
}

func (c *labelCheck) start(rule plain.LabelRule, seen []online.Label) {
	c.rule, c.listed, c.lookalikes, c.keys = rule, rule.Apply(c.spec.Classes), lookalikes{}, map[string]bool{}
	for _, class := range slices.Concat(c.listed, rule.Apply(seen)) {
		c.lookalikes.add(class)
		c.keys[class.Key()] = true
	}
}

// isClass returns a test for the classes so far, which is safe while c changes.
func (c *labelCheck) isClass() func(string) bool {
	rule, keys := c.rule, maps.Clone(c.keys)
	return func(text string) bool { return len(text) <= online.MaxLabel && keys[rule.Parse(text).Key()] }
}

func (c *labelCheck) admit(batch *point.Batch, p *point.Point) error {
	fresh, err := c.check(batch, p)
	if fresh {
		c.add(p.Label)
	}
	return err
}

// knows reports whether a label has passed in this spelling.
func (c *labelCheck) knows(label string) bool { return c.spellings.Find(label) >= 0 }

// check reports whether the point's label is allowed, and new in that spelling.
func (c *labelCheck) check(batch *point.Batch, p *point.Point) (fresh bool, err error) {
	if c.knows(p.Label) {
		return false, nil
	}
	rule := c.spec.LabelRule(batch.LabelName)
	if c.blank && rule != c.rule {
		c.start(rule, nil)
	}
	if len(p.Label) <= online.MaxLabel && c.keys[c.rule.Parse(p.Label).Key()] {
		return true, nil
	}
	label, err := c.rule.Check(p.Label, c.listed, len(c.keys))
	if err != nil {
		fault := &point.Error{Line: p.Line, Limit: errors.Is(err, online.ErrLimit), Message: err.Error()}
		if fault.Limit {
			fault.Message += "; if it is an id, a measurement or text to learn from, name the right label with --label or the spec's label"
		}
		return false, fault
	}
	field := cmp.Or(batch.LabelName, c.spec.Label, "label")
	if message := c.lookalikes.fault(label, field); message != "" && rule != plain.AsWritten {
		return false, &point.Error{Line: p.Line, Message: message}
	}
	return true, nil
}

func (c *labelCheck) add(label string) {
	class := c.rule.Parse(label)
	if c.blank = false; !c.keys[class.Key()] {
		c.keys[class.Key()] = true
		c.lookalikes.add(class)
	}
	c.spellings.Add(label, 0)
}
