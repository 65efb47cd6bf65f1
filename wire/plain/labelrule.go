package plain

import (
	"encoding/json"
	"strings"
	"unique"
)

// A LabelRule says which spellings of a label name one class.
type LabelRule string

// The rules. The zero LabelRule is that of [ParseLabel].
const (
	// AsWritten makes every spelling a class of its own, and a string in JSON.
	AsWritten LabelRule = "written"
	// ByValue also takes 01 and 2.50 for the numbers 1 and 2.5. A model of numeric
	// classes that was stored in format 1 has it, since their spelling was not kept.
	ByValue LabelRule = "value"
)

// Parse reads a label from its text.
func (r LabelRule) Parse(text string) Label {
	label := ParseLabel(text)
	switch {
	case label == Label{}:
	case r == ByValue && label.Unpadded() != label.Key():
		return ParseLabel(label.Unpadded())
	case r == AsWritten:
		p := label.parts()
		p.text = strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
		quoted, _ := json.Marshal(p.text) // a string always marshals
		p.key, p.json = p.text, string(quoted)
		return Label{unique.Make(p)}
	}
	return label
}

// Apply returns the labels as the rule reads them.
func (r LabelRule) Apply(labels []Label) (read []Label) {
	for _, label := range labels {
		read = append(read, r.Parse(label.String()))
	}
	return read
}
