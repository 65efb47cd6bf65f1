package config

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/margin/margin/wire"
)

// switches are the keys of a spec that a table may give as false, which a spec does not tell from not given.
type switches struct{ Frozen, Novelty *bool }

// noteSwitches records the switches of each table in a file that has been read once.
func (c *Config) noteSwitches(text []byte) error {
	var file struct{ Models map[string]switches }
	err := toml.Unmarshal(text, &file)
	for name, given := range file.Models {
		table := c.Models[name]
		table.switches = given
		c.Models[name] = table
	}
	return err
}

// Keys returns the keys of the spec that the table gives.
func (m Model) Keys() wire.Keys {
	keys := m.Spec.Keys()
	for key, given := range map[string]*bool{"frozen": m.switches.Frozen, "novelty": m.switches.Novelty} {
		if given != nil && !*given {
			keys[key] = "false"
		}
	}
	return keys
}
