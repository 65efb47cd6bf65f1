package online

import (
	"fmt"
	"slices"

	"github.com/margin/margin/internal/page"
	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online/learner"
	"github.com/margin/margin/online/vec"
)

// classes numbers a model's classes in order of arrival.
type classes struct {
	rule   LabelRule
	labels []Label
	sorted []int // the classes in the order of their labels
	rank   []int // each class's place in sorted
	byKey  map[string]int
	dirty  bool

	spellings spelling.Cache
}

// recall returns the class of a text that was remembered, or noClass.
func (c *classes) recall(text string) int { return c.spellings.Find(text) }

// find returns the class that text names, or noClass.
func (c *classes) find(text string) int {
	if class := c.recall(text); class != learner.NoClass {
		return class
	}
	if class, ok := c.byKey[c.rule.Parse(text).Key()]; ok {
		return class
	}
	return learner.NoClass
}

// need is find for a class that must exist.
func (c *classes) need(text string) (int, error) {
	if class := c.find(text); class != learner.NoClass {
		return class, nil
	}
	return learner.NoClass, fmt.Errorf("%w: %s", ErrUnknownClass, c.lacks(text))
}

// lacks says that text names no class, and lists those that there are.
func (c *classes) lacks(text string) string {
	const mostListed = 30
	return fmt.Sprintf("%q is not among %q", text, c.inOrder()[:min(len(c.labels), mostListed)])
}

func (c *classes) remember(text string, class int) {
	if len(text) <= MaxLabel {
		c.spellings.Add(text, class)
	}
}

// checkNew returns the label that a new class would have; see [LabelRule.Check].
func (c *classes) checkNew(text string, fixed []Label) (Label, error) {
	return c.rule.Check(text, fixed, len(c.labels))
}

func (c *classes) add(label Label) int {
	if c.byKey == nil {
		c.byKey = map[string]int{}
	}
	class := len(c.labels)
	at, _ := slices.BinarySearchFunc(c.sorted, label, func(k int, l Label) int { return Compare(c.labels[k], l) })
	c.labels = append(c.labels, label)
	c.sorted = slices.Insert(c.sorted, at, class)
	c.rank = append(c.rank, 0)
	for place, k := range c.sorted {
		c.rank[k] = place
	}
	c.byKey[label.Key()] = class
	c.dirty = true
	return class
}

func (c *classes) inOrder() []Label {
	labels := make([]Label, len(c.sorted))
	for place, class := range c.sorted {
		labels[place] = c.labels[class]
	}
	return labels
}

// positive returns the class on the positive side of a lone hyperplane. While
// there is one class, its side is a guess, which the second class may overturn:
// 0, false and negative numbers usually turn out to be the lesser label.
func (c *classes) positive() int {
	if len(c.labels) > 1 {
		return c.sorted[1]
	}
	if l := c.labels[0]; Compare(ParseLabel(l.Unpadded()), ParseLabel("0")) <= 0 || l.String() == "false" {
		return learner.NoClass
	}
	return 0
}

// choose returns the class that scores favour. A tie goes to the greater label.
func (c *classes) choose(scores []float64) int {
	if len(scores) > 1 {
		return vec.Highest(scores, c.sorted, learner.NoClass)
	}
	if len(c.sorted) == 0 {
		return learner.NoClass
	}
	return c.sorted[(len(c.sorted)-1)&vec.Count(scores[0] >= 0)]
}

// lead returns how far the chosen class is ahead of the next.
func (c *classes) lead(scores []float64, chosen int) float64 {
	if len(scores) > 1 {
		return scores[chosen] - scores[vec.Highest(scores, c.sorted, chosen)]
	}
	return vec.Abs(scores[0])
}

// scoreOf returns the number of the hyperplane that scores class.
func (c *classes) scoreOf(class int) int {
	if len(c.labels) <= 2 {
		return 0
	}
	return class
}

func (c *classes) code(p *page.Coder) {
	n := len(c.labels)
	p.Count(&n, MaxClasses)
	for class := range n {
		if !p.Reading() {
			text := c.labels[class].String()
			p.Text(&text)
			continue
		}
		var text string
		p.Text(&text)
		label, err := c.checkNew(text, nil)
		if !p.Check(err == nil && c.find(text) == learner.NoClass, "a bad class") {
			return
		}
		c.add(label)
	}
}
