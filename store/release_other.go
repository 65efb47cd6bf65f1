//go:build !linux

package store

func release(uintptr, int64) {}
