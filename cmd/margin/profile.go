//go:build profile

package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
)

// With the tag profile, each run leaves a CPU profile beside the binary. The benchmark merges them into default.pgo.
func init() {
	file, err := os.CreateTemp(filepath.Dir(os.Args[0]), "*.prof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	atSuccess = pprof.StopCPUProfile
}
