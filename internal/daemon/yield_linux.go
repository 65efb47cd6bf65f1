package daemon

import "syscall"

// yieldProcessor lets another thread run. runtime.Gosched would let only a goroutine.
func yieldProcessor() {
	_, _, _ = syscall.Syscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // it cannot fail
}
