package store

import "golang.org/x/sys/unix"

func release(address uintptr, size int64) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, address, uintptr(size), unix.MADV_DONTNEED) // it is only advice
}
