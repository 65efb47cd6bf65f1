package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Keys is a spec, or the body of [Set], as one JSON value for each key. A key in a
// table is the table's name, a dot, and its own name. The table itself has the value {}.
type Keys map[string]string

const (
	emptyTable = "{}"
	unset      = "null"
)

// thresholds are the keys that stand in for each other.
var thresholds = []string{"decide.above", "decide.precision", "decide.rate"}

// Keys returns the keys that the spec gives.
func (s Spec) Keys() Keys {
	text, _ := json.Marshal(s) // a spec always encodes, and to an object
	keys, _ := flatten(text)
	for key := range keys {
		if table, _, nested := strings.Cut(key, "."); nested {
			keys[table] = emptyTable
		}
	}
	return keys
}

// ParseKeys reads the body of [Set], whose keys may be nested or dotted.
func ParseKeys(data []byte) (Keys, error) {
	if len(data) > MaxSpec {
		return nil, ErrTooLarge.With("the keys have %d bytes, and the limit is %d", len(data), MaxSpec)
	}
	keys, err := flatten(data)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, ErrBadInput.With(`give the keys to set, as in {"decide":{"unsure":0.7}}`)
	}
	for _, key := range keys.Names() {
		if key == "source" || strings.HasPrefix(key, "source.") {
			return nil, ErrBadInput.With("%s: a source is set only in the config file", key)
		}
		if err := ParseRequest(Keys{key: keys[key]}.nested(), new(Spec)); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return keys, nil
}

// flatten returns the values of an object, with each table that has keys replaced by those.
func flatten(data []byte) (Keys, error) {
	var top map[string]json.RawMessage
	if err := ParseRequest(data, &top); err != nil {
		return nil, err
	}
	keys := Keys{}
	for _, name := range slices.Sorted(maps.Keys(top)) {
		var table map[string]json.RawMessage
		if json.Unmarshal(top[name], &table) != nil || len(table) == 0 {
			keys.put(name, top[name])
		}
		for _, inner := range slices.Sorted(maps.Keys(table)) {
			keys.put(name+"."+inner, table[inner])
		}
	}
	return keys, nil
}

// put adds a key as a spec spells it. Only a field's name is the user's own.
func (k Keys) put(key string, value json.RawMessage) {
	if table, field, nested := strings.Cut(key, "."); nested && strings.EqualFold(table, "fields") {
		key = "fields." + field
	} else {
		key = strings.ToLower(key)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it has been parsed
	k[key] = compact.String()
}

// Names returns the keys in order, so each table comes before its own.
func (k Keys) Names() []string { return slices.Sorted(maps.Keys(k)) }

// nested returns the keys as a JSON object.
func (k Keys) nested() []byte {
	top, tables := map[string]json.RawMessage{}, map[string]map[string]json.RawMessage{}
	for key, value := range k {
		table, inner, nested := strings.Cut(key, ".")
		if !nested {
			top[key] = json.RawMessage(value)
			continue
		}
		if tables[table] == nil {
			tables[table] = map[string]json.RawMessage{}
		}
		tables[table][inner] = json.RawMessage(value)
	}
	for name, table := range tables {
		top[name], _ = json.Marshal(table) // every value has been parsed
	}
	text, _ := json.Marshal(top)
	return text
}

// Spec returns the checked spec that has these keys.
func (k Keys) Spec() (Spec, error) { return ParseSpec(k.nested()) }

// Displaced returns the keys of k that a change would set or clear: those that it
// names, all in a table that it unsets, and the thresholds if it sets one.
func (k Keys) Displaced(change Keys) (keys []string) {
	threshold := slices.ContainsFunc(thresholds, func(key string) bool { return change[key] != "" && change[key] != unset })
	for _, key := range k.Names() {
		table, _, _ := strings.Cut(key, ".")
		if change[key] != "" || change[table] == unset || threshold && slices.Contains(thresholds, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// With returns the keys after a change, in which null unsets one.
func (k Keys) With(change Keys) Keys {
	next := maps.Clone(k)
	for _, key := range k.Displaced(change) {
		delete(next, key)
	}
	for key, value := range change {
		if value != unset {
			next[key] = value
		}
	}
	return next
}

// Differing returns, in order, the keys whose values are not the same in other.
func (k Keys) Differing(other Keys) []string {
	both := maps.Clone(k)
	maps.Copy(both, other)
	return slices.DeleteFunc(both.Names(), func(key string) bool { return k[key] == other[key] })
}
