//go:build !linux

package daemon

func yieldProcessor() {}
