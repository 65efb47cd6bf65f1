package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/margin/margin/wire/plain"
)

// The defaults and limits of a [Spec].
const (
	DefaultWindow        = 2000
	MaxWindow            = 1_000_000
	DefaultRememberCount = 100_000
	MaxRememberCount     = 10_000_000
	DefaultRememberFor   = Duration(24 * time.Hour)
	MaxRememberFor       = Duration(10 * 365 * 24 * time.Hour)
	// MaxSpec is the size of the largest spec, in bytes of JSON.
	MaxSpec = 512 << 10
)

// WindowPoints returns how many recent points the model keeps.
func (s Spec) WindowPoints() int {
	if s.Window == nil {
		return DefaultWindow
	}
	return *s.Window
}

// Limit returns the most points that wait.
func (r Remember) Limit() int { return cmp.Or(r.Count, DefaultRememberCount) }

// Wait returns how long a point waits.
func (r Remember) Wait() time.Duration { return time.Duration(cmp.Or(r.For, DefaultRememberFor)) }

// ParseSpec reads and checks a spec written as JSON. No text is the empty spec.
func ParseSpec(data []byte) (Spec, error) {
	var spec Spec
	if len(data) > MaxSpec {
		return spec, ErrTooLarge.With("the spec has %d bytes, and the limit is %d", len(data), MaxSpec)
	}
	if err := ParseRequest(data, &spec); err != nil {
		return spec, fmt.Errorf("spec: %w", err)
	}
	if err := spec.Validate(); err != nil {
		return spec, ErrBadInput.With("spec: %s", err)
	}
	return spec, nil
}

// ParseRequest reads one JSON object into a struct, refusing unknown fields.
// No text leaves the struct as it is.
func ParseRequest[T any](data []byte, into *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return ErrBadInput.With("%s cannot be a JSON %s", cmp.Or(strings.TrimPrefix(mismatch.Field, "Config."), "it"), mismatch.Value)
	} else if err != nil {
		return ErrBadInput.With("%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return ErrBadInput.With("text follows the JSON object")
	}
	return nil
}

// LabelRule returns how a new model reads labels that come under the given name,
// which may be empty: as written, if the spec makes their field a category.
func (s Spec) LabelRule(field string) plain.LabelRule {
	for name, kind := range s.Fields {
		if kind == Category && (strings.EqualFold(name, field) || strings.EqualFold(name, cmp.Or(s.Label, "label"))) {
			return cmp.Or(s.Labels, plain.AsWritten)
		}
	}
	return s.Labels
}

// Validate checks the spec, and names the field at fault.
func (s Spec) Validate() error {
	s.Labels = s.LabelRule("")
	if err := s.Config.Validate(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
		if kind := s.Fields[name]; !slices.Contains([]FieldKind{Number, Category, Text, Time, Ignore}, kind) {
			return fmt.Errorf("fields: %q has the kind %q; use number, category, text, time or ignore", name, kind)
		}
	}
	if s.ID != "" && strings.EqualFold(s.ID, cmp.Or(s.Label, "label")) {
		return fmt.Errorf("id: the field %q holds the label", s.ID)
	}
	if n := s.WindowPoints(); n < 0 || n > MaxWindow {
		return fmt.Errorf("window: %d is not from 0 to %d", n, MaxWindow)
	}
	if s.Remember != nil && s.Preset == plain.Novelty {
		return fmt.Errorf("remember: the preset %s waits for no label", plain.Novelty)
	}
	if s.Remember != nil {
		return s.Remember.validate(s.Labels.Apply(s.Classes), s.Labels)
	}
	return nil
}

func (r Remember) validate(classes []plain.Label, rule plain.LabelRule) error {
	switch {
	case r.Count < 0 || r.Count > MaxRememberCount:
		return fmt.Errorf("remember.count: %d is not from 1 to %d", r.Count, MaxRememberCount)
	case r.For < 0 || r.For > MaxRememberFor:
		return fmt.Errorf("remember.for: %s is not between 0 and ten years", time.Duration(r.For))
	case r.Otherwise == nil:
		return nil
	case r.Otherwise.String() == "" || len(r.Otherwise.String()) > plain.MaxLabel:
		return fmt.Errorf("remember.otherwise: a label has 1 to %d bytes", plain.MaxLabel)
	case len(classes) > 0 && !slices.ContainsFunc(classes, func(c plain.Label) bool { return c.Key() == rule.Parse(r.Otherwise.String()).Key() }):
		return fmt.Errorf("remember.otherwise: %q is not one of the classes", r.Otherwise)
	}
	return nil
}
