package main

import (
	"runtime/debug"
	"strings"
)

// version returns the module's version as SemVer with no "v", which NATS micro
// demands. The Go tool records a tag or, between tags, a pseudo-version that
// ends in the commit. It records neither under go run or -buildvcs=false.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if recorded, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return recorded
		}
	}
	return "0.0.0-dev"
}
