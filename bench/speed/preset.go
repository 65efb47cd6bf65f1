package main

import (
	"fmt"
	"os/exec"

	"github.com/margin/margin/online"
	"github.com/margin/margin/wire"
)

var linearPresets = map[string]online.Preset{built("margin"): online.Linear}

// linearPreset names the preset that has no forest. In a build from before
// there was one, which -against may name, that is the default.
func linearPreset() string {
	if linearPresets[marginProgram] == "" {
		linearPresets[marginProgram] = online.Linear
		if exec.Command(marginProgram, "fit", narrow.test().file(asCSV), "--preset", string(online.Linear)).Run() != nil {
			linearPresets[marginProgram] = online.Default
		}
	}
	return string(linearPresets[marginProgram])
}

// withLinear defines the models that a row will teach, with no forest.
func (d *daemon) withLinear(models int) *daemon {
	spec := fmt.Sprintf(`{"preset":%q}`, linearPreset())
	together(models, func(i int) { d.change(wire.Define, modelName(i), spec) })
	return d
}
