package wire

import "github.com/margin/margin/wire/plain"

// FieldKind says how a field's values become features.
type FieldKind string

// The kinds of field.
const (
	Number   FieldKind = "number"   // one numeric feature
	Category FieldKind = "category" // the feature field=value
	Text     FieldKind = "text"     // the feature field=word for each word
	Time     FieldKind = "time"     // features for the hour of the day and the day of the week
	Ignore   FieldKind = "ignore"   // no feature
)

// Spec describes a model. It is the same in the config file, in a spec file
// and on the wire, and all of it is optional.
type Spec struct {
	plain.Config
	// Label names the field that holds the label; a nested one by dotted path.
	Label string `json:"label,omitempty" toml:"label,omitempty"`
	// ID names the field that holds a point's id, in the same way.
	ID string `json:"id,omitempty" toml:"id,omitempty"`
	// Features, if given, are the only fields that the model reads. A name
	// covers all that is nested under it.
	Features []string `json:"features,omitempty" toml:"features,omitempty"`
	// Fields gives the kind of a field, which its first values show otherwise.
	// A name covers all that is nested under it.
	Fields map[string]FieldKind `json:"fields,omitempty" toml:"fields,omitempty"`
	// Window is how many recent points are kept for plots and the exact SVM.
	// Nil means [DefaultWindow], and 0 keeps no raw point.
	Window *int `json:"window,omitempty" toml:"window,omitempty"`
	// Remember makes the model keep classified points until their labels come.
	Remember *Remember `json:"remember,omitempty" toml:"remember,omitempty"`
	// Frozen makes the model answer, and refuse to learn.
	Frozen bool `json:"frozen,omitempty" toml:"frozen,omitempty"`
}

// Remember bounds the classified points that wait for a label.
type Remember struct {
	// Count is the most points that wait. Zero means [DefaultRememberCount].
	Count int `json:"count,omitempty" toml:"count,omitempty"`
	// For is how long a point waits. Zero means [DefaultRememberFor].
	For Duration `json:"for,omitempty" toml:"for,omitempty"`
	// Otherwise is the label that a point gets when its time runs out. Without
	// it, the point is dropped.
	Otherwise *plain.Label `json:"otherwise,omitempty" toml:"otherwise,omitempty"`
}
