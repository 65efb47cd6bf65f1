package wire

// Form is how the first point of a model gave its features. It decides what a
// bare vector or a LIBSVM index means to that model.
type Form string

// The forms. A model that has seen no feature has the empty one.
const (
	Vectors Form = "vectors" // by position, with no names
	Header  Form = "header"  // by position, under a header
	Records Form = "records" // by name
	Indices Form = "indices" // by LIBSVM index
)

// Schema is what a model knows of the form of its points. A client
// checks a file against it before sending any of the file.
type Schema struct {
	Form Form `json:"form,omitempty"`
	// Columns names the positions of a bare vector.
	Columns []string `json:"columns,omitempty"`
	// Kinds holds the kind of each field seen so far, by its name in lower
	// case. The kind is empty while every value has been missing.
	Kinds map[string]FieldKind `json:"kinds,omitempty"`
	// Votes holds, by the same names, the counts of the fields whose kind may still
	// change, and of the fields of numbers that also take text.
	Votes map[string]Votes `json:"votes,omitempty"`
	// Usual names the fields that the model counts on points to have.
	Usual []string `json:"usual,omitempty"`
	// LabelColumn is the name that the labels came under, if they had one.
	LabelColumn string `json:"label_column,omitempty"`
	// AfterLabel is how many of Columns stood after the label in the first row.
	AfterLabel int `json:"after_label,omitempty"`
	// Sparse is set where LIBSVM indices run past Columns.
	Sparse bool `json:"sparse,omitempty"`
}

// Votes counts the first values of a field, which decide its kind.
type Votes struct {
	Numbers uint8 `json:"numbers"`
	Texts   uint8 `json:"texts"`
	// Only is the text, in lower case, while all that were counted are the same.
	Only string `json:"only,omitempty"`
}
