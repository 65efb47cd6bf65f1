package learner

// A Kind is a kind of [Change].
type Kind uint8

// The kinds of change.
const (
	// Grown says that there may be more columns or slots. One follows every ClassAdded.
	Grown Kind = iota
	// ClassAdded says that the last of the shape's classes is new.
	ClassAdded
	// ClassRenamed says that a class has another label, and so perhaps another side of the lone score.
	ClassRenamed
	// ClassRemoved says that a class has joined another, or is retired.
	ClassRemoved
	// SlotForgotten says that a slot is about to stand for another feature.
	SlotForgotten
	// ColumnRescaled says that a column has new standard units, which should change no answer.
	ColumnRescaled
	// ClassesSwapped says that two classes have changed places.
	ClassesSwapped
	// ClassesOutdated says that what was learned of some classes no longer holds.
	ClassesOutdated
	// Afresh says to forget all that was learned, and keep the shape.
	Afresh
	// Configured says whether the model tracks, and whether it may keep raw points.
	Configured
)

// A Change is something that happened to a model, other than a point.
type Change struct {
	Kind Kind
	// The model's shape, after the change.
	Shape

	WasPositive         int       // ClassAdded, ClassRenamed: the positive class before
	Removal             Removal   // ClassRemoved
	Taught              int64     // ClassAdded: how many points came before
	Slot                int32     // SlotForgotten
	Rescaling           Rescaling // ColumnRescaled
	Pair                [2]int    // ClassesSwapped
	Outdated            []bool    // ClassesOutdated: by class
	Tracks, KeepsPoints bool      // Configured
	// ZeroColumns says, for Grown, that the new columns were zero in earlier points, and not missing.
	ZeroColumns bool
}

// Reverses reports whether a second class, or a new label, has put the first class on the other side of the lone score.
func (c *Change) Reverses() bool {
	return (c.Kind == ClassAdded && c.Classes == 2 || c.Kind == ClassRenamed && c.Classes <= 2) && (c.WasPositive == 0) != (c.Positive == 0)
}

// A Removal says what becomes of a class, by the numbers from before. The later classes' numbers move down.
type Removal struct {
	Class int
	// Into is the class that it joins, or [NoClass], and Share is its part of the two's points.
	Into  int
	Share float64
}

// Large reports whether two classes join of which neither is a mere stray beside the other.
func (r Removal) Large() bool {
	const stray = 0.02
	return min(r.Share, 1-r.Share) > stray
}

// Renumber returns the new number of a class, or [NoClass].
func (r Removal) Renumber(class int) int {
	if class == r.Class {
		class = r.Into
	}
	if class > r.Class {
		class--
	}
	return class
}
