package main

import (
	"runtime/debug"
	"strings"
)

// version returns the module's version as the Go tool recorded it, as SemVer with no "v".
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if tagged, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return tagged
		}
	}
	return "0.0.0-dev"
}
