package main

import (
	"os"
	"path/filepath"

	"github.com/margin/margin/internal/testenv"
)

// buildFlags returns how margin is built. A profile must name no folder of the machine that made it.
func buildFlags() []string {
	if *pgo {
		return []string{"-tags", "profile", "-trimpath", "-pgo", "off"}
	}
	return nil
}

// writePGO merges the profiles that margin has left into the one that guides the compiler.
func writePGO() error {
	merge := append([]string{"go", "-C", work, "tool", "pprof", "-proto", "margin"}, must(filepath.Glob(built("*.prof")))...)
	return os.WriteFile(filepath.Join(testenv.Root(), "cmd", "margin", "default.pgo"), command(merge...).output, 0o644)
}
