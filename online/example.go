package online

// An Example is a point to learn from.
type Example struct {
	Point
	// Label is the label's text; see [ParseLabel].
	Label string
	// Importance weights the point: 1 is ordinary, and 0 teaches nothing.
	Importance float64
	// Repeat marks a point from a later pass, which trains but is not scored.
	Repeat bool
	// Served, if set, is the label that was answered for this point earlier.
	// The model's accuracy then scores it in place of a fresh answer.
	Served string
}
