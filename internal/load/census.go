package load

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
)

// A census counts the classes of points as they go by, and where each class lies.
type census struct {
	file, column string // where the labels come from

	classes []class
	byKey   map[string]int // index in classes, plus 1
	byText  spelling.Cache // the same by spelling
	points  float64
	runs    float64 // stretches of one class
	last    int
}

type class struct {
	label     string
	points    float64
	positions float64 // the sum of its points' positions
}

func newCensus() *census { return &census{byKey: map[string]int{}} }

// find returns the label's index in classes plus 1, or 0.
func (c *census) find(label string) int {
	if n := c.byText.Find(label); n > 0 {
		return n
	}
	n := c.byKey[online.ParseLabel(label).Key()]
	if n > 0 {
		c.byText.Add(label, n)
	}
	return n
}

// overflows reports whether the label would be one class more than a model can have.
func (c *census) overflows(label string) bool {
	return len(c.classes) >= online.MaxClasses && label != "" && c.find(label) == 0
}

func (c *census) add(label string) {
	if label == "" {
		return
	}
	n := c.find(label)
	if n == 0 {
		if len(c.classes) >= online.MaxClasses {
			return
		}
		label = strings.Clone(label)
		c.classes = append(c.classes, class{label: label})
		n = len(c.classes)
		c.byKey[online.ParseLabel(label).Key()] = n
	}
	c.classes[n-1].points++
	c.classes[n-1].positions += c.points
	c.points++
	c.runs += float64(min(1, n^c.last)) // 1 where the class changes, without a branch to mispredict
	c.last = n
}

// sorted reports whether the points are sorted by class, nearly so, or grouped in
// a few blocks a class. Labels that merely come in runs, as in a time series, are not.
func (c *census) sorted() bool {
	n, k := c.points, float64(len(c.classes))
	if k < 2 {
		return false
	}
	// between is the sum of squares of position that class explains. It reaches
	// most when each class is one block, and averages chance in a shuffled file.
	between, most, changes := 0.0, n*n*n/12, n
	for _, class := range c.classes {
		offset := class.positions/class.points - (n-1)/2
		between += class.points * offset * offset
		most -= class.points * class.points * class.points / 12
		changes -= class.points * class.points / n
	}
	chance := n * n / 12 * (k - 1)
	nearlySorted := between > most/2 && between > chance*(1+10/math.Sqrt(k-1))
	// Sorted parts laid end to end, such as the folds of a study, make more blocks, but long ones.
	few := c.runs <= 4*k || c.runs <= 16*k && n >= 250*c.runs
	grouped := few && c.runs-1 <= changes/3
	return nearlySorted || grouped
}

// doubt returns an error if the labels look like a regression target or an id.
// It is sure if they are measurements beyond doubt.
func (c *census) doubt() (sure bool, err error) {
	k, n := float64(len(c.classes)), c.points
	numbers, fractions := c.numbers()
	sure = fractions > 20 || fractions >= 4 && k > 0.75*n
	if sure || k >= 8 && k > 0.75*n || numbers && k > 30 && k > n/4 {
		return sure, c.notClasses(fmt.Sprintf("has %.0f different values in %.0f points", k, n))
	}
	return false, nil
}

func (c *census) tooMany() error {
	return c.notClasses(fmt.Sprintf("has more than %d different values, the most classes that a model can have", online.MaxClasses))
}

// numbers reports whether all classes are numbers, and counts those with a fraction.
func (c *census) numbers() (all bool, fractions int) {
	for _, class := range c.classes {
		v, err := strconv.ParseFloat(strings.Replace(class.label, ",", ".", 1), 64)
		if err != nil {
			return false, 0
		}
		if v != math.Trunc(v) {
			fractions++
		}
	}
	return true, fractions
}

func (c *census) notClasses(finding string) error {
	cause := "an id or free text"
	if numbers, fractions := c.numbers(); fractions > 0 {
		cause = "a regression target (a measurement)"
	} else if numbers {
		cause = "an id or a regression target"
	}
	subject := "the label"
	if c.column != "" {
		subject = fmt.Sprintf("the label %q", c.column)
	}
	return faultf(c.file, "%s %s, such as %.40q and %.40q: it looks like %s, not a class; name the column of classes with --label",
		subject, finding, c.classes[0].label, c.classes[1].label, cause)
}
