// Package avx2 holds the kernels that are written in assembly. They check no
// bounds, and may be called only where [Present] is set. Each has a portable
// counterpart at its caller, which gives the same bits.
package avx2

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C gen . -pkg avx2 -out ../kernels_amd64.s -stubs ../kernels_amd64.go

// Present says that the processor can run the kernels. Only a test changes it.
var Present = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && runtime.GOARCH == "amd64"

// Lanes is how many numbers a kernel takes at a time.
const Lanes = 4
