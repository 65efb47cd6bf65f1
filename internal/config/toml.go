package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/margin/margin/wire"
)

// timed is the part of a model's table that holds lengths of time. The decoder would take
// a bare number there for nanoseconds, so a second reading demands text.
type timed struct {
	Remember struct{ For string }
	Source   struct{ Idle string }
}

// parseTOML reads text strictly, and then again into times, which has a [timed] wherever T has a spec.
func parseTOML[T Config | wire.Spec, U any](path string, text []byte, into *T, times *U) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if err == nil {
		err = toml.Unmarshal(text, times)
	}
	if err != nil {
		return describe(path, err)
	}
	return nil
}

// describe names the line and key of a fault, but never quotes the line, which may hold a secret.
func describe(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return fmt.Errorf("%s line %d: unknown key %q%s", path, line, strings.Join(key, "."), adviseKey(key))
	}
	fault, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, column := fault.Position()
	cause := strings.TrimPrefix(fault.Error(), "toml: ")
	if kinds := mismatch.FindStringSubmatch(cause); kinds != nil {
		cause = fmt.Sprintf("found a TOML %s in %s, where there must be %s", kinds[1], strings.Join(fault.Key(), "."), wanted(kinds[2], kinds[3]))
	} else if strings.HasSuffix(cause, "at start of value") {
		cause = `this is not a TOML value; text goes between straight quotes, "like this", after plain spaces only`
	}
	return fmt.Errorf("%s line %d, column %d: %s", path, line, column, cause)
}

// mismatch is how the decoder words a value of the wrong kind: the kind found, then a Go field and type.
var mismatch = regexp.MustCompile(`^cannot decode TOML (.+?) into (?:struct field (.+) of type )?(.+)$`)

// wanted says in a user's words what a Go field holds.
func wanted(goField, goType string) string {
	switch {
	case goType == "wire.FieldKind":
		return `a kind in quotes (a nested field's name goes in quotes too: "geo.lat" = "number")`
	case strings.HasSuffix(goField, "For"), strings.HasSuffix(goField, "Idle"):
		return `a time with its unit, like "90s" or "24h"`
	case goType == "online.Label":
		return "a label: a number, a boolean or text"
	case strings.HasPrefix(goType, "[]"):
		return "a list in brackets"
	case slices.Contains([]string{"string", "wire.Prefix", "online.Preset", "online.Learner"}, goType):
		return "text in quotes"
	}
	return cmp.Or(map[string]string{"bool": "true or false", "int": "a whole number", "float64": "a number"}[goType], "a table")
}

// adviseKey covers the two usual slips: a setting spelled as its flag, and one
// added at the end of the file, where it falls into the last model's table.
func adviseKey(key toml.Key) string {
	name := strings.ReplaceAll(key[len(key)-1], "-", "_")
	known := slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[Settings]()), func(f reflect.StructField) bool {
		return !f.Anonymous && f.Tag.Get("toml") == name
	})
	switch {
	case known && key[0] == "models":
		return fmt.Sprintf("; the daemon's %s goes above the first [table]", name)
	case known && name != key[0] && len(key) == 1:
		return fmt.Sprintf("; write it as %s", name)
	}
	return ""
}
