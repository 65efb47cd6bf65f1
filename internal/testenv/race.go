//go:build race

package testenv

// Race says that the race detector is on, in the tests and in the binary that they run.
const Race = true
