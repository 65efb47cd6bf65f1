package load

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/margin/margin/internal/spelling"
	"github.com/margin/margin/online"
)

// A labelStats counts the classes of points as they go by, and where each class lies.
type labelStats struct {
	file, column string // where the labels come from

	classes []class
	byKey   map[string]int // index in classes, plus 1
	byText  spelling.Cache // index in classes, plus 1, by a label's spelling
	points  float64
	runs    float64 // stretches of one class
	last    int
}

type class struct {
	label     string
	points    float64
	positions float64 // the sum of its points' positions
}

func newLabelStats() *labelStats { return &labelStats{byKey: map[string]int{}} }

// find returns the label's index in classes plus 1, or 0.
func (l *labelStats) find(label string) int {
	if n := l.byText.Find(label); n > 0 {
		return n
	}
	n := l.byKey[online.ParseLabel(label).Key()]
	if n > 0 {
		l.byText.Add(label, n)
	}
	return n
}

// overflows reports whether the label would be one class more than a model can have.
func (l *labelStats) overflows(label string) bool {
	return len(l.classes) >= online.MaxClasses && label != "" && l.find(label) == 0
}

func (l *labelStats) add(label string) {
	if label == "" {
		return
	}
	n := l.find(label)
	if n == 0 {
		if len(l.classes) >= online.MaxClasses {
			return
		}
		label = strings.Clone(label)
		l.classes = append(l.classes, class{label: label})
		n = len(l.classes)
		l.byKey[online.ParseLabel(label).Key()] = n
	}
	l.classes[n-1].points++
	l.classes[n-1].positions += l.points
	l.points++
	l.runs += float64(min(1, n^l.last)) // 1 where the class changes, without a branch to mispredict
	l.last = n
}

// sorted reports whether the points are sorted by class, nearly so, or grouped in
// a few blocks a class. Labels that merely come in runs, as in a time series, are not.
func (l *labelStats) sorted() bool {
	n, k := l.points, float64(len(l.classes))
	if k < 2 {
		return false
	}
	// between is the sum of squares of position that class explains. It reaches
	// most when each class is one block, and averages chance in a shuffled file.
	between, most, changes := 0.0, n*n*n/12, n
	for _, class := range l.classes {
		offset := class.positions/class.points - (n-1)/2
		between += class.points * offset * offset
		most -= class.points * class.points * class.points / 12
		changes -= class.points * class.points / n
	}
	chance := n * n / 12 * (k - 1)
	nearlySorted := between > most/2 && between > chance*(1+10/math.Sqrt(k-1))
	// Sorted stretches laid end to end, such as the parts of a cross-validation, make more blocks, but long ones.
	few := l.runs <= 4*k || l.runs <= 16*k && n >= 250*l.runs
	grouped := few && l.runs-1 <= changes/3
	return nearlySorted || grouped
}

// checkClasses returns an error if the labels look like a regression target or an id.
// Sure is set where they can only be measurements.
func (l *labelStats) checkClasses() (sure bool, err error) {
	k, n := float64(len(l.classes)), l.points
	numbers, fractions := l.numbers()
	sure = fractions > 20 || fractions >= 4 && k > 0.75*n
	if sure || k >= 8 && k > 0.75*n || numbers && k > 30 && k > n/4 {
		return sure, l.notClasses(fmt.Sprintf("has %.0f different values in %.0f points", k, n))
	}
	return false, nil
}

func (l *labelStats) tooMany() error {
	return l.notClasses(fmt.Sprintf("has more than %d different values, the most classes that a model can have", online.MaxClasses))
}

// numbers reports whether all classes are numbers, and counts those with a fraction.
func (l *labelStats) numbers() (all bool, fractions int) {
	for _, class := range l.classes {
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

func (l *labelStats) notClasses(finding string) error {
	cause := "an id or free text"
	if numbers, fractions := l.numbers(); fractions > 0 {
		cause = "a regression target (a measurement)"
	} else if numbers {
		cause = "an id or a regression target"
	}
	subject := "the label"
	if l.column != "" {
		subject = fmt.Sprintf("the label %q", l.column)
	}
	return faultf(l.file, "%s %s, such as %.40q and %.40q: it looks like %s, not a class; name the column of classes with --label",
		subject, finding, l.classes[0].label, l.classes[1].label, cause)
}
