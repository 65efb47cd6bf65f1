package mem

import "golang.org/x/sys/unix"

// adviseHuge is only advice, which a system without large pages refuses.
func adviseHuge(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
