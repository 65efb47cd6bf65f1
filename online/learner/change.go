package learner

// A Kind is a kind of [Change].
type Kind uint8

// The kinds of change.
const (
	// Grown says that there may be more columns or slots. One follows every ClassAdded.
	Grown Kind = iota
	// ClassAdded says that the last of the shape's classes is new.
	ClassAdded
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

	WasPositive         int       // ClassAdded: the positive class before
	Taught              int64     // ClassAdded: how many points came before
	Slot                int32     // SlotForgotten
	Rescaling           Rescaling // ColumnRescaled
	Pair                [2]int    // ClassesSwapped
	Outdated            []bool    // ClassesOutdated: by class
	Tracks, KeepsPoints bool      // Configured
	// ZeroColumns says, for Grown, that the new columns were zero in earlier points, and not missing.
	ZeroColumns bool
}

// Reverses reports whether a second class has put the first on the other side of the lone score.
func (c *Change) Reverses() bool {
	return c.Kind == ClassAdded && c.Classes == 2 && (c.WasPositive == 0) != (c.Positive == 0)
}
