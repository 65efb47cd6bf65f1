package point

// A Batch is the points of one message, or of one stretch of a file.
//
// Its strings may point into the bytes it was decoded from, and its slices are
// reused by the next decode: clone what must outlive either.
type Batch struct {
	Points []Point
	// Columns names the positions of every point's Values. It is empty where
	// the input gave no names.
	Columns []string
	// Single is set where the input was one point, not a list or rows of them.
	Single bool
	// Table is set where the input was one message of rows.
	Table bool
	// LabelName is the column or field that gave the labels, where it has a name.
	LabelName string
	// AfterLabel is how many of a row's features stood after its label.
	AfterLabel int
	// Joined is the line of the first row in which a quoted cell takes in lines
	// that each look like a row, as two stray quotes would make it do, or 0.
	Joined int

	mem memory
}

// A Point is one point as its sender wrote it, before any model has given
// meaning to its features.
type Point struct {
	// Values are the features given by position: a JSON vector or a row. NaN
	// is a missing value, and also holds the place of a cell that is in Fields.
	Values []float64
	// Index, where Sparse is set, gives the LIBSVM index of each of Values, in
	// rising order.
	Index []int32
	// Sparse marks a LIBSVM point, in which an absent index is zero.
	Sparse bool
	// Untyped marks a point whose numbers were written as text: a row, or a JSON
	// vector with a number in quotes. Such a number may be a code in a field of text.
	Untyped bool
	// Fields are the features given by name, and the cells of a row that hold text.
	Fields []Field

	// Label is the label's text, without quotes or surrounding space. It is
	// empty where there is none.
	Label string
	// ID is the point's id as a JSON string or number, or empty.
	ID string
	// Importance weights the point. The decoder gives 1 where the input has none.
	Importance float64
	// Line is where the point starts in its input, counted from 1.
	Line int
}

// A Field is a named value.
type Field struct {
	// Name is the field's dotted path as written, such as "geo.lat" or "emb.0".
	Name string
	Kind Kind
	// Untyped marks a [Number] or a [Bool] that was written as a string.
	Untyped bool
	// Number is the value of a [Number] or a [Bool].
	Number float64
	// Text is the value as written, whatever its kind, without quotes or escapes.
	// It is empty for JSON's bare null and NaN.
	Text string
}

// Kind is the kind of value in a [Field].
type Kind uint8

// The kinds of value.
const (
	Missing Kind = iota // an empty cell, null, NA, NaN or ?
	Number              // a number, or a string that spells one
	Bool                // true or false, with Number 1 or 0
	Text                // any other string
	Item                // a string in a list; the field's name repeats for each
)
