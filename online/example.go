package online

// An Example is a point to learn from.
type Example struct {
	Point
	// Label is the label's text; see [ParseLabel].
	Label string
	// Importance weights the point: 1 is ordinary. It must be above 0, so that an
	// example that leaves it out is an error.
	Importance float64
	// CountOnly marks a point that is checked and counted, and teaches nothing.
	// Its Importance may be 0.
	CountOnly bool
	// Repeat marks a point from a later pass, which trains but is not scored.
	Repeat bool
	// Served, if set, is the label that was answered for this point earlier.
	// The model's accuracy then scores it in place of a fresh answer, and the point counts
	// toward a threshold's rate only if [Model.Notice] was told of it.
	Served string
}
