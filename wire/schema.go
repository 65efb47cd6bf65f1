package wire

// Schema is what a model has settled about the form of its points. A client
// checks a file against it before sending any of the file.
type Schema struct {
	// Columns names the positions of a bare vector.
	Columns []string `json:"columns,omitempty"`
	// Kinds holds the kind of each field seen so far.
	Kinds map[string]FieldKind `json:"kinds,omitempty"`
	// LabelColumn is the name that the labels came under, if they had one.
	LabelColumn string `json:"label_column,omitempty"`
}
