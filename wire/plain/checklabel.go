package plain

import (
	"errors"
	"fmt"
	"slices"
)

// mostListed is how many classes an error names.
const mostListed = 30

// Check returns the label of the new class that text would make, in a model
// that has so many classes, or says why there can be no such class. If fixed is
// not empty, the class must be one of those, and is spelled as it is there.
func (r LabelRule) Check(text string, fixed []Label, classes int) (Label, error) {
	label := r.Parse(text)
	if label == (Label{}) {
		return label, errors.New("the label is empty")
	}
	if n := max(len(text), len(label.String())); n > MaxLabel {
		return label, fmt.Errorf("%w: the label has %d bytes, and may have %d", ErrLimit, n, MaxLabel)
	}
	if at := slices.IndexFunc(fixed, func(class Label) bool { return Compare(class, label) == 0 }); at >= 0 {
		return fixed[at], nil
	}
	switch {
	case len(fixed) > mostListed:
		return label, fmt.Errorf("the label %q is not one of the model's classes, %q and %d more", text, fixed[:mostListed], len(fixed)-mostListed)
	case len(fixed) > 0:
		return label, fmt.Errorf("the label %q is not one of the model's classes, %q", text, fixed)
	case classes >= MaxClasses:
		return label, fmt.Errorf("%w: the label %q would be one more than %d classes", ErrLimit, text, MaxClasses)
	}
	return label, nil
}
